import csv
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.base import clone

import cbr
from casebases.frames import table_from_frame
from cbr.impute import expectation, similar
from tests.benchmarks.accuracy_imputation import errors, load

NUMERIC = ["Mean", "KNN", "LS", "EM", "Norm", "AutoAssociator", "REM"]


def clinic(size=400, seed=0):
    random = np.random.default_rng(seed)
    male, smoker = random.random(size) < 0.5, random.random(size) < 0.4
    height = (162 + 14 * male + random.normal(0, 4, size)).round()
    return pd.DataFrame(
        {
            "sex": np.where(male, "M", "F"),
            "height": height,
            "weight": (height - 100 + random.normal(0, 5, size)).round(1),
            "smoker": smoker,
            "cigarettes": smoker * random.integers(5, 40, size),
        }
    )


def with_gaps(frame, share=0.15):
    return frame.mask(np.random.default_rng(1).random(frame.shape) < share)


def test_the_default_fills_only_gaps_and_keeps_spellings():
    whole = clinic().set_axis(range(1000, 1400))
    whole["stage"] = pd.Categorical.from_codes((whole.height > 170) * 2, ["I", "II", "III"], True)
    whole["seen"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(whole.height, "D")
    whole["ward"] = pd.Categorical(np.where(whole.smoker, 7, 9))
    holed = with_gaps(whole)
    before = holed.copy()
    filled = pickle.loads(pickle.dumps(cbr.CaseImputer().fit(holed))).transform(holed)
    pd.testing.assert_frame_equal(holed, before)
    pd.testing.assert_frame_equal(filled.mask(holed.isna()), holed)
    assert filled.notna().all(axis=None)
    for name in ("sex", "smoker", "stage", "ward"):
        assert (filled[name] == whole[name])[holed[name].isna()].mean() > 0.85
    assert filled.cigarettes[holed.cigarettes.isna() & holed.smoker.eq(False)].mean() < 1


def test_the_stated_uncertainty_is_right():
    whole = clinic(2000)
    holed = with_gaps(whole, 0.3)
    doubt = cbr.CaseImputer().fit(holed).uncertainty(holed)
    assert len(doubt) == holed.isna().to_numpy().sum()
    doubt["true"] = [
        whole[name].iat[row] for row, name in zip(doubt.row, doubt.column, strict=True)
    ]
    numbers, sexes = doubt[doubt.column == "weight"], doubt[doubt.column == "sex"]
    assert numbers.true.between(numbers.low, numbers.high).mean() == approx(0.9, abs=0.04)
    assert (((numbers.true - numbers.value) / numbers["std"]) ** 2).mean() == approx(1, abs=0.2)
    assert (sexes.true == sexes.value).mean() == approx(sexes.probability.mean(), abs=0.03)


def test_column_order_changes_nothing():
    holed = with_gaps(clinic(150))
    backwards = cbr.CaseImputer().fit_transform(holed.iloc[:, ::-1])
    pd.testing.assert_frame_equal(cbr.CaseImputer().fit_transform(holed), backwards.iloc[:, ::-1])


def test_many_rows_are_filled_in_pieces_alike(monkeypatch):
    holed = with_gaps(clinic(150))
    imputer = cbr.CaseImputer().fit(holed)
    whole = imputer.transform(holed)
    monkeypatch.setattr(similar, "MOST_DONORS", 40)
    pd.testing.assert_frame_equal(imputer.transform(holed), whole)


def test_a_new_patient_may_lack_columns_and_bring_new_categories():
    filled = cbr.CaseImputer().fit(clinic()).transform({"height": 180, "sex": "X"})
    assert list(filled) == list(clinic()) and filled.sex[0] == "X"
    assert filled.weight[0] == approx(80, abs=4)


@pytest.mark.parametrize(
    "rows",
    [[[1.0, np.nan], [np.nan, 2.0]], [[1, 5], [1, np.nan], [np.nan, 5]], [[3.0], [np.nan], [5.0]]],
)
def test_tiny_and_constant_tables(rows):
    filled = cbr.CaseImputer().fit_transform(np.array(rows))
    assert filled == approx(np.where(np.isnan(rows), np.nanmean(rows, axis=0), rows), abs=0.01)


def test_a_wide_table_is_modelled_in_related_parts(monkeypatch):
    monkeypatch.setattr(expectation, "_WIDEST_PART", 4)
    random = np.random.default_rng(0)
    values = np.tile(random.normal(size=(200, 3)), 3) + random.normal(0, 0.3, (200, 9))
    table = table_from_frame(pd.DataFrame(values))
    parts = expectation.Expectations(table, table.schema.names, 0).parts
    assert sorted("".join(sorted(part[0])) for part in parts) == ["036", "147", "258"]


@pytest.mark.parametrize("name", NUMERIC)
def test_numeric_imputers_take_arrays_and_mixed_frames(name):
    holed, imputer = with_gaps(clinic(60)), clone(getattr(cbr, f"{name}Imputer")())
    filled, numbers = imputer.fit_transform(holed), ["height", "weight", "cigarettes"]
    pd.testing.assert_series_equal(filled.sex, holed.sex)
    assert filled[numbers].notna().all(axis=None)
    assert imputer.fit_transform(holed[numbers].to_numpy()) == approx(filled[numbers].to_numpy())


def test_the_default_beats_scikit_learn_on_pima(shared_data):
    found = errors(load("pima", shared_data), shares=[0.2], repeats=2)
    assert (found.pop("CaseImputer") < np.min(list(found.values()), axis=0)).all()


@pytest.fixture
def base(make_base):
    cases = with_gaps(clinic(80)).assign(id=range(80), name=[f"Person {i}" for i in range(80)])
    cases["died"] = np.where(cases.id % 7 == 0, "", np.where(cases.id % 2, "yes", "no"))
    return make_base(cases.to_csv(index=False), id="id", outcome="died", identifier="name")


def test_the_command_marks_every_value_and_leaves_the_base(base, run, tmp_path):
    before, out = base.read_bytes(), tmp_path / "filled.csv"
    assert "~" in run("impute", base, "--out", out).out
    assert base.read_bytes() == before
    rows = list(csv.DictReader(out.read_text(encoding="utf-8-sig").splitlines()))
    holed = with_gaps(clinic(80))
    for row, weight in zip(rows, holed.weight, strict=True):
        assert row["weight_imputed"] == ("yes" if np.isnan(weight) else "no")
        assert float(row["weight"]) == weight or np.isnan(weight)
        assert float(row["height"]).is_integer() and row["sex"] in ("F", "M")
    assert "name" not in rows[0] and rows[0]["died"] == ""
    assert "exists already" in run("impute", base, "--out", out).err
    values = json.loads(run("impute", base, "--json").out)["values"]
    assert len(values) == holed.isna().to_numpy().sum() and all(v["imputed"] for v in values)
    one = json.loads(run("impute", base, "--case", values[0]["case"], "--json").out)["values"]
    assert one == [value for value in values if value["case"] == values[0]["case"]]


def test_the_outcome_never_informs_a_gap(make_base):
    text = "x,noise,y\n" + "".join(f"{i % 2 * 100}.5,{i % 7}.5,{'ab'[i % 2]}\n" for i in range(200))
    imputation = cbr.impute_cases(make_base(text + ",3.5,a\n,3.5,b\n", outcome="y"))
    assert len({value.value for value in imputation.values()}) == 1


def test_multiple_imputation_pools_and_stacks(base):
    imputation = cbr.impute_cases(base, "norm:3")
    assert len(imputation.to_raw()) == 240 and "sex" in imputation.unfilled
    low, high = imputation.pooled_means()["weight"].interval()
    assert low < clinic(80).weight.mean() < high < low + 6


def test_the_comparison(base, run, tmp_path):
    plot = tmp_path / "errors.png"
    methods = ["--method", "mean", "--method", "em", "--method", "auto:5"]
    found = json.loads(run("impute", base, "--compare", *methods, "--plot", plot, "--json").out)
    assert [trial["share"] for trial in found["methods"]["em"]] == approx(np.arange(1, 8) / 20)
    assert found["repeats"] == 20 and "hidden unit" in found["failures"]["auto:5"]
    for mean, em in zip(found["methods"]["mean"], found["methods"]["em"], strict=True):
        assert em["error"] < mean["error"] == approx(1, abs=0.1)
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert "knn" in run("impute", base, "--method", "kn").err


def test_a_question_that_is_never_put_is_flagged():
    holed = with_gaps(clinic())
    holed["cigarettes"] = holed.cigarettes.where(clinic().smoker)
    doubt = cbr.CaseImputer().fit(holed).uncertainty(holed)
    flagged = doubt[doubt.unreliable]
    assert set(flagged.column) == {"cigarettes"}
    assert flagged.row.tolist() == np.flatnonzero(holed.smoker.eq(False)).tolist()


def test_recorded_cells_go_out_as_they_were_written(make_base):
    base = make_base("crp,age\n<0.1,50\n2.50,61\n,72\n3.5,80\n")
    assert cbr.impute_cases(base).to_raw().columns["crp"].cells()[:2] == ["<0.1", "2.50"]


def test_a_poorly_predicted_pattern_gets_the_mean_and_a_flag():
    numbers = clinic()[["height", "weight", "cigarettes"]]
    doubt = cbr.REMImputer(1).fit(numbers).uncertainty({"cigarettes": 39})
    assert doubt.unreliable.all() and doubt.value.tolist() == approx(numbers.mean()[:2].tolist())
