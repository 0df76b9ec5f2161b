"""The ontologies that a base keeps, and the attributes bound to them.

An attribute's `options` hold: `ontology`, whose concepts its values name; `codes` and `system`,
which say how its codes are written; `set`, shared by columns that hold one set between them; and
`means`, the ontology and concept of what the attribute itself measures.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from casebases.items import Item, Resources
from casebases.schema import Attribute
from casebases.table import Column, Table
from casebases.values import match_key, members
from ontology.hierarchy import Ints, Ontology
from ontology.matching import DOTTED, UNDOTTED, Found, Matcher
from ontology.names import some
from ontology.search import complete

#: A small item for each ontology, and a large one that is read only when its digest is new.
ONTOLOGIES, ONTOLOGY_DATA = "ontologies", "ontology data"
RULES = ("rules", "all")
_MOST_LOADED = 8
_loaded: dict[str, Ontology] = {}
_NO_ONTOLOGY = Ontology.empty()


def ontology_named(resources: Resources, name: str) -> Ontology:
    head = resources.item(ONTOLOGIES, name)
    if head and (ontology := _loaded.get(head.meta["digest"])):
        return ontology
    if head is None or (stored := resources.item(ONTOLOGY_DATA, name)) is None:
        raise CaseBaseError(f"The base has no ontology {name!r}. See: cbr ontology list")
    if len(_loaded) >= _MOST_LOADED:
        _loaded.clear()
    ontology = _loaded[head.meta["digest"]] = Ontology(stored.meta, stored.arrays)
    return ontology


def concept_named(matcher: Matcher, name: str) -> int:
    """The one concept that a user means."""
    found, ontology = matcher.find(name.strip()).concepts, matcher.ontology
    if len(found) == 1:
        return found[0]
    if found:
        listed = some([ontology.describe(concept) for concept in found])
        raise CaseBaseError(f"{name!r} could be {listed}. Give the id of one.")
    near = [ontology.describe(concept) for concept, _ in complete(ontology, name, 3, fuzzy=True)]
    offer = f"Did you mean {' or '.join(near)}?" if near else "Look with: cbr ontology find"
    raise CaseBaseError(f"There is no concept {name!r}. {offer}")


@lru_cache(maxsize=4 * _MOST_LOADED)
def _remembered(matcher: Matcher) -> dict[str, Found]:
    return {}


@dataclass(frozen=True)
class Binding:
    """Reads one attribute's values as concepts."""

    attribute: Attribute
    matcher: Matcher
    _found: dict[str, Found] = field(repr=False)

    @classmethod
    def of(cls, table: Table, attribute: Attribute) -> "Binding":
        """An attribute that is bound to no ontology gets an empty one."""
        name, style = attribute.options.get("ontology"), attribute.options.get("codes", DOTTED)
        if style not in (DOTTED, UNDOTTED):
            raise CaseBaseError(f"{attribute.name}: codes must be {DOTTED} or {UNDOTTED}.")
        ontology = ontology_named(table.resources, str(name)) if name else _NO_ONTOLOGY
        matcher = Matcher(ontology, style, str(attribute.options.get("system", "")).casefold())
        return cls(attribute, matcher, _remembered(matcher))

    @classmethod
    def required(cls, table: Table, name: str) -> "Binding":
        attribute = table.schema[name]
        if not attribute.options.get("ontology"):
            raise CaseBaseError(
                f"{attribute.name} is bound to no ontology. Bind it with: "
                f"cbr ontology add BASE FILE --attribute {attribute.name}"
            )
        return cls.of(table, attribute)

    @property
    def ontology(self) -> Ontology:
        return self.matcher.ontology

    def find(self, value: str) -> Found:
        """One member of a cell, by itself or else by its label in the schema."""
        if (found := self._found.get(value)) is None:
            found = self._found[value] = self.matcher.find(value)
        if not found.concepts and value in self.attribute.value_labels:
            return self.matcher.find(self.attribute.value_labels[value])
        return found

    def concept(self, value: str) -> int | None:
        """None for a value that matches nothing, or is ambiguous."""
        concepts = self.find(value).concepts
        return concepts[0] if len(concepts) == 1 else None

    def concepts_of(self, levels: list[str]) -> tuple[Ints, Ints]:
        """Each concept that a level names, and that level's index."""
        pairs = [
            (concept, code)
            for code, level in enumerate(levels)
            for value in members(level)
            if (concept := self.concept(value)) is not None
        ]
        concepts, codes = np.array(pairs, np.int64).reshape(-1, 2).T
        return concepts, codes

    def coded(self, table: Table) -> Column:
        """The attribute's column with its values as levels, which an ordinal's is not."""
        column = table[self.attribute.name]
        if not column.is_numeric:
            return column
        return Column(np.nan_to_num(column.data, nan=-1).astype(np.int32), self.attribute.levels)

    def meanings(self, cell: str) -> set[int | str]:
        """A cell's members, equal however they are written."""
        found = {value: self.concept(value) for value in members(cell)}
        return {match_key(v) if concept is None else concept for v, concept in found.items()}

    def having(self, table: Table, cell: str, and_no_more: bool = False) -> NDArray[np.bool_]:
        """The cases that have each member of the cell."""
        column, wanted = self.coded(table), self.meanings(cell)
        test = wanted.__eq__ if and_no_more else wanted.issubset
        by_level = np.array([*(test(self.meanings(level)) for level in column.levels), False])
        found: NDArray[np.bool_] = by_level[column.data]
        return found

    def under(self, table: Table, concept: int) -> NDArray[np.bool_]:
        """The cases that have the concept, or one below it."""
        column = self.coded(table)
        concepts, codes = self.concepts_of(column.levels)
        by_level = np.zeros(len(column.levels) + 1, np.bool_)
        by_level[codes[np.isin(concepts, self.ontology.descendants(concept))]] = True
        found: NDArray[np.bool_] = by_level[column.data]
        return found


def by_meaning(table: Table, name: str, sign: str, value: str) -> NDArray[np.bool_]:
    """The filters' `is_a`, `=` and `has`. A value that the ontology lacks is only itself."""
    binding = Binding.required(table, name)
    if sign != "is_a":
        return binding.having(table, value, and_no_more=sign == "=")
    if binding.concept(value) is None and (found := binding.having(table, value)).any():
        return found
    return binding.under(table, concept_named(binding.matcher, value))


def bound_to(table: Table, ontology: str) -> list[Attribute]:
    return [a for a in table.schema if a.options.get("ontology") == ontology]


def spread_with(table: Table, attribute: Attribute) -> list[Attribute]:
    """The features that hold one set with this one, itself first."""

    def key(a: Attribute) -> object:
        return a.kind, a.options.get("ontology"), a.options.get("set") or (a.name,)

    others = (a for a in table.schema.features if a.name != attribute.name)
    return [
        attribute,
        *sorted((a for a in others if key(a) == key(attribute)), key=lambda a: a.name),
    ]


def held_ontologies(table: Table) -> dict[tuple[str, str], Item]:
    """The items that a copy of the table needs in another process."""
    names = {a.options.get("ontology") for a in table.schema}
    names |= {a.options["means"][0] for a in table.schema if a.options.get("means")}
    keys = [(part, str(name)) for name in names if name for part in (ONTOLOGIES, ONTOLOGY_DATA)]
    return {key: item for key in (*keys, RULES) if (item := table.resources.item(*key))}


def prior_groups(table: Table) -> list[list[str]]:
    """Features that should weigh alike until the data say otherwise.

    They hold one set between them, or they mean the same concept, or a concept and its children.
    A root is too wide to make a group.
    """
    families: dict[object, set[str]] = defaultdict(set)
    for attribute in table.schema.features:
        if attribute.options.get("set"):
            families[attribute.options["set"]].add(attribute.name)
        if means := attribute.options.get("means"):
            ontology = ontology_named(table.resources, means[0])
            concept = concept_named(Matcher(ontology), means[1])
            parents = [p for p in ontology.parents(concept) if ontology.depths[p] > 1]
            for head in (concept, *parents):
                families[means[0], head].add(attribute.name)
    groups: list[set[str]] = []
    for family in families.values():
        joined = family.union(*(group for group in groups if group & family))
        groups = [*(group for group in groups if not group & family), joined]
    return sorted(sorted(group) for group in groups if len(group) > 1)
