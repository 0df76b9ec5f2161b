"""Scores of a subset of the features, for the searches."""

from collections.abc import Callable

import numpy as np

from casebases.table import Table
from cbr.learn.ranking.classes import classed, sampled
from cbr.retrieve.index import Index
from cbr.retrieve.outcomes import Outcomes

SubsetScore = Callable[[tuple[str, ...]], float]
MOST_CASES, MOST_QUERIES = 5_000, 1_000
_RIDGE = 1e-6


def neighbour_skill(table: Table, outcomes: Outcomes, seed: int = 0) -> SubsetScore:
    """The share of the outcome's variance that other patients' nearest cases explain.

    For classes that is the Brier skill: unlike accuracy, it responds when the outcome is rare.
    """
    table, classes = classed(table, outcomes)
    # Shuffled, since ties go by position and a file may be sorted by its outcome.
    order = np.random.default_rng(seed).permutation(len(table))[:MOST_CASES]
    index, asked = Index(table.take(order)), np.arange(min(len(order), MOST_QUERIES))
    values: np.ndarray = (classes if outcomes.classes else outcomes.values[outcomes.counted])[order]
    k = max(1, round(len(order) ** 0.5 / 2))
    batches = [
        (asked[part], queries, index.prepare(queries))
        for part, queries in index.batches(index.table.take(asked))
    ]

    def error(own: np.ndarray, near: np.ndarray) -> float:
        """The squared error of the neighbours' mean, summed over the queries."""
        real, theirs = near >= 0, values[near]
        shares = real / np.maximum(real.sum(axis=1, keepdims=True), 1)
        if not outcomes.classes:
            return float((((shares * theirs).sum(axis=1) - values[own]) ** 2).sum())
        votes = np.zeros((len(own), classes.max() + 1))
        np.add.at(votes, (np.arange(len(own))[:, None], theirs), shares)
        votes[np.arange(len(own)), values[own]] -= 1
        return float((votes**2).sum())

    if outcomes.classes:
        rates = np.bincount(values) / len(values)
        spread = (1 - 2 * rates[values[asked]] + rates @ rates).sum()
    else:
        spread = ((values[asked] - values.mean()) ** 2).sum()

    def score(subset: tuple[str, ...]) -> float:
        used, total = np.isin(index.names, subset), 0.0
        for own, queries, probes in batches:
            probes = probes._replace(gaps=np.where(used, probes.gaps, np.nan))
            near = index.search(queries, probes, k, own=index.table.groups[own])
            total += error(own, near.positions)
        return float(1 - total / spread) if spread > 0 else 0.0

    return score


def class_separation(table: Table, outcomes: Outcomes, seed: int = 0) -> SubsetScore:
    """The mean squared Mahalanobis distance of a class's mean from the overall one.

    Dropping a feature never raises it, which is what branch-and-bound needs.
    """
    table, classes = classed(table, outcomes)
    some = sampled(len(table), 4 * MOST_CASES, seed)
    index, classes = Index(table.take(some)), np.unique_inverse(classes[some])[1]
    parts = [comparer.vectors(index.table) for comparer in index.comparers]
    owners = np.repeat(index.names, [part.shape[1] for part in parts])
    points = np.hstack([np.empty((len(some), 0)), *parts])
    points = np.nan_to_num(points - np.nanmean(points, axis=0))
    points /= np.maximum(points.std(axis=0), 1e-9)
    sizes = np.bincount(classes)
    means = np.array([points[classes == label].mean(axis=0) for label in range(len(sizes))])
    points -= means[classes]
    within = points.T @ points / len(some) + _RIDGE * np.eye(len(owners))
    means *= np.sqrt(sizes / len(some))[:, None]
    columns = {name: np.flatnonzero(owners == name).tolist() for name in index.names}

    def score(subset: tuple[str, ...]) -> float:
        used = [column for name in sorted(subset) for column in columns.get(name, [])]
        apart = means[:, used].T
        return float((apart * np.linalg.solve(within[np.ix_(used, used)], apart)).sum())

    return score
