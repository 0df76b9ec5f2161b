"""Attribute weights that make the vote right, held near each other and near the experts' word.

Genes are the logs of the weights, and last the log of the scale that turns them into rates.
"""

from collections import Counter

import numpy as np

from cbr.learn.descent import descend
from cbr.learn.judged import Judged
from cbr.learn.knowledge import Knowledge
from cbr.learn.limits import LIGHTEST, Limits
from cbr.learn.pairs import Pairs
from cbr.retrieve.scan import Floats

#: The prior on log weights is Student's t, with this spread and these degrees of freedom.
_SPREAD, _TAILS = 0.5, 8.0
_SCALE_SPREAD = 1.5
_FAMILY_SPREAD = 0.4
_MENTION_BONUS = 0.3
#: How far the prior follows the sizes of the effects, and the share of their mean that all get.
_HINT, _HINT_FLOOR = 0.6, 0.3


class Fitness:
    """The vote's loss, and the price of straying from the prior and from the experts."""

    def __init__(
        self, pairs: Pairs, names: list[str], knowledge: Knowledge, judged: Judged, hints: Floats
    ) -> None:
        self.pairs, self.limits = pairs, Limits(names, knowledge.bounds, knowledge.orders)
        mentions = Counter(name for _, name in knowledge.mentions)
        self.favour = _MENTION_BONUS * np.log1p([mentions[name] for name in names])
        #: Takes from each log weight the mean of its family.
        self.from_family = np.zeros((len(names), len(names)))
        for family in knowledge.families:
            if len(places := np.flatnonzero(np.isin(names, family))):
                self.from_family[np.ix_(places, places)] = np.eye(len(places)) - 1 / len(places)
        self.judged = judged
        if hints.any():
            # An effect that rests on a rare value is steep for its size.
            steep = hints / (pairs.costs[:200].std(axis=2).mean(axis=0) + 0.05)
            self.favour += _HINT * np.log(steep / steep.mean() + _HINT_FLOOR)
        # Equal rates under which distances spread over a few units.
        self.level = np.log(2 / max(pairs.costs[:100].sum(axis=1).std(axis=1).mean(), 0.01))

    def penalty(self, logs: Floats) -> tuple[float, Floats]:
        """For one set of log rates, with its gradient. Heavy tails let a few weights go far."""
        level, strays = logs.mean() - self.level, logs - self.favour
        strays = (strays - strays.mean()) / _SPREAD
        value = (_TAILS + 1) / 2 * np.log1p(strays**2 / _TAILS).sum()
        slope = (_TAILS + 1) * strays / (_TAILS + strays**2) / _SPREAD
        apart = self.from_family @ logs / _FAMILY_SPREAD
        value += (apart @ apart + (level / _SCALE_SPREAD) ** 2) / 2
        slope += level / _SCALE_SPREAD**2 / len(logs) - slope.mean() + apart / _FAMILY_SPREAD
        disagreement, pull = self.judged.penalty(np.exp(logs))
        return float(value + disagreement), slope + pull

    def of(self, genes: Floats, errors: bool = False) -> Floats:
        """For a population, [member, gene]. Lower is better."""
        logs = genes[:, :-1] + genes[:, -1:]
        penalties: Floats = np.array([self.penalty(member)[0] for member in logs])
        if errors:  # The penalty only settles ties.
            return self.pairs.errors(np.exp(logs)) + penalties / (penalties + 100)
        return self.pairs.losses(np.exp(logs)) + penalties

    def with_gradient(self, logs: Floats) -> tuple[float, Floats]:
        loss, gradient = self.pairs.loss_and_gradient(np.exp(logs))
        penalty, slope = self.penalty(logs)
        return loss + penalty, gradient * np.exp(logs) + slope

    def descend(self) -> Floats:
        """The genes that gradient descent finds, repaired."""
        bounds = [(self.level - 7, self.level + 6)] * len(self.favour)
        found = descend(self.with_gradient, self.level + self.favour, 25, bounds, 1e-4)
        return self.limits.repair(np.append(found, 0))

    def scaled(self, weights: Floats) -> Floats:
        """Given weights as genes, with the best of a range of scales."""
        logs = np.log(np.maximum(weights / (weights.max() or 1), LIGHTEST))
        logs = self.limits.repair(np.append(logs, 0))[:-1]
        scales = self.level - np.log(np.exp(logs).mean()) + np.linspace(-2, 3, 16)
        losses = self.pairs.losses(np.exp(logs + scales[:, None]))
        return np.append(logs, scales[losses.argmin()])
