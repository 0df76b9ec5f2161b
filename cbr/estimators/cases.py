"""Learned case-based prediction, as `cbr learn` and `cbr query` do it."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state

from casebases.schema import Attribute
from casebases.table import Table
from cbr.estimators.base import TableEstimator
from cbr.learn.fit import fit_model
from cbr.learn.knowledge import Knowledge
from cbr.learn.settings import Aim, Settings, Weighting
from cbr.retrieve.outcomes import Outcomes
from cbr.reuse.predict import predict
from cbr.reuse.prediction import Prediction
from cbr.reuse.predictor import Predictor
from cbr.reuse.question import Question


class _CaseEstimator(TableEstimator):
    def __init__(
        self,
        weights: Weighting = "genetic",
        adapt: bool = True,
        fitness: Aim = "loss",
        generations: int = 20,
        population: int = 32,
        bounds: Mapping[str, tuple[float, float]] | None = None,
        orders: Sequence[tuple[str, str]] | None = None,
        attributes: list[Attribute] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.weights = weights
        self.adapt = adapt
        self.fitness = fitness
        self.generations = generations
        self.population = population
        self.bounds = bounds
        self.orders = orders
        self.attributes = attributes
        self.random_state = random_state

    def _learn(self, table: Table, outcomes: Outcomes) -> Self:
        settings = Settings(
            self.weights, self.adapt, self.fitness, self.generations, self.population
        )
        knowledge = Knowledge(self.bounds or {}, tuple(self.orders or ())).checked(table.schema)
        seed = self.random_state
        seed = seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31 - 1)
        self.model_ = fit_model(table, outcomes, knowledge, seed=int(seed), settings=settings)
        self.predictor_ = Predictor(self.model_, table, outcomes)
        self.weights_ = {name: self.model_.weights.get(name, 1.0) for name in self.schema_.names}
        weights = np.array(list(self.weights_.values()))
        self.feature_importances_ = weights / weights.sum()
        self.cv_score_ = self.model_.record.get("score", {})
        return self

    def kneighbors(self, X: Any, n_neighbors: int = 10) -> Any:
        """Each query's (1 - similarity, row positions) under the learned weights."""
        queries, index = self._query_table(X), self.predictor_.index
        found = index.nearest(queries, min(n_neighbors, len(index.table)))
        return found.distances, found.positions

    def explain(self, X: Any, n_neighbors: int = 10) -> list[Prediction]:
        """For each row, what `cbr query` says: the interval, the steps, or why it abstains."""
        queries, index, outcomes = (
            self._query_table(X),
            self.predictor_.index,
            self.predictor_.outcomes,
        )
        predictions = []
        for _, batch in index.batches(queries):
            probes, own = index.prepare(batch), np.full(len(batch), -1, np.int32)
            predictions += predict(
                Question(
                    self.model_, index, outcomes, batch, probes, n_neighbors, outcomes.counted, own
                )
            )
        return predictions

    def _estimate(self, X: Any) -> Any:
        queries = self._query_table(X)
        return self.predictor_.predict(queries)


class CaseClassifier(ClassifierMixin, _CaseEstimator):  # type: ignore[misc]
    """Predicts a class from the outcomes of similar cases, under learned weights, adapted.

    It takes a raw DataFrame, and uses every column that it is given. `groups` in `fit` names each
    row's patient. `bounds` and `orders` hold an expert's limits on the weights; the other
    parameters are those of `cbr learn`. After fitting, see `weights_` and `cv_score_`.

    >>> import pandas as pd
    >>> cases = pd.DataFrame({"age": range(40, 90), "sex": ["F", "M"] * 25})
    >>> CaseClassifier().fit(cases, cases["age"] > 70).predict({"age": 85})
    array([ True])
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        table = self._fit_table(X, groups)
        return self._learn(table, self._class_outcomes(y, table))

    def predict_proba(self, X: Any) -> Any:
        return self._estimate(X)

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class CaseRegressor(RegressorMixin, _CaseEstimator):  # type: ignore[misc]
    """As `CaseClassifier`, for a number."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        table = self._fit_table(X, groups)
        return self._learn(table, self._number_outcomes(y, table))

    def predict(self, X: Any) -> Any:
        return self._estimate(X)
