"""Editing the rules that a base keeps."""

from dataclasses import replace

from casebases.errors import CaseBaseError, suggest
from casebases.table import Table
from cbr.ingest.concept_checks import Breach, breaches
from cbr.reasoner.casebase import CaseBase
from cbr.retrieve.filters import judge, select
from cbr.retrieve.rulebook import VALIDITY_RULES, Disjoint, Rule, load_rules, save_rules
from cbr.retrieve.rules import check_rule
from cbr.retrieve.validity import violations
from cbr.similarity.bindings import Binding, concept_named


class Rules:
    """`Rules(base).add(SameBand("age", ["18"], name="children"))`."""

    def __init__(self, base: CaseBase) -> None:
        self.base, self.store = base, base.store

    def all(self) -> list[Rule]:
        return load_rules(self.store)

    def add(self, rule: Rule) -> list[Breach]:
        """Keep a rule, and give the stored cases that break it."""
        with self.store.change("rule add"):
            rules, table = self.all(), self.base.table
            if not rule.name.strip():
                raise CaseBaseError("A rule needs a name.")
            if any(other.name == rule.name for other in rules):
                raise CaseBaseError(f"There is a rule {rule.name} already; remove it first.")
            rule = _resolved(rule, table) if isinstance(rule, Disjoint) else rule
            _check_names(rule, table)
            check_rule(rule, table)
            save_rules(self.store, [*rules, rule])
            return breaches(table, violations(table, [rule] * isinstance(rule, VALIDITY_RULES)))

    def _named(self, name: str) -> Rule:
        rules = {rule.name: rule for rule in self.all()}
        if name not in rules:
            raise CaseBaseError(f"There is no rule {name!r}. {suggest(name, rules)}")
        return rules[name]

    def remove(self, name: str) -> None:
        with self.store.change("rule remove"):
            if source := self._named(name).source:
                raise CaseBaseError(f"{name} comes from {source}. Switch it off with: cbr rule off")
            save_rules(self.store, [rule for rule in self.all() if rule.name != name])

    def switch(self, name: str, active: bool) -> None:
        with self.store.change("rule on" if active else "rule off"):
            changed = replace(self._named(name), active=active)
            if active:
                check_rule(changed, self.base.table)
            save_rules(self.store, [changed if r.name == name else r for r in self.all()])

    def breaches(self) -> list[Breach]:
        """The rules of validity that stored cases break."""
        with self.store.reading():
            return breaches(self.base.table)


def _check_names(rule: Rule, table: Table) -> None:
    """Catch a misspelt value now, and keep a person's identifiers out of what lasts."""
    for text in rule.filters:
        for attribute in map(table.schema.__getitem__, judge(table, text).names):
            if attribute.is_private or attribute.role in ("id", "patient"):
                raise CaseBaseError(f"A rule cannot test {attribute.name}, which names a record.")
        select(table, text)


def _resolved(rule: Disjoint, table: Table) -> Disjoint:
    """With its ontology named, and its concepts as ids."""
    bindings = [Binding.required(table, name) for name in rule.attributes]
    attributes = [binding.attribute for binding in bindings] or list(table.schema)
    bound = {a.options["ontology"]: a for a in attributes if a.options.get("ontology")}
    name = rule.ontology or (next(iter(bound)) if len(bound) == 1 else "")
    if name not in bound or (bindings and len(bound) > 1):
        raise CaseBaseError("Name attributes that are bound to one ontology, with --attribute.")
    matcher = Binding.of(table, bound[name]).matcher
    ontology, concepts = matcher.ontology, {concept_named(matcher, text) for text in rule.concepts}
    if len(concepts) < 2:
        raise CaseBaseError("Name at least two different concepts.")
    for concept in concepts:
        if above := concepts.intersection(ontology.ancestors(concept).tolist()) - {concept}:
            raise CaseBaseError(
                f"{ontology.describe(concept)} lies under {ontology.describe(above.pop())}, so "
                "they cannot be disjoint."
            )
    ids = [ontology.ids[concept] for concept in sorted(concepts)]
    return replace(
        rule, concepts=ids, ontology=name, attributes=[b.attribute.name for b in bindings]
    )
