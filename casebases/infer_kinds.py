"""What kind of value a column holds, judged from its name and its text."""

import math
import re
from collections import Counter
from dataclasses import replace
from typing import Any

from casebases.dates import DAY_FIRST, MONTH_FIRST, readings, serial_date
from casebases.names import name_words, unit_in
from casebases.names import named_like_code as named_like_code
from casebases.numbers import Written, read_number, split_quantity, unit_key
from casebases.raw import RawColumn
from casebases.schema import Attribute
from casebases.values import (
    DASHES,
    MEMBER_JOIN,
    MISSING_SPELLINGS,
    NO,
    NO_MEASUREMENT,
    YES,
    code_key,
    is_plus,
    match_key,
    value_reader,
)

Guess = tuple[Attribute, list[str]]
_LETTERED_CODE = re.compile(r"[A-Za-z]{1,2}\d[\d.]*")
_BAND = re.compile(
    r"(?P<below><=?|≤|under)?[\[(>≥=\s]*(?:more|over)?\s*(?P<low>-?\d+(?:\.\d+)?)\s*"
    r"(?:(?:-|–|,| |to)\s*(?P<high>\d+(?:\.\d+)?)\s*[\])]?|\+|plus)?"
    r"(?: ?(?:hrs?|hours?|days?|weeks?|months?|y|yrs?|years?|kg|cm|mm|%))?",
    re.IGNORECASE,
)
_SCALES = (
    ("none", "minimal", "mild", "moderate", "severe", "very severe"),
    ("very low", "low", "medium", "high", "very high"),
    ("very poor", "poor", "fair", "good", "very good", "vgood", "excellent"),
    ("never", "rarely", "sometimes", "often", "always"),
)
_SEXES = (("m", "male", "man"), ("f", "female", "woman"))
_OPPOSITES = {"yes": "no", "y": "n", "true": "false", "no": "yes", "n": "y", "false": "true"}
_IMAGE_FILE = re.compile(r".+\.(jpe?g|png|tiff?|bmp|webp|heic|dcm)", re.IGNORECASE)


def known_counts(column: RawColumn) -> Counter[str]:
    """How often each text occurs, gaps left out."""
    counts = dict(zip(column.texts, column.counts().tolist(), strict=True))
    if len(counts) == len(column.texts) and all(map(str.isdigit, counts)) and all(counts.values()):
        return Counter(counts)
    counts.clear()
    for text, count in zip(map(str.strip, column.texts), column.counts().tolist(), strict=True):
        if count and match_key(text) not in MISSING_SPELLINGS:
            counts[text] = counts.get(text, 0) + count
    return Counter(counts)


def infer_kind(name: str, column: RawColumn) -> Guess:
    """The attribute as a feature that can read every cell, and anything a user should check."""
    attribute, checks = guess_kind(name, counts := known_counts(column))
    try:
        if attribute.kind in ("number", "date"):
            list(map(value_reader(attribute), counts))
    except ValueError as error:
        return as_category(name, counts), [f"read as categories, since {error}"]
    return attribute, checks


def guess_kind(name: str, counts: Counter[str]) -> Guess:
    """Like `infer_kind`, but a cell such as `1,234` or `03/04/2020` may remain to be settled."""
    if not counts:
        return Attribute(name), ["empty"]
    if all(_IMAGE_FILE.fullmatch(text) for text in counts):
        return Attribute(name, "image"), []
    attribute, checks = (
        _as_date(name, counts)
        or _as_number(name, counts)
        or _as_ordinal(name, counts)
        or _as_set_or_text(name, counts)
        or (as_category(name, counts), [])
    )
    if attribute.kind in ("set", "text", "ordinal") and "-" in counts:
        attribute = replace(attribute, unknown=["-"])
    return attribute, checks


def stated_kind(name: str, counts: Counter[str], said: dict[str, Any]) -> Guess:
    """The settings that a column needs when its kind is given."""
    if said["kind"] == "number":
        return _number(name, counts, {text: split_quantity(text) for text in counts})
    if said["kind"] == "ordinal" and "levels" not in said:
        numbers = {code_key(text): read_number(text) for text in counts}
        levels = [] if None in numbers.values() else sorted(numbers, key=lambda t: numbers[t] or 0)
        return _as_ordinal(name, counts) or (Attribute(name, levels=levels), [])
    return as_category(name, counts) if said["kind"] == "category" else Attribute(name), []


def as_category(name: str, counts: Counter[str]) -> Attribute:
    """With its way of writing yes and no, and a dash as unknown unless there is a plus."""
    if len(counts) > 1000:
        return Attribute(name)
    has_plus = any(map(is_plus, counts))
    dashes = [] if has_plus else sorted(DASHES & counts.keys())
    spellings = [text for text, _ in counts.most_common() if text not in dashes]
    yes, no = ([text for text in spellings if code_key(text) in words] for words in (YES, NO))
    others = {code_key(text) for text in spellings} - YES - NO
    # Beside other values, 1 and F are more likely codes than answers.
    is_coded = others and not {*map(code_key, yes + no)} <= {"y", "yes", "n", "no"}
    if len({*map(code_key, spellings)}) == 1 and (other := _OPPOSITES.get(code_key(spellings[0]))):
        yes, no = yes or [other], no or [other]
    if not yes or not no or is_coded or len(others) > 2:
        return Attribute(name, unknown=dashes, synonyms=_sexes(name, spellings))
    yes_text, no_text = (code_key(t) if t[0].isdigit() else t for t in (yes[0], no[0]))
    return Attribute(name, unknown=dashes, yes=yes_text, no=no_text)


def _sexes(name: str, spellings: list[str]) -> dict[str, str]:
    """In a column of sexes, the other words for each, and the commonest one that they stand for."""
    synonyms: dict[str, str] = {}
    keys = [match_key(text) for text in spellings]
    # Beside H for hombre, M is mujer.
    if {"sex", "gender"}.intersection(name_words(name)) and "h" not in keys:
        for words in _SEXES:
            if used := next((key for key in keys if key in words), None):
                value = spellings[keys.index(used)]
                synonyms |= {word: value for word in words if word != used}
    return synonyms


def _as_number(name: str, counts: Counter[str]) -> Guess | None:
    is_code = named_like_code(name)
    if is_code and len(counts) > 2 and "".join(counts).isdigit():
        return Attribute(name), ["read as codes, not quantities"]
    numbers = {t: split_quantity(t) for t in counts if match_key(t) not in NO_MEASUREMENT}
    words = [text for text, written in numbers.items() if written is None]
    found = [written for written in numbers.values() if written]
    plain = [written for written in found if not written.bound]
    stray = sum(counts[word] for word in words)
    if not plain or (stray > 0.1 * counts.total() and len(plain) < 3 * len(words) + 1):
        return None
    distinct = {float(written.digits) for written in found}
    whole = all(number.is_integer() for number in distinct)
    has_codes = sum(bool(_LETTERED_CODE.fullmatch(word)) for word in words) > 1
    is_time = {"hour", "minute", "day", "month", "age"}.intersection(name_words(name))
    padded = whole and not is_time and any(re.match(r"0\d", written.digits) for written in plain)
    diagnosis = is_code and {"icd", "diag", "dx", "code"}.intersection(name_words(name))
    has_unit = any(written.unit for written in found)
    if has_codes or diagnosis or ((padded or (is_code and whole)) and not has_unit):
        return as_category(name, counts), ["read as codes, not quantities"]
    is_worded = len(numbers) - len(words) < len(counts.keys() - DASHES)
    if (distinct <= {0, 1} or (is_worded and whole and len(distinct) <= 3)) and not has_unit:
        return as_category(name, counts), []
    return _number(name, counts, numbers)


def _number(name: str, counts: Counter[str], numbers: dict[str, Written | None]) -> Guess:
    words, checks = _strays(counts, [t for t, written in numbers.items() if not written], "number")
    if bound := next((text for text, written in numbers.items() if written and written.bound), ""):
        checks.append(f"bounds such as {bound} are read as their limit")
    units: Counter[str] = Counter()
    for text, written in numbers.items():
        if written and written.unit:
            units[written.unit] += counts[text]
    unit = unit_in(name) or (units.most_common(1)[0][0] if units else "")
    if {unit_key(unit)} < {*map(unit_key, units)}:
        checks.append(f"converted to {unit}")
    return Attribute(name, "number", unit=unit, unknown=words), checks


def _strays(counts: Counter[str], texts: list[str], kind: str) -> tuple[list[str], list[str]]:
    words = [text for text in texts if match_key(text) not in NO_MEASUREMENT]
    total, examples = sum(counts[word] for word in words), ", ".join(map(repr, words[:3]))
    return words, [f"{total:,} not a {kind}, read as unknown: {examples[:80]}"] if words else []


def _as_date(name: str, counts: Counter[str]) -> Guess | None:
    # 20200423 and 43944 are dates only where the name says so.
    is_named = any(re.fullmatch("dt|date.*|.*(?<!up)(?<!i)date", w) for w in name_words(name))
    orders, strays, stray_count, most = set[str](), [], 0, 0.1 * counts.total()
    for text, count in counts.items():
        found = readings(text) if is_named or not text.replace(".", "", 1).isdigit() else {}
        if len(found) == 1 or (is_named and serial_date(text)):
            orders.update(found or [""])
        elif not found and match_key(text) not in NO_MEASUREMENT:
            strays.append(text)
            if (stray_count := stray_count + count) > most:
                return None
    if not orders and not any(map(readings, counts)):
        return None
    shown = orders & {DAY_FIRST, MONTH_FIRST}
    words, checks = _strays(counts, strays, "date")
    pattern = shown.pop() if len(shown) == 1 else ""
    return Attribute(name, "date", unknown=words, date_format=pattern), checks


def _as_ordinal(name: str, counts: Counter[str]) -> Guess | None:
    rarest_first = counts.most_common(200)[::-1]
    levels = list({match_key(text): text for text, _ in rarest_first if text != "-"}.values())
    if not 2 <= len(levels) <= 50 or len(counts) > 200:
        return None
    bands = {
        level: band for level in levels if (band := _BAND.fullmatch(level[:40].replace("_", " ")))
    }
    spans = [(float(band["low"]), float(band["high"])) for band in bands.values() if band["high"]]
    if len(bands) == len(levels) and spans and all(low <= high for low, high in spans):

        def span(level: str) -> tuple[float, float]:
            band = bands[level]
            low = float(band["low"])
            top = math.inf if re.search(r"more|over|plus|[>≥+]", level.lower()) else low
            return (-math.inf, low) if band["below"] else (low, float(band["high"] or top))

        return Attribute(name, "ordinal", levels=sorted(levels, key=span)), []
    for scale in _SCALES:
        if len(levels) > 2 and all(match_key(level) in scale for level in levels):
            ordered = sorted(levels, key=lambda level: scale.index(match_key(level)))
            return Attribute(name, "ordinal", levels=ordered), []
    return None


def _as_set_or_text(name: str, counts: Counter[str]) -> Guess | None:
    for separator in (MEMBER_JOIN, ";", "|"):
        if sum(separator in text for text in counts) < 0.1 * len(counts):
            continue
        parts = [part.strip() for text in counts for part in text.split(separator)]
        if separator == MEMBER_JOIN or sum(part.count(" ") for part in parts) < 3 * len(parts):
            return Attribute(name, "set", separator="|" if separator == "|" else ";"), []
    spaces = sum(text.count(" ") for text in counts) / len(counts)
    wordy = spaces >= (3 if len(counts) > 3 else 5)
    noted = {"note", "notes", "comment", "comments", "text"}.intersection(name_words(name))
    if (wordy and len(counts) > 0.3 * counts.total()) or (noted and any(" " in t for t in counts)):
        return Attribute(name, "text"), []
    return None
