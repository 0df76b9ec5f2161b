"""FSSMC: ReliefF from a few starter cases, each of which stands for a region of its class."""

import numpy as np

from casebases.table import Table
from cbr.learn.ranking.classes import Ints, classed, sampled
from cbr.learn.ranking.relief import relief_from
from cbr.progress import Progress, silent
from cbr.retrieve.outcomes import Outcomes
from cbr.similarity.comparers import Floats
from cbr.similarity.registry import bind

MOST_SAMPLES = 5_000
#: Categories are replaced by the frequencies of this many of the commonest classes.
_MOST_CLASSES = 32
_ROWS_AT_ONCE = 500


def fssmc(
    table: Table,
    outcomes: Outcomes,
    neighbours: int = 10,
    weighted: bool = True,
    samples: int | None = MOST_SAMPLES,
    seed: int = 0,
    progress: Progress = silent,
) -> dict[str, float]:
    """Each feature's score. When `weighted`, a starter counts for every case that it covers.

    Covering is quadratic, so starters are chosen among `samples` cases (None for all).
    """
    table, classes = classed(table, outcomes)
    some = sampled(len(table), samples, seed)
    progress("Choosing starters", 0, 1)
    starters, covered = np.unique_counts(cover(table.take(some), classes[some]))
    weights = covered.astype(np.float64) if weighted else np.ones(len(starters))
    return relief_from(table, classes, some[starters], weights, neighbours, progress)


def cover(table: Table, classes: Ints) -> Ints:
    """Each case's starter: one of its class, to which it is nearer than any other class is."""
    from scipy.spatial.distance import cdist

    points, starter_of = _points(table, classes), np.full(len(table), -1)
    for label in np.unique(classes):
        members = np.flatnonzero(classes == label)
        regions = np.eye(len(members), dtype=np.bool_)
        for start in range(0, len(members), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            distances = cdist(points[members[part]], points, "sqeuclidean").round(12)
            reach = distances[:, classes != label].min(axis=1, initial=np.inf, keepdims=True)
            regions[part] |= distances[:, members] < reach
        holds, uncovered = regions.sum(axis=1), np.ones(len(members), np.bool_)
        while uncovered.any():
            starter = np.argmax(holds * uncovered)
            taken = np.flatnonzero(regions[starter] & uncovered)
            starter_of[members[taken]], uncovered[taken] = members[starter], False
            holds -= regions[:, taken].sum(axis=1)
    return starter_of


def _points(table: Table, classes: Ints) -> Floats:
    """The cases within the unit cube; an unknown number takes the mean."""
    common = np.argsort(-np.bincount(classes), kind="stable")[:_MOST_CLASSES]
    is_class = classes[:, None] == common[: 1 if len(common) == 2 else None]
    parts = [np.zeros((len(table), 1))]
    for attribute in sorted(table.schema.features, key=lambda a: a.name):
        column = table[attribute.name]
        if not column.known.any():
            continue
        if attribute.is_numeric:
            parts.append(column.data[:, None])
        elif attribute.kind == "category":
            codes = np.unique_inverse(column.data)[1]
            shares = [np.bincount(codes, one) / np.bincount(codes) for one in is_class.T]
            parts.append(np.transpose(shares)[codes])
        else:
            parts.append(bind(table, attribute).vectors(table))
    points = np.hstack(parts)
    points = np.where(np.isnan(points), np.nanmean(points, axis=0), points)
    scaled: Floats = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-300)
    return scaled
