"""Numbers as people and laboratories write them: `7,2`, `1 234.5`, `<0.1`, `7.2 %`."""

import math
import re
import unicodedata
from typing import Literal, NamedTuple

Mark = Literal[".", ","]

_PLAIN = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_PARTS = re.compile(
    r"(?P<bound>[<>]=?|[≤≥])? ?(?P<open>\()?(?P<sign>[+-])?[$€£]?"
    r"(?P<digits>[.,]?[0-9](?:[0-9]|[.,' ](?=[0-9]))*\.?)(?P<power>[eE][+-]?[0-9]+)?"
    r"(?(open)\))(?P<minus>-)? ?(?P<unit>.*)"
)
_GROUPED = re.compile(r"([1-9]\d{0,2}([.,' ])\d{3}(?:\2\d{3})*)(?:(?!\2)([.,])(\d+))?")
_DECIMAL = re.compile(r"(\d*)(?:([.,])(\d*))?")
_MEASURE = (
    r"(?:[kdcmμunpf]?(?:g|l|m|mol|eq|iu|u|s|pa|hz|v|gy|osm|cal)\^?[23]?|%|‰|°[cf]?|mm ?hg|cmh2o|"
    r"bpm|db|lbs?|oz|in|ft|cc|cells|copies|units?|beats|breaths|hpf|h|hrs?|1\.73 ?m\^?2|24 ?h|"
    r"(?:sec|second|min|minute|hour|day|week|wk|month|year|yr)s?|[x×*]?10(?:[\^*e]\d+|\d\d?(?=/)))"
)
_UNIT = re.compile(rf"/?{_MEASURE}(?: ?/ ?{_MEASURE})*|[€$£]", re.IGNORECASE)
_TYPOGRAPHY = str.maketrans("−–’", "--'")
_LONGEST = 64


class Written(NamedTuple):
    """A number taken apart."""

    #: As Python reads it. In `1,234` and `1.234`, the mark is taken for a decimal point.
    digits: str
    bound: str = ""
    unit: str = ""
    #: The decimal mark that the spelling shows or implies, if any.
    mark: str = ""
    #: Its one mark could as well separate thousands.
    ambiguous: bool = False

    def settled(self, decimal: str) -> "Written":
        """With an ambiguous mark read as in a file whose decimal mark is `decimal`."""
        digits = self.digits if self.mark == decimal else self.digits.replace(".", "")
        return Written(digits, self.bound, self.unit) if self.ambiguous else self

    def __str__(self) -> str:
        return f"{self.bound}{self.digits} {self.unit}".rstrip()


def split_number(text: str) -> Written | None:
    """The parts of `text`, if it is a number. Whatever follows the digits is taken as its unit."""
    if len(text) > _LONGEST:
        return None
    if text.isdigit() and text.isascii():
        return Written(text)
    text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).strip()
    if not (parts := _PARTS.fullmatch(text)):
        return None
    grouped, decimal = _GROUPED.fullmatch(parts["digits"]), _DECIMAL.fullmatch(parts["digits"])
    if decimal:
        whole, mark, fraction = decimal.groups("")
    elif grouped:
        whole, fraction = grouped[1].replace(grouped[2], ""), grouped[4] or ""
        mark = grouped[3] or {".": ",", ",": "."}.get(grouped[2], "")
    else:
        return None
    sign = "-" if parts["open"] or parts["minus"] or parts["sign"] == "-" else ""
    digits = f"{sign}{whole}{'.' if fraction else ''}{fraction}{parts['power'] or ''}"
    if not math.isfinite(float(digits)) or (parts["minus"] and parts["unit"]):
        return None
    ambiguous = bool(grouped and decimal and not parts["power"])
    return Written(digits, parts["bound"] or "", parts["unit"], mark, ambiguous)


def split_quantity(text: str) -> Written | None:
    """Like `split_number`, but only a known unit may follow, so that `2b` stays a stage."""
    written = split_number(text)
    return written if written and (not written.unit or is_unit(written.unit)) else None


def is_unit(text: str) -> bool:
    # After a number, these letters are more often part of a code.
    return text not in ("M", "S", "H", "V", "G") and bool(_UNIT.fullmatch(unit_key(text)))


def unit_key(unit: str) -> str:
    """What two spellings of a unit share: `mg/dl` and `mg/dL`, `µg` and `ug`, `day` and `days`."""
    key = unicodedata.normalize("NFKC", unit).casefold().replace("μ", "u")
    return re.sub(r"[\s\[\]]|(?<=[a-z]{2})s$", "", key)


def plain_number(text: str) -> float | None:
    """The value of a number in its usual form, quickly."""
    if len(text) <= _LONGEST and _PLAIN.fullmatch(text) and math.isfinite(number := float(text)):
        return number
    return None


def read_number(text: str) -> float | None:
    """The number in `text`, if it is one beyond doubt. A bound such as `>89` is its limit."""
    if (number := plain_number(text)) is not None:
        return number
    written = split_number(text)
    if not written or written.unit or (written.ambiguous and written.mark == ","):
        return None
    return float(written.digits)
