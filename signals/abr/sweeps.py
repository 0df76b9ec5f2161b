"""Tests that need single sweeps: [..., sweep, sample], cut to the response window."""

from collections.abc import Callable

import numpy as np

from signals.abr.waveform import Floats
from signals.errors import SignalError

#: Hotelling's test takes the means of this many equal spans of time.
BINS = 16
FEWEST_SWEEPS = 2 * BINS


def _signed_means(sweeps: Floats, signs: Floats | None) -> Floats:
    if sweeps.shape[-2] < FEWEST_SWEEPS:
        raise SignalError(f"This test needs {FEWEST_SWEEPS} sweeps, not {sweeps.shape[-2]}.")
    return sweeps.mean(axis=-2) if signs is None else signs @ sweeps / sweeps.shape[-2]  # type: ignore[no-any-return]


def fsp(sweeps: Floats, signs: Floats | None = None) -> Floats:
    """The average's variance over time, against the variance that the scatter of one point, the
    middle one, predicts for it. `signs`, [draw, sweep], gives the statistic of each draw."""
    count, middle = sweeps.shape[-2], sweeps.shape[-1] // 2
    means = _signed_means(sweeps, signs)
    scatter = (sweeps[..., middle] ** 2).mean(axis=-1) - means[..., middle] ** 2
    return means.var(axis=-1) * (count - 1) / np.maximum(scatter, 1e-30)  # type: ignore[no-any-return]


def hotelling_t2(sweeps: Floats, signs: Floats | None = None) -> Floats:
    """How far the binned average is from zero, by the sweeps' own covariance."""
    count, size = sweeps.shape[-2:]
    edges = np.linspace(0, size, min(BINS, size) + 1).astype(int)
    binned = np.add.reduceat(sweeps, edges[:-1], axis=-1) / np.diff(edges)
    means = _signed_means(binned, signs)
    # Moments about zero do not depend on the signs, so one inverse serves every draw.
    inverse = np.linalg.pinv(binned.swapaxes(-1, -2) @ binned / count, hermitian=True)
    share = np.einsum("...i,...ij,...j->...", means, inverse, means)
    return (count - 1) * share / np.maximum(1 - share, 1e-12)  # type: ignore[no-any-return]


def bootstrap_p(
    statistic: Callable[[Floats, Floats | None], Floats],
    sweeps: Floats,
    draws: int = 999,
    seed: int = 0,
) -> float:
    """A wild bootstrap: turning sweeps over at random cancels a response and keeps the noise."""
    signs = np.random.default_rng(seed).choice([-1.0, 1.0], (draws, len(sweeps)))
    return float(1 + np.sum(statistic(sweeps, signs) >= statistic(sweeps, None))) / (draws + 1)
