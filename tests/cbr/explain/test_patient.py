import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from sklearn.tree import DecisionTreeClassifier

import cbr
from cbr.explain import noise, variants

STUMP = DecisionTreeClassifier(max_depth=1)


def opened(path, **noises):
    reasoner = cbr.Reasoner.open(path)
    for name, size in noises.items():
        reasoner.set_schema(reasoner.schema.change(name, noise=size))
    return reasoner


@pytest.fixture
def threshold(make_base):
    """The class is the sign of x, whose measured values are normal with variance 1.25."""
    x = (stats.norm.ppf((np.arange(2000) + 0.5) / 2000) * 1.25**0.5).round(4)
    cases = pd.DataFrame({"x": x, "y": np.where(x > 0, "high", "low")})
    return make_base(cases.to_csv(index=False), outcome="y")


@pytest.fixture
def clinic(make_base):
    random = np.random.default_rng(0)
    cases = pd.DataFrame(
        {
            "id": range(300),
            "patient": np.arange(300) // 3,
            "hba1c": random.normal(7, 1, 300).round(1),
            "age": random.integers(40, 80, 300),
            "site": random.choice(["north", "[south]"], 300),
        }
    )
    cases["ill"] = np.where(cases.hba1c + 2 * (cases.site == "north") > 8, "yes", "no")
    cases["stay"] = (3 * cases.hba1c).round(2)
    return make_base(cases.to_csv(index=False), id="id", patient="patient", outcome=["ill", "stay"])


def test_reference_robustness():
    drawn = 0.5 + 0.5 * noise.noise_draws(20_000, 1)[:, 0]
    densities = (stats.norm.pdf(drawn), None, stats.norm.pdf(drawn, scale=1.25**0.5))
    found = [noise.robustness(drawn > 0, density) for density in densities]
    assert found == approx([0.8145, 0.8413, 0.8193], abs=1e-4)


@pytest.mark.parametrize(("distance", "readings"), [(0.5, 11), (1, 3), (1.65, 1), (0.1, 271)])
def test_reference_readings(distance, readings):
    offsets, unchanged = np.array([-2 * distance, 0]), np.array([False, True])
    assert noise.readings_needed(offsets, unchanged, 1) == readings
    near, far = noise.remeasuring_interval(1)
    assert (near <= distance < far) == (1 < readings <= noise.MOST_READINGS)


def test_two_boundaries_need_more_readings_than_one():
    assert noise.readings_needed(np.array([-2, 0, 2]), np.array([False, True, False]), 1) == 4


def test_the_reference_values_through_a_query(threshold):
    with opened(threshold, x=0.5) as reasoner:
        found = [
            reasoner.query({"x": x}, reuse=STUMP, explain=True).explanation
            for x in (0.5, 0.25, 0.02, 2)
        ]
    robustness = found[0].robustness
    assert (robustness.flat, robustness.weighted) == approx((0.8413, 0.8193), abs=0.004)
    assert robustness.after_remeasuring >= 0.95
    assert found[0].factors[0].changes[0].difference == approx(-0.5, abs=0.002)
    assert found[0].factors[0].power == approx(0.5, abs=0.02)
    advice = [one.remeasuring[0] for one in found]
    assert [a.verdict for a in advice] == ["remeasure", "remeasure", "unresolvable", "robust"]
    assert advice[0].robustness == approx(0.8413, abs=0.002)
    assert "2 more readings would give 95%" in advice[0].advice and advice[1].more_readings == 10
    assert "no sensible number" in advice[2].advice


def test_no_noise_is_invented(threshold):
    with opened(threshold) as reasoner:
        explanation = reasoner.query({"x": 0.1}, explain=True).explanation
        assert reasoner.query({"x": 0.1}).explanation is None
    assert (explanation.robustness, explanation.remeasuring) == (None, [])
    assert "states no measurement noise" in explanation.notes[0]


@pytest.mark.parametrize("options", [{}, {"where": "age > 55", "k": 3}, {"reuse": "naive-bayes"}])
def test_each_change_is_what_the_query_itself_gives(clinic, options):
    checked = 0
    with opened(clinic, hba1c=0.3) as reasoner:
        for case in range(0, 15, 3):
            answer = reasoner.query(case=case, explain=True, **options)

            def outcome(name, value, case=case):
                return reasoner.query({name: value}, case=case, **options).prediction.outcome

            for factor in answer.explanation.factors:
                for change in factor.changes:
                    checked += 1
                    assert outcome(factor.attribute, change.value) == change.outcome
                    assert change.outcome != answer.prediction.outcome
                    if factor.attribute == "age":  # It is the nearest.
                        for age in range(
                            int(factor.value), int(change.value), int(np.sign(change.difference))
                        ):
                            assert outcome("age", age) == answer.prediction.outcome
    assert checked >= 5


def test_a_number_outcome_gets_a_spread(clinic):
    with opened(clinic, hba1c=0.3) as reasoner:
        answer = reasoner.query({"hba1c": 7, "age": 60}, outcome="stay", reuse="linear")
        explanation = answer.explain()
    assert explanation.noise_spread == approx(0.9, abs=0.03)
    assert [(f.attribute, f.decides) for f in explanation.factors] == [
        ("hba1c", False),
        ("age", False),
    ]


def test_the_command(clinic, run):
    opened(clinic, hba1c=0.3).close()
    asked = ("query", clinic, "hba1c=6.4", "site=north", "--explain")
    out = run(*asked).out
    assert "[south] → no" in out and "survives measurement noise" in out
    assert json.loads(run(*asked, "--json").out)["explanation"]["outcome"] == "yes"
    assert "no prediction to explain" in run(*asked, "--where", "age > 200").out


def test_the_default_explanation_needs_no_heavy_library():
    heavy = {"sklearn", "pandas", "scipy.stats", "matplotlib"}
    code = f"import sys, cbr.explain.patient; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("where", [None, "age > 55"])
def test_a_learned_answer_is_explained_alike_with_fewer_variants(clinic, monkeypatch, where):
    with opened(clinic, hba1c=0.3) as reasoner:
        cbr.Teacher(reasoner).learn(cbr.Settings(weights="equal"))
        answer = reasoner.query({"hba1c": 6.3, "site": "north"}, where=where)
        full = answer.explain()
        monkeypatch.setattr(variants, "_LARGE", 10)
        thrifty = answer.explain()
        changes = [(f.attribute, change) for f in thrifty.factors for change in f.changes]
        for name, change in changes:
            changed = {"hba1c": 6.3, "site": "north", name: change.value}
            assert reasoner.query(changed, where=where).prediction.outcome == change.outcome
    assert len(changes) == 2 and thrifty.robustness.draws < full.robustness.draws
    assert full.robustness.flat == approx(thrifty.robustness.flat, abs=0.01) != 1


def test_effects_are_on_the_class_that_is_headlined(make_base, run):
    base = make_base("x,ill\n" + "a,no\n" * 6 + "a,yes\n" * 4 + "b,no\n" * 30, outcome="ill")
    with opened(base) as reasoner:
        answer = reasoner.query({"x": "a"}, explain=True)
    assert (answer.prediction.outcome, answer.explanation.focus) == ("no", "yes")
    assert answer.explanation.factors[0].effect == approx(0.4 * 30 / 40)
    assert "Effect on “yes”" in run("query", base, "x=a", "--explain").out
