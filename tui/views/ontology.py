"""Ontologies, their concepts, and the rules that a base keeps."""

from collections.abc import Iterable

from rich.console import Group, RenderableType

from cbr.ingest.concept_checks import Breach
from cbr.ingest.ontologies import OntologyReport
from cbr.reasoner.ontologies import Concept
from cbr.retrieve.rulebook import VALIDITY_RULES, Rule
from tui.output import grid, plain


def ontology_view(report: OntologyReport) -> RenderableType:
    counted = ", ".join(f"{n:,} {what}" for what, n in report.counts.items() if n)
    parts: list[RenderableType] = [
        plain(
            f"{report.name}: {report.concepts:,} concepts from {report.file} ({counted})", "bold"
        ),
        *(plain(note, "yellow") for note in report.notes),
    ]
    rows = []
    for found in report.attributes:
        options = report.options[found.attribute]
        read = [options.get("codes"), options.get("system")]
        read += [f"part of the set {options['set']}"] if options.get("set") else []
        share = f"{sum(found.matched.values()):,} of {found.total:,}"
        ways = ", ".join(f"{way} {count:,}" for way, count in found.matched.items())
        rows.append([found.attribute, share, ways, ", ".join(filter(None, read))])
    if rows:
        parts += ["", grid(("Attribute", "Matched", "By", "Read as"), rows)]
    elif not report.meanings:
        parts.append(plain("No attribute is bound to it. Bind one with: cbr ontology bind"))
    for found in report.attributes:
        parts += [plain(f"{found.attribute}: {check}", "yellow") for check in found.checks]
    if any(found.checks for found in report.attributes):
        parts.append(plain("List them all with: cbr ontology list BASE --json", "dim"))
    if report.meanings:
        parts += ["", grid(("Attribute", "Measures"), report.meanings.items())]
    if report.rules:
        parts.append(plain(f"Rules of validity from it: {report.rules:,}. See: cbr rule list"))
    return Group(*parts, breaches_view(report.breaches))


def breaches_view(breaches: Iterable[Breach]) -> RenderableType:
    return Group(*(plain(breach, "yellow") for breach in breaches))


def concepts_view(concepts: Iterable[Concept], title: str = "") -> RenderableType:
    rows = [[c.id, c.label, f"{c.descendants:,}", f"{c.cases:,}"] for c in concepts]
    return grid(("Id", "Concept", "Below it", "Cases"), rows, title)


def rules_view(rules: Iterable[Rule]) -> RenderableType:
    rows = [
        [
            rule.name,
            "on" if rule.active else "off",
            "validity" if isinstance(rule, VALIDITY_RULES) else "retrieval",
            rule.description,
        ]
        for rule in rules
    ]
    if not rows:
        return plain("The base has no rule. Add one with: cbr rule add")
    return grid(("Rule", "State", "Governs", "Says"), rows)
