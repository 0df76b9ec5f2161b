"""From statements to an `Ontology`: one concept for each set of equivalent terms."""

from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ontology.axioms import disjoint_groups, restrictions
from ontology.errors import OntologyError
from ontology.graph import Graph, Node
from ontology.hierarchy import Ontology, pack_texts
from ontology.limits import MOST_ANCESTRY, MOST_DEPTH
from ontology.names import WAYS, name_key, some
from ontology.terms import Term, read_terms


def build(graph: Graph, notes: list[str]) -> Ontology:
    terms = read_terms(graph)
    replaced = _replacements(terms)
    groups = _equivalent([term for term in terms.values() if term.iri not in replaced])
    number_of: dict[Node, int] = {t.iri: n for n, group in enumerate(groups) for t in group}
    stands_for = {iri: [number_of[new] for new in replaced.get(iri, [iri])] for iri in terms}
    number_of |= {iri: found[0] for iri, found in stands_for.items() if len(found) == 1}
    parents = [
        {number_of[parent] for term in group for parent in term.parents if parent in number_of}
        - {n}
        for n, group in enumerate(groups)
    ]
    arrays = _ancestry(parents) | _names(groups, [terms[iri] for iri in replaced], stands_for)
    arrays["obsolete"] = np.array([group[0].obsolete for group in groups])
    meta = {
        "disjoint": disjoint_groups(graph, number_of),
        "restrictions": [vars(r) for r in restrictions(graph, number_of)],
        "counts": {
            "terms": sum(not term.is_individual for term in terms.values()),
            "individuals": sum(term.is_individual for term in terms.values()),
            "obsolete": sum(term.obsolete for term in terms.values()),
            "replaced": len(replaced),
        },
    }
    ontology = Ontology(meta, arrays)
    meta["notes"] = [*notes, *_oddities(ontology, groups, terms)]
    return ontology


def _replacements(terms: dict[str, Term]) -> dict[str, list[str]]:
    """For each obsolete term that has them, the live terms that take its place."""
    by_id = {name_key(i): t for t in terms.values() if not t.obsolete for i in t.names["other id"]}
    successor_by_id = dict(by_id)
    by_id |= {name_key(name): t for t in terms.values() for name in (t.id, t.iri)}
    replaced = {}
    for term in (term for term in terms.values() if term.obsolete):
        line = [term]
        for old in line:
            following = [by_id.get(name_key(name)) for name in old.replaced_by]
            for new in following or [successor_by_id.get(name_key(old.id))]:
                if old.obsolete and new and new not in line and len(line) < MOST_DEPTH:
                    line.append(new)
        if live := [new.iri for new in line if not new.obsolete]:
            replaced[term.iri] = live
    for term in terms.values():
        term.parents = [new for old in term.parents for new in replaced.get(old, [old])]
    return replaced


def _equivalent(terms: list[Term]) -> list[list[Term]]:
    """Terms that lie under each other are one concept, which the first of them names."""
    terms = sorted(terms, key=lambda term: (term.obsolete, not term.names["label"], term.id))
    place = {term.iri: n for n, term in enumerate(terms)}
    links = np.array([(place[t.iri], place[p]) for t in terms for p in t.parents], np.int32)
    matrix = coo_array((np.ones(len(links)), links.reshape(-1, 2).T), shape=(len(terms),) * 2)
    groups = defaultdict(list)
    for term, group in zip(
        terms, connected_components(matrix, connection="strong")[1], strict=True
    ):
        groups[group].append(term)
    return sorted(groups.values(), key=lambda group: group[0].id)


def _ancestry(parents: list[set[int]]) -> dict[str, NDArray[Any]]:
    above: list[dict[int, int]] = [{} for _ in parents]
    depths, size = [0] * len(parents), 0
    for concept in TopologicalSorter(dict(enumerate(parents))).static_order():
        steps = above[concept] = {concept: 0}
        for parent in sorted(parents[concept]):
            for ancestor, count in above[parent].items():
                if count < steps.get(ancestor, MOST_DEPTH):
                    steps[ancestor] = count + 1
        depths[concept] = 1 + max((depths[parent] for parent in parents[concept]), default=0)
        size += len(steps)
        if depths[concept] > MOST_DEPTH:
            raise OntologyError(f"its hierarchy is more than {MOST_DEPTH} levels deep")
        if size > MOST_ANCESTRY:
            raise OntologyError(f"its concepts have more than {MOST_ANCESTRY:,} ancestors in all")
    return {
        "starts": np.cumsum([0, *map(len, above)]),
        "ancestry": np.fromiter(chain.from_iterable(above), np.int32, size),
        "steps": np.fromiter(chain.from_iterable(map(dict.values, above)), np.uint8, size),
        "depths": np.array(depths, np.int16),
    }


def _names(
    groups: list[list[Term]], replaced: list[Term], stands_for: dict[str, list[int]]
) -> dict[str, NDArray[Any]]:
    names: dict[str, list[tuple[str, int]]] = {way: [] for way in WAYS}
    for concept, group in enumerate(groups):
        names["id"].append((group[0].id, concept))
        names["other id"] += [(term.id, concept) for term in group[1:]]
        for term in group:
            for way, texts in term.names.items():
                # A live term wins a name that an obsolete one also has.
                way = "related synonym" if term.obsolete and way != "other id" else way
                names[way] += [(text, concept) for text in texts]
    for term in replaced:
        for concept in stands_for[term.iri]:
            names["replaced id"] += [(text, concept) for text in (term.id, *term.names["other id"])]
            former = [label.removeprefix("obsolete ") for label in term.names["label"]]
            names["related synonym"] += [(label, concept) for label in former]
    arrays: dict[str, NDArray[Any]] = {"titles": pack_texts([group[0].title for group in groups])}
    for way, pairs in names.items():
        arrays[way] = pack_texts([text for text, _ in pairs])
        arrays[f"{way} of"] = np.array([concept for _, concept in pairs], np.int32)
    return arrays


def _oddities(ontology: Ontology, groups: list[list[Term]], terms: dict[str, Term]) -> list[str]:
    notes = []
    if merged := [" = ".join(t.id for t in group[:4]) for group in groups if len(group) > 1]:
        notes.append(f"Equivalent, or in a cycle, and so read as one concept: {some(merged)}.")
    if undefined := sorted(term.id for term in terms.values() if not term.is_declared):
        notes.append(f"Used as parents or children, but never defined: {some(undefined)}.")
    groups_of = defaultdict(list)
    for number, group in enumerate(ontology.disjoint):
        for concept in group:
            groups_of[concept].append(number)
    impossible = []
    for concept in range(len(ontology) if groups_of else 0):
        met = Counter(n for a in ontology.ancestors(concept).tolist() for n in groups_of.get(a, ()))
        if max(met.values(), default=0) > 1:
            impossible.append(ontology.describe(concept))
    if impossible:
        notes.append(f"Inconsistent, as each lies under two disjoint classes: {some(impossible)}.")
    return notes
