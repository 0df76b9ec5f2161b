"""Finding concepts from a part of a name."""

from ontology.hierarchy import Ontology
from ontology.names import name_key

_SEARCHED = ("id", "label", "synonym")


def complete(
    ontology: Ontology, text: str, most: int = 20, fuzzy: bool = False
) -> list[tuple[int, str]]:
    """Concepts with a name that holds every word of `text`, and that name; the likeliest first.

    With `fuzzy`, misspellings are tried where there is none.
    """
    key = name_key(text)
    words = sorted(key.split(), key=len, reverse=True) or [""]
    ranked = []
    for rank, way in enumerate(_SEARCHED):
        lexicon = ontology.lexicon(way)
        names = list(lexicon)
        for word in words:
            names = [name for name in names if word in name]
        ranked += [
            (name != key, not name.startswith(key), rank, len(name), name, concept)
            for name in names
            for concept in lexicon[name]
        ]
    found: dict[int, str] = {}
    for *_, name, concept in sorted(ranked):
        if len(found) == most:
            break
        if not ontology.obsolete[concept]:
            found.setdefault(concept, name)
    if fuzzy and not found:
        from rapidfuzz import fuzz, process

        labels = ontology.lexicon("label")
        near = process.extract(key, list(labels), scorer=fuzz.ratio, limit=most, score_cutoff=70)
        found = {labels[name][0]: name for name, _, _ in near}
    return list(found.items())
