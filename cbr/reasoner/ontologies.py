"""A base's ontologies: adding them, binding attributes, and looking concepts up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from casebases.editing import apply_schema, save_schema
from casebases.errors import CaseBaseError, suggest
from casebases.table import natural_key
from cbr.ingest import ontologies as ingest
from cbr.ingest.concept_checks import value_counts
from cbr.ingest.ontologies import OntologyReport, Reading
from cbr.ingest.settle import settle
from cbr.progress import Progress, silent
from cbr.reasoner.casebase import CaseBase
from cbr.retrieve.rulebook import load_rules, save_rules
from cbr.similarity.bindings import (
    ONTOLOGIES,
    ONTOLOGY_DATA,
    Binding,
    bound_to,
    concept_named,
    ontology_named,
)
from ontology.hierarchy import Ontology, spans
from ontology.matching import Matcher
from ontology.search import complete


@dataclass(frozen=True)
class Concept:
    #: Valid as a value, and in a filter.
    id: str
    label: str
    #: How many concepts lie below it.
    descendants: int
    #: The cases that have it or one below it, in any attribute bound to its ontology.
    cases: int


class Ontologies:
    """`Ontologies(base).add("hp.obo", ["observed"])`.

    Where a call takes a `name`, that may be an ontology's or a bound attribute's, and may be left
    out while the base has one ontology.
    """

    def __init__(self, base: CaseBase) -> None:
        self.base, self.store = base, base.store
        self._cases: dict[str, tuple[int, Any]] = {}

    def names(self) -> list[str]:
        return sorted(self.store.listing(ONTOLOGIES))

    def _resolve(self, name: str | None) -> str:
        names = self.names()
        if not names:
            raise CaseBaseError("The base has no ontology. Add one with: cbr ontology add")
        if name in names or (name is None and len(names) == 1):
            return name or names[0]
        if name and self.base.schema.find(name):
            return str(Binding.required(self.base.table, name).attribute.options["ontology"])
        raise CaseBaseError(f"Which ontology? {suggest(name or '', names)}")

    def add(
        self,
        file: str | Path,
        attributes: str | Sequence[str] = (),
        *,
        name: str | None = None,
        reason: bool = False,
        progress: Progress = silent,
        **reading: Any,
    ) -> OntologyReport:
        """Read a file once, keep it, and bind attributes to it. See `Reading` for the keywords.

        It replaces an ontology that came from a file of that name, or has the `name` given.
        """
        file, attributes = Path(file), [attributes] if isinstance(attributes, str) else attributes
        ingest.check_bindable(self.base.schema, attributes)
        if name is None:
            name = Path(file.name.removesuffix(".gz")).stem
            if self.store.listing(ONTOLOGIES).get(name, {"file": file.name})["file"] != file.name:
                name = file.name
        progress("Classifying" if reason else "Reading", 0, 2)
        ontology = ingest.read_ontology(file, reason)
        progress("Binding", 1, 2)
        with self.store.change("ontology", name=name):
            ingest.store_ontology(self.store, name, ontology, file.name)
            return self.bind(name, attributes, **reading)

    def bind(self, name: str | None, attributes: Sequence[str], **reading: Any) -> OntologyReport:
        """Bind more attributes to an ontology that the base has, or bind some again."""
        name = self._resolve(name)
        with self.store.change("ontology", name=name):
            table = ingest.bind_attributes(self.store, name, attributes, Reading(**reading))
            return ingest.ontology_report(self.store, table, name)

    def map(self, meanings: Mapping[str, str], name: str | None = None) -> None:
        """Say which concept each attribute measures. An empty concept takes that back."""
        name = self._resolve(name)
        with self.store.change("ontology map", name=name):
            schema, ontology = self.store.schema, ontology_named(self.store, name)
            for column, concept in meanings.items():
                options = {k: v for k, v in schema[column].options.items() if k != "means"}
                if concept.strip():
                    options["means"] = [
                        name,
                        ontology.ids[concept_named(Matcher(ontology), concept)],
                    ]
                schema = schema.change(column, options=options)
            save_schema(self.store, schema)

    def remove(self, name: str) -> None:
        """Its attributes keep their values, which then match only themselves."""
        name = self._resolve(name)
        with self.store.change("ontology remove", name=name):
            schema = self.store.schema
            for attribute in schema:
                dropped = ingest.BINDING_OPTIONS * (attribute.options.get("ontology") == name)
                dropped += ("means",) * (name in attribute.options.get("means", ())[:1])
                options = {k: v for k, v in attribute.options.items() if k not in dropped}
                schema = schema.change(attribute.name, options=options)
            save_rules(self.store, [rule for rule in load_rules(self.store) if rule.source != name])
            for collection in (ONTOLOGIES, ONTOLOGY_DATA):
                self.store.remove(collection, name)
            settle(self.store, apply_schema(self.store, schema))

    def report(self, name: str | None = None) -> OntologyReport:
        with self.store.reading():
            return ingest.ontology_report(self.store, self.base.table, self._resolve(name))

    def complete(self, text: str, name: str | None = None, most: int = 20) -> list[Concept]:
        """Concepts whose id, label or synonym holds the words typed so far; the likeliest first."""
        name = self._resolve(name)
        matcher = self._matcher(name)
        near = complete(matcher.ontology, text, most, fuzzy=True)
        found = dict.fromkeys([*matcher.find(text).concepts, *(concept for concept, _ in near)])
        return self._described(name, list(found)[:most])

    def children(self, concept: str | None = None, name: str | None = None) -> list[Concept]:
        """One level of the tree: the concepts directly below one, or else the roots."""
        name = self._resolve(name)
        matcher = self._matcher(name)
        below = matcher.ontology.children(concept_named(matcher, concept) if concept else None)
        return sorted(self._described(name, below), key=lambda child: natural_key(child.id))

    def concept(self, concept: str, name: str | None = None) -> Concept:
        name = self._resolve(name)
        return self._described(name, [concept_named(self._matcher(name), concept)])[0]

    def phrases(self, attribute: str) -> dict[str, str]:
        """For reading free text: labels and exact synonyms, in lower case, each with its value.

        It covers the concepts that the attribute's cases have, as they most often write them, and
        those above, as ids. A phrase that names two concepts is left out.
        """
        table = self.base.table
        binding = Binding.of(table, table.schema[attribute])
        ontology, written = binding.ontology, {}
        for value, _ in reversed(value_counts(table, binding).most_common()):
            if (concept := binding.concept(value)) is not None:
                written[concept] = value
        above = ontology.ancestry[spans(ontology.starts, np.array([*written], np.int64))[0]]
        values = {concept: ontology.ids[concept] for concept in above.tolist()} | written
        return {
            phrase: values[concept]
            for way in ("synonym", "label")
            for phrase, concepts in ontology.lexicon(way).items()
            if any(concept in values for concept in concepts)
            and (concept := binding.concept(phrase)) in values
        }

    def _matcher(self, name: str) -> Matcher:
        bound = bound_to(self.base.table, name)
        if bound:
            return Binding.of(self.base.table, bound[0]).matcher
        return Matcher(ontology_named(self.store, name))

    def _described(self, name: str, concepts: list[int]) -> list[Concept]:
        ontology, revision = ontology_named(self.store, name), self.store.revision
        if self._cases.get(name, (None,))[0] != revision:
            self._cases[name] = revision, self._count_cases(name, ontology)
        cases, sizes = self._cases[name][1], ontology.sizes
        return [
            Concept(ontology.ids[c], ontology.labels[c], int(sizes[c]) - 1, int(cases[c]))
            for c in concepts
        ]

    def _count_cases(self, name: str, ontology: Ontology) -> Any:
        table, pairs = self.base.table, [np.zeros(0, np.int64)]
        for attribute in bound_to(table, name):
            binding = Binding.of(table, attribute)
            column = binding.coded(table)
            concepts, codes = binding.concepts_of(column.levels)
            starts = np.searchsorted(codes, np.arange(-1, len(column.levels) + 1))
            mentions, cases = spans(starts, column.data + 1)
            places, rows = spans(ontology.starts, concepts[mentions])
            pairs.append(cases[rows] * len(ontology) + ontology.ancestry[places])
        keys = np.sort(np.concatenate(pairs))
        distinct = keys[np.diff(keys, prepend=-1) > 0]
        return np.bincount(distinct % len(ontology), minlength=len(ontology))
