"""The weights of a base that has not been learned."""

from collections import Counter

import numpy as np

from casebases.table import Column, Table
from casebases.values import match_key, members


def first_weights(table: Table) -> dict[str, float]:
    """Every feature weighs 1 and is not listed, but for a set of concepts.

    A list of findings answers many yes-or-no questions, and must not count for as little as one.
    """
    bound = (a for a in table.schema.features if a.kind == "concept" and a.options.get("ontology"))
    weights = {attribute.name: _weight_of_set(table[attribute.name]) for attribute in bound}
    return {name: weight for name, weight in weights.items() if weight != 1}


def _weight_of_set(column: Column) -> float:
    """1, plus the bits in a case's members beyond the first; an even yes or no holds one bit."""
    cases_with: Counter[str] = Counter()
    for level, count in zip(column.levels, column.counts.tolist(), strict=True):
        for member in set(members(match_key(level))):
            cases_with[member] += count
    if not cases_with.total():
        return 1.0
    shares = np.sort(list(cases_with.values())) / column.counts.sum()
    open_shares = shares[(shares > 0) & (shares < 1)]
    bits = -sum(side @ np.log2(side) for side in (open_shares, 1 - open_shares))
    return round(float(1 + bits * max(1 - 1 / shares.sum(), 0)), 2)
