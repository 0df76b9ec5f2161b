"""The table in a sheet of rows, without the title, empty rows and totals around it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest

import numpy as np

from casebases import limits
from casebases.errors import CaseBaseError
from casebases.raw import RawTable, gather_columns
from casebases.readers.header import (
    Row,
    column_names,
    filled,
    find_header,
    is_second_header,
    stated_units,
)
from casebases.readers.options import ReadOptions

_HEAD_ROWS = 60
_RULE = re.compile(r"[-=_+| ]*")
_UNNAMED = re.compile(r"\s*|Unnamed: .*")
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average)\b.{0,12}", re.IGNORECASE)


def read_grid(rows: Iterable[Row], source: str, options: ReadOptions, pad: bool) -> RawTable:
    """With `pad`, a short row ends in empty cells; without, it is refused as cut off."""
    remaining = _with_content(rows, source, options.header_row or 1)
    head = list(islice(remaining, _HEAD_ROWS))
    if pad:
        width = max((len(cells) for _, cells in head), default=0)
        head = [(number, cells + [""] * (width - len(cells))) for number, cells in head]
    if len(head) < 2:
        raise CaseBaseError(f"{source} holds no cases: it needs a header and at least one row.")
    place = 0 if options.header_row else find_header(head, source)
    (header_number, header), body = head[place], head[place + 1 :]
    notes = [f"the header is row {header_number}; the rows above it were left out"] if place else []
    units = stated_units(body[0][1]) if len(body) > 1 else None
    if units:
        notes.append(f"row {body.pop(0)[0]} was read as the columns' units")
    elif not options.header_row and is_second_header(body):
        if all(cell.strip() for cell in header):
            raise CaseBaseError(
                f"{source}: row {body[0][0]} looks like a second header. Remove it, or say which "
                "row is the header with --header-row."
            )
        notes.append(f"rows {header_number} and {body[0][0]} were read as one header")
        pairs = zip_longest(header, body.pop(0)[1], fillvalue="")
        header = [lower.strip() or upper for upper, lower in pairs]
    names = column_names(header, source, options.number_duplicates)
    numbers: list[int] = []
    short: dict[int, int] = {}
    cases = _fitted(chain(body, remaining), header, source, numbers, {} if pad else short)
    columns = dict(zip(names, gather_columns(cases, len(names)), strict=True))
    described = {n: {"unit": unit} for n, unit in zip(names, units or (), strict=False) if unit}
    raw = RawTable(columns, source, numbers, notes=notes, described=described)
    unnamed = {n for n, cell in zip(names, header, strict=True) if _UNNAMED.fullmatch(cell)}
    # Twice, since a remark at the foot may be all that a margin holds.
    raw = _without_blank(_without_footer(_without_blank(raw, unnamed), short), unnamed)
    if not len(raw):
        raise CaseBaseError(f"{source} holds no cases: it needs a header and at least one row.")
    for number, count in short.items():
        if number <= numbers[len(raw) - 1]:
            raise _misfit(source, number, count, len(header))
    return raw


def _without_blank(raw: RawTable, unnamed: set[str]) -> RawTable:
    kept = {n: c for n, c in raw.columns.items() if n not in unnamed or filled(c.cells())}
    return replace(raw, columns=kept)


def _with_content(rows: Iterable[Row], source: str, first: int) -> Iterator[Row]:
    last = 0
    for number, cells in rows:
        if number - last > limits.EMPTY_ROWS:
            raise CaseBaseError(f"{source} has over {limits.EMPTY_ROWS:,} empty rows, the limit.")
        if not cells or number < first:
            continue
        if not cells[0][:1].isalnum():
            text = "".join(cells).strip()
            if not text or (len(text) >= 3 and text[:3] in ("---", "===") and _is_rule(cells)):
                continue
        last = number
        yield number, cells


def _is_rule(cells: list[str]) -> bool:
    return all(_RULE.fullmatch(cell) for cell in cells)


def _fitted(
    rows: Iterable[Row], header: list[str], source: str, numbers: list[int], short: dict[int, int]
) -> Iterator[list[str]]:
    """Rows as wide as the header. Notes each one's number, and the length of the short ones."""
    width = len(header)
    named = max(place for place, cell in enumerate(header, 1) if cell.strip())
    for number, cells in rows:
        if len(cells) != width:
            if cells[0].startswith("#") and len(cells) < named:
                continue
            if filled(cells[width:]):
                raise _misfit(source, number, len(cells), width)
            if len(cells) < named:
                short[number] = len(cells)
            cells = cells[:width] + [""] * (width - len(cells))
        if cells != header:  # Files that were joined repeat it.
            numbers.append(number)
            if not len(numbers) % 1024:
                limits.check_cells(len(numbers), width, source)
            yield cells


def _misfit(source: str, number: int, count: int, width: int) -> CaseBaseError:
    hint = " If the header is below a title, give its row with --header-row." if width == 1 else ""
    return CaseBaseError(
        f"{source}, row {number}: it has {count} values and the header {width}.{hint}"
    )


def _without_footer(raw: RawTable, short: dict[int, int]) -> RawTable:
    """Drop a last row of totals, and remarks that stand apart below the table."""
    numbers, end = list(raw.row_numbers or ()), len(raw)
    columns = list(raw.columns.values())
    for position in range(len(raw) - 1, max(len(raw) - 10, 0), -1):
        cells = [(c, text) for c in columns if (text := c.texts[c.codes[position]].strip())]
        column, first = cells[0]
        is_remark = len(cells) == 1 and len(columns) > 1 and " " in first
        is_apart = numbers[position] - numbers[position - 1] > 1 or numbers[position] in short
        is_total = (
            column is columns[0]
            and _TOTAL.fullmatch(first)
            and column.counts()[column.codes[position]] == 1
            and not any(text[0].isalpha() for _, text in cells[1:])
        )
        if is_total or (is_remark and is_apart):
            end = position
        elif not is_remark:
            break
    if end == len(raw):
        return raw
    note = f"from row {numbers[end]} on, totals or remarks were left out"
    return replace(raw.take(np.arange(end)), notes=[*raw.notes, note])
