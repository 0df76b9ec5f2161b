"""CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from casebases import limits
from casebases.errors import CaseBaseError
from casebases.raw import RawColumn, RawTable
from casebases.readers.grid import read_grid
from casebases.readers.header import Row
from casebases.readers.options import ReadOptions
from casebases.readers.text import open_text
from casebases.spreadsheets import from_spreadsheet

_DELIMITERS = "\t;,|"
_NO_FIT = (0, False, False)
_STATED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


def read_delimited(path: Path, options: ReadOptions) -> RawTable:
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    lines = _lines(open_text(path), path.name)
    head = list(islice(lines, (options.header_row or 0) + 100))
    if head and (stated := _STATED.fullmatch(head[0])):
        delimiter, head[0] = stated[1], "\n"
    else:
        sample = head[(options.header_row or 1) - 1 :]
        delimiter = max(_DELIMITERS, key=lambda candidate: _fit(sample, candidate))
        if _fit(sample, delimiter) == _NO_FIT:
            delimiter = "\t" if ".tsv" in path.suffixes else ","
    raw = read_grid(_rows(chain(head, lines), delimiter, path.name), path.name, options, pad=False)
    columns = {from_spreadsheet(name): _unguarded(c) for name, c in raw.columns.items()}
    return replace(raw, columns=columns, delimiter=delimiter)


def _lines(file: TextIO, source: str) -> Iterator[str]:
    while line := file.readline(limits.LINE_CHARACTERS):
        if len(line) == limits.LINE_CHARACTERS:
            raise CaseBaseError(
                f"{source} has a line of {limits.LINE_CHARACTERS:,} characters or more, the limit."
            )
        yield line.replace("\0", "")  # Fixed-width exports pad with it.


def _fit(lines: list[str], delimiter: str) -> tuple[int, bool, bool]:
    """How many rows this delimiter splits to one width; if in one run; and if from the first."""
    widths: list[int] = []
    with suppress(csv.Error):
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        widths.extend(map(len, reader))
    filled = [width for width in widths if width]
    counts = Counter(width for width in filled if width > 1)
    width, count = max(counts.items(), key=lambda pair: pair[1], default=(0, 0))
    # A few rows under a long title stand apart from it.
    is_apart = count > 1 and widths[widths.index(width) - 1 :][: count + 1] == [0] + [width] * count
    if not is_apart and 3 * count <= len(filled):
        return _NO_FIT
    return count, filled[filled.index(width) :][:count] == [width] * count, filled[0] == width


def _rows(lines: Iterable[str], delimiter: str, source: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    number = 0
    try:
        for number, row in enumerate(reader, 1):
            yield number, row
    except csv.Error as error:
        cause = (
            f"a cell has more than {limits.CELL_CHARACTERS:,} characters, which is the limit"
            if "field limit" in str(error)
            else f"a quotation mark is not closed where its value ends ({error})"
        )
        raise CaseBaseError(f"{source}, row {number + 1}: {cause}.") from error


def _unguarded(column: RawColumn) -> RawColumn:
    if not any(text[:1] in "'=" for text in column.texts if text):
        return column
    return replace(column, texts=list(map(from_spreadsheet, column.texts)))
