"""Adding an ontology to a base, and binding attributes to it."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from casebases.editing import apply_schema, save_schema
from casebases.errors import CaseBaseError, suggest
from casebases.items import Item, pack_arrays
from casebases.readers import read_table
from casebases.readers.text import read_text
from casebases.schema import MEDIA_KINDS, Attribute, Schema
from casebases.store import Store
from casebases.table import Table
from cbr.ingest.concept_checks import Breach, Coverage, breaches, coverage, value_counts
from cbr.ingest.ontology_rules import property_key, stated_rules
from cbr.ingest.settle import settle
from cbr.retrieve.rulebook import load_rules, save_rules
from cbr.similarity.bindings import ONTOLOGIES, ONTOLOGY_DATA, Binding, bound_to, ontology_named
from ontology.hierarchy import Ontology
from ontology.matching import DOTTED, UNDOTTED, Matcher, choose_style, choose_system
from ontology.names import name_key

BINDING_OPTIONS = ("ontology", "codes", "system", "set")


@dataclass(frozen=True)
class Reading:
    """How columns are to be read. What is not stated is worked out from their values and names."""

    #: "dotted" or "undotted".
    codes: str | None = None
    #: The coding system of bare codes, as the ontology's cross-references name it.
    system: str | None = None
    #: Whether the columns hold one set between them; by default, those numbered alike do.
    together: bool | None = None
    measure: str | None = None
    #: The column for a property that the ontology restricts, where their names differ.
    properties: Mapping[str, str] | None = None


@dataclass(frozen=True)
class OntologyReport:
    name: str
    file: str
    concepts: int
    #: Of terms, individuals, obsolete terms and replaced ones.
    counts: dict[str, int]
    notes: list[str]
    attributes: list[Coverage]
    #: Each bound attribute's options.
    options: dict[str, dict[str, Any]]
    #: The concept that each mapped attribute measures.
    meanings: dict[str, str]
    #: How many rules of validity it gives.
    rules: int
    breaches: list[Breach]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def read_ontology(path: Path, reason: bool = False) -> Ontology:
    from ontology.loading import load_ontology

    def read_columns(path: Path) -> dict[str, list[str]]:
        return {name: column.cells() for name, column in read_table(path).columns.items()}

    return load_ontology(path, read_text, read_columns, reason)


def store_ontology(store: Store, name: str, ontology: Ontology, file: str) -> None:
    """Keep it under a name, in place of any earlier release."""
    content = json.dumps(ontology.meta).encode() + pack_arrays(ontology.arrays)
    old = store.item(ONTOLOGIES, name)
    head = {"digest": hashlib.sha256(content).hexdigest(), "file": file}
    store.put(ONTOLOGIES, name, Item({"properties": {}, **(old.meta if old else {}), **head}))
    store.put(ONTOLOGY_DATA, name, Item(ontology.meta, ontology.arrays))


def check_bindable(schema: Schema, names: Sequence[str]) -> list[Attribute]:
    attributes = list({schema[name].name: schema[name] for name in names}.values())
    for attribute in attributes:
        if attribute.role in ("id", "patient", "time") or attribute.is_private:
            raise CaseBaseError(f"{attribute.name} is the {attribute.role}, so holds no concepts.")
        if attribute.kind in (*MEDIA_KINDS, "date"):
            raise CaseBaseError(f"{attribute.name} holds {attribute.kind}s, not concepts.")
    return attributes


def bind_attributes(store: Store, name: str, names: Sequence[str], reading: Reading) -> Table:
    """Call inside a change. Gives the cases as they are then read."""
    ontology, schema = ontology_named(store, name), store.schema
    attributes = check_bindable(schema, names)
    if reading.codes not in (None, DOTTED, UNDOTTED):
        raise CaseBaseError(f"Codes are {DOTTED} or {UNDOTTED}, not {reading.codes!r}.")
    system = name_key(f"{reading.system}:").rstrip(":") if reading.system else None
    if system and system not in ontology.systems:
        raise CaseBaseError(f"{name} has no {system} codes. {suggest(system, ontology.systems)}")
    for attribute in attributes:
        schema = schema.change(attribute.name, **_as_concepts(attribute, name, ontology, reading))
    table = apply_schema(store, schema)
    values = {a.name: value_counts(table, Binding.of(table, schema[a.name])) for a in attributes}
    overall = choose_style(set().union(*values.values()))
    for column, counts in values.items():
        options = dict(schema[column].options)
        if style := reading.codes or options.get("codes") or choose_style(counts) or overall:
            options["codes"] = style
        chosen = system or options.get("system") or choose_system(ontology, counts, style or DOTTED)
        if chosen:
            options["system"] = chosen
        if reading.together is not None:
            options["set"] = min(values) if reading.together else ""
        schema = schema.change(column, options=options)
    for column, stem in _numbered_alike(bound_to(replace(table, schema=schema), name)).items():
        schema = schema.change(column, options={"set": stem} | schema[column].options)
    save_schema(store, schema)
    table = replace(table, schema=schema)
    _restate_rules(store, table, name, reading.properties or {})
    settle(store, table)
    return table


def _as_concepts(
    attribute: Attribute, name: str, ontology: Ontology, reading: Reading
) -> dict[str, Any]:
    stale = () if attribute.options.get("ontology") == name else BINDING_OPTIONS
    kept = {option: value for option, value in attribute.options.items() if option not in stale}
    changes: dict[str, Any] = {"options": kept | {"ontology": name}}
    if attribute.role == "outcome":
        return changes | ({"kind": "category"} if attribute.kind == "number" else {})
    if attribute.kind != "concept":
        # A code such as V57 was unknown only because the column had been taken for numbers.
        is_code = Matcher(ontology).find if attribute.kind == "number" else lambda _: ((),)
        unknown = [code for code in attribute.unknown if not is_code(code)[0]]
        changes |= {"kind": "concept", "unknown": unknown, "levels": [], "measure": {}}
        changes |= {"minimum": None, "maximum": None, "noise": None}
    return changes | ({"measure": {"name": reading.measure}} if reading.measure else {})


def _numbered_alike(attributes: list[Attribute]) -> dict[str, str]:
    """For each of columns such as diag_1 and diag_2, the part of the name that they share."""
    found = (re.fullmatch(r"(.*?\D)[ _.]?\d+", a.name) for a in attributes if a.role == "feature")
    stems = {name[0]: name[1] for name in found if name}
    # In icd9 and icd10 the number is no position.
    stems = {name: stem for name, stem in stems.items() if not stem.casefold().endswith("icd")}
    uses = Counter(stems.values())
    return {name: stem for name, stem in stems.items() if uses[stem] > 1}


def _restate_rules(store: Store, table: Table, name: str, properties: Mapping[str, str]) -> None:
    """Every ontology's rules name the columns bound to it, which may have changed."""
    rules = load_rules(store)
    for other, head in store.listing(ONTOLOGIES).items():
        ontology = ontology_named(store, other)
        if other == name and properties:
            restricted = {text for r in ontology.restrictions for text in r.names}
            for text in properties:
                if property_key(text) not in map(property_key, restricted):
                    offer = suggest(text, sorted(restricted))
                    raise CaseBaseError(f"{name} restricts no property {text!r}. {offer}")
            head["properties"] |= properties
        stated, head["notes"] = stated_rules(table, other, ontology, head["properties"], rules)
        rules = [*(rule for rule in rules if rule.source != other), *stated]
        store.put(ONTOLOGIES, other, Item(head))
    save_rules(store, rules)


def ontology_report(store: Store, table: Table, name: str) -> OntologyReport:
    ontology, head = ontology_named(store, name), store.listing(ONTOLOGIES)[name]
    bound = bound_to(table, name)
    rules = {rule.name for rule in load_rules(store) if rule.source == name}
    means = {a.name: a.options.get("means") for a in table.schema}
    return OntologyReport(
        name,
        head["file"],
        len(ontology),
        ontology.meta["counts"],
        ontology.notes + head.get("notes", []),
        [coverage(table, attribute) for attribute in bound],
        {attribute.name: attribute.options for attribute in bound},
        {column: meaning[1] for column, meaning in means.items() if meaning and meaning[0] == name},
        len(rules),
        [breach for breach in breaches(table) if breach.rule in rules],
    )
