"""Clustering a base: afresh, or on from the last result."""

from dataclasses import asdict
from itertools import count, product
from string import ascii_uppercase

import numpy as np

from casebases.errors import CaseBaseError
from casebases.table import Table
from cbr.cluster.fit import Settings, fit, heirs
from cbr.cluster.links import Ints, Links
from cbr.cluster.quality import best_count, compare_counts, stability
from cbr.cluster.space import Space
from cbr.cluster.stored import Clustering
from cbr.progress import Progress, silent


def update(
    table: Table,
    links: Links,
    last: Clustering | None,
    k: int | None,
    settings: Settings,
    fresh: bool = False,
    progress: Progress = silent,
) -> Clustering:
    """Without `k` it keeps the last result's; if there is none, or when `fresh`, it chooses."""
    if len(table) < 2:
        raise CaseBaseError("Clustering needs at least two cases.")
    space, indices = Space(table), list[dict[str, float]]()
    start = last.grouping.labels if last and not fresh else None
    if last and not fresh and k in (None, last.grouping.k):
        k = last.grouping.k
    elif k is None:
        found = compare_counts(space.points, links, settings, name=table.id, progress=progress)
        k, indices = best_count(found), list(map(asdict, found))
    else:
        start = None
    progress("Clustering", 0, 1)
    grouping = fit(space.points, links, k, settings, start, table.id)
    steady = stability(space.points, links, grouping, settings, progress)
    meta = {"fence": settings.fence, "indices": indices, "stability": steady.tolist()}
    return Clustering(table, space, grouping, _names(grouping.labels, k, last), links, meta)


def _names(labels: Ints, k: int, last: Clustering | None) -> list[str]:
    """A cluster that carries on an earlier one has its name; the others take unused letters."""
    earlier = last.names if last else []
    inherited = heirs(labels, last.grouping.labels, k) if last else {}
    letters = ("".join(word) for size in count(1) for word in product(ascii_uppercase, repeat=size))
    unused = (name for name in letters if name.casefold() not in map(str.casefold, earlier))
    return [earlier[inherited[new]] if new in inherited else next(unused) for new in range(k)]


def movers(last: Clustering | None, now: Clustering) -> list[tuple[str, str, str]]:
    """Each case that has changed cluster: its id, and the names of where it was and is."""
    if last is None:
        return []
    was, went = (np.array([*c.names, c.name(-1)])[c.grouping.labels] for c in (last, now))
    moved = np.flatnonzero(was != went).tolist()
    return [(now.table.id(case), str(was[case]), str(went[case])) for case in moved]
