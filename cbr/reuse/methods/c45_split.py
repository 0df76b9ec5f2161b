"""C4.5's arithmetic: the best test at a node, the cases' ways down, and pessimistic errors."""

import math
from typing import Any

import numpy as np

from cbr.compiled import kernel

#: Sums of fractional weights that differ by less are equal.
TINY = 1e-6


@kernel
def _bits(weight: float) -> float:
    return weight * math.log2(weight) if weight > TINY else 0.0


@kernel
def _impurity(counts: Any) -> tuple[float, float]:
    """A branch's weight, and that times its entropy."""
    total = inner = 0.0
    for count in counts:
        total += count
        inner += _bits(count)
    return total, _bits(total) - inner


@kernel
def score_categories(
    codes: Any,
    sizes: Any,
    rows: Any,
    labels: Any,
    weights: Any,
    least: float,
    counts: Any,
    out: Any,
) -> None:
    """Write each category's gain and gain ratio to `out`, unless it cannot split the node."""
    total = weights.sum()
    for column in range(len(codes)):
        size = sizes[column]
        counts[: size + 1].fill(0.0)
        for case in range(len(rows)):
            code = codes[column, rows[case]]
            if code >= 0:
                counts[code + 1, labels[case]] += weights[case]
                counts[0, labels[case]] += weights[case]
        known, gain = _impurity(counts[0])
        spread, heavy = _bits(total) - _bits(total - known), 0
        for branch in range(1, size + 1):
            weight, impurity = _impurity(counts[branch])
            gain -= impurity
            spread -= _bits(weight)
            heavy += weight >= least - TINY
        if heavy >= 2:
            out[column, 0], out[column, 1] = gain / total, gain / spread


@kernel
def score_numbers(
    keys: Any,
    values: Any,
    narrowest: Any,
    labels: Any,
    weights: Any,
    least: float,
    counts: Any,
    out: Any,
) -> None:
    """As `score_categories`, also writing the midpoint of each number's best gap.

    Each row of `keys` is sorted. A key holds a value's place in `values` (negative for unknown)
    above its case's place in the node.
    """
    total, size, left, right = weights.sum(), len(weights), counts[0], counts[1]
    for column in range(len(keys)):
        key, first = keys[column], 0
        counts[:2].fill(0.0)
        for place in range(size):
            if key[place] < 0:
                first += 1
            else:
                right[labels[key[place] & 0xFFFFFFFF]] += weights[key[place] & 0xFFFFFFFF]
        known, before = _impurity(right)
        fewest = max(least, min(0.1 * known / len(left), 25.0)) - TINY
        best = best_weight = midpoint = weight = 0.0
        gaps = 0
        for place in range(first, size - 1):
            case = key[place] & 0xFFFFFFFF
            left[labels[case]] += weights[case]
            right[labels[case]] -= weights[case]
            weight += weights[case]
            below, above = values[key[place] >> 32], values[key[place + 1] >> 32]
            is_gap = below + narrowest[column] < above
            if is_gap and fewest <= weight <= known - fewest:
                gaps += 1
                gain = (before - _impurity(left)[1] - _impurity(right)[1]) / total
                if gain > best + TINY:
                    best, best_weight = gain, weight
                    midpoint = (below + above) / 2
        if gaps and (best := best - math.log2(gaps) / total) > TINY:
            spread = _bits(total) - _bits(best_weight) - _bits(known - best_weight)
            spread -= _bits(total - known)
            out[column, 0], out[column, 1], out[column, 2] = best, best * total / spread, midpoint


@kernel
def estimated_errors(counts: Any, confidence: float, z: float) -> Any:
    """For each row of class weights, the upper confidence limit of a leaf's errors."""
    errors = np.zeros(len(counts))
    for leaf in range(len(counts)):
        total = most = 0.0
        for count in counts[leaf]:
            total, most = total + count, max(most, count)
        if total > TINY:
            wrong = total - most
            q = (max(wrong, 1.0) + 0.5) / total
            limit = max(total, wrong) if wrong >= 1 else max(total, 1.0)
            if q < 1:
                root = math.sqrt(q * (1 - q) / total + (z / total) ** 2 / 4)
                limit = total * (q + z * z / (2 * total) + z * root) / (1 + z * z / total)
            if wrong < 1:
                flawless = total * (1 - confidence ** (1 / total))
                limit = flawless + wrong * (limit - flawless)
            errors[leaf] = limit
    return errors


@kernel
def branch_of(values: Any, threshold: float, rows: Any) -> Any:
    """Each case's branch, or -1 for an unknown value. A category has NaN for its threshold."""
    branches = np.empty(len(rows), np.int64)
    for case in range(len(rows)):
        value = values[rows[case]]
        if math.isnan(value):
            branches[case] = -1
        else:
            branches[case] = int(value) if math.isnan(threshold) else int(value > threshold)
    return branches


@kernel
def divide(branches: Any, rows: Any, weights: Any, labels: Any, counts: Any) -> Any:
    """Fill `counts` with each branch's class weights, and give its share of the known weight."""
    shares, unknown, known = np.zeros(len(counts)), np.zeros(counts.shape[1]), 0.0
    for case in range(len(rows)):
        if branches[case] < 0:
            unknown[labels[rows[case]]] += weights[case]
        else:
            counts[branches[case], labels[rows[case]]] += weights[case]
            shares[branches[case]] += weights[case]
            known += weights[case]
    for branch in range(len(counts)):
        shares[branch] = shares[branch] / known if known > 0 else 1 / len(counts)
        for label in range(len(unknown)):
            counts[branch, label] += shares[branch] * unknown[label]
    return shares


@kernel
def descend(branches: Any, rows: Any, weights: Any, branch: int, share: float) -> Any:
    """The rows that go down a branch, and their weights; those of unknown value go in part."""
    going, parts, size = np.empty(len(rows), np.int64), np.empty(len(rows)), 0
    for case in range(len(rows)):
        if branches[case] == branch or (branches[case] < 0 and share > 0):
            going[size] = rows[case]
            parts[size] = weights[case] * (share if branches[case] < 0 else 1.0)
            size += 1
    return going[:size], parts[:size]
