"""The cells and numbers of a device's text export."""

import csv
import re
from collections.abc import Sequence

import numpy as np

from casebases.errors import CaseBaseError
from signals.abr.waveform import Floats

#: In one file: recordings, samples in a trace, and values in all.
MOST_RECORDINGS, MOST_SAMPLES, MOST_VALUES = 50_000, 50_000, 50_000_000
_UNIT = re.compile(r"[(\[]?([mnuµμ]?[Vs]|sec|msec|-|)[)\]]?")


def check_size(rows: int, samples: int) -> None:
    if samples > MOST_SAMPLES or rows * samples > MOST_VALUES:
        raise CaseBaseError(
            f"It holds {rows:,} by {samples:,} values. The limits are {MOST_SAMPLES:,} samples in "
            f"a trace and {MOST_VALUES:,} in all."
        )


def cells(text: str) -> list[list[str]]:
    """The rows that are not empty, without empty cells at their ends."""
    lines = [line for line in text.splitlines() if line.strip(' \t;,"')]
    check_size(1, len(lines))
    middle = lines[len(lines) // 2] if lines else ""
    delimiter = next((mark for mark in "\t;|," if mark in middle), " ")
    if (
        delimiter == ","
        and re.fullmatch(r"\s*-?\d+,\d+([eE][-+]?\d+)?\s*", middle)
        and "," not in lines[0]
    ):
        delimiter = ";"  # One column, with decimal commas.
    try:
        parsed = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows = [[cell.strip() for cell in row] for row in parsed]
    except csv.Error as error:
        raise CaseBaseError(f"Its rows cannot be read: {error}.") from error
    for row in rows:
        while row and not row[-1]:
            row.pop()
    used = sorted({place for row in rows for place, cell in enumerate(row) if cell})
    return [[row[place] for place in used if place < len(row)] for row in rows if row]


def named_columns(text: str) -> tuple[list[str], Floats]:
    """A table's names, empty if it has no header, and its values: [column, sample].

    Titles above the header are passed over, and a row of units under it joins the names.
    """
    rows = cells(text)
    width = len(rows[len(rows) // 2]) if rows else 0
    starts = (at for at, row in enumerate(rows) if 2 * sum(map(is_number, row)) > width)
    if (first := next(starts, None)) is None:
        raise CaseBaseError("It is neither a table of numbers nor an export that can be read.")
    # A header may be bare levels or lead numbers: whole, and all different.
    numbers = [cell for cell in rows[first] if is_number(cell)]
    below = [cell for row in rows[first + 1 : first + 3] for cell in row[1:]]
    is_named = len(numbers) == width - 1 and rows[first][0][:1].isalpha()
    is_bare = _whole(numbers) and len(set(numbers)) == len(numbers) > 1 and not _whole(below)
    if is_bare or (is_named and _whole(numbers)):
        return rows[first], matrix(rows[first + 1 :], len(rows[first]))
    header = [row + [""] * (width - len(row)) for row in rows[:first][-2:] if 2 * len(row) > width]
    names = header[-1] if header else [""] * width
    if len(header) == 2 and all(map(_UNIT.fullmatch, names)):
        names = [
            f"{name} ({unit.strip('()[]')})" if unit.strip("-") else name
            for name, unit in zip(*header, strict=False)
        ]
    return names, matrix(rows[first:], len(names))


def _whole(texts: list[str]) -> bool:
    return all(re.fullmatch(r"-?\d{1,4}", text) for text in texts)


def is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", text.strip()))


def number(text: str | None, what: str) -> float:
    """No ABR value has a thousands separator, so a comma is a decimal one."""
    if text is None or not text.strip():
        raise CaseBaseError(f"{what} is missing.")
    if not is_number(text):
        raise CaseBaseError(f"{what} should be a number, not {text.strip()[:30]!r}.")
    return float(text.replace(",", ".").replace("−", "-"))


def positive(text: str | None, what: str) -> float:
    if not 0 < (value := number(text, what)) < np.inf:
        raise CaseBaseError(f"{what} should be above 0, not {value:g}.")
    return value


def optional(text: str | None) -> float | None:
    """A number that a file may leave out, or give as 0."""
    value = number(text, "A value") if text and is_number(text) else 0
    return value if 0 < value < np.inf else None


def count(text: str | None) -> int | None:
    return int(optional(text) or 0) or None


def matrix(rows: Sequence[Sequence[str]], width: int) -> Floats:
    """[column, sample]"""
    if not rows:
        raise CaseBaseError("It holds no samples.")
    check_size(width, len(rows))
    for place, row in enumerate(rows, 1):
        if len(row) != width:
            raise CaseBaseError(
                f"Sample {place} has {len(row)} values, not {width}. Is the file cut short?"
            )
    try:
        return np.array(rows, np.float64).T.copy()
    except ValueError:
        values = [
            [number(cell, f"Sample {place}, column {at}") for at, cell in enumerate(row, 1)]
            for place, row in enumerate(rows, 1)
        ]
        return np.array(values).T.copy()
