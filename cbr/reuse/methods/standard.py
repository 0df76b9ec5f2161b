"""The named methods that scikit-learn and SciPy provide."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from scipy import optimize, special
from sklearn import ensemble, linear_model, svm
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.cluster import KMeans
from sklearn.compose import TransformedTargetRegressor
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics import euclidean_distances
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cbr.reuse.methods.estimator import EstimatorMethod
from cbr.reuse.methods.protocol import Floats

ClassWeights = Literal["none", "balanced"]
#: An exact SVM takes quadratic time; beyond this many cases its kernel is approximated.
EXACT_SVM_CASES = 5000


def _weights(setting: ClassWeights) -> str | None:
    return None if setting == "none" else setting


@dataclass
class Logit(EstimatorMethod):
    """Logistic regression with a ridge penalty, multinomial for several classes."""

    predicts_numbers = False
    penalty: PositiveFloat = 1.0
    class_weights: ClassWeights = "none"
    seed: int = 0

    def build(self, cases: int) -> Any:
        return linear_model.LogisticRegression(
            C=1 / self.penalty, class_weight=_weights(self.class_weights), max_iter=500
        )


class _RidgeProbit(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The penalty keeps it finite where classes separate or indicators are collinear."""

    def __init__(self, penalty: float = 1.0) -> None:
        self.penalty = penalty

    def fit(self, X: Floats, y: Any) -> Self:
        self.classes_ = np.unique(y)
        signs = np.where(y == self.classes_[-1], 1.0, -1.0)

        def loss(parameters: Floats) -> tuple[float, Floats]:
            slopes = parameters[1:]
            margins = signs * (X @ slopes + parameters[0])
            logs = special.log_ndtr(margins)
            pull = -signs * np.exp(-(margins**2) / 2 - logs) / np.sqrt(2 * np.pi)
            gradient = np.r_[pull.sum(), pull @ X + self.penalty * slopes]
            return (self.penalty * slopes @ slopes / 2 - logs.sum()) / len(y), gradient / len(y)

        start = np.zeros(X.shape[1] + 1)
        self.parameters_ = optimize.minimize(loss, start, jac=True, method="L-BFGS-B").x
        return self

    def predict_proba(self, X: Floats) -> Floats:
        scores = X @ self.parameters_[1:] + self.parameters_[0]
        return np.asarray(special.ndtr(np.column_stack([-scores, scores])))


@dataclass
class Probit(EstimatorMethod):
    """Probit regression with a ridge penalty; several classes go one against the rest."""

    predicts_numbers = False
    #: Probit coefficients are about 1/1.7 of logit's, so this shrinks them as much as logit does.
    penalty: PositiveFloat = 3.0
    seed: int = 0

    def build(self, cases: int) -> Any:
        return OneVsRestClassifier(_RidgeProbit(self.penalty))


@dataclass
class Linear(EstimatorMethod):
    """Least squares with a ridge penalty."""

    penalty: PositiveFloat = 1.0
    seed: int = 0

    def build(self, cases: int) -> Any:
        return (linear_model.RidgeClassifier if self.classes else linear_model.Ridge)(self.penalty)


@dataclass
class Svm(EstimatorMethod):
    """A support vector machine with a Gaussian kernel."""

    balanced = True
    c: PositiveFloat = 1.0
    #: By default 1 over the number of attributes.
    gamma: PositiveFloat | None = None
    kernel: Literal["rbf", "linear"] = "rbf"
    class_weights: ClassWeights = "none"
    seed: int = 0

    def build(self, cases: int) -> Any:
        gamma = self.gamma or 1 / len(set(self.vectoriser.owners))
        weights = _weights(self.class_weights)
        if len(self.classes) and cases <= EXACT_SVM_CASES:
            return svm.SVC(C=self.c, kernel=self.kernel, gamma=gamma, class_weight=weights)
        steps = [Nystroem(gamma=gamma, n_components=300)] if self.kernel == "rbf" else []
        if self.classes:
            return make_pipeline(*steps, svm.LinearSVC(C=self.c, class_weight=weights, tol=0.01))
        exact = svm.SVR(C=self.c, kernel=self.kernel, gamma=gamma)
        rough = make_pipeline(*steps, svm.LinearSVR(C=self.c, epsilon=0.1))
        regressor = exact if cases <= EXACT_SVM_CASES else rough
        return TransformedTargetRegressor(regressor, transformer=StandardScaler())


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
        weights = _weights(self.class_weights)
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
