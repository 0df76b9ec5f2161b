"""The one protocol of all attributes, in the three forms that the scan takes.

A *measure* is a small frozen dataclass of settings. Bound to a table's column it gives a
*comparer*, which encodes the stored values, prepares queries, explains a match, and gives a vector
to a plug-in model.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from casebases.schema import Attribute
from casebases.table import Column, Table
from cbr.similarity.scales import Axis, Scale

Floats = NDArray[np.float64]
#: Rarer levels than these share no column in a plug-in model's vector.
MOST_INDICATORS = 64


class Comparer(ABC):
    def __init__(self, table: Table, attribute: Attribute) -> None:
        self.table, self.attribute = table, attribute
        self.column = table[attribute.name]

    @abstractmethod
    def encode(self) -> NDArray[Any]:
        """The stored cases as the scan reads them."""

    @abstractmethod
    def prepare(self, queries: Table) -> NDArray[Any]:
        """The queries as the scan reads them, a row each."""

    def explain(self, queries: Table, query: int, position: int) -> str:
        """Why a query and a stored case are alike, where their values do not show it."""
        return ""

    def vectors(self, table: Table) -> Floats:
        """A row of numbers for each case of any table, NaN where the value is unknown."""
        codes = table[self.attribute.name].codes_in(self.column)
        vectors: Floats = (codes[:, None] == common_levels(self.column)).astype(np.float64)
        vectors[codes == -1] = np.nan
        return vectors


class Measure(Protocol):
    def bind(self, table: Table, attribute: Attribute, scale: Scale | None) -> Comparer:
        """`scale` is fitted for numbers, dates and ordinals, and None for the other kinds."""


def common_levels(column: Column) -> NDArray[np.int64]:
    """The codes of the most frequent levels, in an order that row order cannot change."""
    used = np.flatnonzero(column.counts).tolist()
    used.sort(key=lambda code: (-column.counts[code], column.levels[code]))
    return np.array(used[:MOST_INDICATORS], dtype=np.int64)


class NumberComparer(Comparer):
    """Values lie on an axis; their difference, capped at 1, is the distance."""

    def __init__(self, table: Table, attribute: Attribute, axis: Axis, scale: Scale) -> None:
        super().__init__(table, attribute)
        self.axis, self.extremes = axis, (scale.minimum, scale.maximum)
        #: Evenly spread stored values, from which the expected difference is worked out.
        self.sample = axis.place(scale.sample)

    def encode(self) -> Floats:
        return self.prepare(self.table)

    def prepare(self, queries: Table) -> Floats:
        return self.axis.place(queries[self.attribute.name].data)

    def vectors(self, table: Table) -> Floats:
        return self.prepare(table)[:, None]


class CategoryComparer(Comparer):
    """Values are equal or they are not."""

    def encode(self) -> NDArray[np.int32]:
        return self.column.data

    def prepare(self, queries: Table) -> NDArray[np.int32]:
        return queries[self.attribute.name].codes_in(self.column)


class LookupComparer(Comparer):
    """Each query gives a ready similarity to every distinct stored value."""

    #: When set, `similarities` gives upper bounds, and `refine` rescores those that matter.
    bounded = False

    @cached_property
    def distinct(self) -> tuple[Any, NDArray[np.int32]]:
        """The distinct stored values, and each case's index among them (-1 for unknown)."""
        if not self.column.is_numeric:
            return self.column.levels, self.column.data
        values = np.unique(self.column.data[self.column.known])
        codes = np.where(self.column.known, np.searchsorted(values, self.column.data), -1)
        return values, codes.astype(np.int32)

    @abstractmethod
    def similarities(self, queries: Table, query: int) -> Floats:
        """A query, whose value is known, against each of the `distinct` values."""

    def refine(self, queries: Table, query: int, codes: NDArray[np.int32]) -> Floats:
        """The exact similarities to some of the distinct values."""
        return self.similarities(queries, query)[codes]

    def encode(self) -> NDArray[np.int32]:
        return self.distinct[1]

    def prepare(self, queries: Table) -> Floats:
        asked = queries[self.attribute.name]
        prepared = np.zeros((len(queries), len(self.distinct[0])))
        first_with: dict[float, int] = {}
        for query in np.flatnonzero(asked.known).tolist():
            first = first_with.setdefault(asked.data[query], query)
            prepared[query] = (
                self.similarities(queries, query) if first == query else prepared[first]
            )
        return prepared
