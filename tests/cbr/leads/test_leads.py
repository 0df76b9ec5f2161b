import json

import numpy as np
import pytest

from casebases.errors import CaseBaseError
from cbr.leads.reading import Maps, read_beat
from cbr.leads.study import study_leads
from signals.leads import MapStatistics


def mixed(maps, rank, leads, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(maps, rank)) @ random.normal(size=(rank, leads))


def test_choices_equal_greedy_least_squares():
    maps, chosen = mixed(60, 12, 12) + 5, []

    def left(lead):
        known = np.c_[np.ones(60), maps[:, [*chosen, lead]]]
        return ((maps - known @ np.linalg.lstsq(known, maps)[0]) ** 2).sum()

    for _ in range(6):
        chosen.append(min(set(range(12)) - set(chosen), key=left))
    assert MapStatistics.of(maps).select(6) == chosen


def test_rank_r_needs_r_leads_and_a_dead_lead_is_never_chosen():
    maps = np.c_[np.full(80, 0.1), mixed(80, 4, 20)]
    steps = study_leads(Maps([maps]), 10).reconstruction
    assert len(steps) == 4 and "1" not in [step.lead for step in steps]
    assert steps[3].rms_error < 1e-9 < 0.1 < steps[2].rms_error


def test_a_small_lead_that_carries_the_class_comes_first_for_diagnosis_alone(run, tmp_path):
    values, sick = mixed(60, 8, 8), np.arange(60) % 2
    values[:, 5] = 0.01 * sick + values[:, 5] / 2000
    rows = [
        ",".join([*map(str, row), "yes" if s else "no"])
        for row, s in zip(values, sick, strict=True)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["a,b,c,d,e,f,g,h,mi", *rows]))
    found = json.loads(run("leads", tmp_path / "t.csv", "--outcome", "mi", "-n", 1, "--json").out)
    assert (found["diagnosis"][0]["lead"], found["diagnosis"][0]["accuracy"]) == ("f", 1)
    assert found["reconstruction"][0]["accuracy"] < 0.75
    assert found["agreement"] == {"shared": [], "expected_by_chance": 0.125, "p_value": 1}


def test_neither_the_search_nor_a_patients_own_records_flatter_the_accuracy():
    random = np.random.default_rng(0)
    features = np.repeat(random.normal(size=(60, 30, 1)), 4, axis=0)
    classes, patients = np.repeat(np.arange(60) % 2, 4), np.repeat(np.arange(60), 4)
    study = study_leads(Maps([f.T for f in features], None, features, classes, patients), 3)
    assert study.diagnosis[-1].accuracy < 0.68


def test_labelled_beats(run, tmp_path):
    for record in range(20):
        beat = mixed(12, 4, 4, record)
        beat[:, 2] += 20 * (record % 2)
        np.savetxt(tmp_path / f"{record}.csv", beat, delimiter=",")
    (tmp_path / "t.csv").write_text("file,mi\n" + "".join(f"{r}.csv,{r % 2}\n" for r in range(20)))
    assert (
        "The two choices share 1 (3)"
        in run("leads", tmp_path / "t.csv", "--outcome", "mi", "-n", 1).out
    )


def test_a_header_and_a_time_column_are_not_leads(tmp_path):
    (tmp_path / "b.csv").write_text("Beat 1\ntime (ms);V1;V2\n0;1,5;2\n1;3;4\n2;5;6\n")
    values, names = read_beat(tmp_path / "b.csv")
    assert (values[0].tolist(), names) == ([1.5, 2], ["V1", "V2"])
    with pytest.raises(CaseBaseError, match="at least 10 maps"):
        study_leads(tmp_path / "b.csv")


def test_four_of_the_six_limb_leads_are_redundant(shared_data):
    steps = study_leads(shared_data / "leads" / "s0010_re.hea", 11).reconstruction
    assert len({step.lead for step in steps} & {"i", "ii", "iii", "avr", "avl", "avf"}) == 2
    assert steps[-1].rms_error < 0.001
