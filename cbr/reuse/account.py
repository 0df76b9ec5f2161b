"""How a learned prediction came about, how sure it is, and what would make it surer."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from casebases.values import show_value
from cbr.retrieve.scan import Floats
from cbr.retrieve.sums import Singles
from cbr.retrieve.ties import Neighbourhood
from cbr.reuse.effects import log_odds
from cbr.reuse.estimating import Asked, Estimator, Ints
from cbr.reuse.learned import Member
from cbr.reuse.prediction import Step, Suggestion
from cbr.reuse.terms import Bins
from cbr.reuse.wilson import Z

#: So many of the similar cases, drawn by weight, stand for them all when they are described.
_SAMPLE = 512
_MOST_STEPS = 5
_MOST_SUGGESTIONS = 3
#: No model is the truth: a standard deviation in log-odds that more cases do not shrink.
_MISFIT = 0.1


class Account:
    """One query's estimate, and the cases behind it."""

    def __init__(
        self,
        estimator: Estimator,
        asked: Asked,
        member: Member,
        voters: NDArray[np.bool_],
        nearest: Neighbourhood,
    ) -> None:
        self.estimator, self.learned = estimator, estimator.learned
        self.asked, self.member = asked, member
        self.lacking, self.unasked = estimator.gaps(asked)[0], estimator.unasked(asked)[0]
        weights = self._weights(estimator.voters)
        self.vote = self._unfiltered_vote = estimator.vote.count(weights, member.prior)[:, 0]
        #: The share of the similar cases' weight that a filter or a rule has taken away.
        self.filtered = 0.0
        self._nearest = nearest if np.array_equal(voters, estimator.voters) else None
        if (estimator.voters & ~voters).any():
            self.filtered = float(weights[0, ~voters].sum() / (weights.sum() or 1))
            weights = self._weights(voters & estimator.voters)
            self.vote = estimator.vote.count(weights, member.prior)[:, 0]
        self.similar, self.shares, self._effective = _sample(weights[0])

    def _weights(self, voters: NDArray[np.bool_]) -> Singles:
        asked, first = self.asked, np.zeros(1, np.int64)
        return self.estimator.vote.weights(
            asked.probes, first, self.member.rates, voters, asked.own
        )

    @cached_property
    def estimate(self) -> Floats:
        """As `Estimator.estimate`, and then moved as far as a filter has changed the voters."""
        estimator, member = self.estimator, self.member
        if self.unasked.any() and estimator.voters.any():
            found = estimator.completed(member, self.asked, self.unasked[None], [self._donors])
        else:
            found = estimator.from_scores(member.scores(self._unfiltered_vote[:, None], *self._own))
        return self._leaning_on_the_vote(found[:, 0]) if self.filtered else found[:, 0]

    @cached_property
    def _own(self) -> tuple[Floats, Floats]:
        return self.estimator.adaptation(self.member, self.asked.bins)

    @cached_property
    def _donors(self) -> Ints:
        return self.estimator.donors(self.asked, self._nearest)[0]

    @cached_property
    def bins(self) -> Bins:
        """The `similar` cases'."""
        return self.estimator.stored_bins(self.similar)

    @cached_property
    def completions(self) -> Bins:
        """The query's bins, once with each donor's values in its gaps."""
        if not (self.lacking.any() and self.learned.terms):
            return self.asked.bins
        return self.estimator.filled(self.asked.bins[0], self.lacking, self._donors)

    @property
    def support(self) -> float:
        """Kish's effective number of voters; for a partial query, no more than its donors."""
        return (
            min(self._effective, len(self.completions)) if self.unasked.any() else self._effective
        )

    def _scores(self, estimates: Floats) -> Floats:
        return (log_odds(estimates[:, None]) if self.learned.classes else estimates[:, None])[:, 0]

    def _estimate(self, scores: Floats) -> Floats:
        return self.estimator.from_scores(scores[:, None])[:, 0]

    def _leaning_on_the_vote(self, estimate: Floats) -> Floats:
        """The model knows nothing of a filter: the cases that pass it show how they differ."""
        estimator, member = self.estimator, self.member
        target = self._scores(self.vote)
        if self.learned.terms:
            theirs = np.where(self.unasked[estimator.owners], self.bins, self.asked.bins)
            for sign, bins in ((1, theirs), (-1, self.bins)):
                expected = estimator.from_scores(np.add(*estimator.adaptation(member, bins)))
                target = target + sign * self._scores(expected @ self.shares)
        scores = self._scores(estimate)
        return self._estimate(scores + self.filtered * (target - scores))

    def steps(self, output: int, unit: float, rise: float) -> list[Step]:
        """How one class's vote, or that of a number with this `unit`, comes to `rise` in all."""
        estimator, member, bins = self.estimator, self.member, self.asked.bins
        starts, names = estimator.starts[:-1], self.learned.names
        cells = (starts + self.bins).ravel()
        theirs = np.bincount(cells, self.shares.repeat(len(starts)), estimator.starts[-1])
        difference = -theirs.astype(np.float64)
        difference[starts + bins[0]] += 1
        by_attribute = np.zeros((len(names), len(member.effects)))
        owners = estimator.owners.repeat(np.diff(estimator.starts))
        np.add.at(by_attribute, owners, (member.blend[1] * member.effects * difference).T)
        by_attribute[self.unasked] = 0
        scores = self._scores(self.vote)
        alone = estimator.from_scores(scores[:, None] + by_attribute.T)[output] - self.vote[output]
        ranked = np.argsort(-np.abs(alone), kind="stable")
        ranked = ranked[by_attribute[ranked].any(axis=1)]
        moves = [
            (self._difference(names[a]), names[a], by_attribute[a]) for a in ranked[:_MOST_STEPS]
        ]
        if len(rest := ranked[_MOST_STEPS:]):
            moves.append((f"{len(rest)} other attributes", "", by_attribute[rest].sum(axis=0)))
        steps, reached = [], self.vote[output]
        for text, name, move in moves:
            scores = scores + move
            before, reached = reached, self._estimate(scores)[output]
            steps.append(Step("attribute", text, float(reached - before) * unit, name))
        if len(member.rules.questions) and member.blend[2] and not self.unasked.any():
            ruled = estimator.adaptation(member, np.vstack([bins, self.bins]))[1]
            scores = scores + member.blend[2] * (ruled[:, 0] - ruled[:, 1:] @ self.shares)
            before, reached = reached, self._estimate(scores)[output]
            steps.append(
                Step("combinations", "attributes in combination", float(reached - before) * unit)
            )
        left = rise - sum(step.value for step in steps)
        text = "calibration, and values not given" if self.unasked.any() else "calibration"
        return [*steps, Step("calibration", text, left)]

    def _difference(self, name: str) -> str:
        table, query = self.estimator.index.table, self.asked.table
        attribute, stored = table.schema[name], table[name]
        values, known = stored.data[self.similar], stored.known[self.similar]
        if not query[name].known[0]:
            return f"{attribute.title} not recorded, like {self.shares @ ~known:.0%} of them"
        said = f"{attribute.title} {query.shown(name, 0)[:30]}"
        if attribute.kind == "category":
            same = values == query[name].codes_in(stored)[0]
            return f"{said}, like {self.shares @ same:.0%} of them"
        if not attribute.is_numeric or not known.any():
            return said
        mean = float(np.average(values[known], weights=self.shares[known]))
        if attribute.kind != "number":
            return f"{said}, against their {show_value(attribute, float(round(mean)))}"
        excess = query[name].data[0] - mean
        size = f"{float(f'{abs(excess):.2g}'):g} {attribute.unit}".strip()
        return f"{said}, {size} {'above' if excess > 0 else 'below'} theirs"

    @cached_property
    def _completed(self) -> Floats:
        additive, ruled = self.estimator.adaptation(self.member, self.completions)
        vote = np.repeat(self.vote[:, None], len(self.completions), axis=1)
        if self.member.blend[1] < self.member.blend[0]:
            return self.estimator.from_scores(additive + ruled)
        return self.estimator.from_scores(self.member.scores(vote, additive, ruled))

    def intervals(self) -> Floats:
        """[2, class]: where the rate among such patients lies. For a number, the patient's own."""
        estimator, member, estimate = self.estimator, self.member, self.estimate
        open_ended = self._completed.var(axis=1) if self.unasked.any() else np.zeros(1)
        if not self.learned.classes:
            at, *errors = self.learned.errors.T
            bounds = np.array([np.interp(estimate, at, side) for side in errors])
            return np.asarray(estimate + np.sign(bounds) * np.sqrt(bounds**2 + Z**2 * open_ended))
        given = ~self.unasked[estimator.owners]
        doubt = self.learned.doubts[(estimator.starts[:-1] + self.asked.bins[0])[given]].sum()
        on_vote, on_effects, on_rules = member.blend[:3]
        on_vote += self.filtered * (1 - on_vote)
        variance = on_vote**2 / (self.support * self.vote * (1 - self.vote) + 0.5) + _MISFIT**2
        variance += (on_effects + on_vote / 2) ** 2 * doubt
        estimate = estimate.clip(1e-9, 1 - 1e-9)
        if self.unasked.any():
            of_the_mean = open_ended / len(self.completions)
            variance += np.minimum(of_the_mean / (estimate * (1 - estimate)) ** 2, 1)
        else:
            variance += (on_rules * self._own[1][:, 0] / 3) ** 2
        reach = Z * np.sqrt(variance)
        odds = np.log(estimate / (1 - estimate)) + np.array([-reach, reach])
        return np.asarray(0.5 + 0.5 * np.tanh(odds / 2))

    def suggestions(self, unit: float) -> list[Suggestion]:
        """How far the estimate differs between similar cases with each value of a missing one."""
        estimator, changes = self.estimator, {}
        if len(self.completions) < 2:
            return []
        estimates = self._completed - self._completed.mean(axis=1, keepdims=True)
        variances = estimates.var(axis=1)
        leading = min(variances.argmax(), len(self.member.effects) - 1)
        effects = self.member.effects[leading][estimator.starts[:-1] + self.completions]
        varies = np.ptp(effects, axis=0) > 0
        for attribute in np.unique(estimator.owners[varies]):
            groups = _quarters(effects[:, estimator.owners == attribute].sum(axis=1))
            sizes = np.bincount(groups)
            means = np.array([np.bincount(groups, row) for row in estimates]) / sizes
            # Less what groups of this size would differ by through chance.
            between = means**2 @ sizes / len(groups)
            chance = (variances - between) * (len(sizes) - 1) / len(groups)
            changes[self.learned.names[attribute]] = float((between - chance).max().clip(0) ** 0.5)
        best = sorted(changes, key=lambda name: -changes[name])[:_MOST_SUGGESTIONS]
        return [Suggestion(name, changes[name] * unit) for name in best if changes[name] > 0.005]


def _sample(weights: Singles) -> tuple[Ints, Floats, float]:
    """Cases drawn by weight, the share that each stands for, and Kish's effective number."""
    running = np.cumsum(weights, dtype=np.float64)
    drawn = np.searchsorted(running, (np.arange(_SAMPLE) + 0.5) * running[-1] / _SAMPLE)
    cases, counts = np.unique(drawn, return_counts=True)
    return cases, counts / _SAMPLE, max(float(running[-1] ** 2 / ((weights**2).sum() or 1)), 1)


def _quarters(values: Floats) -> Ints:
    """A group for each distinct value, or for each quarter when there are many."""
    distinct, counts = np.unique(values, return_counts=True)
    groups = np.searchsorted(distinct, values)
    if len(distinct) > 5:
        quarter = (counts.cumsum() - counts) * 4 // len(values)
        groups = (np.diff(quarter, prepend=0) > 0).cumsum()[groups]
    return groups
