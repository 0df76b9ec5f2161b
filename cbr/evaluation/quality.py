"""A classifier's coverage, correctness, kappa, bias and dispersion, from held-out predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cbr.evaluation.contingency import Contingency, Floats
from cbr.evaluation.proportions import Measured, proportion, two_sided_z

RESAMPLES = 400
_CURVE_POINTS = 20


@dataclass(frozen=True)
class ClassQuality:
    """One class's figures; each is None where it is undefined."""

    cases: int
    coverage: Measured | None
    correctness: Measured | None
    predictive_value: Measured | None
    kappa: Measured | None
    #: The share labelled so, minus the share that is so.
    bias: Measured | None
    dispersion: Measured | None


@dataclass(frozen=True)
class CurvePoint:
    """What results from answering only where the label has at least this `probability`."""

    probability: float
    coverage: float
    correctness: float


@dataclass(frozen=True)
class Quality:
    cases: int
    level: float
    coverage: Measured | None
    correctness: Measured | None
    kappa: Measured | None
    bias: Measured | None
    #: 0 when each class is mistaken for one other, 1 when for all others alike.
    dispersion: Measured | None
    #: Stuart and Maxwell's test of "no bias".
    bias_statistic: float
    bias_p: float
    classes: dict[str, ClassQuality]
    curve: list[CurvePoint]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def classifier_quality(
    truth: NDArray[Any],
    labels: NDArray[Any],
    classes: Sequence[str],
    probabilities: Floats | None = None,
    groups: NDArray[Any] | None = None,
    level: float = 0.95,
    seed: int = 0,
) -> Quality:
    """`truth` and `labels` index `classes`; a label of -1 or NaN is an abstention.

    `probabilities`, [case, class], give the curve. Cases that share a number in `groups` are one
    patient's, and are resampled together.
    """
    from scipy.special import chdtrc

    truth, labels = np.asarray(truth, np.int64), np.nan_to_num(labels, nan=-1).astype(np.int64)
    width, z = len(classes) + 1, two_sided_z(level)
    cells, cell_of, counts = np.unique(
        truth * width + labels + 1, return_inverse=True, return_counts=True
    )
    table = Contingency(len(classes), cells // width, cells % width - 1, counts.astype(np.float64))
    patients = np.unique(truth if groups is None else groups, return_inverse=True)[1]
    repeated = groups is not None and patients.max(initial=-1) + 1 < len(truth)
    draws = [t.figures() for t in _resampled(table, cell_of, patients if repeated else None, seed)]
    figures, shares = table.figures(), table.shares()

    def measured(name: str, place: Any = ()) -> Measured | None:
        value = float(figures[name][place])
        if not np.isfinite(value):
            return None
        spread = np.array([value, *(draw[name][place] for draw in draws)])
        spread = spread[np.isfinite(spread)]
        error = float(spread.std())
        if name in shares:
            count, total = (part[place] for part in shares[name])
            return proportion(count, total, level, error if repeated else 0)
        if name == "kappa":
            error = max(table.kappa_error(value), error if repeated else 0)
            return Measured(value, error, max(value - z * error, -1), min(value + z * error, 1))
        low, high = np.quantile(spread, [(1 - level) / 2, (1 + level) / 2]).tolist()
        return Measured(value, error, min(low, value), max(high, value))

    covariance = _excess_covariance(truth, labels, patients, len(classes)) if repeated else None
    statistic, freedom = table.stuart_maxwell(covariance)
    overall = ("coverage", "correctness", "kappa", "bias", "dispersion")
    each = ("coverage", "correctness", "predictive_value", "kappa", "bias", "dispersion")
    sizes = table.by_truth()
    return Quality(
        cases=len(truth),
        level=level,
        bias_statistic=statistic,
        bias_p=float(chdtrc(freedom, statistic)) if freedom else 1.0,
        classes={
            name: ClassQuality(int(sizes[i]), *(measured(f"class_{f}", i) for f in each))
            for i, name in enumerate(classes)
        },
        curve=[] if probabilities is None else coverage_curve(truth, labels, probabilities),
        **{name: measured(name) for name in overall},
    )


def _resampled(
    table: Contingency, cell_of: NDArray[Any], patients: NDArray[Any] | None, seed: int
) -> Iterator[Contingency]:
    random, size = np.random.default_rng(seed), len(cell_of)
    for _ in range(RESAMPLES if size else 0):
        if patients is None:
            counts: Any = random.multinomial(size, table.counts / size)
        else:
            many = int(patients.max()) + 1
            times = np.bincount(random.integers(many, size=many), minlength=many)
            counts = np.bincount(cell_of, times[patients])
        yield replace(table, counts=counts.astype(np.float64))


def _excess_covariance(truth: Any, labels: Any, patients: Any, classes: int) -> Floats:
    """Of how much more often each label is given than true, with the patient as the unit."""
    from scipy.sparse import csr_array

    kept = labels >= 0
    places = np.tile(patients[kept], 2), np.concatenate([labels[kept], truth[kept]])
    excess = csr_array((np.repeat([1.0, -1.0], kept.sum()), places), (len(truth), classes))
    return np.asarray((excess.T @ excess).toarray())


def coverage_curve(
    truth: NDArray[Any], labels: NDArray[Any], probabilities: Floats
) -> list[CurvePoint]:
    """Correctness as ever less certain cases are answered. Equally certain ones enter together."""
    answered = np.flatnonzero(labels >= 0)
    certainty = probabilities[answered, labels[answered]]
    order = np.argsort(-certainty, kind="stable")
    certainty, right = certainty[order], np.cumsum((truth == labels)[answered[order]])
    wanted = np.ceil(np.arange(1, _CURVE_POINTS + 1) * len(answered) / _CURVE_POINTS)
    cuts = np.unique(certainty[wanted[wanted > 0].astype(np.int64) - 1])[::-1]
    sizes = np.searchsorted(-certainty, -cuts, side="right").tolist()
    return [
        CurvePoint(cut, size / len(truth), float(right[size - 1] / size))
        for cut, size in zip(cuts.tolist(), sizes, strict=True)
    ]
