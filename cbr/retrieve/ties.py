"""The nearest cases together with all that tie with the last of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from casebases.table import Table
from cbr.retrieve.index import Index
from cbr.retrieve.scan import Floats, Probes

_SPARE = 128


@dataclass(frozen=True)
class Neighbourhood:
    """One query's k nearest cases and every case tied with the kth; ties are in order of id."""

    positions: NDArray[np.int64]
    similarities: Floats


def neighbourhoods(
    index: Index,
    queries: Table,
    probes: Probes,
    k: int,
    allowed: NDArray[np.bool_] | None = None,
    own: NDArray[np.int32] | None = None,
) -> list[Neighbourhood]:
    size = len(index.table)
    k = min(k, size)
    # Lookups have no bound to prune by, so a longer list costs far less than a second scan.
    is_dear = bool(index.lookups) and not any(lookup.bounded for lookup in index.lookups)
    found = index.search(queries, probes, 2 * k + 1 + _SPARE * is_dear, allowed, own)
    result = []
    for query, positions in enumerate(found.positions):
        distances, scores = found.distances[query], found.scores[query]
        last = scores[k - 1]
        if positions[-1] >= 0 and scores[-1] == last:
            one = slice(query, query + 1)
            alone = Probes(*(array[one] for array in probes))  # type: ignore[arg-type]
            mine = None if own is None else own[one]
            tied = index.search(queries.take(one), alone, size, allowed, mine, np.array([last]))
            positions, distances, scores = tied.positions[0], tied.distances[0], tied.scores[0]
        kept = np.flatnonzero((positions >= 0) & (scores <= last))
        if (np.diff(scores[kept]) == 0).any():
            kept = kept[np.lexsort((index.table.id_ranks[positions[kept]], scores[kept]))]
        result.append(Neighbourhood(positions[kept], 1 - distances[kept]))
    return result
