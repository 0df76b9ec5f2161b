"""Tables of `code,parent,label`."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import quote

from ontology.errors import OntologyError
from ontology.graph import CLASS, EXACT_SYNONYM, ID, LABEL, SUBCLASS, TYPE, Graph, Literal
from ontology.limits import MOST_CONCEPTS, TOO_MANY_CONCEPTS

_HEADINGS = {
    "code": ("code", "id", "concept"),
    "parent": ("parent", "parents", "parentcode", "parentid"),
    "label": ("label", "name", "title", "term", "description"),
    "synonyms": ("synonyms", "synonym"),
}
_NO_PARENT = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none"})


def _parts(cell: str) -> list[str]:
    return [part.strip() for part in re.split("[;|]", cell) if part.strip()]


def _node(code: str) -> str:
    return f"urn:code:{quote(code.casefold())}"


def read_codes(columns: Mapping[str, Sequence[str]], graph: Graph) -> None:
    """A code with several parents has a row for each, or joins them with `;` or `|`."""
    by_key = {re.sub(r"[\W_]", "", name.casefold()): cells for name, cells in columns.items()}
    found = {
        role: next((by_key[name] for name in names if name in by_key), ())
        for role, names in _HEADINGS.items()
    }
    if not found["code"] or not found["parent"]:
        raise OntologyError(
            f"a table needs the columns code, parent and label; it has {', '.join(columns)}"
        )
    if len(set(found["code"])) > MOST_CONCEPTS:
        raise OntologyError(TOO_MANY_CONCEPTS)
    blank = [""] * len(found["code"])
    listed = {_node(code.strip()) for code in found["code"]}
    labels: dict[str, str] = {}
    for code, parents, label, synonyms in zip(*(c or blank for c in found.values()), strict=True):
        code, label = code.strip(), label.strip()
        if not code:
            raise OntologyError(f"the row of {label or parents!r} has no code")
        node = _node(code)
        graph.add(node, TYPE, CLASS)
        graph.add(node, ID, Literal(code))
        if label and labels.setdefault(node, label).casefold() != label.casefold():
            raise OntologyError(
                f"the code {code} is both {labels[node]!r} and {label!r}. If a spreadsheet has "
                "turned codes such as 250.0 into numbers, save that column as text"
            )
        graph.add(node, LABEL, Literal(label))
        for synonym in _parts(synonyms):
            graph.add(node, EXACT_SYNONYM, Literal(synonym))
        for parent in _parts(parents):
            if _node(parent) not in listed:
                if parent.casefold() in _NO_PARENT:
                    continue
                graph.add(_node(parent), ID, Literal(parent))
            if _node(parent) != node:
                graph.add(node, SUBCLASS, _node(parent))
