"""k-means with restarts, and the cases that lie too far from any centre."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.cluster import kernels
from cbr.cluster.links import Ints
from cbr.cluster.space import Points
from cbr.similarity.comparers import Floats

Mask = NDArray[np.bool_]
#: A cluster needs this many cases for its own quartiles to be trusted.
_FEWEST_FOR_QUARTILES = 20


class Run(NamedTuple):
    inertia: float
    centres: Floats
    labels: Ints


def settle(points: Points, centres: Floats) -> Run:
    centres, labels = centres.copy(), np.empty(points.size, np.int64)
    return Run(kernels.lloyd(points, centres, labels), centres, labels)


def restarts(points: Points, k: int, count: int, random: np.random.Generator) -> list[Run]:
    """Runs from k-means++ seeds, the tightest first."""
    runs, centres = [], np.empty((k, len(points.parts)))
    for chances in random.random((count, k, 2 + int(np.log(k)))):
        kernels.seed_centres(points, chances, centres)
        runs.append(settle(points, centres))
    return sorted(runs, key=lambda run: run.inertia)


def centres_of(points: Points, labels: Ints, k: int) -> Floats:
    centres = np.empty((k, len(points.parts)))
    kernels.means(points, labels, 0, centres)
    return centres


def distances(points: Points, centres: Floats) -> Floats:
    """[case, cluster], over the values that each case has."""
    squares = np.empty((len(centres), points.size))
    for centre, out in zip(centres, squares, strict=True):
        kernels.distances(points, centre, out)
    return np.sqrt(squares.T)


def fence(values: Floats, reach: float) -> float:
    ordered = np.sort(values)
    places = np.array([0.25, 0.75]) * (len(ordered) - 1)
    first, third = np.interp(places, np.arange(len(ordered)), ordered).tolist()
    # Where most cases are alike to the digit, the quartiles meet and would fence out the rest.
    return float(third + reach * max(third - first, ordered.mean() / 4) + 1e-9)


def fences(own: Floats, labels: Ints, k: int, reach: float) -> Floats:
    """For each cluster, the distance from its centre past which a case is an outlier.

    It is `reach` interquartile ranges above the third quartile of all the cases' `own` distances,
    or of the cluster's if that is further: a broad cluster beside a tight one is not all outliers.
    """
    limits = np.full(k, fence(own, reach))
    for label in np.flatnonzero(np.bincount(labels, minlength=k) >= _FEWEST_FOR_QUARTILES):
        limits[label] = max(limits[label], fence(own[labels == label], reach))
    return limits


def strays(points: Points, run: Run, reach: float) -> Mask:
    """The few far cases that have taken a centre for themselves."""
    k = len(run.centres)
    most = max(1, min(points.size / (10 * k), points.size**0.5 / 2))
    tiny = np.bincount(run.labels, minlength=k) <= most
    few: Mask = tiny[run.labels]
    if few.all() or not few.any():
        return np.zeros_like(few)
    away = distances(points, run.centres[~tiny]).min(axis=1)
    return np.where(few, away > fence(away[~few], reach), False)
