"""Clustering from start to finish, on points."""

from dataclasses import dataclass, replace

import numpy as np

from casebases.errors import CaseBaseError
from cbr.cluster import kmeans
from cbr.cluster.assign import Blocks
from cbr.cluster.colouring import MOST_STEPS
from cbr.cluster.kmeans import Mask, Run
from cbr.cluster.links import Ints, Links, Namer
from cbr.cluster.metric import Learner
from cbr.cluster.rule import Rule
from cbr.cluster.space import Points
from cbr.similarity.comparers import Floats

#: Restarts and the metric work on a sample: this many cases, and this many constraints with theirs.
SAMPLE_CASES, SAMPLE_LINKS = 5_000, 5_000
_STARTS, _TRIMS = 3, 3
#: How much better, in log-chance, the constraints must fit another grouping for it to take over.
_DECISIVE = 4.0
#: This many broken constraints may be exceptions, and are no cause to seek another start.
_EXCEPTION = 1


@dataclass(frozen=True)
class Settings:
    restarts: int = 10
    #: Interquartile ranges past the third quartile at which a case is an outlier; None for never.
    fence: float | None = 1.5
    steps: int = MOST_STEPS
    seed: int = 0

    def __post_init__(self) -> None:
        if self.restarts < 1 or self.steps < 1:
            raise CaseBaseError("The numbers of restarts and of steps must be 1 or more.")
        if self.fence is not None and not self.fence >= 0:
            raise CaseBaseError(f"The outliers' fence must be 0 or more, not {self.fence}.")


@dataclass(frozen=True)
class Grouping:
    #: Each case's cluster; -1 for an outlier.
    labels: Ints
    rule: Rule
    centres: Floats
    #: For each cluster, the distance from its centre past which a case is an outlier.
    fences: Floats

    @property
    def k(self) -> int:
        return len(self.centres)

    def own_distances(self, points: Points, labels: Ints) -> Floats:
        return kmeans.distances(points, self.centres)[np.arange(points.size), labels]

    def predict(self, points: Points, outliers: bool = True) -> Ints:
        """The clusters of new cases. One with nothing known is an outlier."""
        labels: Ints = self.rule.scores(points).argmax(axis=1)
        if not outliers:
            return labels
        far = self.own_distances(points, labels) > self.fences[labels]
        return np.where(far | (points.gaps.all(axis=1) & (self.fences[0] < np.inf)), -1, labels)

    def meets(self, links: Links) -> bool:
        """Whether it can stand as it is once these links are added."""
        return not links.broken(self.labels).any() and bool((self.labels[links.cases] >= 0).all())

    def ordered(self, clusters: Ints) -> "Grouping":
        """Renumbered, so that the new cluster i is the old `clusters[i]`."""
        labels = np.append(np.argsort(clusters), -1)[self.labels]
        rule = self.rule.ordered(clusters)
        return Grouping(labels, rule, self.centres[clusters], self.fences[clusters])


def fit(
    points: Points,
    links: Links,
    k: int,
    settings: Settings,
    start: Ints | None = None,
    name: Namer = str,
) -> Grouping:
    """Group the points, the largest cluster first.

    With `start`, an earlier result's labels (-1 for none), it goes on from there, and each cluster
    keeps the number of the earlier one that it most overlaps.
    """
    if not 1 <= k <= points.size:
        raise CaseBaseError(
            f"Cannot make {k} clusters of {points.size} cases (n_samples={points.size})."
        )
    blocks, random = Blocks(links, points.size, name), np.random.default_rng(settings.seed)
    free = np.ones(points.size, np.bool_)
    free[links.cases] = False
    some = sample(points.size, links, SAMPLE_CASES, random)
    if start is not None and np.array_equal(np.unique(start[start >= 0]), np.arange(k)):
        some = some[(start[some] >= 0) | ~free[some]] if (start[some] >= 0).any() else some
        centres = kmeans.centres_of(points, start, k)
        runs = [kmeans.settle(points.take(some), centres)]
        if len(links):
            runs = [Run(0, centres, np.where(start[some] < 0, runs[0].labels, start[some]))]
    else:
        some, runs = _fresh_runs(points, some, free, k, settings, random)
    if len(links) and k > 1:
        used = links.take(some)
        used = used.only(np.sort(random.permutation(len(used))[:SAMPLE_LINKS]))
        rule = _learned_rule(Learner(points.take(some), used, k), runs, random)
        grouping = _grouped(points, rule, blocks, free, settings)
    else:
        grouping = _trimmed(points, some, runs[0].centres, blocks, free, settings)
    return grouping.ordered(_numbering(grouping.labels, start, k))


def sample(size: int, links: Links, most: int, random: np.random.Generator) -> Ints:
    """Up to `most` positions, and the cases of up to as many constraints."""
    if size <= most:
        return np.arange(size)
    linked = links.only(random.permutation(len(links))[:most]).cases
    return np.union1d(random.choice(size, most, replace=False), linked)


def _fresh_runs(
    points: Points, some: Ints, free: Mask, k: int, settings: Settings, random: np.random.Generator
) -> tuple[Ints, list[Run]]:
    """The best runs of k-means, and the cases that they are of: strays may have no centre."""
    pool = some
    for tries_left in range(_TRIMS, -1, -1):
        runs = kmeans.restarts(points.take(some), k, settings.restarts, random)
        if settings.fence is None or not tries_left:
            break
        strays = kmeans.strays(points.take(some), runs[0], settings.fence)
        if not strays.any() or (~strays).sum() < 2 * k:
            break
        some = some[~strays]
    kept = np.union1d(some, pool[~free[pool]])
    if len(kept) > len(some):  # A constrained stray stays, with its nearest centre.
        nearest = [kmeans.distances(points.take(kept), run.centres).argmin(1) for run in runs]
        runs = [run._replace(labels=labels) for run, labels in zip(runs, nearest, strict=True)]
    return kept, runs[:_STARTS]


def _learned_rule(learner: Learner, runs: list[Run], random: np.random.Generator) -> Rule:
    links = learner.links

    def misfit(labels: Ints) -> float:
        return float(links.confidence @ links.broken(labels))

    start = min((run.labels for run in runs), key=misfit)
    if misfit(start) > _EXCEPTION and links.must.any():
        start = min(start, learner.reweighted(random), key=misfit)
    loss, rule = learner.learn(start)
    if loss > _DECISIVE:
        other_loss, other = learner.learn(learner.hinted(random))
        return other if other_loss < loss - _DECISIVE else rule
    return rule


def _trimmed(
    points: Points, some: Ints, centres: Floats, blocks: Blocks, free: Mask, settings: Settings
) -> Grouping:
    """Plain k-means on every case, whose centres are found again without the outliers."""
    for tries_left in range(_TRIMS, -1, -1):
        grouping = _grouped(points, Rule.nearest(points, centres), blocks, free, settings)
        inside = np.flatnonzero(grouping.labels >= 0)
        if not tries_left or np.array_equal(inside, some):
            break
        some, centres = inside, kmeans.settle(points.take(inside), centres).centres
    # In units of the clusters' own variance, the scores are log-chances.
    spread = float(np.mean(grouping.own_distances(points, grouping.labels)[inside] ** 2))
    return replace(grouping, rule=grouping.rule.times(len(points.parts) / max(spread, 1e-6)))


def _grouped(
    points: Points, rule: Rule, blocks: Blocks, free: Mask, settings: Settings
) -> Grouping:
    labels = blocks.assign(rule.scores(points), settings.steps)
    return with_outliers(points, labels, rule, free, settings.fence)


def with_outliers(
    points: Points, labels: Ints, rule: Rule, free: Mask, fence: float | None
) -> Grouping:
    """Set apart the `free` cases that are far from their centres, or have nothing known."""
    k, blank = len(rule.bias), points.gaps.all(axis=1)
    grouping = Grouping(labels, rule, kmeans.centres_of(points, labels, k), np.full(k, np.inf))
    if fence is None:
        return grouping
    own = grouping.own_distances(points, labels)
    near = _without(labels, own > kmeans.fences(own, labels, k, fence)[labels], k)
    grouping = replace(grouping, centres=kmeans.centres_of(points, near, k))
    own = grouping.own_distances(points, labels)
    fences = kmeans.fences(own, labels, k, fence)
    kept = _without(labels, free & (blank | (own > fences[labels])), k)
    return replace(grouping, labels=kept, fences=fences)


def _without(labels: Ints, far: Mask, k: int) -> Ints:
    """With -1 for the `far` cases, unless that would empty their cluster."""
    emptied = np.bincount(labels[~far], minlength=k) == 0
    return np.where(far & ~emptied[labels], -1, labels)


def overlaps(labels: Ints, others: Ints, k: int) -> Ints:
    """[cluster, other cluster]: the cases in both."""
    both, count = (labels >= 0) & (others >= 0), int(others.max(initial=0)) + 1
    return np.bincount(labels[both] * count + others[both], minlength=k * count).reshape(k, count)


def heirs(labels: Ints, earlier: Ints, k: int) -> dict[int, int]:
    """For the clusters that carry on an earlier one, which."""
    from scipy.optimize import linear_sum_assignment

    shared = overlaps(labels, earlier, k)
    return {int(new): int(old) for new, old in zip(*linear_sum_assignment(-shared), strict=True)}


def _numbering(labels: Ints, earlier: Ints | None, k: int) -> Ints:
    by_size = np.argsort(-np.bincount(labels + 1, minlength=k + 1)[1:], kind="stable")
    if earlier is None:
        return by_size
    inherited = heirs(labels, earlier, k)
    return np.array(sorted(by_size.tolist(), key=lambda new: inherited.get(new, np.inf)))
