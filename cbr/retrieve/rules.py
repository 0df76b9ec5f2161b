"""Standing retrieval rules: which cases each leaves to a query."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from casebases.errors import CaseBaseError
from casebases.table import Table
from casebases.values import value_reader, write_value
from cbr.retrieve.filters import Mask, judge
from cbr.retrieve.rulebook import (
    Disjoint,
    Only,
    Require,
    Rule,
    SameBand,
    SameClass,
    SameValue,
    load_rules,
)
from cbr.retrieve.validity import violations
from cbr.similarity.bindings import Binding, bound_to, concept_named
from ontology.hierarchy import spans


@dataclass(frozen=True)
class Unusable:
    """Why a rule cannot be applied to a query."""

    reason: str


@dataclass(frozen=True)
class Limit:
    """A rule made ready for one table. Queries with equal keys are left the same cases."""

    rule: Rule
    _keys: Callable[[Table], list[Any]]
    #: For a key, the cases that are left. One whose value is unknown is not among them.
    cases: Callable[[Any], Mask]
    #: A key in words.
    words: Callable[[Any], str]

    def keys(self, queries: Table) -> list[Hashable]:
        """None where the rule does not concern the query."""
        keys = self._keys(queries)
        if self.rule.when:
            verdict = judge(queries, self.rule.when)
            undecided = Unusable(f"the query does not show whether {self.rule.when}")
            for query in np.flatnonzero(~verdict.holds).tolist():
                keys[query] = None if verdict.fails[query] else undecided
        return keys


def limit_for(rule: Rule, table: Table) -> Limit:
    match rule:
        case SameClass():
            return _same_class(rule, table)
        case SameBand():
            return _same_band(rule, table)
        case SameValue():
            return _same_value(rule, table)
    assert isinstance(rule, Only)
    passing = judge(table, rule.where).holds
    return Limit(
        rule, lambda queries: [True] * len(queries), lambda _: passing, lambda _: rule.where
    )


def _where_known(queries: Table, name: str, keys: list[Any]) -> list[Any]:
    absent = Unusable(f"the query has no {name}")
    return [key if known else absent for key, known in zip(keys, queries[name].known, strict=True)]


def _same_value(rule: SameValue, table: Table) -> Limit:
    attribute = table.schema[rule.attribute]
    name, column = attribute.name, table[attribute.name]

    def keys(queries: Table) -> list[Any]:
        return _where_known(queries, name, [queries[name].value(q) for q in range(len(queries))])

    def cases(value: Any) -> Any:
        if attribute.options.get("ontology") and not column.is_numeric:
            return Binding.of(table, attribute).having(table, value, and_no_more=True)
        return column.data == (
            value if column.is_numeric else column.code_of.get(column.key(value), -2)
        )

    return Limit(rule, keys, cases, lambda value: f"{name} = {write_value(attribute, value)}")


def _same_band(rule: SameBand, table: Table) -> Limit:
    attribute = table.schema[rule.attribute]
    name, column = attribute.name, table[attribute.name]
    if not attribute.is_numeric:
        raise CaseBaseError(f"{name} has no order, so it has no bands. Use the same value instead.")
    read = value_reader(replace(attribute, minimum=None, maximum=None))
    try:
        edges: list[Any] = [read(str(edge)) for edge in rule.edges]
    except ValueError as error:
        raise CaseBaseError(f"The bands of {name}: {error}") from error
    if not edges or None in edges:
        raise CaseBaseError(f"Say where the bands of {name} start, as with: --at 18 --at 65")
    edges = sorted(set(edges))
    bands = np.where(column.known, np.digitize(column.data, edges), -1)

    def keys(queries: Table) -> list[Any]:
        return _where_known(queries, name, np.digitize(queries[name].data, edges).tolist())

    def words(band: int) -> str:
        sides = (">=", edges[band - 1 : band] if band else []), ("<", edges[band : band + 1])
        return " and ".join(f"{name} {s} {write_value(attribute, e[0])}" for s, e in sides if e)

    return Limit(rule, keys, lambda band: bands == band, words)


def _same_class(rule: SameClass, table: Table) -> Limit:
    """With several concepts or several parents, one class in common is enough."""
    binding = Binding.required(table, rule.attribute)
    name, ontology = binding.attribute.name, binding.ontology
    top = concept_named(binding.matcher, rule.under) if rule.under else None
    classes = ontology.children(top)
    if len(classes) < 2:
        where = "at the top of the ontology" if top is None else f"under {ontology.describe(top)}"
        raise CaseBaseError(
            f"There are not two classes {where}; name another concept with --under."
        )

    def classes_of(levels: list[str]) -> tuple[Any, Any]:
        concepts, codes = binding.concepts_of(levels)
        places, rows = spans(ontology.starts, concepts)
        kept = np.isin(ontology.ancestry[places], classes)
        return ontology.ancestry[places][kept], codes[rows][kept]

    column = binding.coded(table)
    stored, stored_codes = classes_of(column.levels)
    outside = Unusable(
        f"the query's {name} is in no class" + f" under {rule.under}" * bool(rule.under)
    )

    def keys(queries: Table) -> list[Any]:
        asked = binding.coded(queries)
        by_level: dict[int, set[int]] = {}
        for concept, code in zip(*(a.tolist() for a in classes_of(asked.levels)), strict=True):
            by_level.setdefault(code, set()).add(concept)
        found = [frozenset(by_level.get(code, ())) or outside for code in asked.data.tolist()]
        return _where_known(queries, name, found)

    def cases(wanted: frozenset[int]) -> Any:
        return np.isin(column.data, stored_codes[np.isin(stored, list(wanted))])

    def words(wanted: frozenset[int]) -> str:
        return f"{name} under {' or '.join(ontology.describe(c) for c in sorted(wanted))}"

    return Limit(rule, keys, cases, words)


def check_rule(rule: Rule, table: Table) -> None:
    """Refuse a rule that cannot be applied to the table."""
    nobody = replace(table, columns={}, rows=table.rows[:0])
    for text in rule.filters:
        judge(nobody, text)
    if isinstance(rule, Disjoint):
        if not bound_to(table, rule.ontology):
            raise CaseBaseError(f"No attribute is bound to {rule.ontology}.")
        list(violations(nobody, [rule]))
    elif not isinstance(rule, Require):
        limit_for(rule, nobody)
        named = [] if isinstance(rule, Only) else [vars(rule)["attribute"]]
        for name in named + (judge(nobody, rule.when).names if rule.when else []):
            # A stored case asked as a query would find its own outcome through such a rule.
            if (attribute := table.schema[name]).role in (
                "outcome",
                "later",
            ) or attribute.is_private:
                raise CaseBaseError(
                    f"Retrieval cannot depend on the query's {name}: its role is {attribute.role}."
                )


def check_rules(table: Table) -> None:
    """After a change of schema or ontology: every rule in force must still be usable."""
    for rule in load_rules(table.resources):
        try:
            if rule.active:
                check_rule(rule, table)
        except CaseBaseError as error:
            raise CaseBaseError(
                f"Rule {rule.name} would no longer work. {error} "
                f"To go ahead, first run: cbr rule off BASE {rule.name}"
            ) from error
