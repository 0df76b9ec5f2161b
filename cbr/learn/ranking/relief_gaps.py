"""ReliefF's rule for an unknown value: the difference to expect, given the case's class."""

from collections.abc import Callable
from functools import cache

import numpy as np

from cbr.learn.ranking.classes import Ints, sampled
from cbr.retrieve.index import Index
from cbr.similarity.comparers import CategoryComparer, Comparer, Floats, NumberComparer

#: A costly measure is averaged over this many of a class's values.
_MOST_DONORS = 32


class ClassGaps:
    """Expected differences for the attributes of an index that have unknown values."""

    def __init__(self, index: Index, members: list[Ints]) -> None:
        self.index, self.members = index, members
        self.known = [comparer.column.known for comparer in index.comparers]
        #: The scan's columns that have gaps.
        self.columns = [place for place, known in enumerate(self.known) if not known.all()]
        self._from_class = cache(self._fit)

    def _donors(self, column: int, label: int) -> Ints:
        """The class's cases that know the value; everyone who does, when there are none."""
        known, members = self.known[column], self.members[label]
        return members[known[members]] if known[members].any() else np.flatnonzero(known)

    def _fit(self, column: int, label: int) -> Callable[[Ints], Floats]:
        comparer: Comparer = self.index.comparers[column]
        donors, cases = self._donors(column, label), self.index.cases
        if isinstance(comparer, NumberComparer):
            values = cases.numbers[:, column]
            ordered = np.sort(values[donors])
            return lambda some: _mean_distance(values[some], ordered)
        codes = cases.codes[:, column - cases.numbers.shape[1]]
        if isinstance(comparer, CategoryComparer):
            alike = np.bincount(codes[donors], minlength=codes.max() + 1) / len(donors)
        else:
            few = self.index.table.take(donors[sampled(len(donors), _MOST_DONORS)])
            alike = comparer.prepare(few).mean(axis=0)
        by_code = np.append(1 - alike, np.nan)
        return lambda some: by_code[codes[some]]

    def expected(self, positions: Ints, label: int) -> Floats:
        """[case, gappy column]: against an unknown value of a class; NaN if itself unknown."""
        found = [self._from_class(column, label)(positions) for column in self.columns]
        return np.array(found).reshape(len(found), len(positions)).T

    def between(self, label: int, other: int) -> Floats:
        """For each gappy column, the difference between unknown values of two classes."""
        return np.array(
            [self._from_class(c, label)(self._donors(c, other)).mean() for c in self.columns]
        )


def _mean_distance(values: Floats, ordered: Floats) -> Floats:
    sums, size = np.concatenate([[0], ordered.cumsum()]), len(ordered)
    below = np.searchsorted(ordered, values)
    mean: Floats = np.minimum((values * (2 * below - size) + sums[-1] - 2 * sums[below]) / size, 1)
    return mean
