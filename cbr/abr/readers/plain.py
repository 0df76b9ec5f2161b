"""A plain table: an optional time column, then a column for each trace."""

import re
from pathlib import Path

import numpy as np

from casebases.errors import CaseBaseError
from cbr.abr.readers.fields import named_columns
from cbr.abr.readers.settings import (
    Settings,
    conditions_in,
    level_in,
    microvolts_per,
    unnamed_subject,
)
from signals.abr.waveform import HIGHEST_RATE, LOWEST_RATE, Floats, Waveform

_MILLISECONDS = {"s": 1e3, "sec": 1e3, "seconds": 1e3, "ms": 1, "msec": 1, "us": 1e-3}
_TIME = re.compile(r"(time|t|latency|ms|msec|s|sec|seconds)(?![a-z])", re.IGNORECASE)
_INDEX = re.compile(r"(|index|samples?|points?|n|#|unnamed: 0)", re.IGNORECASE)
_REPEAT = re.compile(
    r"(a|b|c|r|odd|even|cond\w*|rare\w*|avg|average|mean"
    r"|(half|buffer|sweep|trial|epoch|run|rep\w*)[ _]?\w{0,6})",
    re.IGNORECASE,
)


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", name.casefold().replace("μ", "u"))


def scale_of(values: Floats, stated: str, settings: Settings) -> float:
    """Microvolts for each unit. Unstated, it is taken only where no other unit could be an ABR."""
    if scale := microvolts_per(stated) or microvolts_per(settings.unit or ""):
        return scale
    size = float(np.median(np.ptp(values, axis=-1)))
    if 0 < size < 2e-5:
        return 1e6
    if 0.02 < size < 20 and (values != np.round(values)).any():
        return 1.0
    raise CaseBaseError("It does not state its unit. Give one, such as --unit uV or --unit 0.01uV.")


def rate_of(settings: Settings) -> float:
    if settings.rate_hz is None:
        raise CaseBaseError("It does not state its sampling rate. Give it in hertz, with --rate.")
    return settings.rate_hz


def _clock(name: str, times: Floats, settings: Settings) -> tuple[float, float]:
    """The rate, and the time of the first sample."""
    step = (times[-1] - times[0]) / max(len(times) - 1, 1)
    if not step > 0 or np.abs(times - times[0] - step * np.arange(len(times))).max() > step / 2:
        raise CaseBaseError("Its times do not rise in equal steps. Is a row missing or repeated?")
    units: list[float] = [_MILLISECONDS[word] for word in _words(name) if word in _MILLISECONDS]
    # The possible rates span less than the factor of 1,000 between units, so at most one fits.
    units = units or [u for u in (1e3, 1, 1e-3) if LOWEST_RATE <= 1000 / (step * u) <= HIGHEST_RATE]
    if not units:
        return rate_of(settings), settings.start_ms or 0.0
    return float(1000 / (step * units[-1])), float(times[0] * units[-1])


def read_plain(text: str, path: Path, settings: Settings) -> list[Waveform]:
    names, values = named_columns(text)
    order = sorted(range(len(names)), key=lambda place: not _TIME.match(names[place]))
    names, values, clock = [names[place] for place in order], values[order], None
    while len(names) > 1 and (np.diff(values[0]) > 0).sum() > 0.9 * len(values[0]):
        if _TIME.match(names[0]) or not (
            _INDEX.fullmatch(names[0]) and values[0, 1] - values[0, 0] == 1
        ):
            clock = _clock(names[0], values[0], settings)
        names, values = names[1:], values[1:]
    if any(_TIME.match(name) for name in names):
        raise CaseBaseError("It needs one time column, which rises in equal steps.")
    rate, start = clock or (rate_of(settings), settings.start_ms or 0.0)
    units = [next((w for w in _words(name) if microvolts_per(w)), "") for name in names]
    stated = set(units) - {""}
    usual = (
        scale_of(values, stated.pop() if len(stated) == 1 else "", settings) if "" in units else 1
    )
    values = values * np.array([microvolts_per(unit) or usual for unit in units])[:, None]
    return _waveforms(names, values, rate, start, path)


def _waveforms(
    names: list[str], values: Floats, rate: float, start: float, path: Path
) -> list[Waveform]:
    levels = [
        level_in(re.sub(r"\s*[(\[]\w?V[)\]]", "", name, flags=re.IGNORECASE)) for name in names
    ]
    if None in levels and len(names) > 1:
        bare = [re.sub(r"[ _(\[]+\w?V[)\]]?$", "", name, flags=re.IGNORECASE) for name in names]
        # Unrelated traces, taken for repeats of one, would be averaged into nonsense.
        if set(levels) != {None} or not all(map(_REPEAT.fullmatch, bare)):
            raise CaseBaseError(
                "Name each column by its level, such as '60 dB', or as repeats of one level: "
                "A and B, or sweep1, sweep2 and so on."
            )
    groups: dict[tuple[float | None, object], list[int]] = {}
    for place, (name, level) in enumerate(zip(names, levels, strict=True)):
        groups.setdefault((level, conditions_in(name, path.stem)), []).append(place)
    subject, waveforms = unnamed_subject(path, len(set(levels))), []
    for (level, _), places in groups.items():
        conditions = conditions_in(names[places[0]], path.stem)
        level = level_in(path.stem) if level is None and "db" in path.stem.casefold() else level
        is_mean = [bool({"avg", "average", "mean"} & set(_words(names[at]))) for at in places]
        # An average beside its own parts is no further recording.
        traces = values[places] if all(is_mean) else values[places][~np.array(is_mean)]
        if len(traces) > 16:
            known = {"start_ms": start, "level_db": level, "conditions": conditions}
            waveforms.append(Waveform.of_sweeps(traces, rate, subject=subject, **known))
        elif len(traces) == 2:
            mean = traces.mean(axis=0)
            waveforms.append(
                Waveform(mean, rate, start, level, conditions, None, traces, subject=subject)
            )
        else:
            waveforms += [
                Waveform(t, rate, start, level, conditions, subject=subject) for t in traces
            ]
    return waveforms
