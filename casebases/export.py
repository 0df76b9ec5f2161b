"""Writing the cases to a file: CSV, TSV, Excel, Parquet or JSON Lines."""

import csv
import gzip
import json
import re
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from casebases.errors import CaseBaseError, require_extra
from casebases.files import new_file
from casebases.numbers import plain_number, split_number
from casebases.raw import RawColumn, RawTable
from casebases.schema import Attribute
from casebases.snapshot import read_raw
from casebases.spreadsheets import as_text as as_text
from casebases.store import Store
from casebases.table import parse_column
from casebases.values import MEMBER_JOIN, value_reader, write_value

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def export_cases(
    store: Store, path: str | Path, *, identifiers: bool = False, overwrite: bool = False
) -> int:
    """Write the cases in the format that the name shows, and give their number.

    A name that ends in `.zip` gets the whole base, with its media and knowledge.
    """
    if Path(path).suffix.lower() == ".zip":
        from casebases.archive import write_archive

        return write_archive(store, Path(path), identifiers=identifiers, overwrite=overwrite)
    with store.reading():
        raw, schema = exported_cells(store, identifiers), store.schema
    numbers = [a.name for a in schema if a.kind == "number"]
    write_table(raw, path, overwrite=overwrite, numbers=numbers)
    return len(raw)


def exported_cells(store: Store, identifiers: bool = False) -> RawTable:
    """Every case's cells as an export writes them."""
    with store.reading():
        raw, schema = read_raw(store), store.schema
    columns = {}
    for attribute in schema:
        if identifiers or not attribute.is_private:
            column = raw.columns[attribute.name]
            texts = list(map(_plain_spelling(attribute), column.texts))
            columns[attribute.name] = replace(column, texts=texts)
        elif attribute.role == "patient":
            columns["patient_number"] = pseudonyms(attribute, raw)
    return RawTable(columns)


def pseudonyms(attribute: Attribute, raw: RawTable) -> RawColumn:
    """A number in place of each value, which keeps a patient's records together."""
    column = parse_column(attribute, raw.columns[attribute.name], raw)
    texts = ["", *(f"{attribute.role}-{n}" for n in range(1, len(column.levels) + 1))]
    return RawColumn(texts, column.data + 1)


def _plain_spelling(attribute: Attribute) -> Callable[[str], str]:
    """Cells go out as they were written, but in a form that needs no local convention."""
    read = value_reader(attribute)

    def spell(text: str) -> str:
        text = text.strip()
        if attribute.kind == "number" and plain_number(text) is None:
            return str(split_number(text) or text)
        if attribute.kind == "date" or (attribute.kind != "text" and MEMBER_JOIN in text):
            return write_value(attribute, read(text)) or text
        return text

    return spell


def write_table(
    raw: RawTable, path: str | Path, *, overwrite: bool = False, numbers: Collection[str] = ()
) -> None:
    """Write a table. Formats that have types get the plain values of `numbers` as numbers."""
    name = Path(path).name.lower()
    write = next((writer for ending, writer in _WRITERS.items() if name.endswith(ending)), None)
    if write is None:
        raise CaseBaseError(f"Name the file for its format: {', '.join(_WRITERS)} or .zip.")
    with new_file(path, overwrite) as temporary:
        write(raw, temporary, name, numbers)


def _converted(raw: RawTable, convert: Callable[[str, str], Any]) -> list[list[Any]]:
    """Each column's cells, with `convert(name, text)` called once for each distinct text."""
    return [
        replace(column, texts=[convert(name, text) for text in column.texts]).cells()
        for name, column in raw.columns.items()
    ]


def _typed(text: str, is_number: bool) -> str | float | None:
    if not is_number or (number := plain_number(text)) is None:
        return text or None
    return int(text) if text.lstrip("-").isdigit() and abs(number) < 2**53 else number


def _write_delimited(raw: RawTable, path: Path, name: str, numbers: Collection[str]) -> None:
    opener: Any = gzip.open if name.endswith(".gz") else open
    with opener(path, "wt", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if ".tsv" in name[-7:] else ",")
        writer.writerow(map(as_text, raw.columns))
        writer.writerows(zip(*_converted(raw, lambda _, text: as_text(text)), strict=True))


def _write_json(raw: RawTable, path: Path, name: str, numbers: Collection[str]) -> None:
    columns = _converted(raw, lambda column, text: _typed(text, column in numbers))
    records = (dict(zip(raw.columns, row, strict=True)) for row in zip(*columns, strict=True))
    with path.open("w", encoding="utf-8") as file:
        if name.endswith(".json"):
            json.dump(list(records), file, ensure_ascii=False)
        else:
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _write_parquet(raw: RawTable, path: Path, name: str, numbers: Collection[str]) -> None:
    arrow, parquet = (require_extra(m, "formats") for m in ("pyarrow", "pyarrow.parquet"))
    # A column has one type, so one that holds `<0.1` stays text.
    plain = {
        column
        for column in raw.columns.keys() & set(numbers)
        if all(not text or plain_number(text) is not None for text in raw.columns[column].texts)
    }
    columns = _converted(raw, lambda column, text: _typed(text, column in plain))
    parquet.write_table(arrow.table(dict(zip(raw.columns, columns, strict=True))), path)


def _write_excel(raw: RawTable, path: Path, name: str, numbers: Collection[str]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def value(column: str, text: str) -> str | float | None:
        text = _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
        if len(text) > _EXCEL_CHARACTERS:
            raise CaseBaseError(f"{column} has a text too long for Excel. Export to .csv instead.")
        return _typed(text, column in numbers)

    if len(raw) > _EXCEL_ROWS or len(raw.columns) > _EXCEL_COLUMNS:
        raise CaseBaseError("The cases do not fit in an Excel sheet. Export to .csv instead.")
    header, columns = [value("", column) for column in raw.columns], _converted(raw, value)
    book = Workbook(write_only=True)
    sheet = book.create_sheet("cases")

    def literal(content: Any) -> Any:
        if not isinstance(content, str) or content[0] not in "=+-@#":
            return content
        cell = WriteOnlyCell(sheet, content)
        cell.data_type, cell.quotePrefix = "s", True
        return cell

    for row in (header, *zip(*columns, strict=True)):
        sheet.append(list(map(literal, row)))
    book.save(path)


_WRITERS = {
    **dict.fromkeys((".csv", ".tsv", ".csv.gz", ".tsv.gz"), _write_delimited),
    ".xlsx": _write_excel,
    ".parquet": _write_parquet,
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _write_json),
}
