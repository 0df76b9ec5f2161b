"""What an ontology forbids: disjoint classes, and restrictions on values."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress

from ontology.graph import LABEL, OWL, TYPE, XSD, Graph, Literal, Node, text_of
from ontology.hierarchy import Restriction
from ontology.names import id_from

_FACETS = {"minInclusive": ">=", "minExclusive": ">", "maxInclusive": "<=", "maxExclusive": "<"}
_FILLERS = (OWL + "hasValue", OWL + "someValuesFrom", OWL + "allValuesFrom")


def disjoint_groups(graph: Graph, number_of: Mapping[Node, int]) -> list[list[int]]:
    groups: list[list[Node]] = [[a, b] for a, b in graph.pairs(OWL + "disjointWith")]
    for node, kind in graph.pairs(TYPE):
        if kind == OWL + "AllDisjointClasses":
            groups.append(graph.members(node, OWL + "members"))
    for node, _ in graph.pairs(OWL + "disjointUnionOf"):
        groups.append(graph.members(node, OWL + "disjointUnionOf"))
    if OWL + "complementOf" in graph.statements:
        for concept in number_of:
            for part in (concept, *graph.superclasses(text_of(concept))):
                if part == concept or part not in number_of:
                    groups += [
                        [concept, other] for other in graph.values(part, OWL + "complementOf")
                    ]
    numbered = {tuple(sorted({number_of[n] for n in group if n in number_of})) for group in groups}
    return [list(group) for group in sorted(numbered) if len(group) > 1]


def restrictions(graph: Graph, number_of: Mapping[Node, int]) -> Iterator[Restriction]:
    """Those that a single recorded value can be checked against."""
    if OWL + "onProperty" not in graph.statements:
        return
    for node, concept in number_of.items():
        for part in graph.superclasses(text_of(node)):
            if part in number_of:
                continue
            complement = graph.values(part, OWL + "complementOf")
            part = complement[0] if complement else part
            properties = graph.values(part, OWL + "onProperty")
            fillers = graph.values(part, *_FILLERS)
            if not properties or not fillers:
                continue
            excluded = graph.values(fillers[0], OWL + "complementOf")
            filler = excluded[0] if excluded else fillers[0]
            names = [id_from(text_of(properties[0]))]
            names += map(text_of, graph.values(properties[0], LABEL))
            negated = bool(complement) != bool(excluded)
            listed = graph.members(filler, OWL + "oneOf") or graph.members(filler, OWL + "unionOf")
            values = listed or [filler]
            if bounds := _bounds(graph, filler):
                yield Restriction(concept, names, bounds, negated=negated)
            elif all(isinstance(value, Literal) or value in number_of for value in values):
                literals = [value.text for value in values if isinstance(value, Literal)]
                concepts = [number_of[value] for value in values if value in number_of]
                yield Restriction(concept, names, [], literals, concepts, negated)


def _bounds(graph: Graph, datatype: Node) -> list[tuple[str, float]]:
    bounds = []
    for facet in graph.members(datatype, OWL + "withRestrictions"):
        for name, sign in _FACETS.items():
            for value in graph.values(facet, XSD + name):
                with suppress(ValueError):  # A bound on a date.
                    bounds.append((sign, float(text_of(value))))
    return [bound for bound in bounds if math.isfinite(bound[1])]
