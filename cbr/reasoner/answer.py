"""What a query gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from casebases.table import Table
from cbr.explain.explanation import Explanation
from cbr.reasoner.ruling import RuleEffect
from cbr.retrieve.index import Index
from cbr.retrieve.outcomes import STATUSES, Outcomes
from cbr.retrieve.scan import Floats, Probes, pair_costs
from cbr.reuse.prediction import Prediction


@dataclass(frozen=True)
class Share:
    """One attribute's part in a match."""

    attribute: str
    query_value: str
    #: Empty when the case lacks it; `similarity` is then the expected one.
    case_value: str
    similarity: float
    #: Its part of the weight. These add up to 1.
    weight: float
    note: str = ""

    @property
    def contribution(self) -> float:
        """These add up to the case's similarity."""
        return self.weight * self.similarity


@dataclass(frozen=True)
class Match:
    """A retrieved case."""

    id: str
    #: Its place in the reasoner's table.
    position: int
    similarity: float
    #: None unless `status` is "known".
    outcome: str | float | None
    #: "known", "pending", "censored" or "ineligible".
    status: str
    #: The share of the query's weight on which the case has a value.
    compared: float
    #: What it was given: an association, not a cause of its outcome.
    treatments: dict[str, str]
    _explain: Callable[[], list[Share]] = field(repr=False, compare=False)

    @cached_property
    def shares(self) -> list[Share]:
        return self._explain()

    @property
    def differences(self) -> list[Share]:
        """Where the case departs from the query, the costliest first."""
        unlike = [share for share in self.shares if share.similarity < 1]
        return sorted(unlike, key=lambda share: share.contribution - share.weight)

    def to_dict(self, shares: bool = True) -> dict[str, Any]:
        names = ("id", "similarity", "outcome", "status", "compared", "treatments")
        result = {name: getattr(self, name) for name in names}
        if shares:
            result["shares"] = [vars(s) | {"contribution": s.contribution} for s in self.shares]
        return result


@dataclass(frozen=True)
class Answer:
    """The most similar cases, and what they suggest."""

    cases: list[Match]
    prediction: Prediction
    #: The outcome that was predicted; None in a base without one.
    outcome_name: str | None
    #: Further cases, not listed, that are exactly as similar as the last one.
    tied: int
    #: The share of the model's weight that the query gave values for.
    asked: float
    model_version: int
    #: Cases added, changed or removed since the model was fitted.
    changed_since: int
    simulated: bool
    #: Whatever the user should know about how the query was read.
    notes: list[str]
    #: What each standing rule removed; `notes` says the same in words.
    rules: list[RuleEffect]
    #: The outcomes that cannot hold for this patient, each with the rule that says so.
    ruled_out: dict[str, str]
    _query: Callable[[], Table] = field(repr=False, compare=False)
    _contrast: Callable[[], Match | None] = field(repr=False, compare=False)
    _explain: Callable[[], Explanation] = field(repr=False, compare=False)
    #: Present when the query asked for it.
    explanation: Explanation | None = field(default=None, repr=False)

    def explain(self) -> Explanation:
        """What decides the prediction, and whether it survives measurement noise."""
        return self.explanation or self._explain()

    @cached_property
    def query(self) -> Table:
        """The query itself, as a table of one case."""
        return self._query()

    @cached_property
    def contrast(self) -> Match | None:
        """The most similar case whose class is not the predicted one."""
        return self._contrast()

    def to_dict(self, brief: bool = False) -> dict[str, Any]:
        """`brief` leaves out the shares, steps and what to ask next, which are slow."""
        prediction = replace(self.prediction, steps=[], ask_next=[]) if brief else self.prediction
        plain = {f.name: getattr(self, f.name) for f in fields(self) if f.repr}
        cases = [case.to_dict(shares=not brief) for case in self.cases]
        plain |= {"explanation": self.explanation.to_dict()} if self.explanation else {}
        plain["rules"] = [vars(effect) for effect in self.rules]
        return plain | {"cases": cases, "prediction": prediction.to_dict()}


def describe_matches(
    index: Index,
    outcomes: Outcomes | None,
    queries: Table,
    probes: Probes,
    query: int,
    positions: np.ndarray,
    similarities: Floats,
) -> list[Match]:
    """Retrieved cases as matches. Each splits its similarity into attributes when asked."""
    table, gaps = index.table, probes.gaps[query]
    asked = np.flatnonzero(~np.isnan(gaps))
    weights = index.cases.weights[asked] / index.cases.weights[asked].sum()
    costs = pair_costs(index.cases, probes, query, positions)[:, asked]
    compared = np.minimum(~np.isnan(costs) @ weights, 1).round(12).tolist()
    treatments = [attribute.name for attribute in table.schema.with_role("treatment")]

    asked_value = cache(lambda name: queries.shown(name, query))

    def explain(rank: int, position: int) -> list[Share]:
        shares = {}
        for column, weight, cost in zip(asked, weights.tolist(), costs[rank].tolist(), strict=True):
            name, known = index.names[column], cost == cost
            shares[name] = Share(
                name,
                asked_value(name),
                table.shown(name, position),
                1 - (cost if known else min(float(gaps[column]), 1)),
                weight,
                index.comparers[column].explain(queries, query, position) if known else "",
            )
        return [shares[name] for name in table.schema.names if name in shares]

    return [
        Match(
            table.id(position),
            position,
            float(similarities[rank]),
            outcomes.value(position) if outcomes else None,
            STATUSES[outcomes.status[position]] if outcomes else "pending",
            compared[rank],
            {name: table.shown(name, position) for name in treatments},
            lambda rank=rank, position=position: explain(rank, position),  # type: ignore[misc]
        )
        for rank, position in enumerate(positions.tolist())
    ]
