import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.utils.estimator_checks import check_estimator

import cbr
from casebases.frames import table_from_frame
from cbr.estimators.selectors import FSSMC, AttributeSearch, InfoGain, ReliefF
from cbr.learn.ranking import backward_search, branch_and_bound, forward_search, mdl_cuts
from cbr.learn.ranking.fssmc import cover
from tests.benchmarks.learning_data import load


@pytest.fixture
def uci(shared_data):
    return lambda name: load(name)[:2]


def xor_table(size=300):
    frame = pd.DataFrame(np.random.default_rng(0).random((size, 5)), columns=list("abcde"))
    return frame, (frame["b"] > 0.5) ^ (frame["d"] > 0.5)


@pytest.mark.parametrize(
    ("name", "column", "cuts", "gain"),
    [("iris", 2, [2.45, 4.75], 1.418), ("diabetes", 1, [99.5, 127.5, 154.5], 0.1901)],
)
def test_cuts_and_gains_are_wekas(uci, name, column, cuts, gain):
    frame, classes = uci(name)
    assert mdl_cuts(frame.iloc[:, column].to_numpy(float), classes) == pytest.approx(cuts)
    assert InfoGain().fit(frame, classes).feature_importances_[column] == pytest.approx(gain, 1e-3)


def test_gain_shrinks_with_the_share_known_and_ignores_unique_notes():
    frame = pd.DataFrame({"half": ["a", "b", None, None] * 25, "empty": np.nan})
    frame["note"] = [f"the patient was seen on ward {n} by the night team" for n in range(100)]
    gains = InfoGain().fit(frame, [0, 1] * 50).feature_importances_
    assert gains == pytest.approx([0.5, 0, 0])


def test_relieff_on_pima(uci):
    expected = [0.01156, 0.02753, 0.00563, 0.01251, 0.00426, 0.01554, 0.00796, 0.00990]
    assert ReliefF().fit(*uci("diabetes")).feature_importances_ == pytest.approx(expected, abs=6e-6)


def naive_relieff(frame, classes, groups, k):
    def differences(column):
        values = column.to_numpy(object)
        span = column.max() - column.min() if column.dtype.kind == "f" else None
        known = column.notna().to_numpy()
        options = [
            values[[i]] if known[i] else values[known & (classes == classes[i])]
            for i in range(len(values))
        ]
        return [
            [np.mean(abs(a[:, None] - b) / span if span else a[:, None] != b) for b in options]
            for a in options
        ]

    diffs = np.stack([differences(column) for _, column in frame.items()], axis=2)
    priors, scores = np.bincount(classes) / len(classes), 0
    for case, own in enumerate(classes):
        for label, prior in enumerate(priors):
            others = diffs[case, (classes == label) & (groups != groups[case])]
            mean = others[np.argsort(others.sum(axis=1), kind="stable")[:k]].mean(axis=0)
            scores += -mean if label == own else mean * prior / (1 - priors[own])
    return scores / len(classes)


def test_relieff_with_gaps_three_classes_and_patients_equals_the_definition():
    random = np.random.default_rng(1)
    classes, groups = random.integers(0, 3, 60), np.arange(60) // 2
    frame = pd.DataFrame({"x": random.random(60) + classes, "y": random.random(60)})
    frame["c"] = np.where(random.random(60) < 0.3 * classes + 0.2, "red", "blue")
    frame = frame.mask(random.random(frame.shape) < 0.2).assign(z=random.random(60))
    found = ReliefF(4).fit(frame, classes, groups).feature_importances_
    assert found == pytest.approx(naive_relieff(frame, classes, groups, 4))


@pytest.mark.parametrize(("name", "starters"), [("iris", 12), ("diabetes", 298), ("glass", 77)])
def test_fssmc_groups_are_pure_and_cover_everyone(uci, name, starters):
    frame, classes = uci(name)
    starter_of = cover(table_from_frame(frame), classes)
    assert len(set(starter_of)) == starters
    assert starter_of.min() >= 0 and (classes[starter_of] == classes).all()


@pytest.mark.parametrize(("weighted", "agreement"), [(False, 0.64), (True, 0.98)])
def test_fssmc_agrees_with_relieff(uci, weighted, agreement):
    fitted = [m.fit(*uci("diabetes")) for m in (FSSMC(weighted=weighted), ReliefF())]
    found = spearmanr(*(model.feature_importances_ for model in fitted))[0]
    assert found == pytest.approx(agreement, abs=0.005)


@pytest.mark.parametrize("seed", range(6))
def test_branch_and_bound_equals_exhaustive_search(seed):
    random = np.random.default_rng(seed)
    covers, costs = random.random((8, 30)), dict(enumerate(random.integers(0, 9, 8).tolist()))

    def score(subset):
        return covers[list(subset)].max(axis=0).sum()

    assert branch_and_bound(range(8), score, 3).chosen == max(combinations(range(8), 3), key=score)
    subsets = [subset for size in range(1, 9) for subset in combinations(range(8), size)]
    best = max(score(subset) for subset in subsets if sum(map(costs.get, subset)) <= 9)
    assert branch_and_bound(range(8), score, costs=costs, budget=9).score == best


@pytest.mark.parametrize("search", [forward_search, backward_search, branch_and_bound])
def test_two_cheap_attributes_beat_one_dear_one(search):
    worth, costs = (
        {"scan": 5, "pulse": 3, "age": 4, "noise": -1},
        {"scan": 10, "pulse": 2, "age": 1},
    )
    worth = {name: max(value, 0) for name, value in worth.items()}
    found = search(list(worth), lambda s: sum(map(worth.get, s)), costs=costs, budget=10)
    assert (set(found.chosen), found.cost) == ({"pulse", "age"}, 3)


@pytest.mark.parametrize("selector", [AttributeSearch("backward"), ReliefF(n_features_to_select=2)])
def test_an_interaction_is_kept(selector):
    frame, classes = xor_table()
    assert list(selector.fit_transform(frame, classes).columns) == ["b", "d"]


@pytest.mark.parametrize(
    "selector", [InfoGain(), ReliefF(), AttributeSearch(n_features_to_select=1)]
)
def test_an_outcome_that_is_a_number(selector):
    frame, _ = xor_table()
    assert selector.fit(frame, (frame["c"] * 200).round()).get_support()[2]
    assert getattr(selector, "ranking_", [1] * 5)[2] == 1


@pytest.mark.parametrize("selector", [InfoGain(), ReliefF(), FSSMC(), AttributeSearch()])
def test_scikit_learns_checks(selector):
    check_estimator(selector, on_skip=None)


def test_rank_command(make_base, run):
    frame, classes = xor_table()
    base = make_base(frame.assign(ill=classes).to_csv(index=False), outcome=["ill"])
    ranked = json.loads(run("rank", base, "--method", "relieff", "--json").out)
    assert set(ranked["order"][:2]) == {"b", "d"}
    assert "Chosen: b, d" in run("rank", base, "--search", "backward", "--cost", "a=3").out
    assert "Did you mean 'relieff'" in run("rank", base, "--method", "relief").err
    assert "needs a size" in run("rank", base, "--search", "branch-and-bound").err
    with pytest.raises(cbr.CaseBaseError, match="needs the costs"):
        AttributeSearch(budget=3).fit(frame, classes)
