"""How good a grouping is: the indices that choose k, silhouettes, and stability."""

from dataclasses import dataclass, replace

import numpy as np

from casebases.errors import CaseBaseError
from cbr.cluster.assign import Blocks, Infeasible, Undecided
from cbr.cluster.fit import SAMPLE_CASES, Grouping, Settings, fit, overlaps, sample
from cbr.cluster.links import Ints, Links, Namer
from cbr.cluster.space import Points
from cbr.progress import Progress, silent
from cbr.similarity.comparers import Floats

#: Silhouettes are quadratic, so they are of a sample.
MOST_CASES = 2_000
MOST_CLUSTERS = 10
_RESAMPLES, _KEPT = 10, 0.8


@dataclass(frozen=True)
class Indices:
    """Davies-Bouldin is best when lowest; the other two when highest."""

    k: int
    silhouette: float
    davies_bouldin: float
    calinski_harabasz: float


def few(size: int) -> Ints:
    return sample(size, Links.of(), MOST_CASES, np.random.default_rng(0))


def silhouettes(dense: Floats, labels: Ints) -> Floats:
    """Each case's silhouette; NaN for an outlier."""
    from sklearn.metrics import silhouette_samples

    inside, values = labels >= 0, np.where(labels >= 0, 0, np.nan)
    if 1 < len(np.unique(labels[inside])) < inside.sum():
        values[inside] = silhouette_samples(dense[inside], labels[inside])
    return values


def compare_counts(
    points: Points,
    links: Links,
    settings: Settings,
    most: int = MOST_CLUSTERS,
    name: Namer = str,
    progress: Progress = silent,
) -> list[Indices]:
    """The indices for each k, from 2 to `most`, with which the constraints can be met."""
    from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score

    blocks, some = Blocks(links, points.size, name), few(points.size)
    dense, found = points.take(some).dense(), list[Indices]()
    # With nearly as many clusters as cases, every index is at its best and says nothing.
    possible = min(blocks.count, len(some) - 1)
    top = min(most, possible, max(2, int(len(some) ** 0.5)))
    # Only a constraint is a reason to part records that are the same.
    top = min(top, len(np.unique(dense, axis=0)))
    possible = possible if len(links) else top
    refusal = CaseBaseError(
        "There are too few separate cases to choose k. Give the number of clusters."
    )
    for k in range(2, most + 1):
        if k > top and (found or k > possible):
            break
        progress("Choosing k", k - 2, top - 1)
        try:
            labels = fit(points, links, k, settings, name=name).labels[some]
        except (Infeasible, Undecided) as error:
            refusal = error
            continue
        inside = dense[labels >= 0], labels[labels >= 0]
        if 1 < len(np.unique(inside[1])) < len(inside[1]):
            width = float(np.nanmean(silhouettes(dense, labels)))
            others = davies_bouldin_score(*inside), calinski_harabasz_score(*inside)
            found.append(Indices(k, width, *map(float, others)))
    if not found:
        raise refusal
    return found


def best_count(indices: list[Indices]) -> int:
    """The k that most of the indices put first; failing that, the best by mean rank."""
    merits = [(i.silhouette, -i.davies_bouldin, i.calinski_harabasz) for i in indices]
    ranks = np.argsort(-np.array(merits), axis=0, kind="stable").argsort(axis=0)
    order = np.lexsort((ranks[:, 0], ranks.sum(axis=1), (ranks == 0).sum(axis=1) < 2))
    return indices[int(order[0])].k


def stability(
    points: Points,
    links: Links,
    grouping: Grouping,
    settings: Settings,
    progress: Progress = silent,
) -> Floats:
    """Each cluster's mean Jaccard overlap with its best match, when 80% are clustered afresh."""
    random = np.random.default_rng(settings.seed)
    k, totals, counts = grouping.k, np.zeros(grouping.k), np.zeros(grouping.k)
    for turn in range(_RESAMPLES):
        progress("Measuring stability", turn, _RESAMPLES)
        pool = sample(points.size, links, SAMPLE_CASES, random)
        some = np.sort(random.choice(pool, max(k, round(_KEPT * len(pool))), replace=False))
        afresh = replace(settings, seed=settings.seed + 1 + turn)
        try:
            labels = fit(points.take(some), links.take(some), k, afresh).labels
        except (Infeasible, Undecided):
            continue
        shared = overlaps(grouping.labels[some], labels, k)
        sizes = shared.sum(axis=1, keepdims=True)
        totals += (shared / np.maximum(sizes + shared.sum(axis=0) - shared, 1)).max(axis=1)
        counts += sizes[:, 0] > 0
    return totals / np.maximum(counts, 1)
