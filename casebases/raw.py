"""Cells as text, before a schema gives them meaning."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count, cycle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.schema import Attribute
from casebases.values import to_text

#: Few enough rows to stay in the processor's cache.
_BATCH = 1024


@dataclass(frozen=True)
class RawColumn:
    """Each distinct text once, so that it is read once, and each row's place among them."""

    texts: list[str]
    codes: NDArray[np.int32]

    @classmethod
    def of(cls, cells: Sequence[str]) -> "RawColumn":
        places = {text: place for place, text in enumerate(dict.fromkeys(cells))}
        return cls(list(places), np.fromiter(map(places.__getitem__, cells), np.int32, len(cells)))

    def take(self, positions: NDArray[Any] | Sequence[int]) -> "RawColumn":
        """Some of the rows, and only their texts."""
        used, codes = np.unique(self.codes[positions], return_inverse=True)
        return RawColumn([self.texts[code] for code in used.tolist()], codes.astype(np.int32))

    def counts(self) -> NDArray[np.int64]:
        return np.bincount(self.codes, minlength=len(self.texts))

    def cells(self) -> list[str]:
        cells: list[str] = np.array(self.texts, dtype=object)[self.codes].tolist()
        return cells


def gather_columns(rows: Iterable[Sequence[str]], width: int) -> list[RawColumn]:
    """Rows, each of `width` cells, as columns. No more than one row is held as text at a time."""
    if not width:
        return []
    places: list[dict[str, int]] = [defaultdict(count().__next__) for _ in range(width)]
    found = map(dict.__getitem__, cycle(places), chain.from_iterable(rows))
    by_row = np.fromiter(found, np.int32).reshape(-1, width)
    by_column = np.empty(by_row.shape[::-1], np.int32)
    for start in range(0, len(by_row), _BATCH):
        by_column[:, start : start + _BATCH] = by_row[start : start + _BATCH].T
    return [RawColumn(list(place), codes) for place, codes in zip(places, by_column, strict=True)]


@dataclass(frozen=True)
class RawTable:
    """What a reader gives: text columns, and whatever the file says about them."""

    columns: dict[str, RawColumn]
    #: Names the table in messages.
    source: str = ""
    #: Each row's number in the source, for messages.
    row_numbers: Sequence[int] | None = None
    #: Attributes that the file itself declares.
    declared: dict[str, Attribute] = field(default_factory=dict)
    #: For other columns, what the file says of them, as `Attribute` fields; the rest is inferred.
    described: dict[str, dict[str, Any]] = field(default_factory=dict)
    #: What the reader left out or assumed, for the user to check.
    notes: list[str] = field(default_factory=list)
    #: What separated the values of a text file; it hints at how the file writes numbers.
    delimiter: str = ""

    def __len__(self) -> int:
        return next((len(column.codes) for column in self.columns.values()), 0)

    @classmethod
    def from_rows(
        cls, names: Sequence[str], rows: Sequence[Sequence[str]], **details: Any
    ) -> "RawTable":
        if any(len(row) != len(names) for row in rows):
            raise ValueError("Each row must have a cell for each name.")
        if len(rows) == 1:
            columns = [RawColumn([cell], np.zeros(1, np.int32)) for cell in rows[0]]
        else:
            columns = gather_columns(rows, len(names))
        return cls(dict(zip(names, columns, strict=True)), **details)

    @classmethod
    def from_records(cls, records: Iterable[Mapping[str, Any]], **details: Any) -> "RawTable":
        listed = list(records)
        names = list(dict.fromkeys(name for record in listed for name in record))
        rows = [[to_text(record.get(name)) for name in names] for record in listed]
        return cls.from_rows(names, rows, **details)

    def take(self, positions: NDArray[Any] | Sequence[int]) -> "RawTable":
        """Some of the rows, which keep their numbers."""
        numbers = np.arange(1, len(self) + 1) if self.row_numbers is None else self.row_numbers
        columns = {name: column.take(positions) for name, column in self.columns.items()}
        return replace(self, columns=columns, row_numbers=np.array(numbers)[positions].tolist())

    def rows(self, names: Sequence[str]) -> list[tuple[str, ...]]:
        """The cells row by row, empty under a name that this table lacks."""
        blank = [""] * len(self)
        cells = (self.columns[name].cells() if name in self.columns else blank for name in names)
        return list(zip(*cells, strict=True))

    def place(self, position: int) -> str:
        """Where a row stands, as the start of a message; empty for typed values."""
        if not self.source:
            return ""
        number = position + 1 if self.row_numbers is None else self.row_numbers[position]
        return f"{self.source}, row {number}, "
