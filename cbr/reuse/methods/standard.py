"""The named methods that scikit-learn provides."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from sklearn import ensemble, linear_model
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import KMeans
from sklearn.metrics import euclidean_distances
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cbr.reuse.methods.estimator import ClassWeights, EstimatorMethod, weighting
from cbr.reuse.methods.protocol import Floats


@dataclass
class Forest(EstimatorMethod):
    """A random forest."""

    trees: PositiveInt = 200
    depth: PositiveInt | None = None
    #: The fewest cases in a leaf: by default 1, and more in a large base.
    leaf: PositiveInt | None = None
    class_weights: ClassWeights = "none"
    seed: int = 0

    def build(self, cases: int) -> Any:
        shape = {"max_depth": self.depth, "min_samples_leaf": self.leaf or 1 + cases // 4000}
        if not self.classes:
            return ensemble.RandomForestRegressor(self.trees, max_features=1 / 3, **shape)
        weights = weighting(self.class_weights)
        return ensemble.RandomForestClassifier(self.trees, class_weight=weights, **shape)


@dataclass
class Boosting(EstimatorMethod):
    """Gradient-boosted trees."""

    trees: PositiveInt = 150
    depth: PositiveInt = 4
    learning_rate: PositiveFloat = 0.05
    seed: int = 0

    def build(self, cases: int) -> Any:
        kinds = ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier
        # Its own early stopping would put one patient's records on both sides.
        return kinds[bool(self.classes)](
            learning_rate=self.learning_rate,
            max_iter=self.trees,
            max_depth=self.depth,
            min_samples_leaf=int(np.clip(cases // 20, 1, 20)),
            l2_regularization=1.0,
            early_stopping=False,
        )


@dataclass
class Perceptron(EstimatorMethod):
    """Rosenblatt's single layer. Its weights are averaged, as they never settle on noisy data."""

    predicts_numbers = False
    epochs: PositiveInt = 20
    seed: int = 0

    def build(self, cases: int) -> Any:
        return linear_model.SGDClassifier(
            "perceptron",
            penalty=None,
            learning_rate="constant",
            eta0=1.0,
            average=True,
            max_iter=self.epochs,
            tol=None,
        )


class _GaussianUnits(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def __init__(self, units: int = 30, random_state: int | None = None) -> None:
        self.units, self.random_state = units, random_state

    def fit(self, X: Floats, y: Any = None) -> Self:
        means = KMeans(self.units, n_init=1, max_iter=30, random_state=self.random_state)
        self.centres_ = means.fit(X).cluster_centers_
        self.width_ = 2 * X.var(axis=0).sum() or 1.0
        return self

    def transform(self, X: Floats) -> Any:
        return np.exp(-euclidean_distances(X, self.centres_, squared=True) / self.width_)


@dataclass
class Rbf(EstimatorMethod):
    """A radial basis function network: Gaussian units at k-means centres, and a linear output."""

    balanced = True
    units: PositiveInt = 50
    seed: int = 0

    def build(self, cases: int) -> Any:
        logistic = linear_model.LogisticRegression(max_iter=500)
        return make_pipeline(
            _GaussianUnits(min(self.units, max(cases // 2, 1))),
            StandardScaler(),
            logistic if self.classes else linear_model.Ridge(),
        )
