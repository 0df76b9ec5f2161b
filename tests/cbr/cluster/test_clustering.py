import pickle
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from cbr import CaseBaseError
from cbr.cluster import fit
from cbr.cluster.assign import Blocks, Infeasible, Undecided
from cbr.cluster.links import Contradiction, Links
from cbr.cluster.quality import Indices, best_count
from cbr.estimators.clustering import ConstrainedClustering
from tests.benchmarks.clustering_data import random_links
from tests.benchmarks.learning_data import load

CORNERS = [(0, 0), (10, 0), (0, 10), (10, 10)]


def blobs(count=3, size=150):
    return make_blobs(size, centers=CORNERS[:count], cluster_std=0.8, random_state=0)


def agreement(classes, labels):
    return adjusted_rand_score(classes[labels >= 0], labels[labels >= 0])


def can_meet(size, k, must, cannot):
    labels = np.array(list(product(range(k), repeat=size)))
    met = np.ones(len(labels), bool)
    for pairs, same in ((must, True), (cannot, False)):
        for a, b in pairs:
            met &= (labels[:, a] == labels[:, b]) == same
    return met.any()


def test_the_talks_fifteen_patients(shared_data):
    must = np.array([(2, 4), (6, 8), (8, 11), (1, 5), (7, 9)]) - 1
    cannot = np.array([(1, 2), (4, 7), (6, 9)]) - 1
    patients = load("diabetes")[0][:15]
    labels = ConstrainedClustering(2).fit_predict(patients, must_link=must, cannot_link=cannot)
    sides = [set(labels[np.array(side) - 1]) for side in ([2, 4, 6, 8, 11], [1, 5, 7, 9])]
    assert sides in ([{0}, {1}], [{1}, {0}])


def test_without_constraints_it_is_as_tight_as_k_means():
    points = np.random.default_rng(0).random((400, 3))
    labels = ConstrainedClustering(6, outlier_fence=None).fit(points).labels_
    inertia = sum(points[labels == c].var(axis=0).sum() * (labels == c).sum() for c in range(6))
    assert inertia <= 1.02 * KMeans(6, n_init=10, random_state=0).fit(points).inertia_


@pytest.mark.parametrize("count", [2, 3, 4])
def test_k_is_chosen(count):
    points, classes = blobs(count)
    model = ConstrainedClustering().fit(points)
    assert (model.n_clusters_, agreement(classes, model.labels_)) == (count, 1)


def test_the_highest_calinski_harabasz_is_the_best():
    assert best_count([Indices(2, 0.5, 0.9, 100), Indices(3, 0.4, 0.8, 200)]) == 3


def test_chosen_k_is_one_that_the_constraints_allow():
    cannot = list(combinations(range(4), 2))
    assert ConstrainedClustering().fit(blobs(2)[0], cannot_link=cannot).n_clusters_ >= 4


def test_mixed_records_with_gaps_in_any_column_order():
    points, classes = blobs()
    frame = pd.DataFrame(points, columns=["x", "y"]).assign(
        ward=np.array(["north", "south", "east"])[classes],
        drugs=[{f"d{c}", "all"} for c in classes],
    )
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.15)
    model = ConstrainedClustering(3).fit(frame)
    assert agreement(classes, model.labels_) > 0.95
    assert (model.predict(frame) == model.labels_).all()
    assert (ConstrainedClustering(3).fit(frame.iloc[:, ::-1]).labels_ == model.labels_).all()
    assert model.predict({"ward": "east"})[0] == np.median(model.labels_[classes == 2])


@pytest.mark.parametrize("meant", [0, 1])
def test_constraints_choose_between_two_splits(meant):
    """The other split is the plainer: two columns show it."""
    points, _ = blobs(4, 200)
    classes = (points[:, meant] > 5).astype(int)
    points = np.column_stack([points, points[:, 1 - meant]])
    must, cannot = random_links(classes, 20, 0)
    model = ConstrainedClustering(2).fit(points, must_link=must, cannot_link=cannot)
    assert agreement(classes, model.labels_) == 1
    assert agreement(classes, model.predict(points)) == 1


@pytest.mark.parametrize(("data", "least"), [(load_iris, 0.9), (load_wine, 0.93)])
def test_constraints_recover_the_classes(data, least):
    points, classes = data(return_X_y=True)
    must, cannot = random_links(classes, len(classes) // 2, 0)
    labels = ConstrainedClustering(3).fit_predict(points, must_link=must, cannot_link=cannot)
    assert adjusted_rand_score(classes, labels) > least


@pytest.mark.parametrize("kind", ["must_link", "cannot_link"])
def test_one_exception_moves_one_case_and_clusters_keep_their_numbers(kind):
    points, classes = blobs()
    model = ConstrainedClustering(3, outlier_fence=None, warm_start=True).fit(points)
    other = np.flatnonzero((classes == classes[0]) == (kind == "cannot_link"))[1]
    assert model.fit(points, **{kind: [(0, other)]}).moved_.tolist() in ([0], [other])


def test_a_soft_constraint_settles_a_doubt_but_gives_way_to_the_records():
    points, classes = blobs(2)
    points[0], (left, right) = (5, 0), (np.flatnonzero(classes == c)[1] for c in (0, 1))
    for side in (left, right):
        must = [(0, side, 0.95), (left, right, 0.5)]
        labels = ConstrainedClustering(2).fit_predict(points, must_link=must)
        assert labels[0] == labels[side] and labels[left] != labels[right]


@pytest.mark.parametrize("far", [40, 1e6])
def test_outliers_take_no_centre_and_are_never_constrained(far):
    points, classes = blobs()
    points[:3] = [(far, far), (-far, far), (far, -far)]
    labels = ConstrainedClustering(3).fit(points).labels_
    assert (labels[:3] == -1).all() and (labels == -1).sum() < 9
    assert agreement(classes, labels) == 1
    labels = ConstrainedClustering(3).fit(points, must_link=[(0, 5)]).labels_
    assert labels[0] == labels[5] >= 0 and (labels[1:3] == -1).all()
    assert agreement(classes[3:], labels[3:]) == 1


def test_no_cluster_is_empty_even_of_identical_cases():
    model = ConstrainedClustering(4)
    assert set(model.fit(np.ones((9, 2))).labels_) == {0, 1, 2, 3}
    assert set(model.fit(np.ones((9, 2)), cannot_link=[(0, 1)]).labels_) == {0, 1, 2, 3}
    with pytest.raises(Infeasible, match="fewer clusters"):
        model.fit(np.eye(4), must_link=[(0, 1)])


def test_a_contradiction_shows_its_chain():
    with pytest.raises(Contradiction, match="4 = 7 = 9, but 4 ≠ 9") as refusal:
        ConstrainedClustering(2).fit(np.eye(10), None, [(4, 7), (9, 7), (1, 4)], [(4, 9)])
    assert pickle.loads(pickle.dumps(refusal.value)).chain == ["4", "7", "9"]


@pytest.mark.parametrize("links", [[(0, 10)], [(-1, 2)], [(0.5, 2)], [(0, 1, 2)], [0, 1], ["ab"]])
def test_bad_links_are_refused(links):
    with pytest.raises(CaseBaseError):
        ConstrainedClustering(2).fit(np.eye(10), must_link=links)


@pytest.mark.parametrize("k", [1, 2, 3])
def test_verdicts_agree_with_brute_force(k):
    random, verdicts = np.random.default_rng(k), set()
    for _ in range(60):
        pairs = random.permutation(list(combinations(range(8), 2)))[: random.integers(1, 7 * k)]
        must, cannot = pairs[:1], pairs[1:]
        model = ConstrainedClustering(k, n_init=1)
        try:
            labels = model.fit(random.random((8, 2)), None, must, cannot).labels_
        except Infeasible as refusal:
            assert not can_meet(8, k, refusal.must_link, refusal.cannot_link)
            assert set(refusal.cannot_link) <= set(map(tuple, cannot))
            verdicts.add(False)
        else:
            assert not Links.from_pairs(must, cannot, 8).broken(labels).any()
            assert set(labels) - {-1} == set(range(k)) and labels[pairs].min() >= 0
            verdicts.add(True)
    assert verdicts == {True, False}


def test_only_the_constraints_to_blame_are_named():
    clique = list(combinations(range(4), 2))
    bystanders = [(a, b) for a in (0, 5, 6) for b in (7, 8, 9)]
    with pytest.raises(Infeasible) as refusal:
        ConstrainedClustering(3).fit(np.eye(10), cannot_link=clique + bystanders)
    assert refusal.value.cannot_link == clique


def test_search_solves_a_hidden_colouring_or_says_undecided():
    random = np.random.default_rng(0)
    _, cannot = random_links(random.integers(0, 3, 150), 600, 0)
    links = Links.from_pairs([], cannot, 150)
    scores = 20 * random.random((150, 3))
    assert not links.broken(Blocks(links, 150).assign(scores)).any()
    with pytest.raises(Undecided):
        Blocks(links, 150).assign(scores, steps=3)


def test_two_clusters_are_never_undecided():
    path = [(case, case + 1) for case in range(2000)]
    points, model = (
        np.random.default_rng(0).random((2001, 2)),
        ConstrainedClustering(2, max_steps=1),
    )
    assert (np.diff(model.fit(points, cannot_link=path).labels_) != 0).all()
    with pytest.raises(Infeasible) as refusal:
        model.fit(points, cannot_link=[*path, (10, 14)])
    assert refusal.value.cannot_link == sorted([*path[10:14], (10, 14)])


def test_a_base_larger_than_the_sample(monkeypatch):
    monkeypatch.setattr(fit, "SAMPLE_CASES", 40)
    points, classes = blobs(3, 600)
    must, cannot = random_links(classes, 100, 0)
    for links in ((), (must, cannot)):
        assert agreement(classes, ConstrainedClustering(3).fit(points, None, *links).labels_) == 1


@pytest.mark.parametrize("k", [2, 3])
def test_suggestions_are_never_implied(k):
    random = np.random.default_rng(k)
    for _ in range(6):
        points, classes = random.random((8, 2)), np.arange(8) % k
        links = must, cannot = [], []
        while pairs := ConstrainedClustering(k, 1).fit(points, None, *links).suggest(3):
            for pair in pairs:
                assert can_meet(8, k, [*must, pair], cannot) and can_meet(
                    8, k, must, [*cannot, pair]
                )
            links[len(set(classes[list(pairs[0])])) - 1].append(pairs[0])
        assert len(must) + len(cannot) >= 7


def test_suggestions_are_about_doubtful_cases():
    points, _ = blobs(2)
    points[:3] = [(5, 0), (4.9, 1), (5.1, -1)]
    model = ConstrainedClustering(2, outlier_fence=None).fit(points)
    assert {0, 1, 2} <= {case for pair in model.suggest(4) for case in pair}


def test_scikit_learns_checks():
    check_estimator(ConstrainedClustering(2, n_init=2), on_skip=None)


def test_a_constraint_that_is_met_moves_no_one_and_a_withdrawn_one_lets_go():
    points = np.random.default_rng(0).normal(size=(200, 4))
    model = ConstrainedClustering(2, outlier_fence=None, warm_start=True).fit(points)
    met = [tuple(np.flatnonzero(model.labels_ == 0)[:2])]
    assert not len(model.fit(points, must_link=met).moved_)
    model.fit(points, cannot_link=met)
    assert len(set(model.labels_[list(met[0])])) == 2
    assert (model.fit(points).labels_ == model.predict(points)).all()


def test_a_few_constraints_see_through_twenty_columns_of_noise():
    points, classes = blobs(3, 300)
    points = np.column_stack([points, np.random.default_rng(0).random((300, 20))])
    model = ConstrainedClustering(3).fit(points, None, *random_links(classes, 30, 0))
    assert agreement(classes, model.labels_) > 0.98


def test_k_is_never_chosen_so_as_to_part_equal_records():
    frame = pd.DataFrame({"stage": ["a", "b", "c"] * 40})
    assert [found.k for found in ConstrainedClustering().fit(frame).indices_] == [2, 3]
    with pytest.raises(CaseBaseError, match="too few separate cases"):
        ConstrainedClustering().fit(frame[::3])
