"""The figures of docs/abr-methods.md on real recordings, and the waves on simulated ones."""

import csv
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np

from cbr.abr.analysis import analyse_series
from cbr.abr.files import analyse_abr
from cbr.abr.readers import read_series
from signals.abr.presets import HUMAN, RODENT, WAVES
from signals.abr.simulate import Ear, simulate_series
from signals.abr.waveform import Series
from tests.benchmarks.harness import DATA

MOUSE = {"rate_hz": 1e6 / 40.96, "unit": "0.01 uV"}


def labels(folder):
    return list(csv.DictReader((folder / "labels.csv").read_text().splitlines()))


def human(data):
    """Calls that contradict the raters, inconclusive calls, and our and the readers' thresholds."""
    analysed = cache(lambda person: analyse_abr(data / "human-smartep" / person)[0])
    wrong, inconclusive, thresholds = 0, 0, {}
    for row in labels(data / "human-smartep"):
        analysis = analysed(row["subject"])
        present = analysis.level(float(row["level_db"])).present
        wrong += present == (row["present"] == "0")
        inconclusive += present is None
        readers = float(row["wang_median_threshold_db"])
        thresholds[row["subject"]] = analysis.threshold.level_db, readers
    return wrong, inconclusive, thresholds


def single_recordings(data):
    """Contradictions, inconclusive calls and all calls, given one recording at each level."""
    raters = {
        (r["subject"], float(r["level_db"])): r["present"] == "1"
        for r in labels(data / "human-smartep")
    }
    calls = []
    for person in sorted({person for person, _ in raters}):
        levels = read_series(data / "human-smartep" / person)[0].by_level().values()
        longest = [[w for w in level if w.sweep_count == 2000] for level in levels]
        for turn in range(3):
            analysis = analyse_series(Series(tuple(w[turn % len(w)] for w in longest)))
            calls += [(x.present, raters[person, x.level_db]) for x in analysis.levels]
    wrong = sum(ours == (not theirs) for ours, theirs in calls)
    return wrong, sum(ours is None for ours, _ in calls), len(calls)


def mouse(data):
    return analyse_abr(data / "mouse-sweeps" / "wt-01_16kHz.npz", **MOUSE)[0]


def epl(data):
    """The threshold, and each labelled peak's (P) and trough's (N) error; infinite if unmarked."""
    (analysis,) = analyse_abr(data / "epl-cfts" / "ABR-52-3")
    errors = {}
    for row in labels(data / "epl-cfts"):
        level = analysis.level(float(row["level_db"]))
        for number, wave in enumerate(WAVES, 1):
            for kind, name in (("P", "latency_ms"), ("N", "trough_ms")):
                if text := row[f"{kind}{number}_ms"]:
                    found = getattr(level.peaks.get(wave), name, np.inf)
                    errors[kind, level.level_db, wave] = abs(found - float(text))
    return analysis.threshold.level_db, errors


def missing_waves(preset, series=100):
    """For each wave taken out of the simulation, the share of series that mark it all the same."""
    random, marked = np.random.default_rng(0), Counter()
    for wave in ("I", "III", "V"):
        for _ in range(series):
            size, delay = random.lognormal(0, 0.2), random.normal(0, 0.12)
            ear = Ear(random.choice([10, 20, 40]), preset, size, delay, missing=(wave,))
            made = simulate_series(ear, [80, 70, 60, 50], random, sweep_counts=(2000, 2000))
            marked[wave] += any(wave in x.peaks for x in analyse_series(made, preset.name).levels)
    return {wave: count / series for wave, count in marked.items()}


def faint_waves(series=100):
    """Of simulated rodent series: the share of waves within 0.1 ms, and the share of series that
    go on marking a wave that is gone from the three quietest levels."""
    random, close, marked = np.random.default_rng(0), [], []
    setup = {"halves": False, "span_ms": (0, 8.5), "sweep_uv": 4}
    for _ in range(series):
        ear, gone = Ear(20, RODENT, random.lognormal(0, 0.2)), random.choice(WAVES)
        whole = simulate_series(ear, [70, 60, 50, 40, 35, 30, 25, 20], random, **setup)
        for level in analyse_series(whole, "rodent").levels:
            found = [getattr(level.peaks.get(wave), "latency_ms", np.inf) for wave in WAVES]
            close += list(np.abs(found - ear.latencies_ms(level.level_db)) <= 0.1)
        quiet = simulate_series(replace(ear, missing=(gone,)), [30, 25, 20], random, **setup)
        levels = analyse_series(Series(whole.waveforms[:5] + quiet.waveforms), "rodent").levels
        marked.append(any(gone in level.peaks for level in levels[5:]))
    return float(np.mean(close)), float(np.mean(marked))


if __name__ == "__main__":
    print("Human (contradictions, inconclusive, thresholds):", human(DATA / "abr"))
    print("One recording a level:", single_recordings(DATA / "abr"))
    print("Mouse:", mouse(DATA / "abr").threshold_text)
    threshold, errors = epl(DATA / "abr")
    print("EPL threshold:", threshold)
    for kind in "PN":
        every = np.array([e for key, e in errors.items() if key[0] == kind])
        called = sum(key[0] == kind and key[1] >= threshold for key in errors)
        print(
            f"  {kind}: {(every <= 0.1).sum()} within 0.1 ms of {np.isfinite(every).sum()} marked, "
            f"{called} labelled at levels called present and {len(every)} labelled in all"
        )
    print("Faint rodent waves (within 0.1 ms, marked when gone):", faint_waves())
    for preset in (HUMAN, RODENT):
        print(f"Missing waves marked, {preset.name}:", missing_waves(preset))
