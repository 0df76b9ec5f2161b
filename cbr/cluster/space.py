"""Mixed records as points. Indicators stay as codes, so that memory is one value for each cell."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from casebases.table import Table
from cbr.similarity.comparers import Comparer, Floats, NumberComparer, common_levels
from cbr.similarity.registry import bind

#: A number's usual range is this long, which gives a typical number a variance near 1.
_RANGE = 4.0
_FEW_STEPS = 7
#: Many categories share this many indicators.
_MOST_INDICATORS = 1_500


class Points(NamedTuple):
    """A *part* is one number or one category; a *column* is one number or one indicator."""

    #: [case, number], centred; NaN when unknown.
    numbers: Floats
    #: [case, category]: the column of its indicator; -1 when unknown.
    codes: NDArray[np.int32]
    #: Each column's part, and its mean among the fitted cases.
    parts: NDArray[np.int64]
    means: Floats

    @property
    def size(self) -> int:
        return len(self.numbers)

    @property
    def gaps(self) -> NDArray[np.bool_]:
        """[case, part]."""
        return np.hstack([np.isnan(self.numbers), self.codes < 0])

    def take(self, positions: Any) -> "Points":
        return self._replace(numbers=self.numbers[positions], codes=self.codes[positions])

    def by_part(self, values: Floats) -> Floats:
        """Sum the rows of `values`, one for each column, within each part."""
        return np.add.reduceat(values, np.unique(self.parts, return_index=True)[1])

    def dense(self) -> Floats:
        """[case, column], centred, and 0 when unknown. For a sample."""
        dense = np.zeros((self.size, len(self.parts) + 1))
        dense[:, : self.numbers.shape[1]] = self.numbers
        np.put_along_axis(dense, self.codes, 1, axis=1)
        return np.where(self.gaps[:, self.parts], 0, dense[:, :-1] - self.means)


class Space:
    """Places the cases of any table as those of the fitted one, whatever its columns' order."""

    def __init__(self, table: Table) -> None:
        features = sorted(table.schema.features, key=lambda attribute: attribute.name)
        bound = [bind(table, a) for a in features if table[a.name].known.any()]
        self._categories = [c for c in bound if c.attribute.kind == "category"]
        self._others = [c for c in bound if c.attribute.kind != "category"]
        most = max(2, _MOST_INDICATORS // max(len(self._categories), 1))
        self._levels = [common_levels(c.column)[:most] for c in self._categories]
        vectors = [comparer.vectors(table) for comparer in self._others]
        widths = [block.shape[1] for block in vectors]
        self._stretch = np.repeat(list(map(_stretch, self._others, vectors)), widths)
        numbers = np.hstack([np.empty((len(table), 0)), *vectors])
        self._middle = np.nansum(numbers, axis=0) / np.maximum((~np.isnan(numbers)).sum(axis=0), 1)
        # One more indicator stands for every rare or unseen level.
        sizes = [1] * sum(widths) + [len(levels) + 1 for levels in self._levels]
        if not sizes:
            raise CaseBaseError("No feature has a known value, so there is nothing to cluster by.")
        self._starts = np.cumsum([0, *sizes])[sum(widths) : -1]
        names = [comparer.attribute.name for comparer in (*self._others, *self._categories)]
        #: Each part's attribute.
        self.names: list[str] = np.repeat(names, widths + [1] * len(self._levels)).tolist()
        self._parts = np.repeat(np.arange(len(sizes)), sizes)
        codes = self._codes(table)
        counts = np.bincount(codes.ravel() + 1, minlength=len(self._parts) + 1)[1:]
        means = counts / np.maximum(np.bincount(self._parts, counts), 1)[self._parts]
        self.points = Points(self._scaled(numbers), codes, self._parts, means)

    def _scaled(self, numbers: Floats) -> Floats:
        return np.ascontiguousarray((numbers - self._middle) * self._stretch)

    def _codes(self, table: Table) -> NDArray[np.int32]:
        codes = np.empty((len(self._levels), len(table)), np.int32)
        for place, (comparer, levels) in enumerate(
            zip(self._categories, self._levels, strict=True)
        ):
            column_of = np.full(len(comparer.column.levels) + 2, self._starts[place] + len(levels))
            column_of[levels], column_of[-1] = self._starts[place] + np.arange(len(levels)), -1
            codes[place] = column_of[table[comparer.attribute.name].codes_in(comparer.column)]
        return np.ascontiguousarray(codes.T)

    def place(self, table: Table) -> Points:
        numbers = np.hstack([np.empty((len(table), 0)), *(c.vectors(table) for c in self._others)])
        return self.points._replace(numbers=self._scaled(numbers), codes=self._codes(table))

    @property
    def signature(self) -> Floats:
        """Differs when the cases or the schema that were fitted do."""
        return np.concatenate([self._middle, self._stretch, self.points.means])


def _stretch(comparer: Comparer, vectors: Floats) -> float:
    """What makes an attribute weigh about as much as any other."""
    known = vectors[comparer.column.known]
    if isinstance(comparer, NumberComparer):
        steps = np.unique(known)
        if len(steps) == 2:
            # Two values are a category by another name, and a mismatch of indicators is √2 long.
            return float(2**0.5 / (steps[1] - steps[0]))
        # A few steps fill their range, and the gaps between them would pass for clusters.
        return _RANGE / max(1.0, _RANGE * float(known.std()) * (len(steps) <= _FEW_STEPS))
    return float(1 / np.sqrt(np.nansum(known.var(axis=0)) or 1))
