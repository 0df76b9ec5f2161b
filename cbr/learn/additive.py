"""The additive part of adaptation: a smooth curve or a table of effects for each term.

Each term's straight line, its bends, its levels and its gap have a prior variance of their own.
These are estimated from the data (MacKay's update) and drawn towards their kind's, so that
useless terms fade and no penalty has to be searched for.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cbr.compiled import kernel
from cbr.learn.descent import descend
from cbr.learn.targets import Targets
from cbr.retrieve.scan import Floats
from cbr.reuse.effects import additive_scores
from cbr.reuse.terms import Bins, Term, term_starts

_LINE, _BENDS, _LEVELS, _GAP = range(4)
#: The prior variance of each kind before any data is seen, in log-odds.
_FIRST = np.array([0.15, 0.05, 0.3, 0.15])
#: How many well-fixed coefficients a prior variance counts for.
_INERTIA = 2.0
_WAVES = 10
_ROUNDS, _STEPS = 5, 12


class Additive(NamedTuple):
    #: [output, bin]; the constant is in the first term's.
    effects: Floats
    #: [bin]: how unsure each effect is, as a variance.
    doubts: Floats


class Basis:
    """The shapes that effects are made of: [bin, shape], and the group that each shape is in."""

    def __init__(self, terms: list[Term], centres: list[Floats], bins: Bins) -> None:
        self.starts = term_starts(terms)
        counts = bin_sums(bins, self.starts, np.ones((1, len(bins))))[0]
        blocks, groups = [], []
        for place, (term, values) in enumerate(zip(terms, centres, strict=True)):
            known = counts[self.starts[place] + 1 : self.starts[place + 1]]
            if term.kind == "curve":
                shapes = _curve_shapes(values, known)
                kinds = [_LINE] + [_BENDS] * (shapes.shape[1] - 1)
            else:
                shapes, kinds = np.eye(len(known)), [_LEVELS] * len(known)
            # An unknown value has the mean effect, and then one of its own.
            block = np.vstack([known @ shapes / max(known.sum(), 1), shapes])
            blocks.append(sparse.csr_array(np.hstack([block, np.eye(term.size, 1)])))
            groups += [4 * place + kind for kind in (*kinds, _GAP)]
        self.shapes = sparse.block_diag(blocks, "csr")
        self.squares = self.shapes.multiply(self.shapes).tocsr()
        self.groups, self.group_count = np.array(groups), 4 * len(terms)


def _curve_shapes(values: Floats, counts: Floats) -> Floats:
    """A straight line, and waves over the ranks that grow fainter as they grow shorter."""
    shares = (counts + 1e-9) / (counts + 1e-9).sum()

    def standard(shape: Floats) -> Floats:
        centred = shape - shares @ shape
        return np.asarray(centred / (np.sqrt(shares @ centred**2) or 1))

    line = standard(values)
    for _ in range(3):  # Draws wild values in.
        line = standard(3 * np.arcsinh(line / 3))
    ranks = np.cumsum(shares) - shares / 2
    place = (ranks + (line - line[0]) / (line[-1] - line[0] or 1)) / 2
    orders = np.arange(1, (min(len(values) - 1, _WAVES) if len(values) > 2 else 0) + 1)
    waves = np.cos(np.pi * place[:, None] * orders) * 2 / np.maximum(orders, 2)
    return np.column_stack([line, waves])


def fit_additive(basis: Basis, bins: Bins, targets: Targets) -> Additive:
    starts, shapes, groups = basis.starts, basis.shapes, basis.groups
    means = bin_sums(bins, starts, np.ones((1, len(bins))))[0] @ shapes / len(bins)
    first = _FIRST * (1 if targets.classes else 0.2) * min(1, 20 / (len(starts) - 1))
    variances = np.tile(first, basis.group_count // 4)
    # The last column is the constant.
    found = np.hstack([np.zeros((targets.outputs, len(groups))), targets.base_scores()])
    noise, used = 1.0 if targets.classes else 0.5, 0.0

    def effects_of(coefficients: Floats) -> Floats:
        effects: Floats = (shapes @ coefficients[:, :-1].T).T
        effects[:, : starts[1]] += (coefficients[:, -1] - coefficients[:, :-1] @ means)[:, None]
        return effects

    def objective(whitened: Floats) -> tuple[float, Floats]:
        coefficients = whitened.reshape(found.shape) * spread
        losses, slopes, _ = targets.judge(additive_scores(bins, starts, effects_of(coefficients)))
        total = slopes.sum(axis=1, keepdims=True)
        by_shape = (transposed @ bin_sums(bins, starts, slopes).T).T - total * means
        pull = coefficients * precision
        gradient = (np.hstack([by_shape, total]) / noise + pull) * spread
        return losses.sum() / noise + (pull * coefficients).sum() / 2, gradient.ravel()

    transposed = shapes.T.tocsr()
    for round_ in range(_ROUNDS):
        losses, _, curvature = targets.judge(additive_scores(bins, starts, effects_of(found)))
        if round_ and not targets.classes:
            noise = max(2 * losses.mean() / max(1 - used / len(bins), 0.2), 1e-4)
        mass, total = bin_sums(bins, starts, curvature), curvature.sum(axis=1, keepdims=True)
        information = mass @ basis.squares - 2 * means * (mass @ shapes) + means**2 * total
        information = np.maximum(information, 0) / noise
        determined = information / (information + 1 / variances[groups])
        if round_:
            variances = _update(basis, first, (found[:, :-1] ** 2).sum(0), determined.sum(0))
        used = determined.sum()
        precision = np.append(1 / variances[groups], 0.01)
        spread = (np.hstack([information, total / noise]) + precision) ** -0.5
        found = descend(objective, (found / spread).ravel(), _STEPS).reshape(found.shape) * spread
    unsure = (spread[:, :-1] ** 2).mean(axis=0)
    doubts = basis.squares @ unsure - 2 * (shapes @ (means * unsure))
    own = np.bincount(groups // 4, means**2 * unsure)
    return Additive(effects_of(found), np.maximum(doubts + np.repeat(own, np.diff(starts)), 0))


def _update(basis: Basis, first: Floats, squares: Floats, determined: Floats) -> Floats:
    """Each group's prior variance, from its coefficients and how many of them the data fix."""
    sizes, counts = (
        np.bincount(basis.groups, part, basis.group_count).reshape(-1, 4)
        for part in (squares, determined)
    )
    # Each group has at most a few votes on its kind's variance, however many levels it has.
    say = 1 / (1 + counts / _INERTIA)
    usual = ((say * sizes).sum(0) + _INERTIA * first) / ((say * counts).sum(0) + _INERTIA)
    return np.asarray((sizes + _INERTIA * usual) / (counts + _INERTIA)).ravel()


def bin_sums(bins: Bins, starts: NDArray[np.int64], values: Floats) -> Floats:
    """[output, bin]: the sum of `values`, [output, case], over the cases in each bin."""
    out = np.zeros((len(values), starts[-1]))
    _add_to_bins(bins, starts, np.ascontiguousarray(values), out)
    return out


@kernel
def _add_to_bins(bins: Any, starts: Any, values: Any, out: Any) -> None:
    for output in range(len(values)):
        sums = out[output]
        for case in range(len(bins)):
            value = values[output, case]
            for term in range(bins.shape[1]):
                sums[np.uint64(starts[term] + bins[case, term])] += value
