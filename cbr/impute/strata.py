"""Cases grouped by one attribute, to see what it says about another's errors or gaps."""

import numpy as np
from numpy.typing import NDArray

from casebases.table import Column
from cbr.impute.filled import Floats

_BINS = 10
#: A stratum is judged only where this many values would be expected in it.
_FEWEST = 15


class Strata:
    """A column's categories or tenths, numbered from 1; 0 is for unknown and unseen values."""

    def __init__(self, column: Column) -> None:
        self.column = column
        if column.is_numeric:
            self.cuts = np.unique(np.nanquantile(column.data, np.arange(1, _BINS) / _BINS))
        self.size = 1 + (len(self.cuts) + 1 if column.is_numeric else len(column.levels))
        self.own = self.of(column)

    def of(self, column: Column) -> NDArray[np.int64]:
        if column.is_numeric:
            return np.where(column.known, np.searchsorted(self.cuts, column.data) + 1, 0)
        return column.codes_in(self.column, unseen=-1).astype(np.int64) + 1

    def explained(self, cases: NDArray[np.int64], errors: Floats) -> float:
        """The share of some cases' error variance that lies between strata, beyond chance."""
        strata, errors = self.own[cases], errors - errors.mean(axis=0)
        counts, total = np.bincount(strata), (errors**2).sum()
        between = sum((np.bincount(strata, e) ** 2 / np.maximum(counts, 1)).sum() for e in errors.T)
        freedom = np.count_nonzero(counts) - 1
        chance = (freedom + np.sqrt(2 * freedom)) / len(strata)
        return float(max(between / total - chance, 0)) if total else 0.0

    def never_asked(self, known: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The strata in which another attribute is all but never `known`, though it is elsewhere.

        Such a gap often means "does not apply", as for cigarettes among those who never smoked.
        """
        counts, given = (np.bincount(self.own, w, self.size) for w in (None, known))
        elsewhere = (known.sum() - given) / np.maximum(len(known) - counts, 1)
        usual = counts * elsewhere
        unasked: NDArray[np.bool_] = (usual >= _FEWEST) & (given < usual / 20)
        unasked[0] = False
        return unasked
