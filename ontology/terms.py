"""The terms among a graph's statements, with their names and their stated parents."""

from collections import Counter
from dataclasses import dataclass, field

from ontology.errors import OntologyError
from ontology.graph import (
    CLASS,
    EQUIVALENT,
    EXACT_SYNONYM,
    ID,
    LABEL,
    OBO,
    OBO_IN_OWL,
    OWL,
    RDF,
    RDFS,
    REPLACED_BY,
    SKOS,
    SUBCLASS,
    TYPE,
    XSD,
    Graph,
    Literal,
    Node,
    is_named,
    text_of,
)
from ontology.limits import MOST_CONCEPTS, MOST_NAME_LENGTH, TOO_MANY_CONCEPTS
from ontology.names import id_from, local_name, spaced

_NAMED_BY = {
    "other id": (OBO_IN_OWL + "hasAlternativeId",),
    "label": (SKOS + "prefLabel", LABEL),
    "synonym": (EXACT_SYNONYM, SKOS + "altLabel", OBO + "IAO_0000118", OBO + "IAO_0000111"),
    "cross-reference": (OBO_IN_OWL + "hasDbXref", SKOS + "exactMatch"),
    "related synonym": tuple(
        f"{OBO_IN_OWL}has{scope}Synonym" for scope in ("Related", "Narrow", "Broad", "")
    ),
}
_BUILT_IN = (OWL, RDF, RDFS, XSD, SKOS, OBO_IN_OWL)
_CLASS_KINDS = (CLASS, RDFS + "Class", SKOS + "Concept")


@dataclass(eq=False)
class Term:
    iri: str
    is_declared: bool
    is_individual: bool = False
    id: str = ""
    title: str = ""
    obsolete: bool = False
    parents: list[str] = field(default_factory=list)
    replaced_by: list[str] = field(default_factory=list)
    names: dict[str, list[str]] = field(default_factory=dict)


def _is_term(node: Node) -> bool:
    return is_named(node) and not text_of(node).startswith(_BUILT_IN)


def read_terms(graph: Graph) -> dict[str, Term]:
    """Classes, and named individuals as leaves under them."""
    typed = [(node, kind) for node, kind in graph.pairs(TYPE) if _is_term(node)]
    terms = {node: Term(node, True) for node, kind in typed if kind in _CLASS_KINDS}
    for child, parent in _links(graph, [*terms, *(node for node, _ in graph.pairs(SUBCLASS))]):
        for node in (child, parent):
            if _is_term(node) and node not in terms:
                terms[node] = Term(node, bool(graph.values(node, LABEL)))
        if child in terms and parent in terms:
            terms[child].parents.append(parent)
    for node, kind in typed:
        if kind in terms or kind == OWL + "NamedIndividual":
            term = terms.setdefault(node, Term(node, True, is_individual=True))
            if term.is_individual and kind in terms:
                term.parents.append(text_of(kind))
    if not terms:
        raise OntologyError("it defines no concept")
    if len(terms) > MOST_CONCEPTS:
        raise OntologyError(TOO_MANY_CONCEPTS)
    for term in terms.values():
        _describe(graph, term)
    uses = Counter(term.id for term in terms.values())
    for term in terms.values():
        if uses[term.id] > 1:
            term.names["other id"].append(term.id)
            term.id = "".join(term.iri.split())
    return terms


def _links(graph: Graph, classes: list[str]) -> list[tuple[str, str]]:
    """Pairs of a child and a parent. An equivalence gives a pair each way."""
    links: list[tuple[Node, Node]] = [*graph.pairs(SKOS + "broader")]
    links += [(child, parent) for parent, child in graph.pairs(SKOS + "narrower")]
    for one, other in graph.pairs(EQUIVALENT):
        if RDFS + "Datatype" not in graph.values(one, TYPE):
            links += [(one, other), (other, one)]
    for node in dict.fromkeys(classes):
        links += [(node, parent) for parent in graph.superclasses(node)]
        for same in (node, *graph.values(node, EQUIVALENT)):
            for listing in ("unionOf", "disjointUnionOf"):
                links += [(child, node) for child in graph.members(same, OWL + listing)]
    return [(a, b) for a, b in links if isinstance(a, str) and isinstance(b, str)]


def _texts(values: list[Node]) -> list[str]:
    """Each on one line, the English ones first."""

    def is_foreign(value: Node) -> bool:
        return isinstance(value, Literal) and value.tag[:1] == "@" and value.tag[:3] != "@en"

    texts = [" ".join(text_of(value).split()) for value in sorted(values, key=is_foreign)]
    if any(len(text) > MOST_NAME_LENGTH for text in texts):
        raise OntologyError(f"it has a name of more than {MOST_NAME_LENGTH:,} characters")
    return [text for text in dict.fromkeys(texts) if text]


def _describe(graph: Graph, term: Term) -> None:
    iri = term.iri
    stated = _texts(graph.values(iri, ID, SKOS + "notation"))
    derived = _texts([id_from(iri), iri])
    term.id = [*stated, *derived, "?"][0]
    term.names = {way: _texts(graph.values(iri, *by)) for way, by in _NAMED_BY.items()}
    term.names["other id"] += stated[1:]
    words = term.id if stated or ":" in term.id else spaced(term.id) or term.id
    if not iri.startswith((OBO, "urn:code:")):
        term.names["other id"] += _texts([iri, local_name(iri)])
        if words != term.id:
            term.names["synonym" if term.names["label"] else "label"].append(words)
    term.title = [*term.names["label"], words][0]
    flags = _texts(graph.values(iri, OWL + "deprecated"))
    term.obsolete = any(flag.casefold() in ("true", "1") for flag in flags) or (
        OBO_IN_OWL + "ObsoleteClass" in graph.values(iri, SUBCLASS)
    )
    term.replaced_by = _texts(
        graph.values(iri, REPLACED_BY, "http://purl.org/dc/terms/isReplacedBy")
    )
