import numpy as np
import pandas as pd
import pytest

import cbr

DROPS = [{"step": f"drop-{kind}"} for kind in ("constant", "sparse", "duplicate", "derived")]


def test_idle_columns_go_and_measured_ones_stay():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": random.integers(20, 90, 200),
            "sex": random.choice(["F", "M"], 200),
            "height": random.normal(1.7, 0.1, 200).round(2),
            "weight": random.normal(80, 14, 200).round(1),
            "systolic": random.integers(100, 180, 200),
            "ticked": random.choice(["x", "x", "x", ""], 200),
        }
    )
    frame["diastolic"] = (0.6 * frame.systolic + random.normal(0, 4, 200)).round()
    frame["high"] = np.where(frame.systolic >= 140, "yes", "no")
    measured = list(frame)
    frame = frame.assign(
        ward="A",
        gender=frame.sex.map({"F": "female", "M": "male"}),
        bmi=(frame.weight / frame.height**2).round(1),
        pulse_pressure=frame.systolic - frame.diastolic,
        band=np.where(frame.age > 65, "old", "young"),
        rare=np.where(np.arange(200) < 20, frame.age, np.nan),
    )
    cleaned = cbr.clean(frame, DROPS, keep=["high"])
    assert list(cleaned.table.columns) == measured
    assert "Dropped bmi: it is a product of powers of height, weight." in cleaned.log


def test_join_stay_and_threshold_from_the_command(run, tmp_path):
    visits, people, out = (tmp_path / name for name in ("v.csv", "p.csv", "out.csv"))
    visits.write_text(
        "patient;in;out;HbA1c\nA;28.02.2020;01.03.2020;7,5\nA;14.05.2021;;7,6\nB;20.01.2020;20.01.2020;\n"
    )
    people.write_text("Patient,target\na ,7\nC,8\n")
    steps = ["--join", people, "--on", "patient", "--stay", "days=in..out"]
    done = run("clean", visits, out, *steps, "--threshold", "poor=HbA1c>7.5")
    assert "2 rows matched, 1 did not" in done.out
    result = pd.read_csv(out, dtype=str, keep_default_na=False)
    assert list(result) == ["patient", "in", "target", "days", "poor"]
    assert result.to_numpy()[:, 2:].tolist() == [["7", "2", "no"], ["7", "", "yes"], ["", "0", ""]]
    assert "exists already" in run("clean", visits, out, *steps).err
    assert "several rows" in run("clean", visits, out, "--join", visits, "--on", "patient").err
    assert "row 2, in is before out" in run("clean", visits, out, "--stay", "d=out..in").err


def test_a_recipe_file_and_its_mistakes(tmp_path):
    frame = pd.DataFrame({"a1c": [">8", "Norm", "None"], "value": [8, 7, 6], "target": [8, 8, 5]})
    (recipe := tmp_path / "steps.toml").write_text(
        """keep = ["value"]
        [[clean]]
        step = "regroup"
        name = "control"
        column = "a1c"
        groups = { bad = [">8"], good = ["norm"] }
        [[clean]]
        step = "threshold"
        name = "over"
        column = "value"
        over = "target"
        inclusive = true"""
    )
    rows = cbr.clean(frame, recipe).table.rows(["value", "control", "over"])
    assert rows == [("8", "bad", "yes"), ("7", "good", "no"), ("6", "", "yes")]
    with pytest.raises(cbr.CaseBaseError, match="over: Input should be less than 1"):
        cbr.clean(frame, [{"step": "drop-sparse", "over": 50}])
    with pytest.raises(cbr.CaseBaseError, match="'Norm' is not a number"):
        cbr.clean(frame, [{"step": "threshold", "name": "n", "column": "a1c", "over": 7}])


def test_a_quoted_target_is_a_number_and_empty_settings_are_refused(tmp_path):
    cases = pd.DataFrame({"lab": [6.5, 8.5, 7.5]})
    step = {"step": "threshold", "name": "high", "column": "lab", "over": "7.5"}
    assert cbr.clean(cases, [step]).table.columns["high"].cells() == ["no", "yes", "no"]
    with pytest.raises(cbr.CaseBaseError, match="Give a name"):
        cbr.clean(cases, [step | {"name": " "}])
    (tmp_path / "steps.toml").touch()
    with pytest.raises(cbr.CaseBaseError, match="no steps"):
        cbr.clean(cases, tmp_path / "steps.toml")


def test_a_join_keeps_ids_apart_that_differ_only_in_case(run, tmp_path):
    (tmp_path / "a.csv").write_text("patient,age\nxaB,50\nxAb,60\n")
    (tmp_path / "b.csv").write_text("patient,target\nxAb,7\nxaB,8\n")
    run(
        "clean",
        tmp_path / "a.csv",
        tmp_path / "out.csv",
        "--join",
        tmp_path / "b.csv",
        "--on",
        "patient",
    )
    assert pd.read_csv(tmp_path / "out.csv")["target"].tolist() == [8, 7]
