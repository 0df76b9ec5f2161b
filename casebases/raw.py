"""Cells as text, before a schema gives them meaning."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.schema import Attribute
from casebases.values import to_text


@dataclass(frozen=True)
class RawColumn:
    """Each distinct text once, so that it is read once, and each row's place among them."""

    texts: list[str]
    codes: NDArray[np.int32]

    @classmethod
    def of(cls, cells: Sequence[str]) -> "RawColumn":
        places = {text: place for place, text in enumerate(dict.fromkeys(cells))}
        return cls(list(places), np.fromiter(map(places.__getitem__, cells), np.int32, len(cells)))

    def counts(self) -> NDArray[np.int64]:
        return np.bincount(self.codes, minlength=len(self.texts))

    def cells(self) -> list[str]:
        cells: list[str] = np.array(self.texts, dtype=object)[self.codes].tolist()
        return cells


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

    def __len__(self) -> int:
        return next((len(column.codes) for column in self.columns.values()), 0)

    @classmethod
    def from_rows(
        cls, names: Sequence[str], rows: Sequence[Sequence[str]], **details: Any
    ) -> "RawTable":
        cells = np.array(rows, dtype=object).reshape(len(rows), len(names))
        return cls({n: RawColumn.of(cells[:, i].tolist()) for i, n in enumerate(names)}, **details)

    @classmethod
    def from_records(cls, records: Iterable[Mapping[str, Any]], **details: Any) -> "RawTable":
        listed = list(records)
        names = list(dict.fromkeys(name for record in listed for name in record))
        rows = [[to_text(record.get(name)) for name in names] for record in listed]
        return cls.from_rows(names, rows, **details)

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
