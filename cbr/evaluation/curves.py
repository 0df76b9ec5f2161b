"""The curves of held-out predictions, as points."""

from typing import Any

import numpy as np

from cbr.evaluation.metrics import risk_bins
from cbr.reuse.methods.protocol import Floats

Curve = dict[str, list[Any]]
_MOST_POINTS = 100


def calibration_curve(risks: Floats, events: Any) -> Curve:
    bins = risk_bins(risks)
    cases = np.bincount(bins)
    return {
        "predicted": (np.bincount(bins, risks) / cases).tolist(),
        "observed": (np.bincount(bins, events) / cases).tolist(),
        "cases": cases.tolist(),
    }


def _reaching(risks: Floats, thresholds: Floats) -> Any:
    return len(risks) - np.sort(risks).searchsorted(thresholds)


def roc_curve(risks: Floats, events: Any) -> Curve:
    distinct = np.unique(risks)
    if len(distinct) > _MOST_POINTS:
        distinct = np.quantile(risks, np.linspace(0, 1, _MOST_POINTS))
    thresholds = np.r_[np.inf, distinct[::-1]]
    sides = {"false_positive_rate": risks[~events], "true_positive_rate": risks[events]}
    return {
        name: (_reaching(some, thresholds) / max(len(some), 1)).tolist()
        for name, some in sides.items()
    }


def decision_curve(risks: Floats, events: Any) -> Curve:
    """The net benefit of treating those whose risk reaches each threshold, and of treating all."""
    thresholds = np.arange(1, 100) / 100
    odds = thresholds / (1 - thresholds)
    benefit = _reaching(risks[events], thresholds) - odds * _reaching(risks[~events], thresholds)
    return {
        "threshold": thresholds.tolist(),
        "net_benefit": (benefit / len(risks)).tolist(),
        "treat_all": (events.mean() - odds * (1 - events.mean())).tolist(),
    }
