"""Telling whether two cells, or two files, say the same thing in other spellings."""

import hashlib
import json
from collections.abc import Iterable

import numpy as np

from casebases.dates import read_date
from casebases.numbers import plain_number, split_quantity
from casebases.raw import RawTable
from casebases.values import MISSING_SPELLINGS, NO, YES, match_key


def cell_key(text: str) -> str:
    """What a cell says, whatever the schema: `7,20` is `7.2`, and `Y` is `yes`."""
    key = match_key(text)
    if key in MISSING_SPELLINGS:
        return ""
    if key in YES or key in NO:
        return "1" if key in YES else "0"
    if (number := plain_number(key)) is not None:
        return key if key.isdigit() else f"{number:.15g}"
    if written := split_quantity(key):
        return f"{written.bound}{float(written.digits):.15g}"
    return key if (days := read_date(text)) is None else f"day {days}"


def case_key(cells: Iterable[tuple[str, str]]) -> str:
    """What a case's named cells say, whatever the order of its columns."""
    return json.dumps(sorted((name, key) for name, text in cells if (key := cell_key(text))))


def table_digest(raw: RawTable) -> str:
    """The same for the same cases, whatever the order of the rows and the columns."""
    sums = np.zeros(len(raw), np.uint64)
    for name, column in raw.columns.items():
        hashes = b"".join(
            hashlib.sha256(f"{name}\0{key}".encode()).digest()[:8] if key else bytes(8)
            for key in map(cell_key, column.texts)
        )
        sums += np.frombuffer(hashes, "<u8")[column.codes]
    return hashlib.sha256(np.sort(sums).astype("<u8").tobytes()).hexdigest()
