"""RDF statements: the one form that every reader gives."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from ontology.errors import OntologyError
from ontology.limits import MOST_STATEMENTS

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
OBO = "http://purl.obolibrary.org/obo/"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"

TYPE, LABEL, SUBCLASS = RDF + "type", RDFS + "label", RDFS + "subClassOf"
CLASS, EQUIVALENT, IMPORTS = OWL + "Class", OWL + "equivalentClass", OWL + "imports"
ID, REPLACED_BY = OBO_IN_OWL + "id", OBO + "IAO_0100001"
EXACT_SYNONYM = OBO_IN_OWL + "hasExactSynonym"


class Literal(NamedTuple):
    text: str
    #: A datatype's IRI, or `@` and a language.
    tag: str = ""


#: An IRI, a blank node (`_:1`) or a literal.
Node = str | Literal


def is_named(node: Node) -> bool:
    return isinstance(node, str) and not node.startswith("_:")


def text_of(node: Node) -> str:
    return node if isinstance(node, str) else node.text


class Graph:
    def __init__(self) -> None:
        #: By predicate, then by subject.
        self.statements: dict[str, dict[str, list[Node]]] = {}
        self._size, self._blanks = 0, count()

    def add(self, subject: str, predicate: str, value: Node) -> None:
        self._size += 1
        if self._size > MOST_STATEMENTS:
            raise OntologyError(f"it has more than {MOST_STATEMENTS:,} statements")
        self.statements.setdefault(predicate, {}).setdefault(subject, []).append(value)

    def blank(self, *described: tuple[str, Node]) -> str:
        node = f"_:{next(self._blanks)}"
        for predicate, value in described:
            self.add(node, predicate, value)
        return node

    def add_list(self, members: list[str]) -> str:
        rest = RDF + "nil"
        for member in reversed(members):
            rest = self.blank((RDF + "first", member), (RDF + "rest", rest))
        return rest

    def values(self, subject: Node, *predicates: str) -> list[Node]:
        if not isinstance(subject, str):
            return []
        return [v for p in predicates for v in self.statements.get(p, {}).get(subject, ())]

    def pairs(self, *predicates: str) -> Iterator[tuple[str, Node]]:
        for predicate in predicates:
            for subject, values in self.statements.get(predicate, {}).items():
                for value in values:
                    yield subject, value

    def members(self, subject: Node, predicate: str) -> list[Node]:
        """The members of the list that a statement points to."""
        members: list[Node] = []
        cells, seen = self.values(subject, predicate), set()
        while cells and cells[0] not in seen:
            seen.add(cells[0])
            members += self.values(cells[0], RDF + "first")
            cells = self.values(cells[0], RDF + "rest")
        return members

    def superclasses(self, node: str) -> list[Node]:
        """All that a class is stated to be, with intersections taken apart."""
        found = dict.fromkeys(self.values(node, SUBCLASS, EQUIVALENT))
        pending: list[Node] = [node, *(part for part in found if not is_named(part))]
        while pending:
            for part in self.members(pending.pop(), OWL + "intersectionOf"):
                if part not in found and not is_named(part):
                    pending.append(part)
                found[part] = None
        return list(found)
