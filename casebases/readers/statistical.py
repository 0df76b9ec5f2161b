"""SPSS, Stata and SAS, with their labels and their codes for missing."""

from pathlib import Path
from typing import Any

from casebases import limits
from casebases.errors import require_extra
from casebases.numbers import plain_number
from casebases.raw import RawColumn, RawTable
from casebases.readers.options import ReadOptions
from casebases.readers.text import reading_as
from casebases.values import to_text

_FORMATS = {
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".por": ("SPSS", "read_por"),
    ".dta": ("Stata", "read_dta"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS transport", "read_xport"),
}
#: With this many values that have no label, the labels mark special codes of a quantity.
_UNLABELLED_IN_A_QUANTITY = 3
_NO_ANSWER = ("missing", "refused", "don't know", "dont know", "unknown", "not applicable", "n/a")


def read_statistical(path: Path, options: ReadOptions) -> RawTable:
    program, function = _FORMATS[path.suffix.lower()]
    read = getattr(require_extra("pyreadstat", "formats"), function)
    settings: dict[str, Any] = {"output_format": "dict"}
    if function not in ("read_por", "read_xport"):
        settings["user_missing"] = True
    if function == "read_sas7bdat" and (catalog := path.with_suffix(".sas7bcat")).exists():
        labels = _catalog(catalog)
    else:
        labels = {}
    with reading_as(f"{program} data", path.name):
        _, about = read(path, metadataonly=True, **settings)
        limits.check_cells(about.number_rows or 0, about.number_columns, path.name)
        size = 8 * (about.number_rows or 0) * about.number_columns
        limits.check_size(size, path.stat().st_size, path.name)
        data, about = read(path, **settings)
    columns = {name: _column(values) for name, values in data.items()}
    described = {name: _describe(name, columns[name], about, labels) for name in columns}
    return RawTable(columns, path.name, described=described)


def _catalog(path: Path) -> dict[str, Any]:
    with reading_as("a SAS catalog", path.name):
        _, about = require_extra("pyreadstat", "formats").read_sas7bcat(path, output_format="dict")
    return dict(about.value_labels)


def _column(values: Any) -> RawColumn:
    # SAS transport files hold zero as the least IBM float.
    return RawColumn.of(
        [to_text(0 if isinstance(v, float) and abs(v) < 1e-78 else v) for v in values]
    )


def _describe(name: str, column: RawColumn, about: Any, catalog: dict[str, Any]) -> dict[str, Any]:
    stated = about.variable_value_labels.get(name) or catalog.get(about.variable_to_label.get(name))
    labels = {to_text(code): " ".join(label.split()) for code, label in (stated or {}).items()}
    unknown = [to_text(code) for code in about.missing_user_values.get(name, [])]
    for span in about.missing_ranges.get(name, []):
        unknown += [to_text(end) for end in span.values() if plain_number(to_text(end)) is not None]
        unknown += [text for text in column.texts if _within(text, span["lo"], span["hi"])]
    found: dict[str, Any] = {"value_labels": labels}
    if (label := about.column_names_to_labels.get(name)) and label != name:
        found["label"] = label
    values = set(column.texts) - {"", *unknown}
    measure = about.variable_measure.get(name)
    if len(values - labels.keys()) >= _UNLABELLED_IN_A_QUANTITY:
        unknown += [code for code, label in labels.items() if label.lower() in _NO_ANSWER]
    elif labels.keys() - set(unknown):
        found["kind"] = "category"
        codes = (labels.keys() | values) - set(unknown)
        if measure == "ordinal" and all(plain_number(code) is not None for code in codes):
            found |= {"kind": "ordinal", "levels": sorted(codes, key=float)}
    return found | {"unknown": list(dict.fromkeys(unknown))}


def _within(text: str, low: Any, high: Any) -> bool:
    if isinstance(low, str):
        return text == low
    return (number := plain_number(text)) is not None and bool(low <= number <= high)
