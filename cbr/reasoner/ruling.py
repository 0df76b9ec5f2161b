"""Answering under the base's standing rules, and saying what each of them removed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from casebases.table import Table
from casebases.values import members
from cbr.retrieve.filters import Mask
from cbr.retrieve.index import Index
from cbr.retrieve.outcomes import Outcomes
from cbr.retrieve.rulebook import VALIDITY_RULES, load_rules
from cbr.retrieve.rules import Unusable, limit_for
from cbr.retrieve.scan import Probes
from cbr.retrieve.validity import ruled_out, rules_on, violations, without_hindsight
from cbr.reuse.prediction import Prediction
from cbr.reuse.question import Question
from cbr.similarity.bindings import Binding
from ontology.names import some

Result = TypeVar("Result")
#: A rule's name, its demand in words, and the cases that meet it: None if it cannot be applied.
Demand = tuple[str, str, Mask | None]


@dataclass(frozen=True)
class RuleEffect:
    """What one rule did to one query's cases, taken by itself."""

    rule: str
    #: What it asked of the cases, or why it could not be applied.
    detail: str
    applied: bool = True
    removed: int = 0
    #: The ids of the removed cases that would have been among the nearest.
    displaced: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        if not self.applied:
            return f"Rule {self.rule} was not applied: {self.detail}."
        nearest = f", including {len(self.displaced)} of the nearest" if self.displaced else ""
        cases = "1 case" if self.removed == 1 else f"{self.removed:,} cases"
        nearest += f" ({some(self.displaced, 5)})" if self.displaced else ""
        return f"Rule {self.rule} ({self.detail}) removed {cases}{nearest}."


@dataclass(frozen=True)
class Ruling:
    """All that the rules and the ontologies have to say about one query."""

    effects: list[RuleEffect] = field(default_factory=list)
    #: The outcomes that cannot hold for this patient, each with the rule that says so.
    ruled_out: dict[str, str] = field(default_factory=dict)
    #: The same in words, with any warning.
    notes: list[str] = field(default_factory=list)


class Standing:
    """The rules in force over one revision of a base, for one outcome."""

    def __init__(self, index: Index, outcomes: Outcomes | None) -> None:
        self.index, self.outcomes, table = index, outcomes, index.table
        rules = [rule for rule in load_rules(table.resources) if rule.active]
        self.checks = [rule for rule in rules if isinstance(rule, VALIDITY_RULES)]
        self.limits = [limit_for(r, table) for r in rules if not isinstance(r, VALIDITY_RULES)]
        self.outcome_checks = rules_on(table, outcomes.name) if outcomes and self.checks else []

    def answer(
        self,
        queries: Table,
        own: NDArray[np.int32],
        allowed: Mask,
        k: int,
        work: Callable[[Any, Mask, list[Ruling]], Iterable[Result]],
    ) -> Iterable[Result]:
        """Call `work(positions, allowed, rulings)` for each group of queries that the rules leave
        the same cases, and give its results in the order of the queries."""
        rulings = [Ruling(notes=notes) for notes in self._warnings(queries)]
        if not self.limits and not self.outcome_checks:
            return work(np.arange(len(queries)), allowed, rulings)
        nearest = self.index.nearest(queries, min(k, len(allowed)), allowed, own).positions
        results: dict[int, Result] = {}
        for group, impossible, demands, left in self._groups(queries, allowed):
            for query in group:
                rulings[query].ruled_out.update(impossible)
                open_to = allowed & (self.index.table.groups != own[query])
                self._record(rulings[query], demands, open_to, left, nearest[query], k)
            answered = work(np.array(group), left, [rulings[query] for query in group])
            results.update(zip(group, answered, strict=True))
        return [results[query] for query in range(len(queries))]

    def predict(
        self, question: Question, allowed: Mask, reuse: Callable[[Question], list[Prediction]]
    ) -> list[Prediction]:
        """The predictions alone, each from the cases that the rules leave to its own values."""
        if not self.limits and not self.outcome_checks:
            return reuse(question)
        predictions: dict[int, Prediction] = {}
        for group, impossible, _, left in self._groups(question.queries, allowed):
            part = replace(
                question,
                queries=question.queries.take(group),
                probes=Probes._make(array[group] for array in question.probes),
                voters=left & question.outcomes.counted,
                own=question.own[group],
            )
            for query, prediction in zip(group, reuse(part), strict=True):
                predictions[query] = without_ruled_out(prediction, Ruling(ruled_out=impossible))
        return [predictions[query] for query in range(len(question.queries))]

    def _groups(
        self, queries: Table, allowed: Mask
    ) -> Iterator[tuple[list[int], dict[str, str], list[Demand], Mask]]:
        """The queries that the rules treat alike, their ruled-out outcomes, and the cases left."""
        keys = [limit.keys(queries) for limit in self.limits]
        excluded = ruled_out(queries, self.outcomes, self.outcome_checks) if self.outcomes else None
        groups = defaultdict(list)
        for query in range(len(queries)):
            outcomes = tuple(excluded[query].items()) if excluded else ()
            groups[tuple(key[query] for key in keys), outcomes].append(query)
        for (key, impossible), group in groups.items():
            demands = self._demands(key, dict(impossible))
            left = np.logical_and.reduce([allowed, *(m for _, _, m in demands if m is not None)])
            yield group, dict(impossible), demands, left

    def _demands(self, keys: tuple[Any, ...], impossible: dict[str, str]) -> list[Demand]:
        demands: list[Demand] = []
        for limit, key in zip(self.limits, keys, strict=True):
            if isinstance(key, Unusable):
                demands.append((limit.rule.name, key.reason, None))
            elif key is not None:
                demands.append((limit.rule.name, limit.words(key), limit.cases(key)))
        if self.outcomes:
            for rule in dict.fromkeys(impossible.values()):
                classes = [name for name, cause in impossible.items() if cause == rule]
                codes = [self.outcomes.classes.index(name) for name in classes]
                detail = f"this patient's {self.outcomes.name} cannot be {some(classes)}"
                demands.append((rule, detail, ~np.isin(self.outcomes.values, codes)))
        return demands

    def _record(
        self,
        ruling: Ruling,
        demands: list[Demand],
        open_to: Mask,
        left: Mask,
        nearest: NDArray[np.int64],
        k: int,
    ) -> None:
        table, nearest = self.index.table, nearest[nearest >= 0]
        for name, detail, meets in demands:
            if meets is None:
                ruling.effects.append(RuleEffect(name, detail, applied=False))
                continue
            displaced = [table.id(position) for position in nearest[~meets[nearest]].tolist()]
            removed = int(np.count_nonzero(open_to & ~meets))
            ruling.effects.append(RuleEffect(name, detail, True, removed, displaced))
        ruling.notes.extend(map(str, ruling.effects))
        if (count := np.count_nonzero(open_to & left)) < len(nearest):
            names = ", ".join(effect.rule for effect in ruling.effects if effect.removed)
            ruling.notes.append(
                f"Too few cases: the rules ({names}) leave {count:,} of the {k:,} asked for. "
                "No rule was relaxed; to do so, use: cbr rule off"
            )

    def _warnings(self, queries: Table) -> list[list[str]]:
        notes: list[list[str]] = [[] for _ in range(len(queries))]
        for attribute in queries.schema.features:
            if attribute.options.get("ontology") and attribute.name in queries.columns:
                binding, column = Binding.of(queries, attribute), queries[attribute.name]
                for query in np.flatnonzero(column.known).tolist():
                    notes[query] += _unread(binding, members(str(column.value(query))))
        for broken in violations(without_hindsight(queries), self.checks) if self.checks else ():
            for query in broken.positions.tolist():
                notes[query].append(f"The query breaks rule {broken.rule}: {broken.description}.")
        return notes


def _unread(binding: Binding, values: list[str]) -> list[str]:
    notes, name = [], binding.attribute.name
    for value in (value for value in values if binding.concept(value) is None):
        found = [binding.ontology.describe(concept) for concept in binding.find(value).concepts]
        fault = f"could be {' or '.join(found[:4])}" if found else "is not in the ontology"
        notes.append(f"{name}: {value!r} {fault}, so it matches only itself.")
    return notes


def without_ruled_out(prediction: Prediction, ruling: Ruling) -> Prediction:
    """The prediction, given that the outcome is one of those that can hold."""
    impossible = ruling.ruled_out
    if prediction.outcome not in impossible and not any(
        map(prediction.probabilities.get, impossible)
    ):
        return prediction
    kept = {name: p * (name not in impossible) for name, p in prediction.probabilities.items()}
    if not (total := sum(kept.values())):
        reason = "the rules exclude every outcome that the cases suggest"
        return Prediction(None, base_rate=prediction.base_rate, reason=reason)
    kept = {name: p / total for name, p in kept.items()}
    return Prediction(
        None if prediction.outcome is None else max(kept, key=kept.__getitem__),
        kept,
        prediction.base_rate,
        f"{prediction.method}, among the outcomes that the rules allow",
        prediction.support,
        reason=prediction.reason,
    )
