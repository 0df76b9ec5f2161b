"""What kind of value a column holds, judged from its name and its text."""

import math
import re
from collections import Counter

from casebases.raw import RawColumn
from casebases.schema import Attribute
from casebases.values import MEMBER_JOIN, MISSING_SPELLINGS, match_key, read_date, read_number

_CODE_WORDS = frozenset(
    "id code codes cd nbr no num type zip zipcode postcode site centre center practice ward "  # noqa: SIM905
    "race ethnicity region country icd diag dx diagnosis drg mrn hospital clinic".split()
)
_COUNT_WORDS = frozenset("n num number count total time days years hours age in at per".split())  # noqa: SIM905
_WORDS_ENDING_IN_ID = re.compile(r"(oid|acid|lipid|fluid|covid|morbid|mid|valid|paid|liquid)$")
_LETTERED_CODE = re.compile(r"[A-Za-z]{1,2}\d[\d.]*")
_BAND = re.compile(
    r"(?P<below><=?|≤|under)?[\[(>≥=\s]*(?:more|over)?\s*(?P<low>-?\d+(?:\.\d+)?)\s*"
    r"(?:(?:-|–|,|_|to)\s*(?P<high>\d+(?:\.\d+)?)\s*[\])]?|\+|_?plus)?",
    re.IGNORECASE,
)
_SCALES = (
    ("none", "minimal", "mild", "moderate", "severe", "very severe"),
    ("very low", "low", "medium", "high", "very high"),
    ("very poor", "poor", "fair", "good", "very good", "vgood", "excellent"),
    ("never", "rarely", "sometimes", "often", "always"),
)
_DATE_FORMATS = ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%d-%b-%Y")
_IMAGE_FILE = re.compile(r".+\.(jpe?g|png|tiff?|bmp|webp|heic|dcm)", re.IGNORECASE)


def name_words(name: str) -> list[str]:
    """`patientNbr_2` as ["patient", "nbr"]."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def named_like_code(name: str) -> bool:
    """Whether the name says that its numbers are labels, as `HOSPNUM` and `diag_1` do."""
    words = name_words(name)
    if not words or _COUNT_WORDS.intersection(words[:-1]) or words == ["num"]:
        return False
    last = words[-1]
    if last in _CODE_WORDS or words[0] == "icd":
        return True
    return last.endswith(("num", "code", "nbr", "id")) and not _WORDS_ENDING_IN_ID.search(last)


def known_counts(column: RawColumn) -> Counter[str]:
    """How often each text occurs, gaps left out."""
    counts: Counter[str] = Counter()
    for text, count in zip(column.texts, column.counts().tolist(), strict=True):
        if count and match_key(text) not in MISSING_SPELLINGS:
            counts[text.strip()] += count
    return counts


def infer_kind(name: str, column: RawColumn) -> tuple[Attribute, list[str]]:
    """The attribute as a feature, and anything about the guess that a user should check."""
    counts = known_counts(column)
    if not counts:
        return Attribute(name), ["empty"]
    if all(_IMAGE_FILE.fullmatch(text) for text in counts):
        return Attribute(name, "image"), []
    return (
        _as_number(name, counts)
        or _as_date(name, counts)
        or _as_ordinal(name, counts)
        or _as_set_or_text(name, counts)
        or (Attribute(name), [])
    )


Guess = tuple[Attribute, list[str]] | None


def _as_number(name: str, counts: Counter[str]) -> Guess:
    numbers = {text: read_number(text) for text in counts}
    words = [text for text, number in numbers.items() if number is None]
    plain = [text for text, n in numbers.items() if n is not None and text[0] not in "<>≤≥"]
    stray = sum(counts[word] for word in words)
    if not plain or (stray > 0.1 * counts.total() and len(plain) < 3 * len(words) + 1):
        return None
    distinct = {number for number in numbers.values() if number is not None}
    whole = all(number.is_integer() for number in distinct)
    has_codes = sum(bool(_LETTERED_CODE.fullmatch(word)) for word in words) > 1
    padded = whole and any(re.match(r"0\d", text) for text in plain)
    diagnosis = bool({"icd", "diag", "dx", "code"}.intersection(name_words(name)))
    if has_codes or padded or (named_like_code(name) and (whole or diagnosis)):
        return Attribute(name), ["read as codes, not quantities"]
    if distinct <= {0, 1} or (words and whole and len(distinct) <= 3):
        return Attribute(name), []
    checks = []
    if words:
        examples = ", ".join(map(repr, words[:3]))
        checks.append(f"{stray:,} not a number, read as unknown: {examples}")
    if bounds := [text for text in numbers if text not in words and text[0] in "<>≤≥"]:
        checks.append(f"bounds such as {bounds[0]} are read as their limit")
    return Attribute(name, "number", unknown=words), checks


def _as_date(name: str, counts: Counter[str]) -> Guess:
    fitting = [
        pattern
        for pattern in ("", *_DATE_FORMATS)
        if all(read_date(text, pattern) is not None for text in counts)
    ]
    if len(fitting) == 1 or "" in fitting:
        return Attribute(name, "date", date_format=fitting[0]), []
    if fitting:
        return Attribute(name), ["day or month first? Set kind and date_format in the schema"]
    return None


def _as_ordinal(name: str, counts: Counter[str]) -> Guess:
    levels = list({match_key(text): text for text in counts}.values())
    if not 2 <= len(levels) <= 50:
        return None
    bands = {level: band for level in levels if (band := _BAND.fullmatch(level))}
    if len(bands) == len(levels) and any(band["high"] for band in bands.values()):

        def span(level: str) -> tuple[float, float]:
            band = bands[level]
            low = float(band["low"])
            return (-math.inf, low) if band["below"] else (low, float(band["high"] or low))

        return Attribute(name, "ordinal", levels=sorted(levels, key=span)), []
    for scale in _SCALES:
        if len(levels) > 2 and all(match_key(level) in scale for level in levels):
            ordered = sorted(levels, key=lambda level: scale.index(match_key(level)))
            return Attribute(name, "ordinal", levels=ordered), []
    return None


def _as_set_or_text(name: str, counts: Counter[str]) -> Guess:
    for separator in (MEMBER_JOIN, ";", "|"):
        parts = [part.strip() for text in counts for part in text.split(separator)]
        joined = sum(separator in text for text in counts)
        short = sum(part.count(" ") for part in parts) < 3 * len(parts)
        if joined >= 0.1 * len(counts) and short:
            return Attribute(name, "set", separator="|" if separator == "|" else ";"), []
    wordy = sum(text.count(" ") for text in counts) >= 3 * len(counts)
    noted = {"note", "notes", "comment", "comments", "text"}.intersection(name_words(name))
    if (wordy and len(counts) > 0.3 * counts.total()) or (noted and any(" " in t for t in counts)):
        return Attribute(name, "text"), []
    return None
