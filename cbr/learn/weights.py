"""Attribute weights that make the vote right, held near each other and near the experts' word.

Genes are the logs of the weights, and last the log of the scale that turns them into rates.
"""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.special import expit

from casebases.errors import CaseBaseError
from casebases.raw import RawTable
from casebases.table import Column, Table
from cbr.learn.descent import descend
from cbr.learn.genetic import Generation, evolve
from cbr.learn.knowledge import Judgement, Knowledge
from cbr.learn.limits import LIGHTEST, Limits
from cbr.learn.pairs import Pairs
from cbr.learn.settings import Settings
from cbr.retrieve.index import Index
from cbr.retrieve.scan import Floats, pair_costs

#: The prior on log weights is Student's t, with this spread and these degrees of freedom.
_SPREAD, _TAILS = 0.5, 8.0
_SCALE_SPREAD = 1.5
_FAMILY_SPREAD = 0.4
_MENTION_BONUS = 0.3
#: One judgement counts for about as much as this many outcomes.
_JUDGEMENT_WEIGHT = 3.0
#: Similar cases are nearer than this share of the distance to the average case, give or take.
_NEAR, _GIVE = 0.5, 0.15


class Judged:
    """Each judgement's cost by attribute, and what a random case would cost instead."""

    def __init__(self, index: Index, judgements: tuple[Judgement, ...]) -> None:
        table, order = index.table, np.argsort(index.names)
        position = (
            {row: place for place, row in enumerate(table.rows.tolist())} if judgements else {}
        )
        self.found: dict[tuple[tuple[int, ...], int], tuple[Floats, Floats]] = {}
        for judgement in judgements:
            if not all(row in position for row in judgement.rows):
                continue
            if judgement.values is None:
                query = table.take([position[judgement.rows[1]]])
            else:
                query = _typed(dict(judgement.values), table)
            probes = index.prepare(query)
            average = np.nan_to_num(probes.gaps[0])
            costs = pair_costs(index.cases, probes, 0, [position[judgement.rows[0]]])[0]
            if average.any():
                costs = np.where(np.isnan(costs), average, costs)
                self.found[judgement.rows, id(judgement)] = costs[order], average[order]


def _typed(values: dict[str, str], table: Table) -> Table:
    """A typed query, without the values that the schema no longer reads."""
    columns: dict[str, Column] = {}
    for name, value in values.items():
        with suppress(CaseBaseError):
            columns |= Table.parse(RawTable.from_records([{name: value}]), table.schema).columns
    return replace(table, columns=columns, rows=np.zeros(1, np.int64))


class Fitness:
    """The vote's loss, and the price of straying from equal weights and from the experts."""

    def __init__(
        self, pairs: Pairs, names: list[str], knowledge: Knowledge, judged: Judged
    ) -> None:
        self.pairs, self.limits = pairs, Limits(names, knowledge.bounds, knowledge.orders)
        mentions = Counter(name for _, name in knowledge.mentions)
        self.favour = _MENTION_BONUS * np.log1p([mentions[name] for name in names])
        #: Takes from each log weight the mean of its family.
        self.from_family = np.zeros((len(names), len(names)))
        for family in knowledge.families:
            if len(places := np.flatnonzero(np.isin(names, family))):
                self.from_family[np.ix_(places, places)] = np.eye(len(places)) - 1 / len(places)
        usable = [j for j in knowledge.judgements if (j.rows, id(j)) in judged.found]
        found = np.array([judged.found[j.rows, id(j)] for j in usable]).reshape(-1, 2, len(names))
        self.costs, self.averages = found[:, 0], found[:, 1]
        self.signs = np.array([1.0 if j.similar else -1.0 for j in usable])
        self.says = _JUDGEMENT_WEIGHT * np.array([j.confidence for j in usable])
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
        rates = np.exp(logs)
        average = self.averages @ rates
        share = self.costs @ rates / average
        excess = self.signs * (share - _NEAR) / _GIVE
        pull = self.says * self.signs * expit(excess) / _GIVE / average
        slope += rates * (pull @ (self.costs - share[:, None] * self.averages))
        return float(value + self.says @ np.logaddexp(0, excess)), slope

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

    def search(
        self,
        settings: Settings,
        ranking: Floats,
        seed: int,
        watch: Callable[[Generation], None] | None,
    ) -> Floats:
        """The genes by the chosen method. `ranking` holds the attributes' scores, if it has any."""
        if settings.weights not in ("genetic", "gradient"):
            return self.scaled(ranking)
        errors, descended = settings.fitness == "errors", self.descend()
        # A fold, which nobody watches, evolves only where the gradient cannot reach the optimum.
        if settings.weights == "gradient" or not (watch or errors or self.limits.stated):
            return descended
        seeds = [descended, self.scaled(np.exp(self.favour)), self.scaled(ranking + ranking.mean())]
        return evolve(
            seeds,
            lambda genes: self.of(genes, errors),
            self.limits.repair,
            settings.population,
            settings.generations,
            seed,
            watch or (lambda _: None),
        )
