"""The compiled loops of the scan.

Attributes are ordered: numbers, then categories, then lookups. Scores are summed as integers, so
that the order of the columns changes nothing and equal distances tie exactly.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from cbr.compiled import inlined, kernel
from cbr.retrieve.bound import GAP, LANES, SQUARE_SHIFT, TOP, bound_block, bound_block_squared

_TERM_UNIT = float(2**48)
_DROPPED_BITS = 14
#: The score of a full mismatch on the heaviest attribute.
SCORE_UNIT = _TERM_UNIT / 2**_DROPPED_BITS
NO_LIMIT = 2**62


@kernel
def pack(numbers: Any, codes: Any, categories: int, steps: Any, packed: Any, first: int) -> None:
    """Fill the bytes that the bound reads, for the cases from `first` on."""
    count = numbers.shape[1]
    for row in range(first, numbers.shape[0]):
        block, lane = row // LANES, row % LANES
        for column in range(count):
            value = numbers[row, column]
            byte = int(min(max(value, 0.0), 1.0) * steps[column]) if value == value else GAP
            packed[block, column, lane] = byte
        for column in range(categories):
            code = codes[row, column]
            packed[block, count + column, lane] = code % GAP if code >= 0 else GAP


@kernel
def expected_gaps(values: Any, samples: Any, sizes: Any, power: int, gaps: Any) -> None:
    """The mean cost of each query's numbers against a sample of the stored ones."""
    for query in range(values.shape[0]):
        for column in range(values.shape[1]):
            value, total = values[query, column], 0.0
            for place in range(sizes[column]):
                difference = min(abs(samples[column, place] - value), 1.0)
                total += difference * difference if power == 2 else difference
            gaps[query, column] = total / sizes[column] if value == value else np.nan


@inlined
def _cost(cases: Any, probes: Any, query: int, row: int, column: int) -> Any:
    """One attribute's distance, to the scan's power; NaN where the stored value is unknown."""
    place = column - cases.numbers.shape[1]
    if place < 0:
        difference = abs(cases.numbers[row, column] - probes.numbers[query, column])
        difference = 1.0 if difference > 1.0 else difference
        return difference * difference if cases.power == 2 else difference
    code = cases.codes[row, place]
    if place < cases.categories:
        return np.nan if code < 0 else np.float64(code != probes.codes[query, place])
    return (
        np.nan if code < 0 else probes.tables[query, cases.offsets[place - cases.categories] + code]
    )


@inlined
def _score(cases: Any, probes: Any, query: int, row: int, first: int) -> Any:
    """The exact weighted distance over the attributes from `first` on."""
    total, asked, compared = 0, 0, 0
    for column in range(first, len(cases.weights)):
        gap = probes.gaps[query, column]
        if gap == gap:
            weight = cases.weights[column] * _TERM_UNIT
            cost = _cost(cases, probes, query, row, column)
            total += int(weight * (cost if cost == cost else gap))
            asked += int(weight)
            compared += int(weight) if cost == cost else 0
    if cases.rescale and first == 0:
        if compared == 0:
            return NO_LIMIT + 1
        total = int(total * (asked / compared))
    return (total + 2 ** (_DROPPED_BITS - 1)) >> _DROPPED_BITS


@kernel
def costs(cases: Any, probes: Any, queries: Any, rows: Any, out: Any) -> None:
    """Each attribute's cost for pairs of a query and a case; NaN where either is unknown."""
    for pair in range(len(rows)):
        for column in range(len(cases.weights)):
            asked = not np.isnan(probes.gaps[queries[pair], column])
            cost = _cost(cases, probes, queries[pair], rows[pair], column) if asked else np.nan
            out[pair, column] = cost


@inlined
def _plan(cases: Any, probes: Any, query: int, plan: Any) -> Any:
    """Write what `bound_block` needs of a query; give its count of numbers, and of all steps."""
    numbers, steps = 0, 0
    for column in range(cases.packed.shape[1]):
        gap, size = probes.gaps[query, column], cases.steps[column]
        if gap != gap:
            continue
        gap = min(gap, 1.0)
        plan[steps, 0] = column
        plan[steps, 3] = int(size * (np.sqrt(gap) if cases.power == 2 else gap))
        if column < cases.numbers.shape[1]:
            # Both bytes were rounded down, so a difference of one proves nothing.
            byte = int(min(max(probes.numbers[query, column], 0.0), 1.0) * size)
            plan[steps, 1], plan[steps, 2] = max(byte - 1, 0), byte + 1
            numbers += 1
        else:
            code = probes.codes[query, column - cases.numbers.shape[1]]
            plan[steps, 1], plan[steps, 2] = code % GAP if code >= 0 else GAP, int(size)
        steps += 1
    return numbers, steps


@inlined
def _sift_down(scores: Any, rows: Any, query: int, size: int, score: int, row: int) -> None:
    """Put a case in place of the worst, in a heap whose root is the worst by (score, row)."""
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and (scores[query, child + 1], rows[query, child + 1]) > (
            scores[query, child],
            rows[query, child],
        ):
            child += 1
        if (scores[query, child], rows[query, child]) <= (score, row):
            break
        scores[query, place], rows[query, place] = scores[query, child], rows[query, child]
        place = child
    scores[query, place], rows[query, place] = score, row


@kernel
def top_k(
    cases: Any, probes: Any, scope: Any, start: int, stop: int, plans: Any, scores: Any, rows: Any
) -> None:
    """For the queries from `start` to `stop`, sort the best cases into `scores` and `rows`.

    These arrive filled with each query's greatest score of interest and a row past the end.
    """
    size, k, lookups_from = len(cases.numbers), scores.shape[1], cases.packed.shape[1]
    has_lookups = lookups_from < len(cases.weights)
    per_score = (TOP * TOP / 2**SQUARE_SHIFT if cases.power == 2 else TOP) / SCORE_UNIT
    bounds = np.empty(LANES, np.uint16)
    counts = np.empty((stop - start, 2), np.int64)
    for query in range(start, stop):
        counts[query - start, 0], counts[query - start, 1] = _plan(
            cases, probes, query, plans[query - start]
        )
    packed_at, plans_at, out = cases.packed.ctypes.data, plans.ctypes.data, bounds.ctypes.data
    # Queries share each block while it is in the fastest cache.
    for block in range(len(cases.packed)):
        block_at = packed_at + block * cases.packed.strides[0]
        for query in range(start, stop):
            limit = int(min(scores[query, 0] * per_score + 1, 65535.0))
            plan_at = plans_at + (query - start) * plans.strides[0]
            numbers, steps = counts[query - start, 0], counts[query - start, 1]
            if cases.power == 2:
                masks = bound_block_squared(block_at, plan_at, numbers, steps, limit, out)
            else:
                masks = bound_block(block_at, plan_at, numbers, steps, limit, out)
            for parity in range(2):
                mask = masks[parity]
                while mask:
                    lane = np.int64(trailing_zeros(mask))  # type: ignore[call-arg]
                    mask &= mask - np.uint64(1)
                    row = block * LANES + 2 * lane + parity
                    if row >= size or not scope.allowed[row]:
                        continue
                    if scope.groups[row] == scope.own[query]:
                        continue
                    room = scores[query, 0]
                    if has_lookups:
                        room -= _score(cases, probes, query, row, lookups_from)
                    if bounds[parity * (LANES // 2) + lane] > room * per_score + 1:
                        continue
                    score = _score(cases, probes, query, row, 0)
                    if (score, row) < (scores[query, 0], rows[query, 0]):
                        _sift_down(scores, rows, query, k, score, row)
    for query in range(start, stop):
        for last in range(k - 1, 0, -1):
            score, row = scores[query, last], rows[query, last]
            scores[query, last], rows[query, last] = scores[query, 0], rows[query, 0]
            _sift_down(scores, rows, query, last, score, row)
    bounds[0] = 0  # Keeps the buffer alive while only its address is in use.
