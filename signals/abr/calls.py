"""From each level's evidence to its call, and from the calls to a threshold."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtri

from signals.abr.detection import Evidence
from signals.abr.noise import Noise
from signals.abr.presets import Preset
from signals.abr.waveform import Conditions

#: How far one level can argue for and against a response, in standard deviations.
_MOST_FOR, _MOST_AGAINST, _MOST_AGAINST_IF_NOISY = 3.0, 2.0, 0.75
#: Under a response, "absent" has to rule out one this many times the smallest that is accepted.
_RULED_OUT = 1.5


@dataclass(frozen=True)
class Call:
    #: None when inconclusive.
    present: bool | None
    reason: str
    #: Whether the call is clear of the borderline.
    firm: bool = True


@dataclass(frozen=True)
class Threshold:
    kind: Literal["measured", "at or below", "no response", "undetermined"]
    #: The lowest level with a response.
    level_db: float | None = None
    #: It lies above the first and no higher than the second; None is an open end.
    above_db: float | None = None
    at_most_db: float | None = None

    def brief(self, conditions: Conditions) -> str:
        if self.kind == "undetermined":
            return "undetermined"
        if self.kind == "no response":
            return f"> {conditions.decibels(self.above_db)}"
        return "≤ " * (self.kind == "at or below") + conditions.decibels(self.level_db)

    def describe(self, conditions: Conditions) -> str:
        decibels = conditions.decibels
        if self.kind == "undetermined":
            return "undetermined"
        if self.kind == "no response":
            return f"no response up to {decibels(self.above_db)}"
        if self.kind == "at or below":
            return f"at or below {decibels(self.level_db)}, the lowest level"
        ends = [
            "no quieter level is clearly absent"
            if self.above_db is None
            else f"above {self.above_db:g}",
            "no level is clearly present"
            if self.at_most_db is None
            else f"at most {self.at_most_db:g}",
        ]
        return f"{decibels(self.level_db)} ({', '.join(ends)})"


def make_calls(
    evidence: list[Evidence], noises: list[Noise], preset: Preset, alpha: float
) -> list[Call]:
    """For levels, loudest first. A response does not vanish as the sound gets louder, so the
    levels are cut in two where the evidence above the cut is greatest."""
    p_values = np.clip([e.p_value for e in evidence], 1e-300, 1 - 1e-9)
    is_quiet = np.array([noise.rms <= preset.quiet_uv for noise in noises])
    margins = ndtri(alpha) - ndtri(p_values)
    margins[[e.amplitude_uv < preset.smallest_uv for e in evidence]] = -_MOST_AGAINST
    against = np.where(is_quiet, _MOST_AGAINST, _MOST_AGAINST_IF_NOISY)
    cut = int(np.argmax(np.r_[0, np.cumsum(np.clip(margins, -against, _MOST_FOR))]))
    calls: list[Call] = []
    for level, margin in enumerate(margins.tolist()):
        is_under_absent = any(call.present is False for call in calls)
        could_hide = (evidence[level].at_most_uv or 0) > _RULED_OUT * preset.smallest_uv
        if level < cut and margin > 0:
            call = Call(True, "stands out from the noise", firm=margin > 0.75 or level < cut - 1)
        elif level < cut:
            has_vanished = evidence[level].amplitude_uv < evidence[level + 1].amplitude_uv / 2
            call = Call(True, "weak here, but a quieter level responds")
            if has_vanished:
                call = Call(None, "flat, though a quieter level responds: record again")
        elif margin > _MOST_FOR / 2:
            call = Call(None, "stands out, but louder levels do not: record again")
        elif margin > 0 and not is_under_absent:
            call = Call(None, "borderline, and louder levels are too noisy: record more")
        elif margin > 0 or not is_quiet[level]:
            call = Call(None, "too noisy: record more")
            if is_under_absent:
                call = Call(False, "a louder level has no response", firm=False)
        elif cut and could_hide and not is_under_absent:
            call = Call(None, "the noise could hide a small response: record more")
        else:
            # A response at its very threshold shows only in a recording that is quieter still.
            is_firm = margin < -0.75 and noises[level].rms <= preset.quiet_uv / 2
            call = Call(False, "nothing stands out in a quiet recording", is_firm)
        calls.append(call)
    for level in reversed(range(cut)):
        found = evidence[level]
        louder = [above.amplitude_uv for above in evidence[max(level - 2, 0) : level]]
        if not is_quiet[level] and found.amplitude_uv > 2 * max(louder, default=np.inf):
            calls[level] = Call(None, "noisy, and far larger than at louder levels: record again")
        elif found.power_ratio < preset.readable_ratio and (found.match or 1) ** 2 < 0.5:
            calls[level] = Call(None, "detectable, but too faint to read: record more")
        else:
            break
    return calls


def find_threshold(levels_db: list[float | None], calls: list[Call]) -> Threshold:
    """The quietest response that has no absent level above it, or else the quietest of all."""
    known = [(db, call) for db, call in zip(levels_db, calls, strict=True) if db is not None]
    present = [db for db, call in known if call.present]
    absent = [db for db, call in known if call.present is False]
    if not present:
        return Threshold("no response", None, max(absent)) if absent else Threshold("undetermined")
    level = min([db for db in present if db > max(absent, default=-np.inf)] or present)
    at_most = min((db for db, c in known if c.present and c.firm and db >= level), default=None)
    if level == known[-1][0]:
        return Threshold("at or below", level, None, at_most)
    below = [(db, call) for db, call in known if call.present is False and db < level]
    # A doubtful absence leaves room for a response, but a second one beneath it does not.
    sure = [db for place, (db, call) in enumerate(below) if call.firm or place]
    return Threshold("measured", level, max(sure, default=None), at_most)
