"""What a column's name says about it."""

import re

from casebases.numbers import is_unit

_CODE_WORDS = frozenset(
    "id code codes cd nbr no num type zip zipcode postcode site centre center practice ward "  # noqa: SIM905
    "sex gender marital occupation language religion "
    "race ethnicity region country icd diag dx diagnosis drg mrn hospital clinic".split()
)
_COUNT_WORDS = frozenset(
    "n num number no count total time days weeks months years hours age in at per to since of "  # noqa: SIM905
    "size length duration distance pack packs".split()
)
_ORDINARY_WORD = re.compile(
    r"(oid|acid|lipid|fluid|covid|morbid|mid|valid|paid|liquid|solid|rapid|hybrid|carotid|parotid"
    r"|cuspid|eyelid|rigid|gravid|turbid|flaccid|plasmid|^[btq]id|^(l|gr|a)id"
    r"|sternum|duodenum|jejunum|tympanum|platinum)$"
)
#: CD4 is a count of cells, Cd is cadmium, NO is nitric oxide and ID50 is a dose.
_MEASURED = re.compile(r"(?i:(?<![a-z])cd\d+\W*$|^cd$|id50$)|^NO[23]$|^F?eNO$")


def name_words(name: str) -> list[str]:
    """`patientNbr_2` as ["patient", "nbr"]."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def is_measured(name: str) -> bool:
    """Whether the name is that of a measurement which reads like the name of a code."""
    others = set(name_words(name)) - {"cd", "no", "id"}
    return bool(_MEASURED.search(name)) and _CODE_WORDS.isdisjoint(others)


def named_like_code(name: str) -> bool:
    """Whether the name says that its numbers are labels, as `HOSPNUM` and `diag_1` do."""
    words = name_words(name)
    if not words or _COUNT_WORDS.intersection(words[:-1]) or words == ["num"] or unit_in(name):
        return False
    if is_measured(name):
        return False
    last = words[-1]
    if last in _CODE_WORDS or words[0] == "icd":
        return True
    return last.endswith(("num", "code", "nbr", "id")) and not _ORDINARY_WORD.search(last)


def unit_in(name: str) -> str:
    """The unit in a name such as `glucose (mg/dL)`."""
    found = re.search(r"[(\[]([^()\[\]]{1,30})[)\]]$", name)
    return found[1] if found and is_unit(found[1]) else ""
