"""Support vector machines: exact in a small base, and on an approximate kernel in a large one."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from pydantic import PositiveFloat
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.utils.class_weight import compute_sample_weight

from casebases.table import Table
from cbr.retrieve.outcomes import Outcomes
from cbr.reuse.methods.estimator import LARGE_BASE, ClassWeights, EstimatorMethod, weighting
from cbr.reuse.methods.protocol import Floats

_LANDMARKS, _MOST_STEPS = 300, 30
#: Newton's method stops once a step lowers the loss by less than this share.
_SETTLED = 1e-4


class SquaredHinge(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """What `LinearSVC` fits, by Newton's method, which is far quicker with many more rows than
    columns. Each step is a least-squares fit to the cases inside the margin.
    """

    def __init__(self, c: float = 1.0, class_weight: str | None = None) -> None:
        self.c, self.class_weight = c, class_weight

    def fit(self, X: Floats, y: Any) -> Self:
        self.classes_ = np.unique(y)
        roots = np.sqrt(2 * self.c * compute_sample_weight(self.class_weight, y)).astype(X.dtype)
        design = np.column_stack([X, np.ones_like(roots)])
        design *= roots[:, None]
        gram = (design.T @ design).astype(np.float64)
        sides = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        planes = [_plane(design, gram, np.where(y == side, roots, -roots)) for side in sides]
        self.planes_ = np.column_stack(planes)
        return self

    def decision_function(self, X: Floats) -> Floats:
        return np.asarray(X @ self.planes_[:-1] + self.planes_[-1])


def _plane(design: Floats, gram: Floats, targets: Floats) -> Floats:
    def judged(plane: Floats) -> tuple[float, Floats]:
        """The loss, and how far each case is inside the margin."""
        short = np.maximum(np.abs(targets) - np.sign(targets) * (design @ plane), 0)
        return float(plane @ plane + np.square(short).sum(dtype=np.float64)), short

    plane = np.zeros(len(gram), design.dtype)
    loss, short = judged(plane)
    # The second term outweighs the rounding of `gram`; it changes the steps, not where they end.
    ridge = np.eye(len(gram)) * (1 + 1e-6 * gram.max())
    for _ in range(_MOST_STEPS):
        is_most_inside = (inside := short > 0).mean() > 0.5
        fewer = design[~inside if is_most_inside else inside]
        curvature = ridge + (gram - fewer.T @ fewer if is_most_inside else fewer.T @ fewer)
        pull = (np.sign(targets) * short) @ design - plane
        step = np.linalg.solve(curvature, pull).astype(design.dtype)
        while (tried := judged(plane + step))[0] > loss:
            step /= 2
        plane, gain, (loss, short) = plane + step, loss - tried[0], tried
        if gain < _SETTLED * loss:
            break
    return plane


@dataclass
class Svm(EstimatorMethod):
    """A support vector machine with a Gaussian kernel."""

    balanced = True
    large_dtype = np.float32
    c: PositiveFloat = 1.0
    #: By default 1 over the number of attributes.
    gamma: PositiveFloat | None = None
    kernel: Literal["rbf", "linear"] = "rbf"
    class_weights: ClassWeights = "none"
    seed: int = 0

    def learn(self, table: Table, outcomes: Outcomes) -> None:
        # Settled once, so that the smaller fits that calibrate it are of the same kind.
        self._is_exact = len(table) <= LARGE_BASE
        super().learn(table, outcomes)

    def build(self, cases: int) -> Any:
        gamma = self.gamma or 1 / len(set(self.vectoriser.owners))
        weights = weighting(self.class_weights)
        if not self._is_exact:
            landmarks = Nystroem(gamma=gamma, n_components=min(_LANDMARKS, cases))
            last = SquaredHinge(self.c, weights) if self.classes else Ridge(1 / (2 * self.c))
            return make_pipeline(landmarks, last) if self.kernel == "rbf" else last
        if self.classes:
            return SVC(C=self.c, kernel=self.kernel, gamma=gamma, class_weight=weights)
        exact = SVR(C=self.c, kernel=self.kernel, gamma=gamma)
        return TransformedTargetRegressor(exact, transformer=StandardScaler())
