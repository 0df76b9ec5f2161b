"""The phrases that name a base's attributes and values."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from casebases.schema import MEDIA_KINDS, Attribute
from casebases.table import Table
from casebases.values import match_key, members

TOKEN = re.compile(r"(?<![\w.])-?\d+(?:[.,]\d+)?|[^\W\d_][^\W_]*|\d+|[^\s\w:=()\-–'\"]")
YES, NO = ("yes", "y", "true", "1", "present"), ("no", "n", "false", "0", "absent", "none")
_SEXES = {
    ("female", "f", "woman"): ("woman", "female", "lady", "girl"),
    ("male", "m", "man"): ("man", "male", "gentleman", "boy"),
}
_LONGEST_PHRASE = 14


@dataclass(frozen=True)
class Meaning:
    """An attribute, or one of its values."""

    attribute: str
    value: str | None = None
    #: A value such as `no` or `F` means something only after its attribute's name.
    needs_name: bool = False


def stem(word: str) -> str:
    """Lets `smoker`, `smokes` and `smoking` meet."""
    word = word.casefold()
    return re.sub(r"(?<=[a-z]{4})(ers?|ing|es|e|s)$", "", word)


def stems(text: str) -> tuple[str, ...]:
    return tuple(stem(word) for word in TOKEN.findall(text))


def values_of(table: Table, attribute: Attribute) -> list[str]:
    """The values, or for a set the members, that an attribute is known to take."""
    if attribute.kind == "ordinal":
        return attribute.levels
    levels = table[attribute.name].levels
    if attribute.kind in ("set", "concept"):
        levels = [member for level in levels for member in members(level)]
    elif attribute.kind != "category":
        return []
    return list({match_key(level): level for level in levels}.values())


class Vocabulary:
    """`synonyms` gives, by attribute, further phrases and the value that each stands for."""

    def __init__(
        self, table: Table, synonyms: Mapping[str, Iterable[tuple[str, str]]] | None = None
    ) -> None:
        self.schema = table.schema
        self.values: dict[str, list[str]] = {}
        self._meanings: dict[tuple[str, ...], list[Meaning]] = defaultdict(list)
        for attribute in table.schema.features:
            if attribute.kind in MEDIA_KINDS:
                continue
            name = attribute.name
            for phrase in (name, re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name), attribute.label):
                self._add(phrase, Meaning(name))
            self.values[name] = values_of(table, attribute)
            named = {}
            for phrase, value in (synonyms or {}).get(name, ()):
                named[stems(phrase)] = value
                self._add_value(phrase, name, value)
            for value in self.values[name]:
                label = attribute.value_labels.get(value, value)
                for phrase in {value, label}:
                    if stems(phrase) not in named:
                        self._add_value(phrase, name, value)
                if {*stems("sex gender")} & {*stems(name), *stems(attribute.label)}:
                    for spellings, words in _SEXES.items():
                        for word in words if match_key(label) in spellings else ():
                            self._add(word, Meaning(name, value))

    def _add_value(self, phrase: str, name: str, value: str) -> None:
        is_word = re.search(r"[^\W\d_]{2}", phrase) and match_key(phrase) not in (*YES, *NO)
        self._add(phrase, Meaning(name, value, needs_name=not is_word))

    def _add(self, phrase: str, meaning: Meaning) -> None:
        if (key := stems(phrase)) and meaning not in self._meanings[key]:
            self._meanings[key].append(meaning)

    def longest(
        self, words: list[str], start: int, after: str | None = None
    ) -> tuple[int, list[Meaning]]:
        """The longest phrase at `start`: where it ends, and what it may mean.

        With `after`, only that attribute's values are looked for.
        """
        for stop in range(min(len(words), start + _LONGEST_PHRASE), start, -1):
            found = [
                meaning
                for meaning in self._meanings.get(tuple(words[start:stop]), ())
                if (
                    meaning.attribute == after and meaning.value
                    if after
                    else not meaning.needs_name
                )
            ]
            if found:
                return stop, found
        return start, []

    def answer(self, name: str, yes: bool) -> str | None:
        """The value of an attribute that says yes, or no."""
        labels = self.schema[name].value_labels
        spelt = {match_key(labels.get(value, value)): value for value in self.values[name]}
        # 0 and 1 are no and yes only where there is no 2.
        if any(key.isdigit() and key not in "01" for key in spelt) or (
            "1" in spelt and name.lower() in ("sex", "gender")
        ):
            return None
        return next((spelt[word] for word in (YES if yes else NO) if word in spelt), None)

    @property
    def age(self) -> str | None:
        found = [m.attribute for m in self._meanings.get(("age",), ()) if m.value is None]
        return found[0] if len(found) == 1 else None
