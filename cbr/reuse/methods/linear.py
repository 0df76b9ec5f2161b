"""Logit, probit and least squares, each with a ridge penalty."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import PositiveFloat
from scipy import optimize, special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils.class_weight import compute_sample_weight

from cbr.reuse.methods.estimator import LARGE_BASE, ClassWeights, EstimatorMethod, weighting
from cbr.reuse.methods.protocol import Floats, softmax

#: From scores, [cases, outputs], to the total loss and its slope at each score.
Loss = Callable[[Floats], tuple[float, Floats]]


def _minimised(
    X: Floats, loss: Loss, outputs: int, penalty: float, curvature: float
) -> tuple[Floats, Floats]:
    """The best slopes and intercepts for centred columns. `curvature` is the loss's usual one.

    The search runs along whitened axes, where rare indicators take tens of steps, not hundreds.
    """
    cases, width = X.shape
    if is_whitened := cases > width:
        spreads, axes = np.linalg.eigh((X.T @ X).astype(np.float64))
        axes /= np.sqrt((curvature * np.maximum(spreads, 1e-6 * spreads[-1]) + penalty) / cases)

    def unpacked(flat: Floats) -> tuple[Floats, Floats]:
        along = flat[outputs:].reshape(width, outputs)
        return axes @ along if is_whitened else along, flat[:outputs] / curvature**0.5

    def judged(flat: Floats) -> tuple[float, Floats]:
        slopes, intercepts = unpacked(flat)
        total, pulls = loss(X @ slopes.astype(X.dtype) + intercepts)
        along = (pulls.T.astype(X.dtype) @ X).T + penalty * slopes
        along = axes.T @ along if is_whitened else along
        gradient = np.r_[pulls.sum(axis=0) / curvature**0.5, along.ravel()]
        return (total + penalty * (slopes**2).sum() / 2) / cases, gradient / cases

    start = np.zeros((width + 1) * outputs)
    best = optimize.minimize(judged, start, jac=True, method="L-BFGS-B", options={"gtol": 1e-4})
    return unpacked(best.x)


class WhitenedLogit(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """What `LogisticRegression` fits, in fewer passes over a large base."""

    def __init__(self, penalty: float = 1.0, class_weight: str | None = None) -> None:
        self.penalty, self.class_weight = penalty, class_weight

    def fit(self, X: Floats, y: Any) -> Self:
        self.classes_, labels = np.unique_inverse(y)
        weights, count = compute_sample_weight(self.class_weight, y), len(self.classes_)
        own = np.arange(len(y)), labels

        def loss(scores: Floats) -> tuple[float, Floats]:
            logs = special.log_softmax(np.asfortranarray(scores), axis=1)
            pulls = np.exp(logs)
            pulls[own] -= 1
            return -weights @ logs[own], pulls * weights[:, None]

        # Two classes share one set of slopes between two outputs, which halves its penalty.
        penalty = self.penalty * (2 if count == 2 else 1)
        self.slopes_, self.intercepts_ = _minimised(X, loss, count, penalty, 1 / count)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        return softmax(X @ self.slopes_.astype(X.dtype) + self.intercepts_)


@dataclass
class Logit(EstimatorMethod):
    """Logistic regression, multinomial for several classes."""

    predicts_numbers = False
    large_dtype = np.float32
    penalty: PositiveFloat = 1.0
    class_weights: ClassWeights = "none"
    seed: int = 0

    def build(self, cases: int) -> Any:
        weights = weighting(self.class_weights)
        # scikit-learn is renaming its penalty, so it is used at its default alone.
        if cases > LARGE_BASE or self.penalty != 1:
            return WhitenedLogit(self.penalty, weights)
        return LogisticRegression(class_weight=weights, max_iter=500)


class _RidgeProbit(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The penalty keeps it finite where classes separate or indicators are collinear."""

    def __init__(self, penalty: float = 1.0) -> None:
        self.penalty = penalty

    def fit(self, X: Floats, y: Any) -> Self:
        self.classes_ = np.unique(y)
        signs = np.where(y == self.classes_[-1], 1.0, -1.0)[:, None]

        def loss(scores: Floats) -> tuple[float, Floats]:
            logs = special.log_ndtr(signs * scores)
            return -logs.sum(), -signs * np.exp(-(scores**2) / 2 - logs) / np.sqrt(2 * np.pi)

        self.slopes_, self.intercepts_ = _minimised(X, loss, 1, self.penalty, 0.5)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        scores = X @ self.slopes_.astype(X.dtype) + self.intercepts_
        return np.asarray(special.ndtr(np.hstack([-scores, scores])))


@dataclass
class Probit(EstimatorMethod):
    """Probit regression; several classes go one against the rest."""

    predicts_numbers = False
    large_dtype = np.float32
    #: Probit coefficients are about 1/1.7 of logit's, so this shrinks them as much as logit does.
    penalty: PositiveFloat = 3.0
    seed: int = 0

    def build(self, cases: int) -> Any:
        return OneVsRestClassifier(_RidgeProbit(self.penalty))


@dataclass
class Linear(EstimatorMethod):
    """Least squares."""

    penalty: PositiveFloat = 1.0
    seed: int = 0

    def build(self, cases: int) -> Any:
        return (RidgeClassifier if self.classes else Ridge)(self.penalty)
