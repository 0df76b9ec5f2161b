"""A first pass over XML, which refuses what would exhaust memory or read another file."""

import re
from collections import Counter
from typing import Any
from xml.parsers import expat

from ontology.errors import OntologyError
from ontology.limits import MOST_DEPTH, MOST_ENTITIES, MOST_ENTITY_LENGTH

_REFERENCE = re.compile(r"&([^\s&;#]+);")
_BUILT_IN = dict.fromkeys(("amp", "lt", "gt", "quot", "apos"), 1)


class _Check:
    def __init__(self, text: str) -> None:
        self.text, self.root, self.depth = text, "", 0
        self.lengths = dict(_BUILT_IN)

    def entity(self, name: str, is_parameter: int, value: str | None, *_: Any) -> None:
        # An entity may use only earlier ones, so its full length is known without expanding it.
        used = _REFERENCE.findall(value or "")
        length = len(value or "") + sum(self.lengths.get(n, MOST_ENTITY_LENGTH) for n in used)
        if value is None or is_parameter or "<" in value or length > MOST_ENTITY_LENGTH:
            raise OntologyError(
                f"its XML entity {name[:40]!r} is not a plain abbreviation of up to "
                f"{MOST_ENTITY_LENGTH:,} characters, and no other kind is expanded"
            )
        self.lengths.setdefault(name, length)
        if len(self.lengths) > MOST_ENTITIES:
            raise OntologyError(f"it declares more than {MOST_ENTITIES:,} XML entities")

    def defaults(self, *_: Any) -> None:
        raise OntologyError("it declares default XML attributes (ATTLIST), which are not read")

    def end_of_declarations(self) -> None:
        uses = Counter(found[1] for found in _REFERENCE.finditer(self.text))
        added = sum(self.lengths.get(name, 0) * count for name, count in uses.items())
        if added > 4 * len(self.text) + 1_000_000:
            raise OntologyError("its XML entities would make it more than five times its size")

    def start(self, tag: str, attributes: Any) -> None:
        self.root, self.depth = self.root or tag, self.depth + 1
        if self.depth > MOST_DEPTH:
            raise OntologyError(f"its XML is nested more than {MOST_DEPTH} deep")

    def end(self, tag: str) -> None:
        self.depth -= 1


def checked_root(text: str) -> str:
    """The root element's namespace and name, once the text is known to be safe to parse."""
    check, parser = _Check(text), expat.ParserCreate(namespace_separator="")
    parser.EntityDeclHandler, parser.AttlistDeclHandler = check.entity, check.defaults
    parser.EndDoctypeDeclHandler = check.end_of_declarations
    parser.StartElementHandler, parser.EndElementHandler = check.start, check.end
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise OntologyError(f"it is not well-formed XML: {error}") from error
    return check.root
