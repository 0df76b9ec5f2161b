"""A wound over its visits."""

import datetime
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from cbr.wound.assessment import MOST_UNKNOWN, Assessment
from cbr.wound.size import Size

#: A visit counts as four weeks from another within these days.
FOUR_WEEKS = range(21, 36)
NO_CHANGE, WITHHELD = "no clear change", "withheld"


@dataclass(frozen=True)
class Visit:
    photo: str
    date: datetime.date
    size: Size
    shares: dict[str, float]
    unknown: float
    #: A clinician's mask stands behind the size.
    confirmed: bool = False
    #: The black area beside the wound, and whether that has grown as the wound seemed to shrink.
    dark_area: float = 0
    darkened: bool = False
    #: Against the last comparable visit: "smaller", "larger" or "no clear change"; else empty.
    change: str = ""

    @classmethod
    def of(cls, assessment: Assessment) -> "Visit":
        details = assessment.details
        assert details.date
        return cls(
            details.name,
            details.date,
            assessment.size,
            assessment.shares,
            assessment.unknown,
            details.has_mask,
            assessment.dark_area,
        )

    @property
    def obstacle(self) -> str:
        """Why this visit's area is not compared with others, if it is not."""
        if self.size.unit != "cm":
            return "no scale"
        if self.unknown > MOST_UNKNOWN:
            return f"{self.unknown:.0%} of the wound is unknown tissue"
        if self.darkened:
            return "black has appeared beside the wound, and may be necrosis"
        # A wound that was missed must not read as one that has healed.
        return "" if self.size.area or self.confirmed else "no open wound was found"


@dataclass(frozen=True)
class Healing:
    patient: str
    wound: str
    visits: list[Visit]
    #: From the first comparable visit to the latest: "shrinking", "growing", "no clear change",
    #: or "withheld".
    verdict: str
    reason: str
    #: Per cent of the first comparable visit's area; negative when it grew.
    four_week_reduction: float | None = None
    four_week_error: float | None = None
    #: None when it is too early to say, or the verdict is withheld.
    stalled: bool | None = None
    stalled_reason: str = ""
    simulated: bool = False

    def to_dict(self) -> dict[str, Any]:
        visits = [
            {"photo": v.photo, "date": v.date.isoformat(), **asdict(v.size), "shares": v.shares}
            | {"unknown": v.unknown, "change": v.change, "not_compared": v.obstacle}
            for v in self.visits
        ]
        return vars(self) | {"visits": visits}


def _change(before: Visit, after: Visit) -> str:
    difference = after.size.area - before.size.area
    if abs(difference) <= math.hypot(before.size.area_error, after.size.area_error):
        return NO_CHANGE
    return "larger" if difference > 0 else "smaller"


def _has_darkened(before: Visit, after: Visit) -> bool:
    lost = before.size.area - after.size.area
    return _change(before, after) == "smaller" and after.dark_area - before.dark_area > lost / 4


def _reduction(before: Visit, after: Visit) -> tuple[float, float]:
    """Per cent, and its error."""
    ratio = after.size.area / before.size.area
    error = math.hypot(after.size.area_error, ratio * before.size.area_error) / before.size.area
    return 100 * (1 - ratio), 100 * error


def _stated(visit: Visit) -> str:
    return f"{visit.size.area:.2f} cm² on {visit.date}"


def _days(first: Visit, second: Visit) -> int:
    return abs((second.date - first.date).days)


def _four_weeks_from(visit: Visit, others: Sequence[Visit]) -> Visit | None:
    near = [other for other in others if _days(visit, other) in FOUR_WEEKS]
    return min(near, key=lambda other: abs(_days(visit, other) - 28), default=None)


def _stall(compared: list[Visit], target: float) -> tuple[bool | None, str]:
    first, last = compared[0], compared[-1]
    earlier = [visit for visit in compared if _days(visit, last) >= FOUR_WEEKS.start]
    if not earlier:
        return None, ""
    if not last.size.area:
        return False, ""
    recent = _four_weeks_from(last, earlier) or earlier[-1]
    if _change(recent, last) != "smaller":
        return True, f"It is not clearly smaller than {_days(recent, last)} days before."
    if not first.size.area:
        return False, ""
    # A slow start is forgiven once the wound has made up for it.
    reduction, error = _reduction(first, last)
    days = _days(first, last)
    if reduction >= 100 * (1 - (1 - target / 100) ** min(days / 28, 1)):
        return False, ""
    reason = f"It is {reduction:.0f}% smaller after {days} days; the aim is {target:g}% by 28."
    return True, reason + " That is within the measurement error." * (reduction + error >= target)


def judge(patient: str, wound: str, visits: Sequence[Visit], target: float = 50) -> Healing:
    """`target` is the per cent by which a healing wound shrinks in four weeks."""
    listed: list[Visit] = []
    compared: list[Visit] = []
    for visit in sorted(visits, key=lambda visit: visit.date):
        visit = replace(visit, darkened=any(_has_darkened(before, visit) for before in compared))
        if not visit.obstacle:
            visit = replace(visit, change=_change(compared[-1], visit) if compared else "")
            compared.append(visit)
        listed.append(visit)
    if listed[-1].obstacle:
        reason = f"The latest photo cannot be compared: {listed[-1].obstacle}."
        return Healing(patient, wound, listed, WITHHELD, reason)
    first, last = compared[0], compared[-1]
    if first.date == last.date:
        reason = "It takes comparable photos from two days, each with a scale."
        return Healing(patient, wound, listed, WITHHELD, reason)
    verdict = {"smaller": "shrinking", "larger": "growing"}.get(_change(first, last), NO_CHANGE)
    reason = f"From {_stated(first)} to {_stated(last)}."
    least = min(compared, key=lambda visit: visit.size.area)
    if last.change == "larger" or (least is not first and _change(least, last) == "larger"):
        verdict, reason = "growing", f"{reason} It was {_stated(least)}."
    fourth = _four_weeks_from(first, compared) if first.size.area else None
    reduction, error = _reduction(first, fourth) if fourth else (None, None)
    return Healing(
        patient, wound, listed, verdict, reason, reduction, error, *_stall(compared, target)
    )
