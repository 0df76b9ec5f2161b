"""Excel workbooks. A formula gives the value that was saved with it."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from casebases.errors import CaseBaseError, suggest
from casebases.raw import RawTable
from casebases.readers.grid import read_grid
from casebases.readers.header import Row, filled
from casebases.readers.options import ReadOptions
from casebases.readers.text import open_zip, reading_as
from casebases.values import to_text

_PADDED = re.compile("00+")


def read_excel(path: Path, options: ReadOptions) -> RawTable:
    with reading_as("an Excel workbook", path.name), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About styles and extensions, which are not read.
        open_zip(path).close()
        with closing(load_workbook(path, read_only=True, data_only=True, keep_links=False)) as book:
            sheet = _choose(book.worksheets, options.sheet, path.name)
            raw = read_grid(_rows(sheet), path.name, options, pad=True)
            others = [other.title for other in book.worksheets if other is not sheet]
    if not others or options.sheet:
        return raw
    note = f"read the sheet {sheet.title!r}; --sheet chooses another: {', '.join(others)}"
    return replace(raw, notes=[note, *raw.notes])


def _choose(sheets: list[Any], wanted: str | None, source: str) -> Any:
    """The sheet asked for, or else the first whose table is about as wide as any."""
    if wanted is None:
        shown = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
        widths = [_table_width(sheet) for sheet in shown]
        return next(s for s, width in zip(shown, widths, strict=True) if width >= 0.7 * max(widths))
    by_name = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
    by_name |= {sheet.title.strip().casefold(): sheet for sheet in sheets}
    if (sheet := by_name.get(str(wanted).strip().casefold())) is None:
        titles = [sheet.title for sheet in sheets]
        raise CaseBaseError(f"{source} has no sheet {wanted!r}. {suggest(str(wanted), titles)}")
    return sheet


def _table_width(sheet: Any) -> int:
    widths = [len(filled(cells)) for _, cells in islice(_rows(sheet), 40)]
    return max(widths) if sum(map(bool, widths)) > 1 else 0


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    for number, cells in enumerate(sheet.iter_rows(), 1):
        texts = ["" if cell.value is None else _text(cell) for cell in cells]
        while texts and not texts[-1]:
            texts.pop()
        yield number, texts


def _text(cell: Any) -> str:
    """A cell's whole value, with the zeros or the per cent sign that its format shows."""
    value = cell.value
    if isinstance(value, str):
        return unescape(value) if "_x" in value else value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if type(value) in (int, float):
        style = cell.number_format or ""
        if _PADDED.fullmatch(style) and value == int(value):
            return f"{int(value):0{len(style)}d}"
        return f"{value * 100:.15g} %" if style.endswith("0%") else f"{value:.15g}"
    return to_text(value)
