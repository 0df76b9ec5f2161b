"""Fayyad and Irani's MDL cuts, which turn a number into intervals that tell of a class."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cbr.similarity.comparers import Floats


def bits(counts: NDArray[Any]) -> Any:
    """The entropy of class counts along the last axis, times their total."""
    totals = counts.sum(axis=-1)
    within = (counts * np.log2(np.maximum(counts, 1))).sum(axis=-1)
    return totals * np.log2(np.maximum(totals, 1)) - within


def cross_counts(codes: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.int64]:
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
    below = cross_counts(codes + 1, np.asarray(classes)[known].astype(np.int64)).cumsum(axis=0)
    cuts, spans = [], [(0, len(distinct))]
    while spans:
        start, stop = spans.pop()
        if stop - start < 2:
            continue
        node, lefts = below[stop] - below[start], below[start + 1 : stop] - below[start]
        best = int(np.argmin(np.round(bits(lefts) + bits(node - lefts), 9)))
        choices = (stop - start if among_distinct else node.sum()) - 1
        if _pays(lefts[best], node - lefts[best], choices):
            cut = start + 1 + best
            cuts.append(distinct[cut - 1] / 2 + distinct[cut] / 2)
            spans += [(start, cut), (cut, stop)]
    return np.sort(np.array(cuts, np.float64))


def _pays(left: NDArray[np.int64], right: NDArray[np.int64], choices: int) -> bool:
    parts = np.array([left + right, left, right])
    held, sizes, present = bits(parts), parts.sum(axis=1), (parts > 0).sum(axis=1)
    signs = np.array([1, -1, -1])
    price = math.log2(choices) + math.log2(3 ** int(present[0]) - 2)
    return bool(signs @ held > price - signs @ (present * held / sizes))
