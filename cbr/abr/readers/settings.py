"""What a user says about a file that does not say it itself."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from casebases.errors import CaseBaseError
from signals.abr.waveform import Conditions, Reference, Waveform

_MICROVOLTS = {"v": 1e6, "volts": 1e6, "mv": 1e3, "uv": 1.0, "microvolts": 1.0, "nv": 1e-3}
_EARS = {"r": "right", "right": "right", "l": "left", "left": "left"}
_REFERENCES: dict[str, Reference] = {"nhl": "nHL", "spl": "SPL"}
#: With any number or letter that ends the name after it, which counts repeats.
_LEVEL_IN_NAME = re.compile(r"(?<!\d)\d{1,3}(\.\d+)?[ _]?db[ _]?(nhl|spl)?([\W_]*(\d+|[a-d])\W*$)?")
_REPEAT_IN_NAME = re.compile(r"(?<![a-z])(run|rep|repeat|rec|recording|trial|take)[ _-]?\d+")


@dataclass(frozen=True)
class Settings:
    """Each fills a gap. None overrules what a file states."""

    rate_hz: float | None = None
    #: Of the values: V, mV, uV, nV, or a multiple such as "0.01 uV".
    unit: str | None = None
    #: The time of the first sample, where there is no time column.
    start_ms: float | None = None
    level_db: float | None = None
    #: nHL or SPL.
    reference: str | None = None

    def __post_init__(self) -> None:
        if self.unit is not None and microvolts_per(self.unit) is None:
            raise CaseBaseError(f"The unit must be like V, mV, uV or 0.01uV, not {self.unit!r}.")
        if self.reference is not None and self.reference.casefold() not in _REFERENCES:
            raise CaseBaseError(f"The reference must be nHL or SPL, not {self.reference!r}.")

    def complete(self, waveform: Waveform) -> Waveform:
        conditions = waveform.conditions
        if conditions.reference == "unstated" and self.reference:
            conditions = replace(conditions, reference=_REFERENCES[self.reference.casefold()])
        level = self.level_db if waveform.level_db is None else waveform.level_db
        return replace(waveform, conditions=conditions, level_db=level)


def microvolts_per(unit: str) -> float | None:
    found = re.fullmatch(
        r"(\d*\.?\d+(?:e-?\d+)?)?\s*([a-z]+)", unit.strip().casefold().replace("μ", "u")
    )
    if not found or found[2] not in _MICROVOLTS:
        return None
    return float(found[1] or 1) * _MICROVOLTS[found[2]] or None


def ear_of(text: str) -> str:
    word = re.match(r"[a-z]*", text.strip().casefold())
    return _EARS.get(word[0], word[0]) if word else ""


def reference_in(text: str) -> Reference:
    found = re.search(r"(?:db|(?<![a-z]))[ _]?(nhl|spl)(?![a-z])", text.casefold())
    return _REFERENCES[found[1]] if found else "unstated"


def level_in(text: str) -> float | None:
    """The level in a name such as `60`, `L60`, `-5 dB` or `left-60dBnHL`."""
    found = re.fullmatch(r"(?:l|level|db)?[ _]?(-?\d{1,3}(?:\.\d+)?)", text.strip().casefold())
    found = found or re.search(
        r"((?:(?<![a-z\d-])-)?(?<!\d)\d{1,3}(?:\.\d+)?)[ _]?db", text.casefold()
    )
    return float(found[1]) if found else None


def conditions_in(*names: str, **known: Any) -> Conditions:
    """What the names of a plain file and of its column spell out."""
    text = " ".join(names).casefold()
    ears = set(re.findall(r"(?<![a-z])(left|right)(?![a-z])", text))
    tone = re.search(r"(\d+(?:\.\d+)?)[ _]?(k?)hz", text)
    sound = re.search(r"click|chirp", text)
    return Conditions(
        ear=ears.pop() if len(ears) == 1 else "",
        stimulus=sound[0] if sound else "tone" if tone and tone[2] else "",
        # A bare number of hertz is as likely to be the sampling rate.
        frequency_hz=float(tone[1]) * 1000 if tone and tone[2] and not sound else None,
        reference=reference_in(text),
        **known,
    )


def unnamed_subject(path: Path, levels: int) -> str:
    """A file with several levels is a series of its own. Files of one level go by their folder,
    and by the rest of a name that gives the level: `ann_60dB` and `bob_60dB` are two people."""
    if levels > 1:
        return str(path.resolve())
    rest, named = _LEVEL_IN_NAME.subn(" ", path.stem.casefold())
    words = re.findall(r"[^\W_]+", _REPEAT_IN_NAME.sub(" ", rest)) if named else []
    return str(path.resolve().parent / " ".join(words))
