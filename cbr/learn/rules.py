"""Rules for what attributes mean in combination: small tables, boosted on what is left over."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cbr.compiled import kernel
from cbr.learn.targets import Targets
from cbr.retrieve.scan import Floats
from cbr.reuse.effects import Rules, rule_scores
from cbr.reuse.terms import Bins, Term

#: Questions are chosen on no more cases than this.
_MOST_CASES = 100_000
_MOST_BINS = 400


class Booster:
    """Grows rules on one fold's training cases, and follows their loss on its held-out ones."""

    def __init__(
        self,
        terms: list[Term],
        bins: Bins,
        targets: Targets,
        scores: Floats,
        held_out: NDArray[np.bool_],
        random: np.random.Generator,
    ) -> None:
        self.random = random
        self.bins, self.targets = np.array(bins[~held_out], order="C"), targets.take(~held_out)
        self.held_bins, self.held_targets = (
            np.array(bins[held_out], order="C"),
            targets.take(held_out),
        )
        self.scores, self.held_scores = scores[:, ~held_out], scores[:, held_out]
        self.sizes = np.minimum([term.size for term in terms], _MOST_BINS)
        self.ordered = np.array([term.kind == "curve" for term in terms])
        self.grown: list[Rules] = []

    def held_out_loss(self) -> float:
        return float(self.held_targets.judge(self.held_scores)[0].sum())

    def grow(self, depth: int, rate: float, share: float) -> None:
        """Add a rule of `depth` questions, chosen on a `share` of the cases and of the terms."""
        random, size = self.random, len(self.bins)
        _, slopes, curvature = self.targets.judge(self.scores)
        # The questions are chosen for one class, drawn by how much is left to explain in it.
        left = np.cumsum((slopes**2).sum(axis=1))
        output = np.searchsorted(left, random.random() * left[-1])
        cases = np.flatnonzero(random.random(size) < min(share, _MOST_CASES / size))
        terms = np.sort(
            random.permutation(len(self.sizes))[: int(np.ceil(share * len(self.sizes)))]
        )
        l2 = (3 + size / 1500) * (0.25 if self.targets.classes else 1)
        # Luck of the size of a chance gain, so that the same chance split is not taken each time.
        noise = left[-1] / (curvature.sum() + 1e-9)
        questions, cells = np.zeros((depth, 3), np.int32), np.zeros(size, np.int64)
        _ask(
            *(self.bins, cases, terms, np.cumsum([0, *self.sizes[terms]]), self.ordered),
            *(slopes[output].copy(), curvature[output].copy(), l2),
            *(noise * random.standard_normal((depth, self.sizes[terms].sum())), questions, cells),
        )
        steps = [
            np.bincount(cells, g, 2**depth) / (np.bincount(cells, h, 2**depth) + l2)
            for g, h in zip(slopes, curvature, strict=True)
        ]
        corrections = (-rate * np.clip(steps, -4, 4)).astype(np.float32)
        rule = Rules(questions[None], np.array(corrections.T[None], order="C"))
        self.grown.append(rule)
        self.scores += corrections[:, cells]
        self.held_scores += rule_scores(self.held_bins, rule)


@kernel
def _ask(
    bins: Any,
    cases: Any,
    terms: Any,
    starts: Any,
    ordered: Any,
    slopes: Any,
    curvature: Any,
    l2: float,
    luck: Any,
    questions: Any,
    cells: Any,
) -> None:
    """Choose each question in turn to split all cells best, and put every case in its cell."""
    for step in range(len(questions)):
        sums = np.zeros((2**step, starts[-1], 2))
        for case in cases:
            cell, g, h = sums[cells[case]], slopes[case], curvature[case]
            for place in range(len(terms)):
                found = min(bins[case, np.uint64(terms[place])], _MOST_BINS - 1)
                slot = np.uint64(starts[place] + found)
                cell[slot, 0] += g
                cell[slot, 1] += h
        gains = luck[step]
        for cell in sums:
            all_g, all_h = 0.0, 0.0
            for at in range(starts[1]):
                all_g, all_h = all_g + cell[at, 0], all_h + cell[at, 1]
            for place in range(len(terms)):
                g, h, carry = 0.0, 0.0, 1.0 if ordered[terms[place]] else 0.0
                for at in range(starts[place], starts[place + 1]):
                    g, h = carry * g + cell[at, 0], carry * h + cell[at, 1]
                    gains[at] += g * g / (h + l2) + (all_g - g) ** 2 / (all_h - h + l2)
        best = -np.inf
        for place in range(len(terms)):
            for at in range(starts[place], starts[place + 1]):
                if gains[at] > best:
                    best, found = gains[at], at - starts[place]
                    questions[step, 0], questions[step, 2] = terms[place], found
                    questions[step, 1] = 0 if ordered[terms[place]] else found
        term, low, high = questions[step, 0], questions[step, 1], questions[step, 2]
        for case in range(len(bins)):
            cells[case] = 2 * cells[case] + ((low <= bins[case, term]) & (bins[case, term] <= high))
