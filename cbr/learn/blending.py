"""How far to lean on the vote and on adaptation, judged on cases that neither has seen."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from cbr.learn.descent import descend
from cbr.learn.targets import Targets
from cbr.retrieve.scan import Floats
from cbr.reuse.effects import probabilities
from cbr.reuse.learned import HEAD_START

#: The lean on the vote, the effects and the rules where there are too few cases to tell.
_USUAL = (0.25, 0.85, 0.3)
_HOLD = 5.0
#: The cases always have a say, so that one retained since learning counts at once.
_LEAST_VOTE = 0.15


def fit_blend(base: Floats, parts: Floats, targets: Targets, adapted: bool) -> Floats:
    """`Member.blend` for held-out cases' base scores, [output, case], and `parts`."""
    usual = np.append(_USUAL if adapted else [1, 0, 0], np.zeros(targets.outputs))

    def scores(blend: Floats) -> Floats:
        return np.asarray(base + np.tensordot(blend[:3], parts, 1) + blend[3:, None])

    if not len(targets):
        return usual
    noise = 1.0 if targets.classes else 2 * targets.judge(scores(usual))[0].mean() + 1e-6

    def objective(blend: Floats) -> tuple[float, Floats]:
        losses, slopes, _ = targets.judge(scores(blend))
        gradient = np.append((parts * slopes).sum(axis=(1, 2)), slopes.sum(axis=1)) / noise
        stray = blend - usual
        return losses.sum() / noise + _HOLD * stray @ stray / 2, gradient + _HOLD * stray

    # The rules' part takes some of the effects away, but must never turn them upside down.
    change = np.eye(len(usual))
    change[1, 2] = 1 - HEAD_START

    def changed(free: Floats) -> tuple[float, Floats]:
        value, gradient = objective(change @ free)
        return value, gradient @ change

    bounds = [(_LEAST_VOTE, None), (0, None), (0, None)] + [(None, None)] * targets.outputs
    return change @ descend(changed, usual, 40 if targets.outputs < 100 else 6, bounds)


def area_under_curve(scores: Floats, events: NDArray[np.bool_]) -> float | None:
    if events.all() or not events.any():
        return None
    return float((rankdata(scores)[events].mean() - (events.sum() + 1) / 2) / (~events).sum())


def held_out_scores(scores: Floats, targets: Targets, unit: float) -> dict[str, Any]:
    """AUC is the mean of each class against the rest."""
    values = targets.values
    if not targets.classes:
        errors = scores[0] - values
        return {
            "mae": float(np.abs(errors).mean() * unit),
            "rmse": float(np.sqrt((errors**2).mean()) * unit),
            "r2": float(1 - (errors**2).mean() / (values.var() or 1)),
        }
    shares = probabilities(scores)
    areas = [a for a in map(area_under_curve, shares, targets.matrix() > 0) if a is not None]
    return {
        "auc": float(np.mean(areas)) if areas else None,
        "log_loss": float(targets.judge(scores)[0].mean()),
        "accuracy": float((shares.argmax(axis=0) == values).mean()),
    }


def error_bands(predicted: Floats, values: Floats) -> Floats:
    """`Learned.errors`: in bands of the prediction, the errors that 95% of cases lay within."""
    bands = []
    for band in np.array_split(np.argsort(predicted), np.clip(len(values) // 150, 1, 8)):
        # The outer ranks that a new case falls beyond 2.5% of the time.
        errors, outer = (
            np.sort(values[band] - predicted[band]),
            max(int(0.025 * (len(band) + 1)), 1),
        )
        bands.append([predicted[band].mean(), min(errors[outer - 1], 0), max(errors[-outer], 0)])
    return np.array(bands)
