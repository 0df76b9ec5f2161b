"""The clustering kept in a case base, and the clusters of cases that came after it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError, suggest
from casebases.items import Item
from casebases.store import Store
from casebases.table import Table
from cbr.cluster.constraints import load_links, positions_of
from cbr.cluster.fit import SAMPLE_CASES, Grouping, sample, with_outliers
from cbr.cluster.links import Ints, Links
from cbr.cluster.metric import Learner
from cbr.cluster.rule import Rule
from cbr.cluster.space import Space

CLUSTERS, CURRENT = "clusters", "current"
OUTLIERS = "outlier"
_NONE_YET = "The base has no clusters yet. Make them with: cbr cluster"


@dataclass(frozen=True)
class Clustering:
    """A base's clusters, over its cases as they now are."""

    table: Table
    space: Space
    #: Its labels cover `table`: a case that came later has that of its nearest cluster.
    grouping: Grouping
    names: list[str]
    links: Links
    #: What was measured when it was made, and its settings.
    meta: dict[str, Any]
    #: The constraints added since it was made; None if any, or the cases, changed in another way.
    added: Links | None = field(default_factory=Links.of)

    @property
    def is_current(self) -> bool:
        return self.added is not None and not len(self.added)

    def name(self, label: int) -> str:
        return self.names[label] if label >= 0 else OUTLIERS

    def members(self, label: int) -> NDArray[np.bool_]:
        return np.equal(self.grouping.labels, label)

    def assign(self, queries: Table, outliers: bool = True) -> Ints:
        """Each query's cluster, by the values that it has."""
        return self.grouping.predict(self.space.place(queries), outliers)

    def save(self, store: Store) -> None:
        grouping = self.grouping
        arrays = {
            "rows": self.table.rows,
            "signature": self.space.signature,
            **{name: getattr(grouping, name) for name in ("labels", "centres", "fences")},
            **grouping.rule._asdict(),
            **vars(self.links),
        }
        meta = self.meta | {"names": self.names}
        store.put(CLUSTERS, CURRENT, Item(meta, arrays))


def load_clustering(store: Store, table: Table) -> Clustering | None:
    """The last clustering, if there is one and any of its cases are left."""
    if (item := store.item(CLUSTERS, CURRENT)) is None:
        return None
    arrays, links = item.arrays, load_links(store, table)
    positions = positions_of(table, arrays["rows"])
    positions, labels = positions[positions >= 0], arrays["labels"][positions >= 0]
    if not (labels >= 0).any():
        return None
    space = Space(table if len(positions) == len(table) else table.take(positions))
    signature = arrays["signature"]
    is_same = signature.shape == space.signature.shape and np.allclose(
        signature, space.signature, 1e-12, 1e-12
    )
    if is_same:
        rule = Rule(*(arrays[name] for name in Rule._fields))
        fitted = Grouping(labels, rule, arrays["centres"], arrays["fences"])
    else:
        fitted = _from_members(space, links.take(positions), labels, item.meta)
    later = np.setdiff1d(np.arange(len(table)), positions, assume_unique=True)
    everyone = np.empty(len(table), np.int64)
    everyone[positions], everyone[later] = labels, fitted.predict(space.place(table.take(later)))
    grouping = Grouping(everyone, fitted.rule, fitted.centres, fitted.fences)
    earlier = Links(*(arrays[name] for name in vars(links)))
    added = (
        links.added_to(earlier) if is_same and np.array_equal(arrays["rows"], table.rows) else None
    )
    return Clustering(table, space, grouping, item.meta["names"], links, item.meta, added)


def _from_members(space: Space, links: Links, labels: Ints, meta: dict[str, Any]) -> Grouping:
    """Once cases are changed or deleted, the rule is worked out again from the members."""
    inside = np.flatnonzero(labels >= 0)
    some = inside[sample(len(inside), Links.of(), SAMPLE_CASES, np.random.default_rng(0))]
    k, points = len(meta["names"]), space.points.take(some)
    rule = Learner(points, links.take(some), k).discriminant(np.eye(k)[labels[some]])
    emptied = np.bincount(labels[inside], minlength=k) == 0
    rule = rule._replace(bias=np.where(emptied, -1e9, rule.bias))
    return with_outliers(points, labels[some], rule, np.zeros(len(some), np.bool_), meta["fence"])


def require_clustering(store: Store, table: Table) -> Clustering:
    if (clustering := load_clustering(store, table)) is None:
        raise CaseBaseError(_NONE_YET)
    return clustering


def own_clusters(
    store: Store, clustering: Clustering, queries: Table, stored: int | None = None
) -> Ints:
    """The cluster that each query keeps to; an outlier takes its nearest.

    `stored` is the position of the case that a lone query is, unchanged. It keeps the cluster that
    its constraints gave it, unless they came from its label, which may be its outcome.
    """
    labels = clustering.assign(queries, outliers=False)
    is_placed = stored is not None and clustering.grouping.labels[stored] >= 0
    if is_placed and stored not in load_links(store, clustering.table, "labels").cases:
        labels[:] = clustering.grouping.labels[stored]
    return labels


def rename_clusters(store: Store, changes: Mapping[str, str]) -> None:
    if (item := store.item(CLUSTERS, CURRENT)) is None:
        raise CaseBaseError(_NONE_YET)
    names = list(item.meta["names"])
    keys = [name.casefold() for name in names]
    for old, new in changes.items():
        if old.strip().casefold() not in keys:
            raise CaseBaseError(f"There is no cluster {old!r}. {suggest(old, item.meta['names'])}")
        names[keys.index(old.strip().casefold())] = new.strip()
    if len({"", OUTLIERS, *map(str.casefold, names)}) < len(names) + 2:
        raise CaseBaseError(f"Each cluster needs a name of its own, other than {OUTLIERS!r}.")
    store.put(CLUSTERS, CURRENT, Item(item.meta | {"names": names}, item.arrays))
