import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import optimize, stats

import cbr


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    age, sex = random.integers(20, 90, 200), random.choice(["F", "F", "M"], 200)
    dead = (age - 60) / 15 + random.logistic(size=200) > 0
    return pd.DataFrame(
        {
            "age": age,
            "sex": sex,
            "days": (2 * np.exp(0.03 * age) + random.normal(size=200)).round(1),
            "lab": np.where(np.arange(200) % 4 == 0, np.nan, random.normal(size=200).round(2)),
            "practice": np.arange(200) % 20,
            "months": 12 * age,
            "rare": np.where(dead & (np.arange(200) < 20), "yes", "no"),
            "dead": dead.astype(int),
        }
    )


@pytest.fixture(scope="module")
def base(frame, tmp_path_factory):
    cbr.import_cases(path := tmp_path_factory.mktemp("stats") / "a.cbr", frame, outcome="dead")
    return path


def test_descriptives_completeness_and_correlation(base, frame):
    found = cbr.Statistics(base)
    lab = found.describe().attributes["lab"]
    expected = frame.lab.mean(), frame.lab.std(), frame.lab.median(), 0.75
    assert (lab["mean"], lab["sd"], lab["median"], lab["completeness"]) == pytest.approx(expected)
    sites = found.completeness("practice").sites
    assert [sites[site]["attributes"]["lab"] for site in ("4", "5")] == [0, 1]
    known = frame.dropna()
    for method, peer in (("pearson", stats.pearsonr), ("spearman", stats.spearmanr)):
        [pair] = found.correlate(["age", "lab"], method).pairs
        assert (pair.r, pair.p) == pytest.approx(tuple(peer(known.age, known.lab)))


@pytest.mark.parametrize(
    ("model", "outcome", "on", "fit", "formula"),
    [
        ("linear", "days", ["sex", "age", "lab"], smf.ols, "days ~ sex + age + lab"),
        ("parabola", "days", ["age"], smf.ols, "days ~ age + I(age**2)"),
        ("logarithmic", "days", ["age"], smf.ols, "days ~ np.log(age)"),
        ("logit", "dead", ["sex", "age"], smf.logit, "dead ~ sex + age"),
        ("probit", "dead", ["sex", "age"], smf.probit, "dead ~ sex + age"),
    ],
)
def test_regressions_equal_statsmodels_formulas(base, frame, model, outcome, on, fit, formula):
    ours, theirs = cbr.Statistics(base).regress(outcome, on, model), fit(formula, frame).fit()
    table = [[c.estimate, c.low, c.high] for c in ours.coefficients.values()]
    assert table == pytest.approx(np.column_stack([theirs.params, theirs.conf_int()]), rel=1e-5)
    assert ours.r2 == pytest.approx(theirs.prsquared if ours.is_binary else theirs.rsquared)


def test_the_exponential_equals_scipys_curve_fit(base, frame):
    ours = cbr.Statistics(base).regress("days", "age", "exponential").coefficients.values()
    best, spread = optimize.curve_fit(
        lambda x, a, b: a * np.exp(b * x), frame.age, frame.days, (1, 0)
    )
    assert [c.estimate for c in ours] == pytest.approx(best, rel=1e-4)
    assert [c.standard_error for c in ours] == pytest.approx(np.sqrt(np.diag(spread)), rel=1e-3)


def test_a_patients_repeated_records_do_not_narrow_an_interval(base, frame, tmp_path):
    repeated = pd.concat([frame.assign(who=range(200))] * 9).assign(visit=range(1800))
    cbr.import_cases(tmp_path / "b.cbr", repeated, id="visit", patient="who", outcome="dead")
    once, often = (cbr.Statistics(b).regress("dead", "age") for b in (base, tmp_path / "b.cbr"))
    errors = [fit.coefficients["age"].standard_error for fit in (once, often)]
    assert errors[1] == pytest.approx(errors[0], rel=0.2)


@pytest.mark.parametrize("model", ["logit", "probit"])
def test_separation_is_named(base, frame, model, tmp_path):
    with pytest.raises(cbr.CaseBaseError, match=r"Separation.* by rare = yes"):
        cbr.Statistics(base).regress("dead", ["age", "rare"], model)
    joint = frame.dropna().assign(dead=lambda f: (f.age + 20 * f.lab > 55).astype(int))
    cbr.import_cases(tmp_path / "b.cbr", joint, outcome="dead")
    with pytest.raises(cbr.CaseBaseError, match="age together with lab"):
        cbr.Statistics(tmp_path / "b.cbr").regress("dead", ["age", "lab"], model)


def test_the_command(base, run, tmp_path):
    assert "follows exactly" in run("stats", base, "age", "months", "--regress", "days").err
    assert "above 0" in run("stats", base, "lab", "--regress", "days", "--model", "logarithmic").err
    options = ["--regress", "days", "--on", "age", "--by", "sex", "--correlation"]
    shown = run(
        "stats", base, *options, "--html", tmp_path / "s.html", "--plot", tmp_path / "s.png"
    )
    assert "days against age" in shown.out and (tmp_path / "s.png").read_bytes()[1:4] == b"PNG"
    assert (tmp_path / "s.html").read_text().count("<img") == 3
    assert json.loads(run("stats", base, "--json").out)["description"]["cases"] == 200


def test_an_interval_has_the_freedom_of_the_patients_not_of_their_records(frame, tmp_path):
    cases = frame[["age", "lab"]].assign(who=np.arange(200) // 50)
    cbr.import_cases(tmp_path / "b.cbr", cases, patient="who")
    slope = cbr.Statistics(tmp_path / "b.cbr").regress("lab", "age").coefficients["age"]
    assert (slope.high - slope.estimate) / slope.standard_error == pytest.approx(3.182, abs=1e-3)
