"""The figures of held-out predictions, each for every resample of the patients."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from cbr.evaluation.resampling import Resamples
from cbr.reuse.methods.protocol import Floats

Draws = dict[str, Floats]
#: A probability of 0 for what happened would make the log-loss infinite.
LEAST_PROBABILITY = 1e-15
_BINS = 10


def number_figures(draws: Resamples, truth: Floats, predicted: Floats) -> Draws:
    squared, centred = draws.mean((predicted - truth) ** 2), truth - truth.mean()
    variance = draws.mean(centred**2) - draws.mean(centred) ** 2
    r2 = 1 - squared / np.where(variance > 1e-12 * variance[0], variance, np.nan)
    return {"mae": draws.mean(np.abs(predicted - truth)), "rmse": np.sqrt(squared), "r2": r2}


def class_figures(
    draws: Resamples,
    truth: NDArray[Any],
    probabilities: Floats,
    positive: int | None,
    ranks: bool,
    rare: NDArray[np.bool_],
) -> Draws:
    """About the `positive` class, or else the mean over classes, each against the rest.

    The baseline's probabilities differ only between folds, so for it `ranks` is false. A `rare`
    class is scarcer in training just when it is tested, so its AUC compares only within folds.
    """
    labels, count = probabilities.argmax(axis=1), probabilities.shape[1]
    chosen = np.unique(truth) if positive is None else np.array([positive])
    right = draws.sums(labels == truth, truth, count)
    hits, are = right[chosen], draws.sums(1, truth, count)[chosen]
    called = draws.sums(1, labels, count)[chosen]
    scores = probabilities * ranks
    areas = np.array([draws.areas(truth == c, scores[:, c].copy(), rare[c]) for c in chosen])
    by_class = {
        # In a mean, a class that is never predicted counts as 0 rather than dropping out.
        "precision": hits / (np.maximum(called, 1) if positive is None else called),
        "recall": hits / are,
        "specificity": 1 - (called - hits) / (draws.size - are),
        "f1": 2 * hits / (are + called),
        "auc": areas[:, 0],
        "average_precision": areas[:, 1],
    }
    found = {"accuracy": right.sum(axis=0) / draws.size}
    for name, values in by_class.items():
        defined = np.isfinite(values) & ((are > 0) | (positive is not None))
        found[name] = np.where(defined, values, 0).sum(axis=0) / defined.sum(axis=0)
    given = probabilities[np.arange(len(truth)), truth]
    risks, events = forecasts(truth, probabilities, positive)
    squared = (probabilities**2).sum(axis=1) - 2 * given + 1
    found["brier"] = draws.mean(squared if positive is None else (risks - events) ** 2)
    found["log_loss"] = draws.mean(-np.log(np.maximum(given, LEAST_PROBABILITY)))
    return found | _calibration(draws, risks, events, ranks)


def forecasts(
    truth: NDArray[Any], probabilities: Floats, positive: int | None
) -> tuple[Floats, NDArray[np.bool_]]:
    """The probability of the positive class, or else of the class named, and whether it came."""
    if positive is None:
        return probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    return probabilities[:, positive], truth == positive


def risk_bins(risks: Floats) -> NDArray[Any]:
    """Tenths of the cases by risk; equal risks stay together."""
    _, places, counts = np.unique(risks, return_inverse=True, return_counts=True)
    middles = np.cumsum(counts) - counts / 2
    return np.unique_inverse(_BINS * middles // len(risks))[1][places]


def _calibration(draws: Resamples, risks: Floats, events: Any, ranks: bool) -> Draws:
    bins = risk_bins(risks)
    gaps = draws.sums(events - risks, bins, bins.max() + 1)
    return {
        "calibration_error": np.abs(gaps).sum(axis=0) / draws.size,
        "observed_to_expected": draws.mean(events) / draws.mean(risks),
        "calibration_slope": _slope(draws, risks, events) if ranks else draws.size * np.nan,
    }


def _slope(draws: Resamples, risks: Floats, events: Any) -> Floats:
    """Of the events on the log-odds, by Newton's method; each resample takes one more step."""
    undefined: Floats = np.full_like(draws.size, np.nan)
    if (np.abs(events - risks) > 1 - 1e-12).any():  # A certainty that was wrong has no log-odds.
        return undefined
    odds = logit(np.clip(risks, 1e-12, 1 - 1e-12))
    design, fitted = np.column_stack([np.ones(len(odds)), odds - odds.mean()]), np.zeros(2)
    for _ in range(25):
        shares = expit(design @ fitted)
        curvature = design.T @ (design * (shares * (1 - shares))[:, None])
        if np.linalg.cond(curvature) > 1e10:
            break
        pulls = (design * (events - shares)[:, None]) @ np.linalg.inv(curvature)
        if np.abs(step := pulls.sum(axis=0)).max() < 1e-8:
            return np.asarray(fitted[1] + draws.sums(pulls[:, 1])[0])
        fitted += step
    return undefined
