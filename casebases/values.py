"""One cell: from the text that a user wrote to a value, and back."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from datetime import date
from functools import partial
from typing import Any

from casebases.dates import read_date as read_date
from casebases.dates import readings, serial_date, write_date
from casebases.errors import suggest
from casebases.numbers import is_unit, plain_number, split_number, unit_key
from casebases.numbers import read_number as read_number
from casebases.schema import DIGITS, Attribute

#: "None", "unknown" and "-" are absent on purpose: registries use them as real categories.
MISSING_SPELLINGS = frozenset(
    {"", "?", ".", "na", "n/a", "n.a", "nan", "nat", "null", "(null)", "<na>", "\\n", "missing"}
    | {"--", "---", "—", "(blank)", "#n/a", "#na", "#null!", "#div/0!", "#value!", "#ref!"}
    | {"#num!", "#name?"}
)
DASHES = frozenset({"-", "–"})
#: What means "unknown" where a number or a date is expected.
NO_MEASUREMENT = MISSING_SPELLINGS.union(
    DASHES,
    {"none", "unknown", "unk", "nd", "n/d", "nk", "pending", "not done", "not known"},
    {"not recorded", "not measured", "not available", "not applicable"},
)
YES = frozenset({"yes", "y", "true", "t", "1"})
NO = frozenset({"no", "n", "false", "f", "0"})
#: Joins a set's members in its stored form.
MEMBER_JOIN = "\x1f"
_SPACES = re.compile(" {2,}")
_WHOLE_WITH_POINT = re.compile(r"(-?(?:0|[1-9]\d*))\.0+")
_DIAGNOSIS = re.compile("icd|diag|dx", re.IGNORECASE)

Value = float | str | None


def match_key(text: str) -> str:
    """What two spellings of one category share, such as `Male` and `male `."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
    key = (_SPACES.sub(" ", text) if "  " in text else text).strip().casefold()
    return key[:-1] if key.endswith(".") and key[-2:-1].isalpha() else key


def without_point(text: str) -> str:
    """The code `1` where a program has written it as `1.0`."""
    whole = ".0" in text and _WHOLE_WITH_POINT.fullmatch(text)
    return whole[1] if whole else text


def code_key(text: str) -> str:
    """A `match_key` under which `1.0` is `1`."""
    return without_point(match_key(text))


def id_key(attribute: Attribute | None, text: str) -> str:
    """What two spellings of one id share in this column."""
    return without_point(text.strip()) if attribute and attribute.match_case else code_key(text)


def is_plus(text: str) -> bool:
    """Whether this is a result such as `++` or `1+`, beside which a dash means negative."""
    return text.startswith("+") or (len(text) == 2 and text.endswith("+"))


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


def members(stored: str) -> list[str]:
    """The members of a set in its stored form."""
    return stored.split(MEMBER_JOIN) if stored else []


def value_reader(attribute: Attribute) -> Callable[[str], Value]:
    """A function that reads this attribute's cells; it raises ValueError with the cause."""
    unknown = NO_MEASUREMENT if attribute.kind in ("number", "date") else MISSING_SPELLINGS
    if attribute.known or attribute.levels:
        unknown = unknown.difference(map(code_key, [*attribute.known, *attribute.levels])) | {""}
    if attribute.unknown:
        unknown = unknown.union(map(code_key, attribute.unknown))
    codes = _codes_by_spelling(attribute)
    read = _READERS.get(attribute.kind, _read_text)
    if attribute.kind in ("set", "concept"):
        read = partial(_read_set, codes=codes)

    def read_cell(text: str) -> Value:
        text = text.strip()
        if attribute.match_case and text.isalpha() and text not in ("NA", "NaN", "NULL", "null"):
            return text  # Among pseudonyms, `nA` is one like any other.
        if (key := code_key(text)) in codes and key not in unknown:
            key = code_key(text := codes[key])
        return None if key in unknown else read(attribute, text)

    return read_cell


def _codes_by_spelling(attribute: Attribute) -> dict[str, str]:
    """The code that a label, a synonym, or another spelling of yes or no, stands for."""
    labels = attribute.value_labels
    codes = {code_key(label): code for code, label in labels.items()}
    if len(codes) < len(labels):  # A label that two codes share names neither.
        uses = Counter(map(code_key, labels.values()))
        codes = {key: code for key, code in codes.items() if uses[key] == 1}
    if attribute.yes and attribute.kind == "category":
        codes = dict.fromkeys(YES, attribute.yes) | dict.fromkeys(NO, attribute.no) | codes
    codes |= {code_key(word): value for word, value in attribute.synonyms.items()}
    for code in labels:
        codes.pop(code_key(code), None)
    return codes


def _read_text(attribute: Attribute, text: str) -> str:
    return text


def _read_category(attribute: Attribute, text: str) -> str:
    # As diagnoses, 250 and 250.0 differ.
    return text if ".0" not in text or _DIAGNOSIS.search(attribute.name) else without_point(text)


def _read_number(attribute: Attribute, text: str) -> float:
    number = plain_number(text)
    if number is None:
        number = _read_quantity(attribute, text)
    if attribute.minimum is not None and number < attribute.minimum:
        raise ValueError(f"{text} is below the valid minimum, {attribute.minimum:g}")
    if attribute.maximum is not None and number > attribute.maximum:
        raise ValueError(f"{text} is above the valid maximum, {attribute.maximum:g}")
    return number


def _read_quantity(attribute: Attribute, text: str) -> float:
    factors = {unit_key(unit): factor for unit, factor in attribute.conversions.items()}
    factors |= {unit_key(attribute.unit): 1, "": 1}
    written = split_number(text)
    if not written or not (unit_key(written.unit) in factors or is_unit(written.unit)):
        raise ValueError(f"{text!r} is not a number")
    if written.ambiguous and written.mark == ",":
        raise ValueError(f"{text!r} could be {written.settled('.')} or {written}; write it so")
    if attribute.unit and unit_key(written.unit) not in factors:
        raise ValueError(
            f"{text!r} is not in {attribute.unit}. Convert it, or import with --convert "
            f"'{attribute.name}: {written.unit} = FACTOR {attribute.unit}'"
        )
    return float(written.digits) * factors.get(unit_key(written.unit), 1)


def _read_ordinal(attribute: Attribute, text: str) -> float:
    if text in attribute.levels:
        return float(attribute.levels.index(text))
    keys = [code_key(level) for level in attribute.levels]
    if code_key(text) not in keys:
        raise ValueError(f"{text!r} is not one of its levels. {suggest(text, attribute.levels)}")
    return float(keys.index(code_key(text)))


def _read_date(attribute: Attribute, text: str) -> float:
    days = serial_date(text) or read_date(text, attribute.date_format)
    if days is None:
        fault = "could be day or month first; write" if readings(text) else "is not"
        raise ValueError(f"{text!r} {fault} a date such as 2020-04-23")
    return days


def _read_set(attribute: Attribute, text: str, codes: dict[str, str]) -> str:
    if MEMBER_JOIN in text:
        parts = text.split(MEMBER_JOIN)
    elif attribute.separator == DIGITS:
        parts = list(re.sub(r"[;,\s]", "", code_key(text)))
        if not all(part.isdigit() for part in parts):
            raise ValueError(f"{text!r} is not a digit code such as 13")
    else:
        others = "[;|]" if attribute.kind == "concept" else ";"
        parts = re.split(f"{re.escape(attribute.separator)}|{others}", text)
    if codes:
        parts = [codes.get(code_key(part), part) for part in parts]
    if attribute.kind == "set" and len(parts) == 1:
        parts = [_read_category(attribute, parts[0])]
    unique = {match_key(part): part.strip() for part in parts if part.strip()}
    return MEMBER_JOIN.join(unique[key] for key in sorted(unique))


_READERS: dict[str, Callable[[Attribute, str], Value]] = {
    "category": _read_category,
    "number": _read_number,
    "ordinal": _read_ordinal,
    "date": _read_date,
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
        return write_date(value)
    return f"{value:.15g}"


def show_value(attribute: Attribute, value: Value) -> str:
    """A value as a person reads it: by its label, where it has one."""
    if isinstance(value, str) and attribute.kind in ("set", "concept"):
        return "; ".join(attribute.value_labels.get(part, part) for part in members(value))
    text = write_value(attribute, value)
    return attribute.value_labels.get(text, text)
