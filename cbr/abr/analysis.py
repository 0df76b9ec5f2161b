"""A series of recordings to calls, waves and a threshold, without training."""

from dataclasses import replace

import numpy as np

from cbr.abr.measures import level_features
from cbr.abr.results import Analysis, Level
from signals.abr import artefacts
from signals.abr.calls import Call, make_calls
from signals.abr.detection import weigh_levels
from signals.abr.noise import estimate_noise, response_window
from signals.abr.peaks import follow_waves
from signals.abr.pooling import Average, Grid, pool
from signals.abr.presets import Preset, choose_preset
from signals.abr.waveform import Series
from signals.errors import SignalError

ALPHA = 0.01


def analyse_series(series: Series, preset: str | None = None, alpha: float = ALPHA) -> Analysis:
    """`alpha` is the chance that noise alone is called a response."""
    if not 0 < alpha <= 0.2:
        raise SignalError(f"alpha must be above 0 and at most 0.2, not {alpha:g}.")
    chosen = choose_preset(series.conditions, preset)
    usable, notes = _usable(series, chosen)
    if series.waveforms[0].level_db is None:
        notes.append("The level is not stated, so there is no threshold. Give it with --level.")
    grid = Grid.covering(list(usable.waveforms), chosen.step_ms)
    averages = [pool(waveforms, grid, chosen) for waveforms in usable.by_level().values()]
    window_ms = response_window(averages, grid, chosen)
    window = grid.span(*window_ms)
    levels_db = np.array([average.level_db or 0.0 for average in averages])
    traces = np.array([average.trace[window] for average in averages])
    noises = estimate_noise(averages, grid, chosen, window_ms)
    if count := artefacts.background_levels(traces, levels_db):
        averages = _without_background(averages, count)
        noises = [noise.scaled(1 + 1 / count) for noise in noises]
        notes.append(
            f"The {count} quietest levels show one and the same trace, so it is interference and "
            "not a response. It was subtracted from every level."
        )
    evidence = weigh_levels(averages, noises, window, chosen, alpha)
    calls = make_calls(evidence, noises, chosen, alpha)
    if artefacts.follows_the_stimulus(traces, levels_db):
        calls = [Call(None, "stimulus artefact") if call.present else call for call in calls]
        notes.append(
            "The trace keeps its shape and grows decibel for decibel, as a stimulus artefact or a "
            "cochlear microphonic does. Record again with alternating polarity."
        )
    present = [place for place, call in enumerate(calls) if call.present]
    # Two levels further, for a reader who lowers the threshold.
    present += range(len(calls))[present[-1] + 1 : present[-1] + 3] if present else []
    waves = follow_waves(
        [averages[place].trace for place in present],
        levels_db[present].tolist(),
        [noises[place] for place in present],
        grid.times_ms,
        chosen,
    )
    peaks = dict(zip(present, waves, strict=True))
    levels = [
        Level(
            average.level_db,
            calls[place],
            evidence[place],
            average.trace,
            average.halves,
            noise.rms,
            noise.origin,
            average.recordings,
            average.sweep_count,
            peaks.get(place, {}),
            *level_features(average, grid, chosen, window_ms, noise.rms),
        )
        for place, (average, noise) in enumerate(zip(averages, noises, strict=True))
    ]
    return Analysis(series.conditions, chosen, alpha, grid.times_ms, levels, series.sources, notes)


def _usable(series: Series, preset: Preset) -> tuple[Series, list[str]]:
    """Leave out what could only look like a quiet recording without a response."""
    kept, notes = [], []
    for waveform in (w.without_padding() for w in series.waveforms):
        if not np.ptp(waveform.microvolts):
            cause = "it is flat"
        elif waveform.start_ms > preset.window_ms[0] + 0.5 or waveform.end_ms < preset.shortest_ms:
            cause = (
                f"it runs from {waveform.start_ms:.1f} to {waveform.end_ms:.1f} ms, and the "
                f"{preset.name} preset needs {preset.window_ms[0]:.1f} to {preset.shortest_ms:.1f}"
            )
        else:
            kept.append(waveform)
            continue
        level = series.conditions.decibels(waveform.level_db)
        notes.append(f"A recording ({level}) was left out: {cause}.")
    if not kept:
        raise SignalError(f"No recording can be used. {notes[0]}")
    return Series(tuple(kept)), list(dict.fromkeys(notes))


def _without_background(averages: list[Average], count: int) -> list[Average]:
    shared = np.mean([average.trace for average in averages[-count:]], axis=0)
    return [
        replace(
            a,
            trace=a.trace - shared,
            halves=None if a.halves is None else a.halves - shared,
            sweeps=None if a.sweeps is None else a.sweeps - shared,
        )
        for a in averages
    ]
