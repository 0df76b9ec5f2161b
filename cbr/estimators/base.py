"""Input checking that the estimators share: raw frames or arrays in, tables and outcomes out."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from casebases.errors import CaseBaseError
from casebases.frames import as_frame, schema_from_frame, table_from_frame, with_attributes
from casebases.schema import Attribute, Schema
from casebases.table import Column, Table
from cbr.retrieve.outcomes import Outcomes

_PATIENT = "(patient)"


class TableEstimator(BaseEstimator):  # type: ignore[misc]
    """Reads `X` as a `Table`. A parameter named `attributes`, if any, states columns' kinds."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _fit_table(self, X: Any, groups: Any = None) -> Table:
        """Sets `schema_`, `n_features_in_` and `feature_names_in_`. `groups` names patients."""
        frame = _checked_frame(X)
        validate_data(self, frame, skip_check_array=True)
        stated = getattr(self, "attributes", None) or []
        self.schema_ = with_attributes(schema_from_frame(frame), stated)
        table = table_from_frame(frame, self.schema_)
        if groups is None:
            return table
        check_consistent_length(frame, groups)
        codes, patients = pd.factorize(column_or_1d(groups, dtype=None))
        column = Column(codes.astype(np.int32), [str(code) for code in range(len(patients))])
        schema = Schema((*self.schema_, Attribute(_PATIENT, role="patient")))
        return Table(schema, {**table.columns, _PATIENT: column}, table.rows)

    def _query_table(self, X: Any) -> Table:
        """Named columns may come in any order, and those left out are unknown."""
        check_is_fitted(self, "schema_")
        frame = _checked_frame(X)
        if not (hasattr(self, "feature_names_in_") and hasattr(X, "keys")):
            if frame.shape[1] != self.n_features_in_:
                raise CaseBaseError(
                    f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input."
                )
            frame = frame.set_axis(self.schema_.names, axis=1)
        return table_from_frame(frame, self.schema_)

    def _class_outcomes(self, y: Any, table: Table) -> Outcomes:
        """Sets `classes_`, which the outcomes' values index."""
        y = self._checked_target(y, table)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        return _all_known([str(name) for name in self.classes_], codes)

    def _number_outcomes(self, y: Any, table: Table) -> Outcomes:
        y = self._checked_target(y, table)
        return _all_known([], check_array(y, ensure_2d=False, dtype=np.float64, input_name="y"))

    def _checked_target(self, y: Any, table: Table) -> Any:
        if y is None:
            name = type(self).__name__
            raise CaseBaseError(f"{name} requires y to be passed, but the target y is None.")
        y = column_or_1d(y, warn=True)
        check_consistent_length(table.rows, y)
        if pd.isna(y).any():
            raise CaseBaseError("Input y contains NaN. Leave out the rows without an outcome.")
        return y


def _checked_frame(X: Any) -> pd.DataFrame:
    if issparse(X) or not isinstance(X, pd.DataFrame | pd.Series | dict):
        # Rows of mixed values would otherwise all become text.
        kind = object if isinstance(X, list | tuple) else None
        X = check_array(X, dtype=kind, ensure_all_finite=False)
    frame = as_frame(X)
    if frame.empty:
        raise CaseBaseError("X needs at least one row and one column.")
    return frame


def _all_known(classes: list[str], values: NDArray[Any]) -> Outcomes:
    return Outcomes("y", classes, values.astype(np.float64), np.zeros(len(values), np.int8))
