"""The cells and numbers of a device's text export."""

import csv
import re
from collections.abc import Sequence

import numpy as np

from casebases.errors import CaseBaseError
from signals.abr.waveform import Floats

#: In one file: recordings, samples in a trace, and values in all.
MOST_RECORDINGS, MOST_SAMPLES, MOST_VALUES = 50_000, 50_000, 50_000_000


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
    margin = min(
        (next(at for at, cell in enumerate(row) if cell) for row in rows if row), default=0
    )
    return [row[margin:] for row in rows if row]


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
