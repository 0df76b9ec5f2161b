"""OBO 1.2 and 1.4, by their standard mapping to OWL."""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote

from ontology.errors import OntologyError
from ontology.graph import (
    CLASS,
    EQUIVALENT,
    ID,
    IMPORTS,
    LABEL,
    OBO,
    OBO_IN_OWL,
    OWL,
    REPLACED_BY,
    SUBCLASS,
    TYPE,
    Graph,
    Literal,
)

_STANZA = re.compile(r"\[(\w+)\]\s*(?:!.*)?")
_TAG = re.compile(r"([\w-]+)\s*:(.*)", re.DOTALL)
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"\s*(\w*)')
_BEFORE_COMMENT = re.compile(r"(?:[^!\\]|\\.|(?<=\S)!)*+")
_MODIFIERS = re.compile(r"(?<!\\)\{[\w:-]+=[^{}]*\}$")
_ESCAPES = {"n": " ", "t": " ", "W": " "}
_TYPES = {"Term": CLASS, "Instance": OWL + "NamedIndividual", "Typedef": OWL + "ObjectProperty"}
_LINKS = {
    "is_a": SUBCLASS,
    "instance_of": TYPE,
    "equivalent_to": EQUIVALENT,
    "disjoint_from": OWL + "disjointWith",
    "replaced_by": REPLACED_BY,
}
_WORDS = {"alt_id": OBO_IN_OWL + "hasAlternativeId", "xref": OBO_IN_OWL + "hasDbXref"}
_LISTS = {"intersection_of": OWL + "intersectionOf", "union_of": OWL + "unionOf"}
_SYNONYMS = ("synonym", "exact_synonym", "related_synonym", "broad_synonym", "narrow_synonym")
_READ = {"id", "name", "import", "is_obsolete", "relationship", *_LINKS, *_WORDS, *_LISTS}

Clause = tuple[int, str, str]


@lru_cache(maxsize=65536)
def iri_of(identifier: str) -> str:
    if "://" in identifier:
        return identifier
    prefix, colon, local = identifier.partition(":")
    return OBO + (quote(f"{prefix}_{local}") if colon else f"#{quote(identifier)}")


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), text)


def _bare(value: str) -> str:
    """Without its trailing comment and modifiers."""
    kept = _BEFORE_COMMENT.match(value)
    return _unescaped(_MODIFIERS.sub("", kept[0].strip() if kept else "").strip())


def _stanzas(text: str) -> Iterator[tuple[str, int, list[Clause]]]:
    """Each stanza's kind, line and clauses. The header comes first, with no kind."""
    kind, start = "", 1
    clauses: list[Clause] = []
    lines = enumerate(text.split("\n"), 1)
    for number, line in lines:
        pieces = [line.strip()]
        while (len(pieces[-1]) - len(pieces[-1].rstrip("\\"))) % 2:
            pieces[-1:] = pieces[-1][:-1], next(lines, (0, ""))[1].strip()
        line = "".join(pieces)
        if tagged := _TAG.fullmatch(line):
            if tagged[1] in _READ or tagged[1] in _SYNONYMS:
                clauses.append((number, tagged[1], tagged[2].strip()))
        elif heading := _STANZA.fullmatch(line):
            yield kind, start, clauses
            kind, start, clauses = heading[1].capitalize(), number, []
        elif line and not line.startswith("!"):
            raise OntologyError(f"line {number} is neither 'tag: value' nor a [Stanza]")
    yield kind, start, clauses


def read_obo(text: str, graph: Graph) -> None:
    for kind, line, clauses in _stanzas(text):
        if not kind:
            for _, tag, value in clauses:
                if tag == "import":
                    graph.add(graph.blank(), IMPORTS, _bare(value))
        elif kind in _TYPES:
            ids = [_bare(value) for _, tag, value in clauses if tag == "id"]
            if len(ids) != 1 or not ids[0]:
                raise OntologyError(f"the [{kind}] at line {line} needs exactly one id")
            node = iri_of(ids[0])
            graph.add(node, TYPE, _TYPES[kind])
            graph.add(node, ID, Literal(ids[0]))
            named = [clause for clause in clauses if kind != "Typedef" or clause[1] == "name"]
            _describe(graph, node, named)


def _describe(graph: Graph, node: str, clauses: list[Clause]) -> None:
    lists: dict[str, list[str]] = {}
    for number, tag, value in clauses:
        if tag in _SYNONYMS:
            if not (quoted := _QUOTED.match(value)):
                raise OntologyError(f"the synonym at line {number} needs its text in quotes")
            scope = "Exact" if quoted[2] == "EXACT" or tag == "exact_synonym" else "Related"
            graph.add(node, f"{OBO_IN_OWL}has{scope}Synonym", Literal(_unescaped(quoted[1])))
        elif not (words := _bare(value).split()):
            continue
        elif tag == "name":
            graph.add(node, LABEL, Literal(" ".join(words)))
        elif tag == "is_obsolete":
            graph.add(node, OWL + "deprecated", Literal(words[0]))
        elif tag in _WORDS:
            graph.add(node, _WORDS[tag], Literal(words[0]))
        elif tag in _LINKS:
            graph.add(node, _LINKS[tag], iri_of(words[0]))
        elif tag == "relationship" and len(words) > 1:
            graph.add(node, SUBCLASS, _expression(graph, words))
        elif tag in _LISTS:
            lists.setdefault(_LISTS[tag], []).append(_expression(graph, words))
    for operator, parts in lists.items():
        graph.add(node, EQUIVALENT, graph.blank((TYPE, CLASS), (operator, graph.add_list(parts))))


def _expression(graph: Graph, words: list[str]) -> str:
    """A class, or a relation to one."""
    if len(words) == 1:
        return iri_of(words[0])
    graph.add(iri_of(words[0]), TYPE, OWL + "ObjectProperty")
    return graph.blank(
        (TYPE, OWL + "Restriction"),
        (OWL + "onProperty", iri_of(words[0])),
        (OWL + "someValuesFrom", iri_of(words[1])),
    )
