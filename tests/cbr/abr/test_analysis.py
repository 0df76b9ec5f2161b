from dataclasses import replace

import numpy as np
import pytest

from cbr.abr.analysis import analyse_series
from cbr.abr.attribute import describe
from signals.abr.presets import HUMAN, RODENT, WAVES
from signals.abr.simulate import Ear, background, simulate_series
from signals.abr.waveform import Series, Waveform
from signals.errors import SignalError
from tests.benchmarks import accuracy_abr

LEVELS = [80, 60, 50, 40, 30, 20, 10]


def series_of(ear, levels=LEVELS, seed=0, **more):
    more = {"sweep_counts": (4000, 4000)} | more
    return simulate_series(ear, levels, np.random.default_rng(seed), **more)


def changed(series, change):
    """With `change(waveform, traces)` applied to every average and half-average."""
    return Series(
        tuple(
            replace(w, microvolts=change(w, w.microvolts), halves=change(w, w.halves))
            for w in series.waveforms
        )
    )


@pytest.mark.parametrize("preset", [HUMAN, RODENT])
def test_threshold_and_latencies_are_the_simulated_ones(preset):
    ear = Ear(30, preset)
    analysis = analyse_series(series_of(ear), preset.name)
    assert [level.present for level in analysis.levels] == [True] * 5 + [False] * 2
    assert analysis.threshold_text.startswith("30 dB nHL (above")
    for level in analysis.levels[:4]:
        for wave in ("I", "III", "V") if level.level_db == 80 else ("V",):
            true = ear.latencies_ms(level.level_db)[WAVES.index(wave)]
            assert level.peaks[wave].latency_ms == pytest.approx(true, abs=0.25)
    assert not analysis.levels[-1].peaks


def test_a_clear_wave_is_marked_whatever_the_noise_before_it():
    found = [analyse_series(series_of(Ear(30), [80, 60, 40], seed)) for seed in range(60)]
    assert all("V" in level.peaks for analysis in found for level in analysis.levels)


def test_the_ends_of_the_range():
    assert analyse_series(series_of(Ear(100))).threshold_text == "no response up to 80 dB nHL"
    assert analyse_series(series_of(Ear(0))).threshold_text.startswith("at or below 10 dB nHL")


@pytest.mark.parametrize(
    ("threshold", "label"),
    [(40, "ABR 40 dB nHL"), (0, "ABR ≤ 10 dB nHL"), (100, "ABR > 80 dB nHL")],
)
def test_a_stored_series_has_a_short_label(threshold, label):
    assert describe(analyse_series(series_of(Ear(threshold)))).meta["label"] == label


def test_a_small_response_that_noise_hides_is_seldom_called_absent():
    small = (series_of(Ear(30, size=0.7), seed=seed, sweep_counts=(2000,)) for seed in range(30))
    calls = [analyse_series(series).level(30).present for series in small]
    assert calls.count(None) > 3 * calls.count(False)


def test_a_jolt_at_the_quietest_level_does_not_lower_the_threshold():
    quiet = series_of(Ear(30), [60, 40, 35, 30]).waveforms
    jolt = series_of(Ear(25, size=12), [25], sweep_uv=7).waveforms
    analysis = analyse_series(Series(quiet + jolt))
    assert (analysis.level(25).present, analysis.threshold.level_db) == (None, 30)


def test_noise_is_inconclusive_rather_than_absent():
    found = analyse_series(series_of(Ear(30), sweep_uv=60)).to_dict()
    assert {level["present"] for level in found["levels"]} == {None}
    assert (found["threshold_db"], found["threshold"]["kind"]) == (None, "undetermined")


@pytest.mark.parametrize(("preset", "wave"), [(HUMAN, "III"), (RODENT, "III"), (RODENT, "V")])
def test_an_absent_wave_is_not_invented(preset, wave):
    analysis = analyse_series(series_of(Ear(10, preset, missing=(wave,))), preset.name)
    assert "I" in analysis.levels[0].peaks
    assert not any(wave in level.peaks for level in analysis.levels)


@pytest.mark.parametrize(
    ("settings", "origin"),
    [
        ({"sweep_counts": (1000,) * 5}, "repeated recordings"),
        ({"sweep_counts": (4000,)}, "half-averages"),
        ({"sweep_counts": (4000,), "halves": False}, "pre-stimulus window"),
        ({"sweep_counts": (4000,), "halves": False, "span_ms": (0, 20)}, "late window"),
    ],
)
def test_false_detections_are_near_the_stated_rate(settings, origin):
    found = [
        level
        for seed in range(40)
        for level in analyse_series(series_of(Ear(100), seed=seed, **settings), alpha=0.1).levels
    ]
    assert {level.noise_from for level in found} == {origin}
    assert 0.04 < np.mean([level.evidence.p_value < 0.1 for level in found]) < 0.16


def test_noise_that_is_greater_in_the_response_window_is_no_response():
    random, louder = np.random.default_rng(0), 1 + 2 * (np.arange(500) < 250)
    ratios = []
    for _ in range(12):
        sweeps = background(random, 400, 500) * louder
        (level,) = analyse_series(Series((Waveform.of_sweeps(sweeps, 20_000),))).levels
        assert level.noise_from == "sweeps"
        ratios.append(level.evidence.power_ratio)
    assert np.mean(ratios) == pytest.approx(1, abs=0.3)


def test_padding_is_no_quiet_baseline():
    series = series_of(Ear(100), sweep_counts=(4000,), halves=False)
    padded = [replace(w, microvolts=w.microvolts * (w.times_ms > -1)) for w in series.waveforms]
    levels = analyse_series(Series(tuple(padded))).levels
    assert {(level.noise_from, level.present) for level in levels} == {("late window", False)}


def test_one_wild_recording_does_not_spoil_a_level_and_order_changes_nothing():
    good = series_of(Ear(30), [40], sweep_counts=(2000,) * 4).waveforms
    wild = series_of(Ear(30), [40], 1, sweep_counts=(2000,), sweep_uv=80).waveforms
    first, second = (analyse_series(Series(order)) for order in (good + wild, wild + good[::-1]))
    assert first.levels[0].present and first.levels[0].noise_uv < 0.02
    assert first.to_dict() == second.to_dict()


def test_a_click_artefact_in_a_deaf_ear_is_no_response():
    def click(w, traces):
        return traces + 10 ** (w.level_db / 20 - 3) * ((w.times_ms > 0) & (w.times_ms < 0.5))

    assert analyse_series(changed(series_of(Ear(100)), click)).threshold.kind == "no response"


def test_leakage_of_the_stimulus_is_not_called_present():
    def tone(w, traces):
        return traces + 10 ** (w.level_db / 20 - 3) * np.sin(6 * w.times_ms) * (
            abs(w.times_ms - 3) < 3
        )

    analysis = analyse_series(changed(series_of(Ear(100)), tone))
    assert not any(level.present for level in analysis.levels)
    assert "artefact" in analysis.notes[0]


def test_interference_at_every_level_is_not_a_low_threshold():
    hum = changed(series_of(Ear(50)), lambda w, traces: traces + 0.15 * np.sin(2 * w.times_ms))
    assert analyse_series(hum).threshold.level_db in (50, 60)


def test_flat_and_short_recordings_are_refused():
    with pytest.raises(SignalError, match="flat"):
        analyse_series(changed(series_of(Ear()), lambda w, traces: 0 * traces))
    with pytest.raises(SignalError, match="human preset needs"):
        analyse_series(series_of(Ear(), span_ms=(0, 5)))


def test_the_human_set(shared_data):
    wrong, inconclusive, thresholds = accuracy_abr.human(shared_data / "abr")
    assert wrong <= 2 and inconclusive <= 3
    assert all(abs(ours - theirs) <= 5 for ours, theirs in thresholds.values())


def test_the_rodent_sets(shared_data):
    assert abs(accuracy_abr.mouse(shared_data / "abr").threshold.level_db - 20) <= 5
    threshold, errors = accuracy_abr.epl(shared_data / "abr")
    assert abs(threshold - 15) <= 5
    assert np.mean([e <= 0.1 for (kind, db, _), e in errors.items() if db >= threshold]) >= 0.9
