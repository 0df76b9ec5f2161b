"""The ways in which a concept is named."""

import re
import unicodedata
from collections.abc import Sequence

#: How a name may belong to a concept, the surest first.
WAYS = ("id", "other id", "replaced id", "label", "synonym", "cross-reference", "related synonym")
_OBO_ID = re.compile(
    r"(?:https?://purl\.obolibrary\.org/obo/)?([A-Za-z][A-Za-z0-9]*)_(?=\w*\d)([\w.]+)"
)
_RELEASE = re.compile(r"(?:_us)?(?:_\d{4}_\d\d_\d\d)?:")


def name_key(text: str) -> str:
    """What the spellings of one name share: `HP:0001250`, `hp_0001250` and its IRI."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
    key = text.strip().casefold()
    if "_" in key:
        if obo := _OBO_ID.fullmatch(key):
            return f"{obo[1]}:{obo[2]}"
        key = _RELEASE.sub(":", key, 1) if ":" in key else key.replace("_", " ")
    return " ".join(key.split())


def local_name(iri: str) -> str:
    return re.split(r"[#/]", iri.rstrip("#/"))[-1]


def id_from(iri: str) -> str:
    """An IRI's short form: `HP:0001250` for an OBO one, and otherwise its last part."""
    obo = _OBO_ID.fullmatch(iri)
    return f"{obo[1]}:{obo[2]}" if obo else local_name(iri)


def spaced(name: str) -> str:
    """`Type1Diabetes` or `type_1_diabetes` as words."""
    pattern = r"_+|(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z\d])(?=[A-Z][a-z])"
    return " ".join(re.sub(pattern, " ", name).split())


def some(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
