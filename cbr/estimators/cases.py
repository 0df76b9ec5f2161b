"""Learned case-based prediction, as `cbr learn` and `cbr query` do it."""

from typing import Any, Self

from sklearn.base import ClassifierMixin, RegressorMixin

from casebases.outcomes import Outcomes
from casebases.schema import Attribute
from casebases.table import Table
from cbr.estimators.base import TableEstimator
from cbr.learn.fit import fit_model
from cbr.reuse.predictor import Predictor


class _CaseEstimator(TableEstimator):
    def __init__(self, attributes: list[Attribute] | None = None, random_state: int = 0) -> None:
        self.attributes = attributes
        self.random_state = random_state

    def _learn(self, table: Table, outcomes: Outcomes) -> Self:
        model = fit_model(table, outcomes, seed=self.random_state)
        self.predictor_ = Predictor(model, table, outcomes)
        return self

    def _estimate(self, X: Any) -> Any:
        queries = self._query_table(X)
        return self.predictor_.predict(queries)


class CaseClassifier(ClassifierMixin, _CaseEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        table = self._fit_table(X, groups)
        return self._learn(table, self._class_outcomes(y, table))

    def predict_proba(self, X: Any) -> Any:
        return self._estimate(X)

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class CaseRegressor(RegressorMixin, _CaseEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        table = self._fit_table(X, groups)
        return self._learn(table, self._number_outcomes(y, table))

    def predict(self, X: Any) -> Any:
        return self._estimate(X)
