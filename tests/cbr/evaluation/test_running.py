import csv
import json
import re
from html import unescape
from importlib.metadata import EntryPoint, EntryPoints
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import cbr
from cbr.reasoner.ontologies import Ontologies

METHODS = ["c45", "mlp:epochs=5"]


def test_an_interrupted_run_resumes_to_the_same_result(clinic):
    def interrupt(task, done, total):
        if task == "Fitting" and done == 5:
            raise KeyboardInterrupt

    whole = cbr.evaluate(clinic, METHODS, folds=3)
    for edit in (False, True):
        with pytest.raises(KeyboardInterrupt):
            cbr.evaluate(clinic, METHODS, folds=3, progress=interrupt)
        if edit:
            with cbr.CaseBase.open(clinic) as base:
                base.revise(3, {"x": 9})
        again = cbr.evaluate(clinic, METHODS, folds=3)
        assert again.resumed == (0 if edit else 5)
        assert (again.to_dict() == whole.to_dict()) != edit
    assert not Path(f"{clinic}.resume").exists()


def test_processes_and_a_dask_cluster_give_the_same_result(clinic):
    distributed = pytest.importorskip("distributed")
    here = cbr.evaluate(clinic, METHODS, folds=2, jobs=1).to_dict()
    assert cbr.evaluate(clinic, METHODS, folds=2, jobs=2).to_dict() == here
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, **local
    ) as up:
        there = cbr.evaluate(clinic, METHODS, folds=2, scheduler=up.scheduler_address)
    assert there.to_dict() == here


def test_the_command_writes_a_report_that_repeats_the_run(clinic, run, tmp_path):
    page, table, cases = (tmp_path / name for name in ("r.html", "r.csv", "p.csv"))
    options = ["--method", "c45", "--folds", 2, "--subgroup", "site", "--response", "site"]
    outputs = ["--html", page, "--csv", table, "--predictions", cases]
    first = json.loads(run("evaluate", clinic, *options, *outputs, "--json").out)
    assert list(first["methods"]) == ["c45", "majority"]
    row = next(csv.DictReader(table.read_text().splitlines()))
    assert float(row["auc"]) == first["methods"]["c45"]["auc"]
    told = pd.read_csv(cases)
    assert (told.c45 == told.observed).mean() == first["methods"]["c45"]["accuracy"]
    html = page.read_text()
    assert "<b>" not in html and "&lt;b&gt;" in html and "TRIPOD+AI" in html
    assert all(source.startswith("data:") for source in re.findall('src="(.*?)"', html))
    (again := tmp_path / "again.toml").write_text(unescape(re.search("<pre>(.*?)<", html, re.S)[1]))
    assert json.loads(run("evaluate", again, "--json").out) == first
    assert "exists already" in run("evaluate", clinic, *outputs).err
    assert "<b>$e^$ [/]" in run("evaluate", clinic, *options).out
    with cbr.CaseBase.open(clinic) as base:
        base.delete(1)
        latest = cbr.latest_evaluation(base)
    assert (latest["methods"]["c45"]["auc"], latest["changed_since"]) == (float(row["auc"]), 1)
    assert run("tree", clinic).out.startswith("IF x ")


def test_an_installed_estimator_and_validator_are_found_by_name(clinic, monkeypatch):
    offered = EntryPoints(
        [
            EntryPoint(
                "lda", "sklearn.discriminant_analysis:LinearDiscriminantAnalysis", "cbr.methods"
            ),
            EntryPoint("grouped", "sklearn.model_selection:GroupKFold", "cbr.validators"),
        ]
    )
    for module in ("cbr.reuse.methods.registry", "cbr.evaluation.splits"):
        monkeypatch.setattr(f"{module}.entry_points", offered.select)
    found = cbr.evaluate(clinic, "lda", split="grouped")
    assert found.validation == "the 5 folds of GroupKFold" and found.methods["lda"]["auc"] > 0.75


def test_every_example_is_a_valid_experiment():
    paths = sorted((Path(__file__).parents[3] / "examples").rglob("*.toml"))
    assert len(paths) > 9 and all(cbr.Experiment.read(path).data for path in paths)


def test_svm_needs_record_concept_photo_and_abr_together(tmp_path):
    """The class is the majority of three signs: in the record's diagnosis, a photo and an ABR."""
    from signals.abr.simulate import Ear, simulate_series

    random, rows = np.random.default_rng(0), []
    for number in range(16):
        pixels = random.normal([200, 60, 60] if number % 2 else [200, 190, 60], 15, (32, 32, 3))
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(tmp_path / f"{number}.png")
        series = simulate_series(
            Ear(threshold_db=70 if number % 2 else 15), [80, 60, 40, 20], random
        )
        traces = {f"{r.level_db:g} dB (uV)": r.microvolts for r in series.waveforms}
        frame = pd.DataFrame({"time (ms)": series.waveforms[0].times_ms, **traces})
        frame.to_csv(tmp_path / f"{number}.csv", index=False)
    for _ in range(120):
        code, photo, ear = random.integers(16, size=3)
        sick = "yes" if code % 2 + photo % 2 + ear % 2 > 1 else "no"
        rows.append([random.integers(20, 90), f"D{code}", f"{photo}.png", f"{ear}.csv", sick])
    names = ["age", "diagnosis", "photo", "abr", "sick"]
    pd.DataFrame(rows, columns=names).to_csv(tmp_path / "cases.csv", index=False)
    tree = ["G0,,g0", "G1,,g1", *(f"D{n},G{n % 2},d{n}" for n in range(16))]
    (tmp_path / "tree.csv").write_text("\n".join(["code,parent,label", *tree]))
    base = tmp_path / "all.cbr"
    cbr.import_cases(base, tmp_path / "cases.csv", outcome="sick", kinds={"abr": "waveform"})
    with cbr.CaseBase.open(base) as cases:
        Ontologies(cases).add(tmp_path / "tree.csv", "diagnosis")
    together = cbr.evaluate(base, "svm", folds=3, sensitivity=True).methods["svm"]
    assert together["accuracy"] > 0.9
    assert set(list(together.sensitivity)[:3]) == {"diagnosis", "photo", "abr"}
    others = cbr.evaluate(base, ["naive-bayes", "c45", "ib1", "mlp"], folds=2)
    assert all(
        result["auc"] > 0.65 for name, result in others.methods.items() if name != "majority"
    )
