"""Imputers. Each gives back what it was given, a DataFrame or an array, with only gaps changed."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from casebases.frames import as_frame
from casebases.schema import Attribute, Schema
from casebases.table import Table
from cbr.estimators.base import TableEstimator
from cbr.impute import donors, multiple, recurrent
from cbr.impute.filled import Fill, Floats, MatrixImputer
from cbr.impute.methods import NumbersImputer, fit_imputer
from cbr.impute.normal import Normal, fit_em


class _Imputer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any = None) -> Self:
        table = self._fit_table(X)
        # A pipeline's next step expects no gaps, so here text is filled as a category.
        kinds = [replace(a, kind="category") if a.kind == "text" else a for a in table.schema]
        self.imputer_ = self._fit(replace(table, schema=Schema(tuple(kinds))))
        # Filled cells are spelt as the caller spelt them: True stays True, and 3 stays 3.
        frame, self._spellings = _frame(X), {}
        for place, attribute in enumerate(self.schema_):
            if attribute.kind not in ("number", "date"):
                column = table[attribute.name]
                first = np.unique(column.data, return_index=True)[1]
                cells = frame.iloc[first, place].tolist()
                self._spellings[attribute.name] = dict(
                    zip(map(column.value, first), cells, strict=True)
                )
        return self

    def _fit(self, table: Table) -> Any:
        raise NotImplementedError

    def transform(self, X: Any) -> Any:
        table = self._query_table(X)
        return self._completed(X, table, self.imputer_.fill(table))

    def uncertainty(self, X: Any) -> pd.DataFrame:
        """A line for each imputed cell: its `row` (a position), `column` and `value`; for a number
        its `std` and 90% interval, `low` to `high`; for a category its `probability`."""
        table = self._query_table(X)
        headings = ["row", "column", "value", "std", "low", "high", "probability", "unreliable"]
        parts = []
        for name, fill in self.imputer_.fill(table).items():
            value, low, high = (self._cells(name, v) for v in (fill.values, fill.low, fill.high))
            cells = (
                fill.positions,
                name,
                value,
                fill.spread,
                low,
                high,
                fill.probability,
                fill.poor,
            )
            parts.append(pd.DataFrame(dict(zip(headings, cells, strict=True))))
        found = pd.concat(parts) if parts else pd.DataFrame(columns=headings)
        return found.sort_values("row", kind="stable", ignore_index=True)

    def _cells(self, name: str, values: Any) -> Any:
        attribute = self.schema_[name]
        if attribute.kind == "date":
            return pd.to_datetime(values, unit="D").round("s")
        if attribute.kind == "number" or pd.isna(values).any():
            return values
        spelt = self._spellings[name]
        if attribute.kind == "ordinal":
            ranks = np.array([rank for rank in spelt if rank is not None])
            values = ranks[np.abs(values[:, None] - ranks).argmin(axis=1)].tolist()
        return [spelt[value] for value in values]

    def _completed(self, X: Any, table: Table, fills: dict[str, Fill]) -> Any:
        frame = _frame(X).copy()
        # `table` has the frame's columns, in its order, under their fitted names.
        labels = dict(zip(table.columns, frame.columns, strict=True))
        for name, fill in fills.items():
            label, cells = labels.get(name, name), self._cells(name, fill.values)
            column = frame[label] if name in labels else pd.Series(None, frame.index, object)
            frame[label] = _with_cells(column, fill.positions, cells, self.schema_[name], table)
        if not hasattr(X, "keys"):
            return frame.to_numpy()
        # A column that was left out comes back filled, in its fitted place.
        order = [labels.get(name, name) for name in self.schema_.names]
        return frame.reindex(columns=order)


def _frame(X: Any) -> pd.DataFrame:
    return as_frame(X if hasattr(X, "keys") else np.asarray(X, getattr(X, "dtype", object)))


def _with_cells(column: Any, positions: Any, cells: Any, attribute: Attribute, table: Table) -> Any:
    if attribute.kind == "number":
        numbers = table[attribute.name].data.copy()
        numbers[positions] = cells
        return numbers
    if attribute.kind == "date":
        cells = cells.tz_localize("UTC") if getattr(column.dtype, "tz", None) else cells
        cells = cells if column.dtype.kind == "M" else cells.strftime("%Y-%m-%d")
    completed = column.to_numpy(object, copy=True)
    completed[positions] = pd.Series(cells, dtype=object).to_numpy()
    series, dtype = pd.Series(completed, column.index, object), column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        levels = list(dict.fromkeys([*dtype.categories, *cells]))
        return series.astype(pd.CategoricalDtype(levels, dtype.ordered))
    return series.infer_objects() if column.isna().all() else series.astype(dtype)


class CaseImputer(_Imputer):
    """Fills numbers and categories: a regression's estimate, corrected from similar cases.

    >>> cases = pd.DataFrame({"sex": ["F", "M"] * 20, "height": [160.0, 180.0] * 20})
    >>> CaseImputer().fit(cases).transform({"sex": None, "height": 181})["sex"].tolist()
    ['M']
    """

    def __init__(self, attributes: list[Attribute] | None = None, random_state: int = 0) -> None:
        self.attributes = attributes
        self.random_state = random_state

    def _fit(self, table: Table) -> Any:
        return fit_imputer(table, seed=self.random_state)


class _NumbersImputer(_Imputer):
    """Fills the numeric columns, standardised first, and passes the others through."""

    def _fit(self, table: Table) -> Any:
        return NumbersImputer(table, self._fit_matrix, getattr(self, "standardise", True))

    def _fit_matrix(self, values: Floats) -> MatrixImputer:
        raise NotImplementedError


class _NormalImputer(_NumbersImputer):
    """Also has `mean_` and `covariance_` of the numeric columns."""

    _normal: Normal

    def _fit(self, table: Table) -> Any:
        fitted = super()._fit(table)
        self.mean_ = self._normal.mean * fitted.unit + fitted.centre
        self.covariance_ = self._normal.covariance * np.outer(fitted.unit, fitted.unit)
        return fitted


class MeanImputer(_NumbersImputer):
    """The column's mean."""

    def _fit_matrix(self, values: Floats) -> MatrixImputer:
        return donors.MeanImputer(values)


class KNNImputer(_NumbersImputer):
    """The mean of the nearest rows. Unless it standardises, it equals scikit-learn's."""

    def __init__(self, n_neighbors: int = 5, standardise: bool = True) -> None:
        self.n_neighbors = n_neighbors
        self.standardise = standardise

    def _fit_matrix(self, values: Floats) -> MatrixImputer:
        return donors.NearestImputer(values, self.n_neighbors)


class LSImputer(_NumbersImputer):
    """LSImpute by rows: least squares on the best correlated rows."""

    def __init__(self, n_neighbors: int = 10, standardise: bool = True) -> None:
        self.n_neighbors = n_neighbors
        self.standardise = standardise

    def _fit_matrix(self, values: Floats) -> MatrixImputer:
        return donors.RowsImputer(values, self.n_neighbors)


class EMImputer(_NormalImputer):
    """EM by columns: conditional means under a multivariate normal."""

    def _fit_matrix(self, values: Floats) -> MatrixImputer:
        self._normal = fit_em(values)
        return self._normal


class NormImputer(_NumbersImputer):
    """Multiple imputation. Analyse each of `completions(X)`, and combine with `cbr.pool`."""

    def __init__(self, n_completions: int = 20, random_state: int = 0) -> None:
        self.n_completions = n_completions
        self.random_state = random_state

    def _fit_matrix(self, values: Floats) -> MatrixImputer:
        return multiple.MultipleImputer(values, self.n_completions, seed=self.random_state)

    def completions(self, X: Any) -> list[Any]:
        table = self._query_table(X)
        return [self._completed(X, table, fills) for fills in self.imputer_.completions(table)]


class AutoAssociatorImputer(_NumbersImputer):
    """A recurrent auto-associator. `uncertainty(X)` marks where it does not converge well."""

    def __init__(
        self, n_hidden: int | None = None, activation: str = "linear", random_state: int = 0
    ) -> None:
        self.n_hidden = n_hidden
        self.activation = activation
        self.random_state = random_state

    def _fit_matrix(self, values: Floats) -> MatrixImputer:
        return recurrent.train_auto_associator(
            values, self.n_hidden, self.activation, self.random_state
        )


class REMImputer(_NormalImputer):
    """Recurrent EM. `uncertainty(X)` marks the patterns that it predicts poorly."""

    def __init__(self, n_hidden: int | None = None, omit_poor: bool = True) -> None:
        self.n_hidden = n_hidden
        self.omit_poor = omit_poor

    def _fit_matrix(self, values: Floats) -> MatrixImputer:
        self._normal, network = recurrent.fit_rem(values, self.n_hidden, self.omit_poor)
        return network
