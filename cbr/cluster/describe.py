"""What each cluster is like."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from cbr.cluster.kmeans import Mask
from cbr.cluster.quality import Indices, few, silhouettes
from cbr.cluster.stored import Clustering
from cbr.cluster.traits import Trait, traits
from cbr.retrieve.outcomes import Outcomes
from cbr.similarity.comparers import Floats

_PROFILE = 50


@dataclass(frozen=True)
class Cluster:
    name: str
    size: int
    #: The id of a well-recorded case near the centre; None if every case has been deleted.
    typical: str | None
    traits: list[Trait]
    #: For each outcome: its classes' shares, or its mean, and how many cases have it known.
    outcomes: dict[str, dict[str, Any]]
    #: From 0 to 1. Under 0.6, the cluster is unlikely to be found again in other data.
    stability: float
    #: Its cases' silhouettes at even ranks, from the highest down.
    silhouettes: list[float]
    silhouette: float


@dataclass(frozen=True)
class ClusterReport:
    clustering: Clustering
    clusters: list[Cluster]
    #: The evidence for k, if it was chosen.
    indices: list[Indices]
    #: Each attribute's share in telling the clusters apart, the greatest first.
    importance: dict[str, float]
    #: (id, the cluster it was in, the one it is in), since the result before.
    moved: list[tuple[str, str, str]] = field(default_factory=list)

    @property
    def outliers(self) -> list[str]:
        table = self.clustering.table
        return [table.id(case) for case in np.flatnonzero(self.clustering.members(-1)).tolist()]

    @property
    def broken(self) -> list[tuple[str, str]]:
        """Soft constraints that gave way, and any constraints added since that are not met."""
        links, table = self.clustering.links, self.clustering.table
        links = links.only(links.broken(self.clustering.grouping.labels))
        return [(table.id(a), table.id(b)) for a, b in zip(links.first, links.second, strict=True)]

    def to_dict(self) -> dict[str, Any]:
        table, labels = self.clustering.table, self.clustering.grouping.labels.tolist()
        return {
            "k": len(self.clusters),
            "clusters": [{"label": n, **asdict(c)} for n, c in enumerate(self.clusters)],
            "labels": {table.id(case): label for case, label in enumerate(labels)},
            "outliers": self.outliers,
            "moved": [dict(zip(("id", "from", "to"), move, strict=True)) for move in self.moved],
            "broken": self.broken,
            "indices": list(map(asdict, self.indices)),
            "importance": self.importance,
            "simulated": table.schema.simulated,
        }


def describe(clustering: Clustering, outcomes: list[Outcomes]) -> ClusterReport:
    table, grouping = clustering.table, clustering.grouping
    points, labels = clustering.space.place(table), grouping.labels
    some = few(len(table))
    dense = points.take(some).dense()
    widths, own = silhouettes(dense, labels[some]), grouping.own_distances(points, labels)
    # A gap adds no distance, so an almost empty record would seem the most typical.
    oddness = own**2 + 2 * points.gaps.sum(axis=1)
    clusters = []
    for label, name in enumerate(clustering.names):
        inside, mine = labels == label, widths[labels[some] == label]
        profile = (
            np.quantile(mine, np.linspace(1, 0, min(len(mine), _PROFILE))) if len(mine) else mine
        )
        clusters.append(
            Cluster(
                name,
                int(inside.sum()),
                table.id(int(np.where(inside, oddness, np.inf).argmin())) if inside.any() else None,
                traits(table, inside, ~inside & (labels >= 0)),
                {outcome.name: _outcome(outcome, inside) for outcome in outcomes},
                clustering.meta["stability"][label],
                profile.round(4).tolist(),
                float(mine.sum() / max(len(mine), 1)),
            )
        )
    indices = [Indices(**found) for found in clustering.meta["indices"]]
    return ClusterReport(clustering, clusters, indices, _importance(clustering, dense))


def _outcome(outcomes: Outcomes, inside: Mask) -> dict[str, Any]:
    values = outcomes.values[inside & outcomes.counted]
    if not len(values):
        return {"known": 0}
    if not outcomes.classes:
        return {"known": len(values), "mean": float(values.mean())}
    shares = np.bincount(values.astype(np.int64), minlength=len(outcomes.classes)) / len(values)
    return {
        "known": len(values),
        "shares": dict(zip(outcomes.classes, shares.tolist(), strict=True)),
    }


def _importance(clustering: Clustering, dense: Floats) -> dict[str, float]:
    weights, space = clustering.grouping.rule.weights, clustering.space
    weights = weights - weights.mean(axis=1, keepdims=True)
    owners = np.array(space.names)[space.points.parts]
    pulls = {
        name: float(np.linalg.norm(dense[:, owners == name] @ weights[owners == name]))
        for name in sorted(set(space.names))
    }
    total = sum(pulls.values()) or 1
    return {name: pulls[name] / total for name in sorted(pulls, key=lambda name: -pulls[name])}
