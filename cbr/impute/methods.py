"""The imputation methods by name, each over a table. A name may end in a number: `knn:10`."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError, suggest
from casebases.schema import MEDIA_KINDS
from casebases.table import Table
from cbr.impute.donors import MeanImputer, NearestImputer, RowsImputer
from cbr.impute.filled import INTERVAL_Z, Fill, Filled, Floats, MatrixImputer
from cbr.impute.multiple import MultipleImputer
from cbr.impute.normal import fit_em
from cbr.impute.recurrent import fit_rem, train_auto_associator
from cbr.impute.similar import SimilarCasesImputer
from cbr.progress import Progress, silent

DEFAULT = "case"
#: Each makes an imputer from a matrix, the number in its name and a seed.
_ON_NUMBERS: dict[str, Callable[[Floats, Any, int], MatrixImputer]] = {
    "mean": lambda values, _, seed: MeanImputer(values),
    "knn": lambda values, k, seed: NearestImputer(values, k or 5, seed=seed),
    "ls-rows": lambda values, k, seed: RowsImputer(values, k or 10, seed=seed),
    "em": lambda values, _, seed: fit_em(values, tolerance=1e-4),
    "norm": lambda values, draws, seed: MultipleImputer(values, draws or 20, seed=seed),
    "auto": lambda values, hidden, seed: train_auto_associator(values, hidden),
    "auto-tanh": lambda values, hidden, seed: train_auto_associator(values, hidden, "tanh", seed),
    "rem": lambda values, hidden, seed: fit_rem(values, hidden)[1],
}
METHODS = [DEFAULT, *_ON_NUMBERS]


class TableImputer(Protocol):
    def fill(
        self, table: Table, own: NDArray[np.int32] | None = None, progress: Progress = silent
    ) -> dict[str, Fill]: ...


def fillable(table: Table) -> list[str]:
    """The features that some case knows. Nobody is given another's note, photo or recording."""
    return sorted(
        attribute.name
        for attribute in table.schema.features
        if attribute.kind not in (*MEDIA_KINDS, "text") and table[attribute.name].known.any()
    )


def parse_method(text: str) -> tuple[str, int | None]:
    name, sign, number = text.strip().lower().partition(":")
    if name not in METHODS:
        raise CaseBaseError(f"There is no imputation method {name!r}. {suggest(name, METHODS)}")
    if sign and name in (DEFAULT, "mean", "em"):
        raise CaseBaseError(f"The method {name} takes no number.")
    if sign and not (number.isdecimal() and 1 <= int(number) <= 1000):
        raise CaseBaseError(f"In {text!r}, give a whole number from 1 to 1000, as in knn:10.")
    return name, int(number) if sign else None


def fit_imputer(table: Table, method: str = DEFAULT, seed: int = 0) -> TableImputer:
    name, number = parse_method(method)
    if name != DEFAULT:
        return NumbersImputer(table, lambda values: _ON_NUMBERS[name](values, number, seed))
    if not (names := fillable(table)):
        raise CaseBaseError("There is no feature with a known value to impute from.")
    return SimilarCasesImputer(table, names, seed)


class NumbersImputer:
    """A matrix imputer over a table's numeric features. It leaves the others alone."""

    def __init__(
        self, table: Table, fit: Callable[[Floats], MatrixImputer], standardise: bool = True
    ) -> None:
        names = set(fillable(table))
        self.names = [a.name for a in table.schema if a.is_numeric and a.name in names]
        if not self.names:
            raise CaseBaseError(
                "This method fills numbers, and no numeric feature has a value. "
                "The default method fills categories too."
            )
        self.centre, self.unit = np.zeros(len(self.names)), np.ones(len(self.names))
        if standardise:
            values = self.matrix(table)
            self.centre, varies = np.nanmean(values, 0), np.nanmax(values, 0) > np.nanmin(values, 0)
            self.unit = np.where(varies, np.nanstd(values, axis=0), 1)
        values = self.matrix(table)
        self.imputer, self.means = fit(values), np.nanmean(values, axis=0)

    def matrix(self, table: Table) -> Floats:
        values = np.column_stack([table[name].data for name in self.names])
        return np.asarray((values - self.centre) / self.unit)

    def fill(
        self, table: Table, own: NDArray[np.int32] | None = None, progress: Progress = silent
    ) -> dict[str, Fill]:
        progress("Filling", 0, 1)
        filled = self.imputer.fill(self.matrix(table))
        if filled.poor is not None:
            # Where a recurrence barely converges its limit can be wild, so the mean stands in.
            filled.values[filled.poor] = self.means
        return self._fills(table, filled)

    def completions(self, table: Table) -> list[dict[str, Fill]]:
        """Each of a multiple imputer's draws; nothing from the other methods."""
        if not isinstance(self.imputer, MultipleImputer):
            return []
        return [self._fills(table, Filled(d)) for d in self.imputer.complete(self.matrix(table))]

    def _fills(self, table: Table, filled: Filled) -> dict[str, Fill]:
        fills = {}
        for column, name in enumerate(self.names):
            gaps = np.flatnonzero(~table[name].known)
            values = filled.values[gaps, column] * self.unit[column] + self.centre[column]
            figures: dict[str, Any] = {} if filled.poor is None else {"poor": filled.poor[gaps]}
            if filled.spread is not None:
                spread = filled.spread[gaps, column] * self.unit[column]
                reach = INTERVAL_Z * spread
                figures |= {"spread": spread, "low": values - reach, "high": values + reach}
            if len(gaps):
                fills[name] = Fill.of(gaps, values, **figures)
        return fills
