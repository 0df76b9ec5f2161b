import json
import shutil

import numpy as np
import pytest
from rich.cells import cell_len

import cbr
from casebases.schema import Attribute, Schema
from cbr.abr.labelled import LabelledLevels
from cbr.abr.stored import CORRECTIONS, Recordings
from cbr.demo.hearing import add_demo_abr
from cbr.retrieve.index import Index
from cbr.similarity.waveforms import warped_costs
from signals.abr.simulate import Ear
from tests.cbr.abr import exports
from tui.views.traces import traces_view

LEVELS = [80, 60, 40, 20]
THRESHOLDS = [15, 35, 55, 75] * 3


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clinic")
    cases, labels = ["id,patient,age,abr"], ["file,subject,level_db,present"]
    for case, threshold in enumerate(THRESHOLDS, 1):
        traces = exports.simulated(LEVELS, case, Ear(threshold), sweep_counts=(12_000,))
        name = f"{exports.NAME}{case}.xml"
        (folder / name).write_text(exports.eclipse(LEVELS, traces, 20_000))
        cases.append(f"{case},p{case % 8},{40 + case},{name}")
        labels += [f"{name},p{case},{db},{int(db >= threshold)}" for db in LEVELS]
    (folder / "cases.csv").write_text("\n".join(cases))
    (folder / "labels.csv").write_text("\n".join(labels))
    schema = Schema((Attribute("abr", "waveform"),))
    cbr.import_cases(
        folder / "base.cbr", folder / "cases.csv", id="id", patient="patient", schema=schema
    )
    return folder


@pytest.fixture
def base(folder, tmp_path):
    with cbr.Reasoner.open(shutil.copy(folder / "base.cbr", tmp_path)) as reasoner:
        yield reasoner


def test_the_base_holds_no_name(folder):
    assert exports.NAME.encode() not in (folder / "base.cbr").read_bytes()


def test_a_query_by_recording_finds_the_same_threshold(base, folder):
    answer = base.query({"abr": str(folder / f"{exports.NAME}2.xml")}, k=3)
    assert sorted(case["id"] for case in answer.to_dict()["cases"]) == ["10", "2", "6"]


@pytest.mark.parametrize("measure", ["features", "correlation", "dtw"])
def test_similar_recordings_leave_out_the_patients_own(base, measure):
    found = Recordings(base).similar("4", 12, measure=measure)
    assert found[0].case_id == "8"
    assert {"4", "12"}.isdisjoint(entry.case_id for entry in found)


def naive_warp(a, b, reach):
    cost = {(-1, -1): 0.0}
    for i, j in np.ndindex(len(a), len(b)):
        if abs(i - j) <= reach:
            before = min(cost.get(at, np.inf) for at in ((i - 1, j), (i, j - 1), (i - 1, j - 1)))
            cost[i, j] = (a[i] - b[j]) ** 2 + before
    return cost[len(a) - 1, len(b) - 1]


@pytest.mark.parametrize("reach", [0, 3, 40])
def test_warping_equals_the_naive_recursion(reach):
    traces = np.random.default_rng(0).normal(size=(4, 20))
    expected = [naive_warp(traces[0], trace, reach) for trace in traces]
    np.testing.assert_allclose(warped_costs(traces[0], traces, reach), expected)


def test_bounded_search_equals_brute_force(base):
    base.set_schema(base.schema.change("abr", measure={"name": "dtw"}))
    table = base.table
    bounded, exact = Index(table), Index(table)
    assert bounded.lookups[0].bounded
    warping, everything = exact.lookups[0], np.arange(len(THRESHOLDS))
    warping.bounded = False
    warping.similarities = lambda queries, query: warping.refine(queries, query, everything)
    assert (bounded.lookups[0].prepare(table) > exact.lookups[0].prepare(table) + 1e-3).any()
    ours, theirs = (index.nearest(table, 3, own=table.groups) for index in (bounded, exact))
    np.testing.assert_array_equal(ours.positions, theirs.positions)
    np.testing.assert_allclose(ours.distances, theirs.distances)


def test_thresholds_of_different_references_are_not_compared(base, tmp_path):
    scores = []
    for levels in ([80, 60, 40, 20], [120, 100, 80, 60]):
        text = exports.plain([f"{db} dB SPL" for db in levels], exports.simulated(LEVELS), 20_000)
        (tmp_path / "a.csv").write_text(text, encoding="utf-8")
        scores.append([e.similarity for e in Recordings(base).similar(file=tmp_path / "a.csv")])
    assert scores[0] == pytest.approx(scores[1])


def test_corrections_are_kept_undone_and_deleted_with_the_case(base):
    recordings = Recordings(base)
    assert recordings.analyse("3").threshold.level_db == 60
    recordings.change_call("3", 20, True)
    recordings.move_peak("3", 20, "V", 8.5)
    with pytest.raises(cbr.CaseBaseError, match="out of order"):
        recordings.move_peak("3", 20, "III", 9)
    with cbr.CaseBase.open(base.store.path) as again:
        analysis = Recordings(again).analyse("3")
    assert (analysis.threshold.level_db, analysis.level(20).peaks["V"].latency_ms) == (20, 8.5)
    assert recordings.listing()[2].threshold.startswith("at or below 20")
    assert not any(peak.corrected for peak in recordings.undo("3").level(20).peaks.values())
    recordings.change_call("4", 20, False)
    assert LabelledLevels.read(base.store.path).calls.tolist() == [True, False]
    base.delete("3")
    assert len(base.store.listing(CORRECTIONS)) == 1


def test_trained_models_beat_the_majority_on_other_people(run, folder):
    found = json.loads(run("abr", "train", folder / "labels.csv", "--json").out)
    assert (found["levels"], found["people"]) == (48, 12)
    majority = found["methods"].pop("majority")["accuracy"]
    assert min(score["accuracy"] for score in found["methods"].values()) > majority + 0.15


def test_analyse_prints_json_and_keeps_an_existing_plot(run, folder, tmp_path):
    command = ["abr", "analyse", folder / f"{exports.NAME}2.xml", "--plot", tmp_path / "a.svg"]
    result = run(*command, "--json", "--train", folder / "labels.csv", "--method", "knn")
    (series,) = json.loads(result.out)["series"]
    assert series["threshold_db"] == 40
    assert [level["present"] for level in series["levels"]] == [True, True, True, False]
    assert series["trained"]["knn"][0] > 0.5 > series["trained"]["knn"][3]
    assert "exists already" in run(*command).err


def test_the_commands_on_a_base(run, base):
    path = base.store.path
    corrected = run("abr", "correct", path, 2, "--level", 40, "--call", "absent")
    assert "Threshold: 60 dB" in corrected.out
    assert "set by a reader" in run("abr", "show", path, 2).out
    assert "(corrected)" in run("abr", "list", path).out
    assert "Similarity" in run("abr", "similar", path, "--case", 2).out
    assert (
        "No recording has 45 dB"
        in run("abr", "correct", path, 2, "--level", 45, "--call", "absent").err
    )


@pytest.mark.parametrize(("width", "height"), [(40, 5), (78, 18), (158, 45)])
def test_the_traces_fit_their_size_and_show_the_selected_level(base, width, height):
    lines = traces_view(Recordings(base).analyse("1"), width, height, 3, "V").plain.splitlines()
    assert len(lines) <= height and max(map(cell_len, lines)) <= width
    assert any(line.startswith("▸  20 +") for line in lines)


def test_a_file_of_two_ears_needs_a_choice(base, tmp_path):
    text = exports.eclipse(LEVELS, exports.simulated(LEVELS), 20_000, ("Left", "Right"))
    (tmp_path / "both.xml").write_text(text)
    with pytest.raises(cbr.CaseBaseError, match="2 series"):
        base.retain({"abr": str(tmp_path / "both.xml")})
    base.set_schema(base.schema.change("abr", options={"ear": "left"}))
    assert (
        Recordings(base).analyse(base.retain({"abr": str(tmp_path / "both.xml")})).conditions.ear
        == "left"
    )


def test_demo_series_have_a_true_baseline(make_base):
    path = make_base(
        "visit,patient,age,complications\n1,a,50,none\n2,a,51,none\n3,b,70,neuropathy\n",
        id="visit",
        patient="patient",
    )
    add_demo_abr(path)
    with cbr.CaseBase.open(path) as base:
        assert [entry.case_id for entry in Recordings(base).listing()] == ["1", "3"]
        assert Recordings(base).analyse("1").levels[0].baseline_from == "pre-stimulus window"
