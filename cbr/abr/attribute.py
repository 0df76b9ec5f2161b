"""A series of recordings as a case's attribute: what a base keeps of it."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from casebases.errors import CaseBaseError, suggest
from casebases.items import Item
from casebases.schema import Attribute
from cbr.abr.analysis import analyse_series
from cbr.abr.readers import read_series
from cbr.abr.readers.settings import Settings
from cbr.abr.results import Analysis
from cbr.similarity.waveforms import PROFILE, TRACE_MS
from signals.abr.waveform import Conditions, Series, Waveform

_SETTINGS = [setting.name for setting in fields(Settings)]
#: Options that choose among the series in a file.
_CHOICES = ["ear", "channel", "stimulus", "frequency_hz"]
_OPTIONS = ["preset", *_SETTINGS, *_CHOICES]


def load(path: Path, attribute: Attribute) -> tuple[Item, Item]:
    """A file, or a folder with a file for each level, as its media and its features."""
    options = attribute.options
    for name in options.keys() - _OPTIONS:
        raise CaseBaseError(f"A waveform has no option {name!r}. {suggest(name, _OPTIONS)}")
    found = read_series(path, Settings(**{n: options[n] for n in _SETTINGS if n in options}))
    wanted = {name: options[name] for name in _CHOICES if name in options}
    chosen = [s for s in found if wanted.items() <= asdict(s.conditions).items()]
    if len(chosen) != 1:
        raise CaseBaseError(
            f"{path.name} holds {len(chosen)} series where one is needed (it has: "
            f"{'; '.join(str(s.conditions) for s in found[:6])}). Choose one in the attribute's "
            f"options, by {', '.join(_CHOICES)}."
        )
    return items_of(chosen[0], options.get("preset"))


def items_of(series: Series, preset: str | None = None) -> tuple[Item, Item]:
    analysis = analyse_series(series, preset)
    return pack(series), describe(analysis)


def pack(series: Series) -> Item:
    """The recordings, without the subject or the files' names."""
    arrays: dict[str, Any] = {}
    facts = []
    for place, w in enumerate(series.waveforms):
        facts.append([w.rate_hz, w.start_ms, w.level_db, w.sweep_count])
        for part in ("microvolts", "halves", "sweeps"):
            if (values := getattr(w, part)) is not None:
                arrays[f"{part}{place}"] = values.astype(np.float32)
    # Among the arrays, as a base tells media apart by their arrays alone.
    arrays["facts"] = np.array(facts, np.float64)
    arrays["conditions"] = np.frombuffer(repr(series.conditions).encode(), np.uint8)
    return Item(asdict(series.conditions), arrays)


def unpack(media: Item) -> Series:
    def part(name: str) -> Any:
        return media.arrays[name].astype(np.float64) if name in media.arrays else None

    conditions = Conditions(**media.meta)
    return Series(
        tuple(
            Waveform(
                part(f"microvolts{place}"),
                rate,
                start,
                None if np.isnan(level) else level,
                conditions,
                None if np.isnan(sweeps) else int(sweeps),
                part(f"halves{place}"),
                part(f"sweeps{place}"),
            )
            for place, (rate, start, level, sweeps) in enumerate(media.arrays["facts"].tolist())
        )
    )


def describe(analysis: Analysis) -> Item:
    """What series are compared by: the threshold, and the loudest level's trace and waves."""
    top = next((level for level in analysis.levels if level.present), analysis.levels[0])
    threshold, values = analysis.threshold, dict.fromkeys(PROFILE, np.nan)
    if threshold.kind == "no response":
        values["threshold"] = (threshold.above_db or 0) + 10
    elif threshold.level_db is not None and len(analysis.levels) > 1:
        values["threshold"] = threshold.level_db
    if top.present is not None:
        values["response"] = float(top.present)
        values["size"] = np.log2(top.evidence.amplitude_uv * top.present + 0.05)
        for wave in ("I", "III", "V"):
            values[f"wave {wave}"] = float(wave in top.peaks)
            if wave in top.peaks:
                values[f"latency {wave}"] = top.peaks[wave].latency_ms
        values["interval I-V"] = top.intervals_ms.get("I-V", np.nan)
    start, end = analysis.preset.window_ms
    trace = np.interp(TRACE_MS, analysis.times_ms, top.trace, left=0, right=0)
    trace *= (start <= TRACE_MS) & (end >= TRACE_MS)
    meta = {
        "label": f"ABR {threshold.brief(analysis.conditions)}",
        "preset": analysis.preset.name,
        "reference": analysis.conditions.reference,
        "conditions": str(analysis.conditions),
        "threshold": analysis.threshold_text,
        "levels": len(analysis.levels),
    }
    return Item(
        meta, {"profile": np.array(list(values.values())), "trace": trace.astype(np.float32)}
    )
