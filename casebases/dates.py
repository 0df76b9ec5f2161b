"""Dates in their common forms. One that could be day first or month first is never guessed."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

DAY_FIRST, MONTH_FIRST = "%d/%m/%Y", "%m/%d/%Y"
EPOCH = datetime(1970, 1, 1)
#: Fixed, so that a base reads the same in any year: `30` is 1930, and `29` is 2029.
_CENTURY_PIVOT = 30
_SERIAL, _SERIAL_OF_EPOCH = re.compile(r"[345][0-9]{4}(\.[0-9]+)?"), 25569
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number for number, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, 9)
}
_TIME = (
    r"(?:,?[ T:]+(?:at )?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>Z|UTC|GMT|[+-]\d\d:?\d\d)?)?"
)
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_FORMS = [
    re.compile(form + _TIME, re.IGNORECASE)
    for form in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4}|(?<=\d\d\.\d\d\.)\d\d)",
        rf"(?P<first>\d\d?)(?P<mark>[-/])(?P<next>\d\d?)(?P=mark){_YEAR}",
        rf"{_WEEKDAY}{_DAY}\.?[-/ ]?(?P<month>[a-z]{{3,9}})[.,]?[-/ ]?{_YEAR}",
        rf"{_WEEKDAY}(?P<month>[a-z]{{3,9}})\.? {_DAY},? {_YEAR}",
    )
]


def readings(text: str) -> dict[str, datetime]:
    """What `text` may mean: under "" if its form settles that, else under each order that fits."""
    text = text.strip()
    if not 6 <= len(text) <= 64:
        return {}
    with suppress(ValueError, OverflowError):
        return {"": _in_utc(datetime.fromisoformat(text))}
    parts = next((found.groupdict() for form in _FORMS if (found := form.fullmatch(text))), None)
    if parts is None:
        return {}
    if "first" in parts:
        orders = {DAY_FIRST: ("first", "next"), MONTH_FIRST: ("next", "first")}
    else:
        orders = {"": ("day", "month")}
    found_moments = {}
    for order, (day, month) in orders.items():
        with suppress(ValueError, OverflowError):
            found_moments[order] = _moment(parts, parts[day], parts[month])
    return found_moments


def _moment(parts: dict[str, str], day: str, month: str) -> datetime:
    year, hour = int(parts["year"]), int(parts["hour"] or 0)
    if len(parts["year"]) == 2:
        year += 2000 if year < _CENTURY_PIVOT else 1900
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"].lower() == "pm" else 0)
    number = _MONTH_NUMBERS.get(month.lower()) or int(month)
    moment = datetime(year, number, int(day), hour, int(parts["minute"] or 0))
    if (zone := parts["zone"]) and zone[0] in "+-":
        moment = _in_utc(datetime.fromisoformat(moment.isoformat() + zone))
    return moment + timedelta(seconds=float(parts["second"] or 0))


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def read_date(text: str, pattern: str = "") -> float | None:
    """Days since 1970, if `text` follows `pattern` or can mean one date only."""
    moments = readings(text)
    if pattern and pattern not in (DAY_FIRST, MONTH_FIRST):
        with suppress(ValueError, OverflowError, re.error):
            moments[pattern] = _in_utc(datetime.strptime(text, pattern))
    meant = {moments[pattern]} if pattern in moments else set(moments.values())
    return (meant.pop() - EPOCH) / timedelta(days=1) if len(meant) == 1 else None


def serial_date(text: str) -> float | None:
    """Days since 1970, for a date from 1982 to 2064 that a spreadsheet has left as its number."""
    return float(text) - _SERIAL_OF_EPOCH if _SERIAL.fullmatch(text) else None


def write_date(days: float) -> str:
    moment = EPOCH + timedelta(seconds=round(days * 86400))
    return moment.isoformat(sep=" ").removesuffix(" 00:00:00")
