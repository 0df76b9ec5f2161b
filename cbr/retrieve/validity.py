"""Cases that break a rule of validity, outcomes that would, and cases that cannot be alike."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from casebases.table import Column, Table
from cbr.retrieve.filters import Mask, judge
from cbr.retrieve.outcomes import Outcomes
from cbr.retrieve.rulebook import VALIDITY_RULES, Disjoint, Require, Rule, load_rules
from cbr.similarity.bindings import Binding, bound_to, concept_named
from ontology.hierarchy import Ints, spans
from ontology.matching import Matcher


@dataclass(frozen=True)
class Violation:
    """A rule, and the cases that break it."""

    rule: str
    description: str
    attributes: list[str]
    positions: NDArray[np.int64]


def validity_rules(table: Table) -> list[Rule]:
    return [r for r in load_rules(table.resources) if r.active and isinstance(r, VALIDITY_RULES)]


class _Classes:
    """The concepts that a table's cases fall under, worked out once for all rules."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._bindings: dict[str, Binding] = {}
        self._levels: dict[str, tuple[Ints, Ints]] = {}

    def attributes(self, rule: Disjoint) -> list[str]:
        bound = [attribute.name for attribute in bound_to(self.table, rule.ontology)]
        return [name for name in bound if name in rule.attributes or not rule.attributes]

    def _cases(self, name: str, concept: int) -> Mask | None:
        binding = self._bindings[name]
        column = binding.coded(self.table)
        if name not in self._levels:
            concepts, codes = binding.concepts_of(column.levels)
            places, rows = spans(binding.ontology.starts, concepts)
            order = np.argsort(binding.ontology.ancestry[places])
            self._levels[name] = binding.ontology.ancestry[places][order], codes[rows][order]
        ancestors, codes = self._levels[name]
        start, stop = np.searchsorted(ancestors, [concept, concept + 1])
        return np.isin(column.data, codes[start:stop]) if stop > start else None

    def sides(self, rule: Disjoint, names: list[str]) -> dict[str, Mask]:
        """For each of the rule's concepts that some case has, those cases."""
        concerned = judge(self.table, rule.when).holds if rule.when else True
        sides: dict[str, Mask] = {}
        for name in names:
            if name not in self._bindings:
                self._bindings[name] = Binding.required(self.table, name)
            ontology = self._bindings[name].ontology
            for concept in (concept_named(Matcher(ontology), text) for text in rule.concepts):
                if (cases := self._cases(name, concept)) is not None:
                    title = ontology.describe(concept)
                    sides[title] = sides.get(title, False) | (cases & concerned)
        return sides


def violations(table: Table, rules: Iterable[Rule] | None = None) -> Iterator[Violation]:
    """The broken rules among those given, or among the base's that are in force."""
    classes = _Classes(table)
    for rule in validity_rules(table) if rules is None else rules:
        if isinstance(rule, Disjoint):
            names = classes.attributes(rule)
            sides = classes.sides(rule, names)
            broken = np.sum(list(sides.values()), axis=0) > 1
            met = [title for title, cases in sides.items() if (cases & broken).any()]
            description = f"{' and '.join(met)} exclude each other"
        else:
            assert isinstance(rule, Require)
            verdict = judge(table, rule.condition)
            names, broken, description = verdict.names, verdict.fails, rule.description
            if rule.when:
                concerned = judge(table, rule.when)
                names, broken = [*concerned.names, *names], broken & concerned.holds
        if broken.any():
            names = list(dict.fromkeys(names))
            yield Violation(rule.name, description, names, np.flatnonzero(broken))


def rules_on(table: Table, name: str) -> list[Rule]:
    """The rules of validity that involve an attribute."""
    nobody, classes, found = table.take(slice(0)), _Classes(table), []
    for rule in validity_rules(table):
        names = [n for text in rule.filters for n in judge(nobody, text).names]
        if name in names or (isinstance(rule, Disjoint) and name in classes.attributes(rule)):
            found.append(rule)
    return found


def without_hindsight(queries: Table) -> Table:
    """A stored case's outcomes and later records are not known when it is asked as a query."""
    hidden = {attribute.name for attribute in queries.schema.with_role("outcome", "later")}
    return replace(queries, columns={n: c for n, c in queries.columns.items() if n not in hidden})


def ruled_out(queries: Table, outcomes: Outcomes, rules: list[Rule]) -> list[dict[str, str]]:
    """For each query, the outcome's classes that would break a rule, each with that rule's name."""
    found: list[dict[str, str]] = [{} for _ in range(len(queries))]
    if not rules or not outcomes.classes:
        return found
    attribute, count = queries.schema[outcomes.name], len(outcomes.classes)
    queries = without_hindsight(queries)
    already = {v.rule: set(v.positions.tolist()) for v in violations(queries, rules)}
    codes = np.tile(np.arange(count, dtype=np.int32), len(queries))
    column = (
        Column(codes.astype(float)) if attribute.is_numeric else Column(codes, outcomes.classes)
    )
    supposed = queries.take(np.arange(len(codes)) // count).with_column(attribute.name, column)
    for violation in violations(supposed, rules):
        for query, code in zip(*np.divmod(violation.positions, count), strict=True):
            if query not in already.get(violation.rule, ()):
                found[query].setdefault(outcomes.classes[code], violation.rule)
    return found


def cannot_links(table: Table, most: int = 200, seed: int = 0) -> list[tuple[int, int, str]]:
    """A seeded sample of the pairs of positions whose features lie under disjoint classes."""
    classes, features = _Classes(table), {attribute.name for attribute in table.schema.features}
    opposed = []
    for rule in (rule for rule in validity_rules(table) if isinstance(rule, Disjoint)):
        sides = classes.sides(rule, [n for n in classes.attributes(rule) if n in features])
        # A case on two sides is invalid, and says nothing.
        is_valid = np.sum(list(sides.values()), axis=0) == 1
        held = {title: np.flatnonzero(cases & is_valid) for title, cases in sides.items()}
        opposed += [
            (held[one], held[other], f"{one} and {other} are disjoint")
            for one, other in combinations(held, 2)
            if len(held[one]) and len(held[other])
        ]
    random, links = np.random.default_rng(seed), {}
    for place, (ones, others, reason) in enumerate(opposed):
        share = most // len(opposed) + (place < most % len(opposed))
        pairs = len(ones) * len(others)
        for pair in random.choice(pairs, min(share, pairs), replace=False).tolist():
            one, other = sorted((int(ones[pair // len(others)]), int(others[pair % len(others)])))
            links[one, other] = reason
    return [(one, other, reason) for (one, other), reason in sorted(links.items())]
