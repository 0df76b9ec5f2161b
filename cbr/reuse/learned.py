"""The parts of a model that learning adds to its weights."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.retrieve.scan import Floats
from cbr.reuse.effects import Rules, additive_scores, log_odds, rule_scores
from cbr.reuse.terms import Bins, Term

#: In a vote, the base rate weighs this share of the nearest case.
PRIOR_WEIGHT = 0.1
#: The rules start from this share of the effects. What is left leads them to the attributes
#: that matter, where combinations are likeliest.
HEAD_START = 0.6


class Member(NamedTuple):
    """One complete predictor. Its scores are log-odds, or a number in standard deviations."""

    #: For each of `Learned.names`: a case weighs exp(-sum of rate x cost).
    rates: Floats
    #: Each class's share, or the mean.
    prior: Floats
    #: [output, bin].
    effects: Floats
    rules: Rules
    #: How far it leans on the vote, the effects and the rules; then a constant for each output.
    blend: Floats

    @property
    def base(self) -> Floats:
        """[output, 1]: the scores of the base rate."""
        return self._link(self.prior[:, None])

    def _link(self, estimates: Floats) -> Floats:
        return log_odds(estimates) if len(self.prior) > 1 else estimates

    def adapt(self, bins: Bins, starts: NDArray[np.int64]) -> tuple[Floats, Floats]:
        """[output, case]: the effects' scores, and how far the rules depart from them."""
        additive = additive_scores(bins, starts, self.effects) if self.effects.size else self.base
        ruled = rule_scores(bins, self.rules)
        if len(self.rules.questions):
            ruled = ruled - (1 - HEAD_START) * (additive - self.base)
        return np.broadcast_to(additive, ruled.shape), ruled

    def parts(self, vote: Floats, additive: Floats, ruled: Floats) -> Floats:
        """[part, output, query]: what the blend weighs."""
        return np.array([self._link(vote) - self.base, additive - self.base, ruled])

    def scores(self, vote: Floats, additive: Floats, ruled: Floats) -> Floats:
        leaned = (self.blend[:3, None, None] * self.parts(vote, additive, ruled)).sum(axis=0)
        return np.asarray(self.base + leaned + self.blend[3:, None])


@dataclass(frozen=True)
class Learned:
    #: The classes that were seen; empty for a number.
    classes: list[str]
    #: A number's mean, standard deviation, least and greatest value.
    spread: list[float]
    #: The attributes, sorted, and the share of the cases that lacked each.
    names: list[str]
    gap_shares: list[float]
    #: Hardly any case lacked more attributes than this.
    most_gaps: int
    terms: list[Term]
    #: Each attribute's share of all that the effects vary by.
    telling: dict[str, float]
    #: A member for each fold, fitted without that fold's patients, who are answered by it.
    folds: list[Member]
    #: For new patients: its effects and rules are the mean of the folds'.
    rates: Floats
    blend: Floats
    #: The cases learned from, and the fold of each.
    rows: NDArray[np.int64]
    fold_of: NDArray[np.int8]
    #: [bin]: how unsure each effect is, as a variance.
    doubts: Floats
    #: For a number, [band, 3]: a prediction, and the errors that 95% of those near it lay within.
    errors: Floats

    @cached_property
    def members(self) -> list[Member]:
        """The folds' members, and last the one for new patients."""
        _, priors, effects, rules, _ = zip(*self.folds, strict=True)
        questions, corrections = map(np.concatenate, zip(*rules, strict=True))
        pooled = Rules(questions, corrections / np.float32(len(rules)))
        prior, mean_effects = np.mean(priors, axis=0), np.mean(effects, axis=0)
        return [*self.folds, Member(self.rates, prior, mean_effects, pooled, self.blend)]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        described = {name: getattr(self, name) for name in _DESCRIBED}
        described["terms"] = [vars(term) for term in self.terms]
        # As bytes, so that listing the versions does not read it.
        arrays["described"] = np.frombuffer(json.dumps(described).encode(), np.uint8)
        flat = [(m.rates, m.prior, m.effects, *m.rules, m.blend) for m in self.folds]
        return arrays | dict(zip(_STACKED, map(np.array, zip(*flat, strict=True)), strict=True))

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> "Learned":
        described = json.loads(arrays["described"].tobytes())
        described["terms"] = [Term(**term) for term in described["terms"]]
        stacked = zip(*(arrays[name] for name in _STACKED), strict=True)
        folds = [Member(r, p, e, Rules(q, c), b) for r, p, e, q, c, b in stacked]
        return cls(**(described | {name: arrays[name] for name in _ARRAYS}), folds=folds)


_DESCRIBED = ("classes", "spread", "names", "gap_shares", "most_gaps", "telling")
_ARRAYS = ("rates", "blend", "rows", "fold_of", "doubts", "errors")
_STACKED = ("fold rates", "priors", "effects", "questions", "corrections", "fold blends")
