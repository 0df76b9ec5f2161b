"""The exact scan, over plain arrays. `Index` feeds it from a table and a schema."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.compiled import in_parallel
from cbr.retrieve import kernels
from cbr.retrieve.bound import LANES, TOP

Floats = NDArray[np.float64]
_QUERIES_PER_PASS = 64


class Cases(NamedTuple):
    """Stored cases. Attributes are ordered: numbers, categories, lookups."""

    #: [case, number], mostly within 0 to 1; NaN when unknown. A difference is capped at 1.
    numbers: Floats
    #: [case, category then lookup]; -1 when unknown.
    codes: NDArray[np.int32]
    categories: int
    #: Where each lookup's entries start in a query's table.
    offsets: NDArray[np.int64]
    #: The heaviest is 1.
    weights: Floats
    #: Differences are raised to 1 or 2.
    power: int
    #: Stretch a distance over the compared attributes to all that were asked; use zero gaps.
    rescale: bool
    #: The bound's bytes, [block, number then category, case], and their steps per unit.
    packed: NDArray[np.uint8]
    steps: Floats


class Probes(NamedTuple):
    """Queries, a row each."""

    numbers: Floats
    #: [query, category]; any negative code matches nothing.
    codes: NDArray[np.int32]
    #: The lookups' costs, end to end, already raised to the power.
    tables: Floats
    #: [query, attribute]: the cost where a stored value is unknown. NaN leaves the attribute out.
    gaps: Floats


class Scope(NamedTuple):
    """Which cases a query may see: those `allowed`, outside the group that is its `own`."""

    allowed: NDArray[np.bool_]
    groups: NDArray[np.int32]
    own: NDArray[np.int32]


@dataclass(frozen=True)
class Neighbours:
    """The nearest cases of each query, nearest first; equal distances go by position."""

    #: -1 fills the row where there are too few cases.
    positions: NDArray[np.int64]
    #: The weighted mean cost over the attributes asked: 1 - similarity. Infinite for a filler.
    distances: Floats
    #: Whole numbers in the same order, equal exactly where cases tie.
    scores: NDArray[np.int64]


def _owned(array: Any, dtype: Any) -> Any:
    """Numba compiles anew for every layout, and for read-only arrays: give it one."""
    return np.require(array, dtype, ["C", "W", "A"])


def build_cases(
    numbers: Floats,
    codes: NDArray[np.int32] | None = None,
    weights: Floats | None = None,
    lookup_sizes: list[int] | None = None,
    power: int = 1,
    rescale: bool = False,
) -> Cases:
    """Lay cases out for the scan. The last `len(lookup_sizes)` columns of `codes` are lookups."""
    if power not in (1, 2):
        raise ValueError(f"power must be 1 or 2, not {power}.")
    numbers = _owned(numbers, np.float64)
    codes = _owned(np.empty((len(numbers), 0)) if codes is None else codes, np.int32)
    offsets = np.cumsum([0, *(lookup_sizes or [])], dtype=np.int64)
    categories = codes.shape[1] - len(offsets) + 1
    weights = np.ones(numbers.shape[1] + codes.shape[1]) if weights is None else weights
    weights = np.asarray(weights, np.float64) / (np.max(weights, initial=0) or 1)
    steps = TOP * weights ** (1 / power)
    shape = (-(-len(numbers) // LANES), numbers.shape[1] + categories, LANES)
    # Aligned to cache lines, so that no vector load spans two.
    buffer = np.zeros(int(np.prod(shape)) + 64, np.uint8)
    packed = buffer[-buffer.ctypes.data % 64 :][: len(buffer) - 64].reshape(shape)
    kernels.pack(numbers, codes, categories, steps, packed, 0)
    return Cases(numbers, codes, categories, offsets, weights, power, rescale, packed, steps)


def build_probes(
    numbers: Floats,
    gaps: Floats,
    codes: NDArray[np.int32] | None = None,
    tables: Floats | None = None,
) -> Probes:
    nothing = np.empty((len(numbers), 0))
    return Probes(
        _owned(numbers, np.float64),
        _owned(nothing if codes is None else codes, np.int32),
        _owned(nothing if tables is None else tables, np.float64),
        _owned(gaps, np.float64),
    )


def build_scope(
    cases: Cases,
    probes: Probes,
    allowed: NDArray[np.bool_] | None = None,
    groups: NDArray[np.int32] | None = None,
    own: NDArray[np.int32] | None = None,
) -> Scope:
    """By default every case is allowed, each is its own group, and no query has one (-1)."""
    size, queries = len(cases.numbers), len(probes.gaps)
    scope = Scope(
        _owned(np.ones(size, np.bool_) if allowed is None else allowed, np.bool_),
        _owned(np.arange(size, dtype=np.int32) if groups is None else groups, np.int32),
        _owned(np.full(queries, -1, np.int32) if own is None else own, np.int32),
    )
    if (len(scope.allowed), len(scope.groups), len(scope.own)) != (size, size, queries):
        raise ValueError("allowed and groups need an entry per case, and own one per query.")
    return scope


def asked_weight(cases: Cases, probes: Probes) -> Floats:
    """For each query, the weight of the attributes that it gives."""
    # Whole multiples of a power of two add up exactly, in any order.
    rounded = np.round(cases.weights * 2.0**38) / 2.0**38
    total: Floats = (~np.isnan(probes.gaps) * rounded).sum(axis=1)
    return total


def nearest(
    cases: Cases,
    probes: Probes,
    k: int,
    scope: Scope | None = None,
    limits: NDArray[np.int64] | None = None,
) -> Neighbours:
    """The `k` nearest cases of each query; with `limits`, only those that score no more."""
    scope = scope or build_scope(cases, probes)
    size, queries = len(cases.numbers), len(probes.gaps)
    scores = np.full((queries, k), kernels.NO_LIMIT, np.int64)
    if limits is not None:
        scores[:] = limits[:, None]
    positions = np.full((queries, k), size, np.int64)

    def scan(start: int, stop: int) -> None:
        plans = np.empty((stop - start, cases.packed.shape[1], 4), np.int32)
        kernels.top_k(cases, probes, scope, start, stop, plans, scores, positions)

    if k:
        in_parallel(scan, queries, min(_QUERIES_PER_PASS, max(8, queries // 8)))
    asked = asked_weight(cases, probes)[:, None]
    distances = np.divide(
        scores, asked * kernels.SCORE_UNIT, np.ones(scores.shape), where=asked > 0
    )
    np.minimum(distances, 1, out=distances)
    fillers = positions == size
    positions[fillers], distances[fillers] = -1, np.inf
    return Neighbours(positions, distances, scores)


def pair_costs(cases: Cases, probes: Probes, queries: Any, positions: Any) -> Floats:
    """[pair, attribute]: each cost between a query and a case; NaN where either is unknown."""
    queries, positions = (np.array(a, np.int64) for a in np.broadcast_arrays(queries, positions))
    out = np.empty((positions.size, len(cases.weights)))
    kernels.costs(cases, probes, queries.ravel(), positions.ravel(), out)
    return out.reshape(*positions.shape, len(cases.weights))
