"""Information gain, with Fayyad and Irani's MDL cuts for numbers."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.outcomes import Outcomes
from casebases.schema import Attribute
from casebases.table import Table
from cbr.learn.ranking.classes import Ints, classed
from cbr.similarity.comparers import Floats
from cbr.similarity.registry import bind


def _bits(counts: NDArray[Any]) -> Any:
    """The entropy of class counts along the last axis, times their total."""
    totals = counts.sum(axis=-1)
    within = (counts * np.log2(np.maximum(counts, 1))).sum(axis=-1)
    return totals * np.log2(np.maximum(totals, 1)) - within


def _cross_counts(codes: NDArray[Any], classes: NDArray[Any]) -> Ints:
    """[code, class]."""
    shape = int(codes.max(initial=0)) + 1, int(classes.max(initial=0)) + 1
    cells = codes.astype(np.int64) * shape[1] + classes
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def mdl_cuts(values: Floats, classes: NDArray[Any], among_distinct: bool = False) -> Floats:
    """The midpoints, in order, at which a cut tells more of the class than it costs to state.

    A cut is priced as one choice among the gaps between cases, as in Weka's discretiser, or
    `among_distinct` values, which is cheaper, as in Weka's attribute ranking.
    """
    known = ~np.isnan(values)
    distinct, codes = np.unique_inverse(values[known])
    below = _cross_counts(codes + 1, np.asarray(classes)[known].astype(np.int64)).cumsum(axis=0)
    cuts, spans = [], [(0, len(distinct))]
    while spans:
        start, stop = spans.pop()
        if stop - start < 2:
            continue
        node, lefts = below[stop] - below[start], below[start + 1 : stop] - below[start]
        best = int(np.argmin(np.round(_bits(lefts) + _bits(node - lefts), 9)))
        choices = (stop - start if among_distinct else node.sum()) - 1
        if _pays(lefts[best], node - lefts[best], choices):
            cut = start + 1 + best
            cuts.append(distinct[cut - 1] / 2 + distinct[cut] / 2)
            spans += [(start, cut), (cut, stop)]
    return np.sort(np.array(cuts, np.float64))


def _pays(left: Ints, right: Ints, choices: int) -> bool:
    parts = np.array([left + right, left, right])
    bits, sizes, present = _bits(parts), parts.sum(axis=1), (parts > 0).sum(axis=1)
    signs = np.array([1, -1, -1])
    price = math.log2(choices) + math.log2(3 ** int(present[0]) - 2)
    return bool(signs @ bits > price - signs @ (present * bits / sizes))


def _gain(codes: NDArray[Any], classes: Ints) -> float:
    """In bits for each case; one whose value is unknown (-1) gains nothing."""
    counts = _cross_counts(codes[codes >= 0], classes[codes >= 0])
    return max(float(_bits(counts.sum(axis=0)) - _bits(counts).sum()) / len(codes), 0.0)


def _cut_gain(values: Floats, classes: Ints) -> float:
    bins = np.searchsorted(mdl_cuts(values, classes, among_distinct=True), values)
    return _gain(np.where(np.isnan(values), -1, bins), classes)


def _attribute_gain(table: Table, attribute: Attribute, classes: Ints) -> float:
    column = table[attribute.name]
    if not column.known.any():
        return 0.0
    if attribute.is_numeric:
        return _cut_gain(column.data, classes)
    if attribute.kind == "category":
        return _gain(column.data, classes)
    # Nearly every note, set or photo is unique, and as a category would seem to tell everything.
    parts = bind(table, attribute).vectors(table).T
    return max((_cut_gain(part, classes) for part in parts), default=0.0)


def info_gain(table: Table, outcomes: Outcomes) -> dict[str, float]:
    """The bits that each feature, alone, tells of the outcome.

    A set, a text, a concept or a signal scores as its most telling member, word or feature.
    """
    table, classes = classed(table, outcomes)
    return {a.name: _attribute_gain(table, a, classes) for a in table.schema.features}
