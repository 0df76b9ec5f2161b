"""Prediction sets that hold the true class at a chosen rate, within each class."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cbr.evaluation.contingency import Floats
from cbr.evaluation.proportions import Measured, check_level, proportion

_CHECK_FOLDS = 10


@dataclass(frozen=True)
class Conformal:
    """The rule for making sets, and how it did on patients who had no part in setting it."""

    level: float
    #: A class is in the set when its probability is at least this.
    thresholds: dict[str, float]
    #: How often the set held the true class.
    coverage: Measured | None
    class_coverage: dict[str, Measured | None]
    mean_size: float
    #: The shares of sets with one class, and with none.
    single: float
    empty: float

    def prediction_set(self, probabilities: dict[str, float]) -> list[str]:
        """The classes that cannot be ruled out for a new case; all of them after an abstention."""
        return [
            name
            for name, threshold in self.thresholds.items()
            if not probabilities or probabilities.get(name, 0.0) >= threshold
        ]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def class_thresholds(truth: NDArray[Any], probabilities: Floats, level: float) -> Floats:
    """For each class, the probability that a new case of it reaches with a chance of `level`.

    A class with too few cases to promise that gets 0, and so is in every set.
    """
    check_level(level)
    thresholds = np.zeros(probabilities.shape[1])
    for label in range(len(thresholds)):
        scores = probabilities[truth == label, label]
        scores = np.sort(scores[~np.isnan(scores)])
        if rank := math.floor((1 - level) * (len(scores) + 1) + 1e-9):
            thresholds[label] = scores[rank - 1]
    return thresholds


def conformal_sets(
    truth: NDArray[Any],
    probabilities: Floats,
    classes: Sequence[str],
    groups: NDArray[Any] | None = None,
    level: float = 0.9,
    seed: int = 0,
) -> Conformal:
    """From held-out `probabilities`, [case, class]; a row of NaN is an abstention.

    Coverage is checked on each tenth of the patients in turn, under thresholds from the rest.
    """
    truth = np.asarray(truth, np.int64)
    cases = np.arange(len(truth))
    patients = cases if groups is None else np.unique(groups, return_inverse=True)[1]
    folds = np.random.default_rng(seed).permutation(patients.max(initial=0) + 1) % _CHECK_FOLDS
    sets = np.empty(probabilities.shape, np.bool_)
    for fold in range(_CHECK_FOLDS):
        held = folds[patients] == fold
        thresholds = class_thresholds(truth[~held], probabilities[~held], level)
        sets[held] = ~(probabilities[held] < thresholds)
    covered, sizes = sets[cases, truth], sets.sum(axis=1)

    def coverage(among: Any) -> Measured | None:
        hits = covered[among]
        if not len(hits):
            return None
        error = float(np.linalg.norm(np.bincount(patients[among], hits - hits.mean()))) / len(hits)
        return proportion(hits.sum(), len(hits), 0.95, error)

    size = max(len(truth), 1)
    return Conformal(
        level,
        dict(zip(classes, class_thresholds(truth, probabilities, level).tolist(), strict=True)),
        coverage(cases),
        {name: coverage(truth == label) for label, name in enumerate(classes)},
        float(sizes.sum() / size),
        float((sizes == 1).sum() / size),
        float((sizes == 0).sum() / size),
    )
