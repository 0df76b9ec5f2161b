"""How well a base's values match their ontologies, and whether its cases are valid."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from casebases.errors import CaseBaseError
from casebases.raw import RawTable
from casebases.schema import Attribute
from casebases.store import Store
from casebases.table import Table
from casebases.values import members
from cbr.retrieve.rulebook import load_rules
from cbr.retrieve.validity import Violation, violations
from cbr.similarity.bindings import Binding
from ontology.matching import UNDOTTED
from ontology.names import some


@dataclass(frozen=True)
class Coverage:
    """How one attribute's values were read. Counts are of uses, not of distinct values."""

    attribute: str
    ontology: str
    #: By the way in which they matched.
    matched: dict[str, int]
    #: These still match themselves, as do the ambiguous ones. The commonest come first.
    unmatched: dict[str, int]
    #: Each with the concepts that it could be.
    ambiguous: dict[str, list[str]]
    #: Read as they stand, in an undotted column that has lost zeros; each with its other readings.
    doubtful: dict[str, list[str]]
    #: Obsolete terms that nothing replaces.
    obsolete: list[str]
    total: int

    @property
    def checks(self) -> list[str]:
        def readings(found: dict[str, list[str]]) -> str:
            return some([f"{value} ({' or '.join(ids[:4])})" for value, ids in found.items()])

        checks = []
        if self.unmatched:
            checks.append(
                f"{len(self.unmatched):,} values, used {sum(self.unmatched.values()):,} times, are "
                f"not in {self.ontology} and match only themselves: {some(list(self.unmatched))}"
            )
        if self.ambiguous:
            checks.append(f"ambiguous, and match only themselves: {readings(self.ambiguous)}")
        if self.doubtful:
            checks.append(f"read as written, but may have lost zeros: {readings(self.doubtful)}")
        if self.obsolete:
            checks.append(f"obsolete, with no replacement: {some(self.obsolete)}")
        return checks


def value_counts(table: Table, binding: Binding) -> Counter[str]:
    column = binding.coded(table)
    counts: Counter[str] = Counter()
    for level, count in zip(column.levels, column.counts.tolist(), strict=True):
        for value in members(level) if count else ():
            counts[value] += count
    return counts


def coverage(table: Table, attribute: Attribute) -> Coverage:
    binding = Binding.of(table, attribute)
    counts, ids = value_counts(table, binding), binding.ontology.ids
    found = {v: binding.find(v) for v in sorted(counts, key=lambda value: (-counts[value], value))}
    single = {value: match for value, match in found.items() if len(match.concepts) == 1}
    ways: Counter[str] = Counter()
    for value, match in single.items():
        ways[match.way] += counts[value]
    has_lost_zeros = binding.matcher.style == UNDOTTED and "padded code" in ways
    doubtful = {
        value: [ids[concept] for concept in (*match.concepts, *others)]
        for value, match in single.items()
        if has_lost_zeros
        and match.way != "padded code"
        and (others := binding.matcher.if_zeros_were_lost(value))
    }
    return Coverage(
        attribute.name,
        attribute.options["ontology"],
        dict(ways.most_common()),
        {value: counts[value] for value, match in found.items() if not match.concepts},
        {v: [ids[c] for c in match.concepts] for v, match in found.items() if match.concepts[1:]},
        doubtful,
        [value for value, match in single.items() if binding.ontology.obsolete[match.concepts[0]]],
        counts.total(),
    )


@dataclass(frozen=True)
class Breach:
    """A rule of validity, and the ids of the cases that break it."""

    rule: str
    description: str
    attributes: list[str]
    cases: list[str]

    def __str__(self) -> str:
        counted = "1 case breaks" if len(self.cases) == 1 else f"{len(self.cases):,} cases break"
        return f"{counted} rule {self.rule} ({self.description}): {some(self.cases)}"


def breaches(table: Table, found: Iterable[Violation] | None = None) -> list[Breach]:
    return [
        Breach(v.rule, v.description, v.attributes, [table.id(p) for p in v.positions.tolist()])
        for v in (violations(table) if found is None else found)
    ]


def concept_checks(table: Table) -> dict[str, list[str]]:
    """For each column, what an import should point out. An invalid case is kept, and named."""
    checks = {a.name: coverage(table, a).checks for a in table.schema if a.options.get("ontology")}
    for breach in breaches(table):
        for name in breach.attributes[:1]:
            checks.setdefault(name, []).append(str(breach))
    return checks


def refuse_invalid(
    store: Store, cells: Mapping[str, str], before: Mapping[str, str] | None = None
) -> None:
    """Refuse a case that breaks a rule, unless it did so `before` it was revised."""
    if not load_rules(store):
        return
    raw = RawTable.from_records([cells] if before is None else [before, cells])
    for violation in violations(replace(Table.parse(raw, store.schema), resources=store)):
        if violation.positions.tolist() == [len(raw) - 1]:
            raise CaseBaseError(
                f"The case breaks rule {violation.rule} ({violation.description}), and was not "
                f"stored. Correct it, or switch the rule off: cbr rule off BASE {violation.rule}"
            )
