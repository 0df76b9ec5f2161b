"""Whether an answer survives measurement noise, and how many readings would make it do so."""

import math
from bisect import bisect_left
from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np

from cbr.explain.variants import Floats

TARGET = 0.95
#: More readings than this, the first included, are not sensible.
MOST_READINGS = 12
_MOST_COUNTED = 10_000
_DENSITY_SAMPLE = 512
_NORMAL = NormalDist()


def noise_draws(count: int, width: int) -> Floats:
    """Standard normal draws. Each column holds the same evenly spread values, and the first few
    are paired by irrational strides, which fill the space more evenly than chance does."""
    values = np.array([_NORMAL.inv_cdf((place + 0.5) / count) for place in range(count)])
    keys = np.random.default_rng(0).random((count, width))
    strides = np.array([1 / count, (5**0.5 - 1) / 2, 2**0.5, 3**0.5])[:width]
    keys[:, : len(strides)] = np.outer(np.arange(count) + 0.5, strides) % 1
    return np.asarray(values[keys.argsort(axis=0).argsort(axis=0)])


def robustness(unchanged: Any, density: Floats | None = None) -> float:
    """The share of noisy draws that keep the answer: approximation A.

    Weighted by the `density` of measured values it is approximation B, and by that of the true
    values it is exact.
    """
    return float(np.average(unchanged, weights=density))


def measured_density(measured: Floats, step: float = 0) -> Callable[[Floats], Floats]:
    """A kernel estimate from one attribute's values, which are recorded to the nearest `step`."""
    size = min(len(measured), _DENSITY_SAMPLE)
    centres = np.sort(measured)[((np.arange(size) + 0.5) * len(measured) / size).astype(np.int64)]
    spread = float(centres.std()) or step or 1.0
    quartiles = (centres[size * 3 // 4] - centres[size // 4]) / 1.34
    width = max(0.9 * min(spread, quartiles or spread) * len(measured) ** -0.2, step)

    def density(values: Floats) -> Floats:
        near = np.exp(-0.5 * ((values[:, None] - centres) / width) ** 2).sum(axis=1) / width
        # One case's worth of a wide tail keeps the estimate gentle beyond the recorded values.
        tail = 1 / (1 + ((values - centres[size // 2]) / spread) ** 2) / spread
        return np.asarray((near + tail) / (size + 1) / math.sqrt(2 * math.pi))

    return density


def survival(offsets: Floats, unchanged: Any, noise: float) -> float:
    """The chance that noise leaves the answer alone, along one attribute.

    The answer is `unchanged`, or not, at each of the rising `offsets` from the measured value,
    and is taken to turn halfway between two that differ.
    """
    chance = float(unchanged[0])
    for turn in np.flatnonzero(unchanged[1:] != unchanged[:-1]).tolist():
        beyond = _NORMAL.cdf(-(offsets[turn] + offsets[turn + 1]) / 2 / noise)
        chance += beyond if unchanged[turn + 1] else -beyond
    return min(max(chance, 0.0), 1.0)


def readings_needed(
    offsets: Floats, unchanged: Any, noise: float, target: float = TARGET
) -> int | None:
    """How many readings, in all, have a mean that survives; None when thousands would not.

    For one boundary at a distance δ, this is (z·noise/δ)² rounded up.
    """

    def enough(readings: int) -> bool:
        return survival(offsets, unchanged, noise / math.sqrt(readings)) >= target

    counts = range(1, _MOST_COUNTED)
    few = next(filter(enough, counts[:MOST_READINGS]), None)
    place = bisect_left(counts, True, MOST_READINGS, key=enough)
    return few or (counts[place] if place < len(counts) else None)


def remeasuring_interval(
    noise: float, target: float = TARGET, most: int = MOST_READINGS
) -> tuple[float, float]:
    """The distances from a boundary at which measuring again is both needed and enough."""
    reach = _NORMAL.inv_cdf(target) * noise
    return reach / math.sqrt(most), reach
