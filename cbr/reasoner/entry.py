"""Help in entering a patient: what to offer, what is wrong, and the base's words."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from casebases.schema import Attribute
from cbr.errors import USER_ERRORS
from cbr.ingest.sentence.vocabulary import Vocabulary, values_of
from cbr.reasoner.ontologies import Ontologies
from cbr.reasoner.reasoner import Reasoner
from cbr.reuse.methods.registry import method_names


@dataclass(frozen=True)
class FieldGuide:
    attribute: Attribute
    #: Values to offer, as a person reads them.
    choices: list[str]
    #: Completes the start of a value.
    complete: Callable[[str], list[str]]


class Entry:
    """For one revision of a base."""

    def __init__(self, reasoner: Reasoner) -> None:
        self.reasoner, self.table = reasoner, reasoner.table
        self._ontologies = Ontologies(reasoner)
        self._bound = [
            a.name
            for a in self.table.schema.features
            if a.options.get("ontology") and a.kind == "concept"
        ]
        self.guides = [self._guide(attribute) for attribute in self.table.schema.features]
        self.methods = method_names()

    def _guide(self, attribute: Attribute) -> FieldGuide:
        values = values_of(self.table, attribute)
        if attribute.kind == "category":
            column = self.table[attribute.name]
            count = dict(zip(column.levels, column.counts.tolist(), strict=True))
            values = sorted(values, key=lambda value: -count[value])
        choices = [attribute.value_labels.get(value, value) for value in values]

        def complete(start: str) -> list[str]:
            found = [word for word in choices if word.casefold().startswith(start.casefold())]
            if found or attribute.name not in self._bound:
                return found
            concepts = self._ontologies.complete(start, attribute.name)
            return [c.id if {";", "|"} & set(c.label) else c.label or c.id for c in concepts]

        return FieldGuide(attribute, choices, complete)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        phrases = {name: self._ontologies.phrases(name).items() for name in self._bound}
        return Vocabulary(self.table, phrases)

    def faults(self, values: Mapping[str, str]) -> dict[str, str]:
        """What is wrong with each value that a query would refuse."""
        found = {}
        for name, value in values.items():
            try:
                self.reasoner.read({name: value})
            except USER_ERRORS as error:
                found[name] = str(error)
        return found

    def values_of(self, case_id: str) -> dict[str, str]:
        """A stored case's features, as they would be typed."""
        position = self.table.position(case_id)
        texts = {a.name: (a, self.table.text(a.name, position)) for a in self.table.schema.features}
        return {name: a.value_labels.get(text, text) for name, (a, text) in texts.items() if text}
