"""One cell: from the text that a user wrote to a value, and back."""

import math
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Any

from casebases.errors import suggest
from casebases.schema import DIGITS, Attribute

#: "None" and "unknown" are absent on purpose: registries use them as real categories.
MISSING_SPELLINGS = frozenset({"", "?", ".", "na", "n/a", "nan", "null", "#n/a", "<na>"})
#: Joins a set's members in its stored form.
MEMBER_JOIN = "\x1f"
_NUMBER = re.compile(r"(?:[<>]=?|[≤≥])?\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)")
_WHOLE_WITH_POINT = re.compile(r"(-?(?:0|[1-9]\d*))\.0+")
_EPOCH = datetime(1970, 1, 1)

Value = float | str | None


@lru_cache(maxsize=65536)
def match_key(text: str) -> str:
    """What two spellings of one category share: `Male` and `male `, `1` and `1.0`."""
    key = " ".join(text.split(" ")).strip().casefold()
    whole = _WHOLE_WITH_POINT.fullmatch(key)
    return whole[1] if whole else key


def to_text(value: Any) -> str:
    """A Python value as a user would have typed it."""
    if isinstance(value, str):
        return value
    if isinstance(value, set | frozenset | list | tuple):
        return MEMBER_JOIN.join(sorted(map(to_text, value)))
    text = "" if value is None else str(value)
    if text in ("nan", "NaT", "<NA>"):
        return ""
    if isinstance(value, date):
        return value.isoformat()
    return text.removesuffix(".0")


def read_number(text: str) -> float | None:
    """The number in `text`, if any. A bound such as `>89` stands for its limit."""
    found = _NUMBER.fullmatch(text.strip())
    return float(found[1]) if found and math.isfinite(float(found[1])) else None


def read_date(text: str, pattern: str = "") -> float | None:
    """Days since 1970, if `text` is an ISO date or follows `pattern`."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        try:
            moment = datetime.strptime(text, pattern)
        except ValueError:
            return None
    if moment.tzinfo:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return (moment - _EPOCH) / timedelta(days=1)


def members(stored: str) -> list[str]:
    """The members of a set in its stored form."""
    return stored.split(MEMBER_JOIN) if stored else []


def value_reader(attribute: Attribute) -> Callable[[str], Value]:
    """A function that reads this attribute's cells; it raises ValueError with the cause."""
    unknown = MISSING_SPELLINGS | {match_key(code) for code in attribute.unknown}
    codes = {match_key(label): code for code, label in attribute.value_labels.items()}
    for code in attribute.value_labels:
        codes.pop(match_key(code), None)
    read = _READERS.get(attribute.kind, _read_text)

    def read_cell(text: str) -> Value:
        text = text.strip()
        text = codes.get(match_key(text), text) if codes else text
        return None if match_key(text) in unknown else read(attribute, text)

    return read_cell


def _read_text(attribute: Attribute, text: str) -> str:
    return text


def _read_number(attribute: Attribute, text: str) -> float:
    number = read_number(text)
    if number is None:
        raise ValueError(f"{text!r} is not a number")
    if attribute.minimum is not None and number < attribute.minimum:
        raise ValueError(f"{text} is below the valid minimum, {attribute.minimum:g}")
    if attribute.maximum is not None and number > attribute.maximum:
        raise ValueError(f"{text} is above the valid maximum, {attribute.maximum:g}")
    return number


def _read_ordinal(attribute: Attribute, text: str) -> float:
    keys = [match_key(level) for level in attribute.levels]
    if match_key(text) not in keys:
        raise ValueError(f"{text!r} is not one of its levels. {suggest(text, attribute.levels)}")
    return float(keys.index(match_key(text)))


def _read_date(attribute: Attribute, text: str) -> float:
    days = read_date(text, attribute.date_format)
    if days is None:
        raise ValueError(f"{text!r} is not a date such as 2020-04-23")
    return days


def _read_set(attribute: Attribute, text: str) -> str:
    if MEMBER_JOIN in text:
        parts = text.split(MEMBER_JOIN)
    elif attribute.separator == DIGITS:
        parts = list(re.sub(r"[;,\s]", "", match_key(text)))
        if not all(part.isdigit() for part in parts):
            raise ValueError(f"{text!r} is not a digit code such as 13")
    else:
        parts = re.split(f"{re.escape(attribute.separator)}|;", text)
    unique = {match_key(part): part.strip() for part in parts if part.strip()}
    return MEMBER_JOIN.join(unique[key] for key in sorted(unique))


_READERS: dict[str, Callable[[Attribute, str], Value]] = {
    "number": _read_number,
    "ordinal": _read_ordinal,
    "date": _read_date,
    "set": _read_set,
    "concept": _read_set,
}


def write_value(attribute: Attribute, value: Value) -> str:
    """A value as text that reads back to it; empty when unknown."""
    if value is None:
        return ""
    if isinstance(value, str):
        joint = "" if attribute.separator == DIGITS else attribute.separator
        return value.replace(MEMBER_JOIN, joint)
    if attribute.kind == "ordinal":
        return attribute.levels[int(value)]
    if attribute.kind == "date":
        moment = _EPOCH + timedelta(seconds=round(value * 86400))
        return moment.isoformat(sep=" ").removesuffix(" 00:00:00")
    return f"{value:.15g}"


def show_value(attribute: Attribute, value: Value) -> str:
    """A value as a person reads it: by its label, where it has one."""
    if isinstance(value, str) and attribute.kind in ("set", "concept"):
        return "; ".join(attribute.value_labels.get(part, part) for part in members(value))
    text = write_value(attribute, value)
    return attribute.value_labels.get(text, text)
