"""Experts' judgements of likeness, as a term of the fitness."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit

from casebases.errors import CaseBaseError
from casebases.raw import RawTable
from casebases.table import Column, Table
from cbr.learn.knowledge import Judgement
from cbr.retrieve.index import Index
from cbr.retrieve.scan import Floats, pair_costs

#: One judgement counts for about as much as this many outcomes.
_SAY = 3.0
#: Similar cases are nearer than this share of the distance to the average case, give or take.
_NEAR, _GIVE = 0.5, 0.15


@dataclass(frozen=True)
class Judged:
    rows: list[tuple[int, ...]]
    #: [judgement, attribute in order of name]: the case's costs, and the average case's.
    costs: Floats
    averages: Floats
    #: Positive for similar, and as large as the expert is sure.
    says: Floats

    @classmethod
    def of(cls, index: Index, judgements: tuple[Judgement, ...]) -> "Judged":
        table, order = index.table, np.argsort(index.names)
        position = dict(zip(table.rows.tolist(), range(len(table)), strict=True))
        rows, found, says = [], [], []
        for judgement in judgements:
            if not all(row in position for row in judgement.rows):
                continue
            if judgement.values is None:
                probes = index.prepare(table.take([position[judgement.rows[1]]]))
            else:
                probes = index.prepare(_typed(dict(judgement.values), table))
            if (average := np.nan_to_num(probes.gaps[0])).any():
                costs = pair_costs(index.cases, probes, 0, [position[judgement.rows[0]]])[0]
                rows.append(judgement.rows)
                found.append([np.where(np.isnan(costs), average, costs)[order], average[order]])
                says.append(_SAY * judgement.confidence * (1 if judgement.similar else -1))
        both = np.array(found).reshape(-1, 2, len(order))
        return cls(rows, both[:, 0], both[:, 1], np.array(says))

    def without(self, rows: Any) -> "Judged":
        gone = set(rows.tolist())
        kept = [place for place, touched in enumerate(self.rows) if gone.isdisjoint(touched)]
        left = [self.rows[place] for place in kept]
        return Judged(left, self.costs[kept], self.averages[kept], self.says[kept])

    def penalty(self, rates: Floats) -> tuple[float, Floats]:
        """How far the rates disagree with the experts, and its gradient by their logs."""
        average = self.averages @ rates
        share = self.costs @ rates / average
        excess = np.sign(self.says) * (share - _NEAR) / _GIVE
        pull = self.says * expit(excess) / _GIVE / average
        slope = rates * (pull @ (self.costs - share[:, None] * self.averages))
        return float(np.abs(self.says) @ np.logaddexp(0, excess)), slope


def _typed(values: dict[str, str], table: Table) -> Table:
    """A typed query, without the values that the schema no longer reads."""
    columns: dict[str, Column] = {}
    for name, value in values.items():
        with suppress(CaseBaseError):
            columns |= Table.parse(RawTable.from_records([{name: value}]), table.schema).columns
    return replace(table, columns=columns, rows=np.zeros(1, np.int64))
