"""A learned model's arithmetic: the vote, adapted, and averaged over what a query leaves out."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from casebases.table import Table
from cbr.retrieve.index import Index
from cbr.retrieve.outcomes import Outcomes
from cbr.retrieve.scan import Floats, Probes, build_probes
from cbr.retrieve.ties import Neighbourhood, neighbourhoods
from cbr.reuse.effects import additive_scores, probabilities
from cbr.reuse.learned import Learned, Member
from cbr.reuse.soft_vote import SoftVote
from cbr.reuse.terms import Binner, Bins, bin_table, term_starts

Ints = NDArray[np.int64]
#: An attribute that fewer cases lacked is not missing in the usual way: it was not asked.
_USUAL_GAP = 0.01
_FEWEST_DONORS, _MOST_DONORS = 24, 1000


class Asked(NamedTuple):
    """Queries made ready, a row each."""

    table: Table
    probes: Probes
    bins: Bins
    own: NDArray[np.int32]

    def take(self, queries: Ints) -> "Asked":
        probes = Probes._make(array[queries] for array in self.probes)
        return Asked(self.table.take(queries), probes, self.bins[queries], self.own[queries])


class Estimator:
    """Estimates are [class, query] probabilities, or [1, query] in standard deviations."""

    def __init__(self, learned: Learned, index: Index, outcomes: Outcomes) -> None:
        self.learned, self.index, self.counted = learned, index, outcomes.counted
        self.starts = term_starts(learned.terms)
        values = outcomes.values
        if learned.classes:
            place = {name: number for number, name in enumerate(learned.classes)}
            codes = np.array([*(place.get(name, np.nan) for name in outcomes.classes), np.nan])
            values = codes[np.nan_to_num(values, nan=-1).astype(np.int64)]
        else:
            values = (
                values.clip(learned.spread[2], learned.spread[3]) - learned.spread[0]
            ) / learned.spread[1]
        #: The cases that count, but for those of a class that has appeared since learning.
        self.voters = ~np.isnan(values)
        self.vote = SoftVote(index, learned.names, values, len(learned.classes))
        #: Each term's attribute, among `learned.names`.
        self.owners = np.searchsorted(learned.names, [term.attribute for term in learned.terms])
        self._binner = Binner(learned.terms, index.table, index)
        self._bins = np.zeros((len(values), len(learned.terms)), np.uint16)
        self._binned = np.zeros(len(values), np.bool_)

    def ask(self, queries: Table, probes: Probes, own: NDArray[np.int32]) -> Asked:
        return Asked(queries, probes, bin_table(self.learned.terms, queries, self.index), own)

    def stored_bins(self, positions: Ints) -> Bins:
        if len(fresh := positions[~self._binned[positions]]):
            self._bins[fresh] = self._binner.at(fresh)
            self._binned[fresh] = True
        return self._bins[positions]

    def members_for(self, own: NDArray[np.int32]) -> Ints:
        """For each query, the member that has not seen its patient."""
        if (own < 0).all():
            return np.full(len(own), len(self.learned.folds))
        return self._member_of[np.minimum(own, len(self._member_of) - 1)]

    @cached_property
    def _member_of(self) -> Ints:
        """By patient, and last for one who is not stored."""
        learned, table = self.learned, self.index.table
        member_of = np.full(table.groups.max(initial=0) + 2, len(learned.folds))
        places = np.minimum(np.searchsorted(learned.rows, table.rows), len(learned.rows) - 1)
        seen = learned.rows[places] == table.rows
        member_of[table.groups[seen]] = learned.fold_of[places[seen]]
        return member_of

    def from_scores(self, scores: Floats) -> Floats:
        return probabilities(scores) if self.learned.classes else scores

    def adaptation(self, member: Member, bins: Bins) -> tuple[Floats, Floats]:
        return member.adapt(bins, self.starts)

    def _whole(self, member: Member, probes: Probes, bins: Bins, own: NDArray[np.int32]) -> Floats:
        vote = self.vote.votes(probes, member.rates, member.prior, self.voters, own)
        return self.from_scores(member.scores(vote, *self.adaptation(member, bins)))

    def gaps(self, asked: Asked) -> NDArray[np.bool_]:
        """[query, attribute of `learned.names`]: the attributes in use that a query lacks."""
        lacking = np.zeros((len(asked.own), len(self.learned.names)), np.bool_)
        lacking[:, self.vote.places] = np.isnan(asked.probes.gaps)
        return lacking

    def unasked(self, asked: Asked) -> NDArray[np.bool_]:
        """As `gaps`, without those that stored cases often have too, and which mean something."""
        gaps, learned = self.gaps(asked), self.learned
        unusual = gaps & (np.array(learned.gap_shares) < _USUAL_GAP)
        partial = (gaps.sum(axis=1) > learned.most_gaps) | (unusual.sum(axis=1) > 1)
        return np.where(partial[:, None], gaps, unusual) & bool(learned.terms)

    def estimate(self, asked: Asked) -> Floats:
        out = np.empty((max(len(self.learned.classes), 1), len(asked.own)))
        members, unasked = self.members_for(asked.own), self.unasked(asked)
        partial = unasked.any(axis=1) & self.voters.any()
        step = int(np.clip(200_000 // (self.index.cases.offsets[-1] + 1), 1, 128))
        for number in np.unique(members):
            member = self.learned.members[number]
            if len(whole := np.flatnonzero((members == number) & ~partial)):
                some = asked if len(whole) == len(members) else asked.take(whole)
                out[:, whole] = self._whole(member, some.probes, some.bins, some.own)
            rest = np.flatnonzero((members == number) & partial)
            for start in range(0, len(rest), step):
                part = rest[start : start + step]
                some = asked.take(part)
                out[:, part] = self.completed(member, some, unasked[part], self.donors(some))
        return out

    def donors(self, asked: Asked, nearest: Neighbourhood | None = None) -> list[Ints]:
        """For each query, the cases nearest on what it gives, from which to fill in the rest.

        A lone query's `nearest` voters spare the search when so many tie that they are enough.
        """
        size = int(np.clip(3 * np.sqrt(np.count_nonzero(self.voters)), 8, _MOST_DONORS / 2))
        if nearest and len(beyond := nearest.similarities[size - 1 :]) and not np.ptp(beyond):
            return [_lenders(nearest)]
        found = neighbourhoods(self.index, asked.table, asked.probes, size, self.voters, asked.own)
        return [_lenders(near) for near in found]

    def filled(self, bins: Bins, lacking: NDArray[np.bool_], donors: Ints) -> Bins:
        """[donor, term]: one query's bins, with each donor's for the attributes `lacking`."""
        return np.where(lacking[self.owners], self.stored_bins(donors), bins)

    def completed(
        self, member: Member, asked: Asked, unasked: NDArray[np.bool_], lenders: list[Ints]
    ) -> Floats:
        """The mean estimate over completions of each query.

        The effects alone are averaged over many donors. The whole model is run on a few, spread
        over the range of risk, and corrects that mean by how far it differs on those.
        """
        few = 24 if len(self.voters) < 5000 else 10
        rough, rough_few, chosen, bins = [], [], [], []
        for query, donors in enumerate(lenders):
            filled = self.filled(asked.bins[query], unasked[query], donors)
            estimates = self.from_scores(additive_scores(filled, self.starts, member.effects))
            by_risk = np.argsort(estimates[estimates.var(axis=1).round(12).argmax()], kind="stable")
            picked = evenly(by_risk, few)
            rough.append(estimates.mean(axis=1))
            rough_few.append(estimates[:, picked].mean(axis=1))
            chosen.append(donors[picked])
            bins.append(filled[picked])
        repeated = np.repeat(np.arange(len(chosen)), few)
        probes = self._filled_probes(asked.probes, unasked, repeated, np.concatenate(chosen))
        exact = self._whole(member, probes, np.concatenate(bins), asked.own[repeated])
        exact = exact.reshape(len(exact), len(chosen), few).mean(axis=2)
        many, some = np.array(rough).T, np.array(rough_few).T
        if not self.learned.classes:
            return np.asarray(exact + many - some)
        shares = np.where(many < some, exact * many / (some + 1e-300), exact + many - some)
        return np.asarray(shares / shares.sum(axis=0))

    def _filled_probes(
        self, probes: Probes, unasked: NDArray[np.bool_], queries: Ints, donors: Ints
    ) -> Probes:
        index, cases = self.index, self.index.cases
        # Without the levels that no donor has, which would all be looked up.
        taken = index.table.take(donors)
        short = {n: taken[n].compacted() for n in index.names if len(taken[n].levels) > 32}
        lent = index.prepare(replace(taken, columns=taken.columns | short))
        lacking = unasked[queries][:, self.vote.places]
        numbers, codes, lookups = np.split(
            lacking, np.cumsum([len(index.numbers), cases.categories]), 1
        )
        return build_probes(
            np.where(numbers, lent.numbers, probes.numbers[queries]),
            np.where(lacking, lent.gaps, probes.gaps[queries]),
            np.where(codes, lent.codes, probes.codes[queries]),
            np.where(
                lookups.repeat(np.diff(cases.offsets), 1), lent.tables, probes.tables[queries]
            ),
        )


def _lenders(near: Neighbourhood) -> Ints:
    """Without the cases that are far beyond the first few, where those are close enough."""
    if not len(near.positions):  # No outcome is read from a donor, so any case will do.
        return np.arange(1)
    distances = 1 - near.similarities
    positions = near.positions[distances <= max(2 * distances[:_FEWEST_DONORS].max(), 0.015)]
    return evenly(positions, min(len(positions), _MOST_DONORS))


def evenly(items: Ints, count: int) -> Ints:
    """`count` of the items, evenly spaced; some twice if there are too few."""
    return items[((np.arange(count) + 0.5) * len(items) / count).astype(np.int64)]
