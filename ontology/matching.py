"""Finding the concept that a recorded value means."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ontology.hierarchy import Ontology
from ontology.names import WAYS, name_key

DOTTED, UNDOTTED = "dotted", "undotted"
_ICD = re.compile(r"(?P<letter>[a-z]?)(?P<head>\d[0-9a-z]*)(?:\.(?P<tail>[0-9a-z]*))?[†*]?")
_ICD_PREFIX = re.compile(r"icd-? ?(?:9|10)[\w-]*: ?")
Lookup = Callable[[str], tuple[int, ...]]


class Found(NamedTuple):
    #: None, one, or several where the value is ambiguous.
    concepts: tuple[int, ...] = ()
    #: One of the `WAYS`, "code" or "padded code".
    way: str = ""


def _with_dots(letter: str, digits: str) -> list[str]:
    """Where an undotted code's dot may go: after three characters, or four in ICD-9's E codes."""
    code = letter + digits
    places = (3, 4) if letter == "e" else (3,)
    return [code, *(f"{code[:place]}.{code[place:]}" for place in places if len(code) > place)]


def spellings(key: str, style: str) -> tuple[list[str], list[str]]:
    """How an ontology may write an ICD code: as it stands, and with lost zeros put back."""
    if not (code := _ICD.fullmatch(key)):
        return [key], []
    letter, head, tail = code["letter"], code["head"], code["tail"]
    width = 2 if letter else 3
    if tail:
        whole = letter + head.zfill(width)
        # Without its dot, a code is the same code only if the dot was in the usual place.
        forms = [f"{whole}.{tail}"]
        forms += [whole + tail] if forms[0] in _with_dots(letter, head.zfill(width) + tail) else []
        if style == UNDOTTED and tail == "0" and len(head) > width:  # 4280.0, from a spreadsheet.
            return spellings(letter + head, style)
        written = f"{letter}{head}.{tail}"
        return (forms, []) if len(head) >= width else ([written], forms)
    exact = _with_dots(letter, head)
    if style == DOTTED or letter:
        return exact, [letter + head.zfill(width)]
    if head.startswith("0"):
        return exact, []
    padded = ["0" * zeros + head for zeros in (1, 2) if 3 <= zeros + len(head) <= 5]
    return exact, [form for digits in padded for form in _with_dots("", digits)]


@dataclass(frozen=True)
class Matcher:
    """Reads one column's values. A match in a surer way hides those in the others."""

    ontology: Ontology
    style: str = DOTTED
    #: The prefix that bare codes lack, such as "snomedct". Without one, ICD's are tried.
    system: str = ""

    def find(self, value: str) -> Found:
        ontology = self.ontology
        if value in ontology.number_of:
            return Found((ontology.number_of[value],), "id")
        key = name_key(value)
        for way in WAYS:
            if concepts := ontology.lexicon(way).get(key):
                return Found(self._widest(concepts), way)
            if way == "replaced id" and (found := self._code(key, self._own)).concepts:
                return found
        return self._code(key, self._foreign)

    def _widest(self, concepts: tuple[int, ...]) -> tuple[int, ...]:
        """A name that a concept shares with some below it is true of it, whichever was meant."""
        if len(concepts) == 1:
            return concepts
        top = min(concepts, key=lambda concept: self.ontology.depths[concept])
        return (top,) if all(top in self.ontology.ancestors(c) for c in concepts) else concepts

    def _own(self, code: str) -> tuple[int, ...]:
        return self.ontology.lexicon("id").get(code) or self.ontology.lexicon("other id").get(
            code, ()
        )

    def _foreign(self, code: str) -> tuple[int, ...]:
        systems = self.ontology.systems
        names = [self.system] if self.system else [n for n in systems if _ICD_PREFIX.match(f"{n}:")]
        found = tuple(concept for n in names for concept in systems.get(n, {}).get(code, ()))
        return found and self._widest(found)

    def _code(self, key: str, lookup: Lookup) -> Found:
        forms = spellings(_ICD_PREFIX.sub("", key, 1), self.style)
        for way, codes in zip(("code", "padded code"), forms, strict=True):
            if concepts := {concept for code in codes for concept in lookup(code)}:
                return Found(tuple(sorted(concepts)), way)
        return Found()

    def if_zeros_were_lost(self, value: str) -> list[int]:
        """What else a code that matched as it stands could have been."""
        padded = spellings(name_key(value), self.style)[1]
        return sorted({concept for code in padded for concept in self._own(code)})


def choose_style(values: Iterable[str]) -> str | None:
    """Whether a column's distinct ICD codes have their dots; None if none of them shows it."""
    dotted = undotted = 0
    for value in values:
        if code := _ICD.fullmatch(_ICD_PREFIX.sub("", name_key(value), 1)):
            category = code["letter"] + code["head"]
            # ICD-9's E849 is a whole category, and ICD-10's E119 lacks a dot: neither counts.
            if len(category) > (4 if code["letter"] == "e" else 3):
                undotted += 1
            elif code["tail"]:
                dotted += 1
    return None if dotted == undotted else DOTTED if dotted > undotted else UNDOTTED


def choose_system(ontology: Ontology, values: Iterable[str], style: str) -> str:
    """The coding system of a column's bare codes, if the ontology cross-references it."""
    plain = Matcher(ontology, style, system="none")
    bare = [value for value in values if not plain.find(value).concepts]
    best, most = "", 0
    for system in sorted(ontology.systems if bare else ()):
        matcher = Matcher(ontology, style, system)
        count = sum(bool(matcher._code(name_key(v), matcher._foreign).concepts) for v in bare)
        # Some plain numbers match a system of plain numbers by chance, so most must do so.
        if count > most and (_ICD_PREFIX.match(f"{system}:") or _is_convincing(count, bare)):
            best, most = system, count
    return best


def _is_convincing(count: int, bare: list[str]) -> bool:
    are_long = all(len(value) > 5 for value in bare)
    return are_long or count > len(bare) / 2
