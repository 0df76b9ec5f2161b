import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

import cbr
from casebases.frames import table_from_frame
from cbr.retrieve.outcomes import Outcomes
from cbr.reuse.methods.linear import WhitenedLogit
from cbr.reuse.methods.network import ACTIVATIONS, Training
from cbr.reuse.methods.svm import SquaredHinge

NAMES = [n for n in cbr.method_names(False) if n not in ("cbr", "vote", "weighted-vote")]
QUICK = {"forest": "forest:trees=15", "boosting": "boosting:trees=30"}


def outcomes(values, classes=("a", "b")):
    return Outcomes("y", list(classes), np.array(values, float), np.zeros(len(values), np.int8))


def mixed(size, seed):
    random = np.random.default_rng(seed)
    x, kind = random.normal(size=size), random.choice(["p", "q"], size)
    score = x + 1.5 * (kind == "p") - 0.75
    frame = pd.DataFrame({"x": x, "kind": kind, "noise": random.normal(size=size)})
    return table_from_frame(frame.mask(random.random(frame.shape) < 0.03)), score


@pytest.mark.parametrize("name", NAMES[1:])
def test_each_method_learns_mixed_records_and_leaves_an_absent_class_out(name):
    (train, known), (test, truth) = mixed(200, 0), mixed(100, 1)
    method = cbr.make_method(QUICK.get(name, name)).fit(train, outcomes(2 * (known > 0), "abc"))
    shares = method.predict(test)
    assert shares.sum(axis=1) == pytest.approx(1)
    assert shares[:, 1].mean() < 0.03
    assert np.mean(shares.argmax(axis=1) == 2 * (truth > 0)) > 0.8
    if method.predicts_numbers:
        predicted = method.fit(train, outcomes(100 + known, ())).predict(test)
        assert np.mean((predicted - 100 - truth) ** 2) < 0.4 * truth.var()
    else:
        with pytest.raises(cbr.CaseBaseError, match="predicts classes"):
            method.fit(train, outcomes(known, ()))


@pytest.mark.parametrize("name", NAMES)
def test_each_method_takes_two_cases_or_one_class(name):
    table = table_from_frame(pd.DataFrame({"x": [1.0, 2.0], "kind": ["p", "q"]}))
    method = cbr.make_method(QUICK.get(name, name))
    assert method.fit(table, outcomes([0, 1])).predict(table).sum(axis=1) == pytest.approx(1)
    assert method.fit(table, outcomes([1, 1])).predict(table).argmax(axis=1).tolist() == [1, 1]


@pytest.fixture
def numbers():
    random = np.random.default_rng(0)
    values = random.normal(size=(400, 4)) * [1, 10, 100, 0.1]
    labels = values[:, 0] + random.normal(size=400) > 0
    table = table_from_frame(pd.DataFrame(values, columns=list("abcd")))
    return values, labels, table.take(slice(300)), table.take(slice(300, None))


def test_ib1_and_naive_bayes_equal_scikit_learns_on_complete_numbers(numbers):
    values, labels, train, test = numbers
    scaled = MinMaxScaler().fit(values[:300]).transform(values)
    for name, peer in (("ib1", KNeighborsClassifier(1)), ("naive-bayes", GaussianNB())):
        theirs = peer.fit(scaled[:300], labels[:300]).predict_proba(scaled[300:])
        ours = cbr.make_method(name).fit(train, outcomes(labels[:300])).predict(test)
        assert ours == pytest.approx(theirs, abs=2e-3)


def test_ib1_charges_a_gap_in_the_query_the_largest_difference():
    cases = table_from_frame(pd.DataFrame({"u": [0.0, 0.5, 1.0], "v": [0.0, 0.3, 1.0]}))
    query = table_from_frame(pd.DataFrame({"u": [np.nan], "v": [0.0]}), cases.schema)
    assert cbr.make_method("ib1").fit(cases, outcomes([0, 1, 0])).predict(query).tolist() == [
        [0, 1]
    ]


def test_probit_with_little_penalty_equals_statsmodels(numbers):
    from statsmodels.api import Probit, add_constant

    values, labels, train, test = numbers
    slopes = Probit(labels[:300], add_constant(values[:300])).fit(disp=False).params
    ours = cbr.make_method("probit:penalty=1e-6").fit(train, outcomes(labels[:300])).predict(test)
    assert ours[:, 1] == pytest.approx(ndtr(add_constant(values[300:]) @ slopes), abs=2e-3)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_backpropagation_gives_the_slope_of_the_loss(activation):
    random = np.random.default_rng(0)
    examples = random.normal(size=(9, 3)), np.eye(3)[np.arange(9) % 3], np.ones(9)
    training = Training([3, 4, 4, 3], activation, 0, 0, 0.01, random)
    training.flat += random.normal(0, 0.1, len(training.flat))
    slope = training.gradient(*examples).weights[0][1, 2]
    network, losses = training.unpack(training.flat.astype(float)), []
    for step in (1e-6, -2e-6):
        network.weights[0][1, 2] += step
        losses.append(network.judge(examples)[0])
    assert slope == pytest.approx((losses[0] - losses[1]) / 2e-6, abs=1e-5)


def test_the_network_stops_early_and_class_weights_raise_recall(numbers):
    values, _, train, test = numbers
    rare = outcomes(values[:300, 0] + np.random.default_rng(1).normal(size=300) > 1.7)
    plain = cbr.make_method("mlp:dropout=0.2").fit(train, rare)
    balanced = cbr.make_method("mlp:class_weights=balanced").fit(train, rare)
    assert len(plain.history["held_back_loss"]) < plain.epochs
    assert balanced.predict(test)[:, 1].mean() > plain.predict(test)[:, 1].mean() + 0.1


@pytest.mark.parametrize(
    ("name", "message"),
    [("mpl", "Did you mean 'mlp'"), ("mlp:layer=2", "'layers'"), ("mlp:dropout=2", "less than 1")],
)
def test_a_bad_name_or_setting_is_explained(name, message):
    with pytest.raises(cbr.CaseBaseError, match=message):
        cbr.make_method(name)


class Counting(LogisticRegression):
    fits = 0

    def fit(self, X, y):
        Counting.fits += 1
        return super().fit(X, y)


def test_a_query_is_never_answered_from_its_own_patient_and_fits_are_kept(make_base):
    rows = [f"{i},p{i},{i},no" for i in range(60)] + [f"{i},odd,30.5,yes" for i in range(60, 70)]
    base = make_base("\n".join(["id,who,x,y", *rows]), id="id", patient="who", outcome="y")
    with cbr.Reasoner.open(base) as reasoner:
        assert reasoner.query({"x": 30.5}, reuse="c45").prediction.outcome == "yes"
        for reuse in ("c45", "ib1", SVC()):
            for fit_on in ("base", "retrieved"):
                own = reasoner.query(case=65, reuse=reuse, fit_on=fit_on).prediction
                assert own.probabilities["yes"] == 0
        estimator, Counting.fits = Counting(), 0
        for x in (1, 2, 3):
            reasoner.query({"x": x}, reuse=estimator)
        assert Counting.fits == 1
        reasoner.query({"x": 1}, reuse=estimator.set_params(C=5))
        reasoner.retain({"id": 99, "x": 4, "y": "no"})
        reasoner.query({"x": 1}, reuse=estimator)
        assert Counting.fits == 3


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("weights", [None, "balanced"])
def test_the_solvers_for_large_bases_equal_scikit_learns(classes, weights):
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 4)) * [1, 1, 0.05, 3]
    y = np.digitize(X[:, 0] + random.normal(0, 0.5, 300), [0.6, 1.2][: classes - 1])
    peer = LogisticRegression(C=0.2, class_weight=weights, tol=1e-8).fit(X, y)
    ours = WhitenedLogit(5, weights).fit(X.astype(np.float32), y)
    assert ours.predict_proba(X) == pytest.approx(peer.predict_proba(X), abs=2e-3)
    peer = LinearSVC(C=3, tol=1e-8).fit(X, y, compute_sample_weight(weights, y))
    ours = SquaredHinge(3, weights).fit(X.astype(np.float32), y).decision_function(X)
    assert ours.squeeze() == pytest.approx(peer.decision_function(X), abs=0.02)


def test_the_approximate_svm_learns_a_ring_and_a_number(monkeypatch):
    monkeypatch.setattr("cbr.reuse.methods.svm.LARGE_BASE", 100)
    points = np.random.default_rng(0).normal(size=(500, 2))
    table, radii = table_from_frame(pd.DataFrame(points, columns=["u", "v"])), np.hypot(*points.T)
    train, test = table.take(slice(400)), table.take(slice(400, None))
    shares = cbr.make_method("svm").fit(train, outcomes(radii[:400] > 1)).predict(test)
    assert np.mean(shares.argmax(axis=1) == (radii[400:] > 1)) > 0.94
    numbers = cbr.make_method("svm").fit(train, outcomes(radii[:400], ())).predict(test)
    assert np.abs(numbers - radii[400:]).mean() < 0.1


class Failing(LogisticRegression):
    def predict_proba(self, X):
        raise KeyError("age")


class Blank(LogisticRegression):
    def predict_proba(self, X):
        return np.full((len(X), 2), np.nan)


class Excessive(LogisticRegression):
    def predict_proba(self, X):
        return np.ones((len(X), 2))


@pytest.mark.parametrize(
    ("kind", "message"),
    [(Failing, "Failing could not predict: KeyError"), (Blank, "finite"), (Excessive, "add up")],
)
def test_a_faulty_estimator_is_named(make_base, kind, message):
    rows = [f"{i % 7},{'yes' if i % 3 else 'no'}" for i in range(40)]
    base = make_base("\n".join(["x,y", *rows]), outcome="y")
    with pytest.raises(cbr.CaseBaseError, match=message):
        cbr.evaluate(base, kind(), folds=2)
    with cbr.Reasoner.open(base) as reasoner, pytest.raises(cbr.CaseBaseError, match=message):
        reasoner.query({"x": 3}, reuse=kind())
