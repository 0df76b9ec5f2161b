import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import cbr
from casebases.frames import table_from_frame
from cbr.explain.influence import Influences
from cbr.explain.pruning import Pruner
from cbr.explain.ranks import friedman, rank_within_cases
from cbr.explain.taylor import network_crossings
from cbr.retrieve.outcomes import Outcomes
from cbr.reuse.methods.network import Network
from cbr.reuse.methods.registry import make_method


def random_network(activation, sizes=(4, 6, 3)):
    random = np.random.default_rng(3)
    weights = [2 * random.normal(size=shape) for shape in (sizes[:2], sizes[1:])]
    return Network(weights, [random.normal(size=size) for size in sizes[1:]], activation)


@pytest.mark.parametrize(
    ("correlation", "expected"), [(0, [1, 1 / 3, 1 / 3, 1 / 4]), (0.5, [1, 0.290, 0.230, 1 / 6])]
)
def test_reference_influences(correlation, expected):
    covariance = np.eye(3) + correlation * np.array([[0, 1, 0], [1, 0, 0], [0, 0, 0]])
    values = stats.qmc.MultivariateNormalQMC(np.zeros(3), covariance, seed=0).random(8192)
    table = table_from_frame(pd.DataFrame(values, columns=["a", "b", "ignored"]))
    rule = SimpleNamespace(predict=lambda t: np.eye(2)[(t["a"].data + t["b"].data > 0) * 1])
    influences = Influences(rule, table, table, rule.predict(table).argmax(axis=1))
    found = influences.measure("a")
    measures = (found.potential, found.expected, found.conditional, found.replaceability)
    assert [measure.mean() for measure in measures] == approx(expected, abs=0.005)
    assert found.crossings.values == approx(-values[found.crossings.cases, 1], abs=0.001)
    ignored = influences.measure("ignored")
    assert not ignored.power.any() and not ignored.potential.any()


def test_influences_of_a_category_and_of_misclassified_cases():
    frame = pd.DataFrame({"sex": ["F", "F", "F", "M"] * 50, "copy": ["f", "f", "f", "m"] * 50})
    table, truth = table_from_frame(frame), np.array([0, 0, 1, 1] * 50)
    rule = SimpleNamespace(predict=lambda t: np.eye(2)[t["sex"].codes_in(table["sex"])])
    found = Influences(rule, table, table, truth).measure("sex")
    assert found.power[:4] == approx([0.25, 0.25, 0.25, 0.75])
    assert found.expected[:4] == approx([0.25, 0.25, 0, 0.75])
    assert found.potential[:4].tolist() == [1, 1, 0, 1]
    assert found.conditional.max() < 0.01 and not found.replaceability.any()


def test_friedman():
    assert friedman(rank_within_cases(np.tile([0.1, 0.5, 0.3, 0], (7, 1)))).statistic == approx(21)
    powers = np.random.default_rng(0).integers(4, size=(30, 5)).astype(float)
    test = friedman(rank_within_cases(powers))
    assert (test.statistic, test.p) == approx(tuple(stats.friedmanchisquare(*powers.T)))
    assert test.critical_difference == approx(2.728 * (5 * 6 / (6 * 30)) ** 0.5, abs=0.001)
    assert rank_within_cases(np.array([[0, 0.3, 0]])).tolist() == [[2.5, 1, 2.5]]
    assert friedman(rank_within_cases(np.zeros((5, 3)))) is None


def test_reference_roots():
    weights = [np.ones((1, 2)), np.array([[1.0, 0], [-1, 0]])]
    network = Network(weights, [np.array([1.0, -1]), np.array([-1.0, 0])], "tanh")
    found = network_crossings(network, np.zeros((1, 1)), 0, -5, 5)
    assert found.values == approx([-0.961159, 0.961159], abs=1e-6)
    assert (found.first.tolist(), found.after.tolist()) == ([1], [0, 1])


@pytest.mark.parametrize("activation", ["tanh", "logistic"])
def test_taylor_finds_what_a_fine_grid_finds(activation):
    network, inputs = random_network(activation), np.random.default_rng(0).normal(size=(40, 4))
    found, grid = network_crossings(network, inputs, 1, -4, 4), np.linspace(-4, 4, 8001)
    along = np.repeat(inputs[:, None], len(grid), axis=1)
    along[:, :, 1] = grid
    cases, places = np.nonzero(np.diff(network.scores(along).argmax(axis=2)))
    assert len(cases) > 20 and found.cases.tolist() == cases.tolist()
    assert found.values == approx(grid[places], abs=0.001)


def test_taylor_and_search_agree_in_the_attributes_own_units():
    values = np.random.default_rng(0).normal([50, 5], [10, 1], (300, 2))
    table, truth = table_from_frame(pd.DataFrame(values)), values[:, 0] > 10 * values[:, 1]
    outcomes = Outcomes("y", ["a", "b"], truth * 1.0, np.zeros(300, np.int8))
    mlp = make_method("mlp:activation=tanh,epochs=20").fit(table, outcomes)
    taylor, search = (
        Influences(method, table, table, truth * 1).measure("0")
        for method in (mlp, SimpleNamespace(predict=mlp.predict))
    )
    assert (taylor.found_by, search.found_by) == ("taylor", "search")
    assert taylor.crossings.values == approx(search.crossings.values, abs=0.01)


def test_a_pruned_network_acts_on_the_regression():
    network, random = random_network("tanh"), np.random.default_rng(0)
    inputs = random.normal(size=(50, 4)) @ random.normal(size=(4, 4)) + 1
    kept = np.array([True, False, True, True])
    design, replaced = np.c_[np.ones(50), inputs[:, kept]], inputs.copy()
    replaced[:, 1] = design @ np.linalg.lstsq(design, inputs[:, 1])[0]
    pruned = Pruner(network, inputs).keeping(kept)
    assert pruned.scores(inputs[:, kept]) == approx(network.scores(replaced), abs=1e-10)


@pytest.fixture
def xor(make_base):
    random = np.random.default_rng(0)
    cases = pd.DataFrame(random.normal(size=(450, 3)).round(3), columns=["a", "idle", "noise"])
    cases["b"] = random.choice(["p", "q"], 450)
    cases["y"] = np.where((cases.a > 0) ^ (cases.b == "p"), "one", "other")
    return make_base(cases.to_csv(index=False), outcome="y")


def test_pruning_keeps_both_halves_of_an_xor(xor, run, tmp_path):
    found = json.loads(
        run("assess", xor, "--prune", "--per-case", "--plot", tmp_path / "p.svg").out
    )
    assert found["pruning"]["chosen"] == ["a", "b"]
    correctness = [step["correctness"]["value"] for step in found["pruning"]["steps"]]
    assert correctness[2] > 0.93 and correctness[3] < 0.65
    a = next(one for one in found["attributes"] if one["attribute"] == "a")
    assert a["boundaries_by"] == "taylor" and float(a["typical_boundary"]) == approx(0, abs=0.15)
    assert len(found["cases"]) == found["assessed_cases"] == 150
    assert "Attributes kept" in (tmp_path / "p.svg").read_text()


def test_any_method_is_assessed(xor, run):
    assessment = cbr.assess_attributes(xor, "knn", sample=40)
    assert {one.attribute for one in assessment.attributes[:2]} == {"a", "b"}
    assert assessment.differ("b", "noise") and not assessment.differ("idle", "noise")
    assert "Friedman" in run("assess", xor, "--method", "knn", "--sample", 20).out
    assert "needs a network" in run("assess", xor, "--method", "knn", "--prune").err
