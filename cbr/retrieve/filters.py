"""Filters such as `AGE >= 70 and SEX in (F, M)`. They are parsed, never run as code."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError, suggest
from casebases.schema import Attribute
from casebases.table import Table
from casebases.values import match_key, members, read_number, value_reader
from cbr.similarity.bindings import by_meaning

Mask = NDArray[np.bool_]

_TOKEN = re.compile(
    r"""('(?:[^']|'')*+'|"(?:[^"]|"")*+"|`[^`]*`|[<>=!]=|<>|[<>=()\[\],]|[^\s<>=!()\[\],'"`]+)"""
)
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CLOSING = {"(": ")", "[": "]"}
_MOST_NESTING = 50
_MOST_CHARACTERS = 100_000
# Word processors turn the quotes around a value into these.
_CURLY = re.compile(r"(?<![^\s(\[,=<>])[‘“]([^‘“]*?)[’”](?![^\s)\],=<>!])")
# Three truth values, as in SQL: neither a test on an unknown value nor its negation holds.
_FALSE, _UNKNOWN, _TRUE = 0, 1, 2
Truth = NDArray[np.int8]


def select(table: Table, expression: str) -> Mask:
    """Which cases the expression holds for. A value that no case has is taken for a slip."""
    selected: Mask = _Parser(table, expression, checks_values=True).whole() == _TRUE
    return selected


@dataclass(frozen=True)
class Verdict:
    """Where an unknown value leaves it open, an expression neither holds nor fails."""

    holds: Mask
    fails: Mask
    #: The attributes that it tests.
    names: list[str]


def judge(table: Table, expression: str) -> Verdict:
    """A standing expression over any table, such as a query, whatever values that has."""
    parser = _Parser(table, expression, checks_values=False)
    truth = parser.whole()
    return Verdict(truth == _TRUE, truth == _FALSE, list(dict.fromkeys(parser.names)))


def quoted(text: str) -> str:
    """A name or a value as a filter must write it."""
    is_plain = re.fullmatch(r"[\w.:+-]+", text) and text.lower() != "not"
    return text if is_plain else "'" + text.replace("'", "''") + "'"


class _Parser:
    def __init__(self, table: Table, expression: str, checks_values: bool) -> None:
        self.table, self.expression = table, expression
        self.checks_values = checks_values
        self.names: list[str] = []
        if len(expression) > _MOST_CHARACTERS:
            raise CaseBaseError(f"A filter may have at most {_MOST_CHARACTERS:,} characters.")
        if not any(quote in expression for quote in "'\"`"):
            expression = _CURLY.sub(lambda found: quoted(found[1]), expression)
        if rest := _TOKEN.sub("", expression).strip():
            raise CaseBaseError(f"The filter {expression!r} has a stray {rest[0]}.")
        self.tokens: list[str] = _TOKEN.findall(expression)[::-1]

    def whole(self) -> Truth:
        truth = self.either(0)
        if self.tokens:
            self.fail("'and', 'or' or the end (quote a value that has spaces)")
        return truth

    def fail(self, wanted: str) -> NoReturn:
        found = repr(self.tokens[-1]) if self.tokens else "nothing"
        raise CaseBaseError(f"In the filter {self.expression!r}: expected {wanted}, found {found}.")

    def accept(self, *words: str) -> str:
        return self.tokens.pop().lower() if self.tokens and self.tokens[-1].lower() in words else ""

    def expect(self, *words: str) -> str:
        return self.accept(*words) or self.fail(" or ".join(map(repr, words)))

    def word(self, wanted: str = "a value (quote one that has <, > or brackets)") -> str:
        if not self.tokens or self.tokens[-1][0] in "<>=!()[],":
            self.fail(wanted)
        token = self.tokens.pop()
        return token[1:-1].replace(token[0] * 2, token[0]) if token[0] in "'\"`" else token

    def either(self, depth: int) -> Truth:
        truth = self.both(depth)
        while self.accept("or"):
            truth = np.maximum(truth, self.both(depth))
        return truth

    def both(self, depth: int) -> Truth:
        truth = self.term(depth)
        while self.accept("and"):
            truth = np.minimum(truth, self.term(depth))
        return truth

    def term(self, depth: int) -> Truth:
        if depth > _MOST_NESTING:
            raise CaseBaseError(f"The filter is nested more than {_MOST_NESTING} deep.")
        if self.accept("not"):
            return _TRUE - self.term(depth + 1)
        if self.accept("("):
            truth = self.either(depth + 1)
            self.expect(")")
            return truth
        attribute = self.table.schema[self.word("an attribute")]
        self.names.append(attribute.name)
        known = self.table[attribute.name].known
        if self.accept("is"):
            negated = bool(self.accept("not"))
            wants_known = self.expect("known", "unknown", "missing") == "known"
            return np.where(known == (wants_known != negated), _TRUE, _FALSE).astype(np.int8)
        negated = bool(self.accept("not"))
        holds = self.test(attribute) != negated
        return np.where(known, holds * _TRUE, _UNKNOWN).astype(np.int8)

    def test(self, attribute: Attribute) -> Any:
        sign = self.expect("=", "==", "!=", "<>", *_ORDERINGS, "in", "between", "has", "is_a")
        if sign in _ORDERINGS:
            return self.ordered(attribute, sign, self.word())
        if sign == "between":
            low = self.word()
            self.expect("and")
            return self.between(attribute, low, self.word())
        if sign == "has":
            return self.has(attribute, self.word())
        if sign == "is_a":
            return self.any_of(
                lambda concept: by_meaning(self.table, attribute.name, sign, concept)
            )
        if sign == "in" and self.tokens and self.tokens[-1] in _CLOSING:
            return self.any_of(lambda value: self.equal(attribute, value))
        value = self.word()
        if attribute.is_numeric and ".." in value:
            return self.between(attribute, *value.split("..", 1)) != (sign in ("!=", "<>"))
        return self.equal(attribute, value) != (sign in ("!=", "<>"))

    def any_of(self, test: Callable[[str], Any]) -> Any:
        """A test on one value, or on each of a list in brackets."""
        opening = self.accept(*_CLOSING)
        holds = test(self.word())
        while opening and self.accept(","):
            holds = holds | test(self.word())
        if opening:
            self.expect(_CLOSING[opening])
        return holds

    def read(self, attribute: Attribute, text: str) -> Any:
        try:
            value = value_reader(replace(attribute, minimum=None, maximum=None))(text)
        except ValueError as error:
            raise CaseBaseError(f"In the filter, {attribute.name}: {error}") from error
        if value is None:
            raise CaseBaseError(f"{text!r} means unknown: write '{attribute.name} is unknown'.")
        return value

    def between(self, attribute: Attribute, low: str, high: str) -> Any:
        return self.ordered(attribute, ">=", low) & self.ordered(attribute, "<=", high)

    def ordered(self, attribute: Attribute, sign: str, text: str) -> Any:
        column = self.table[attribute.name]
        if attribute.is_numeric:
            return _ORDERINGS[sign](column.data, self.read(attribute, text))
        numbers = [read_number(level) for level in (*column.levels, text)]
        if None in numbers:
            raise CaseBaseError(f"{attribute.name} has no order, so {sign} cannot compare it.")
        return _ORDERINGS[sign](np.array(numbers)[column.data], np.array(numbers[-1]))

    def equal(self, attribute: Attribute, text: str) -> Any:
        column, value = self.table[attribute.name], self.read(attribute, text)
        if attribute.is_numeric:
            return column.data == value
        if attribute.options.get("ontology"):
            same = by_meaning(self.table, attribute.name, "=", value)
            if same.any():
                return same
        is_unseen = column.key(value) not in column.code_of and read_number(value) is None
        if is_unseen and self.checks_values:
            offer = "" if attribute.is_private else f" {suggest(text, column.levels)}"
            raise CaseBaseError(f"No case has {attribute.name} = {text!r}.{offer}")
        return column.data == column.code_of.get(column.key(value), -2)

    def has(self, attribute: Attribute, text: str) -> Any:
        column = self.table[attribute.name]
        if attribute.kind == "concept" and attribute.options.get("ontology"):
            return by_meaning(self.table, attribute.name, "has", self.read(attribute, text))
        if attribute.kind == "text":
            found = [match_key(text) in match_key(level) for level in column.levels]
        elif attribute.kind in ("set", "concept"):
            wanted = set(members(match_key(self.read(attribute, text))))
            found = [wanted <= set(members(match_key(level))) for level in column.levels]
        else:
            raise CaseBaseError(f"'has' needs a set or a text; {attribute.name} is neither.")
        return np.array([*found, False])[column.data]
