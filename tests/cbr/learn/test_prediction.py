import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

from cbr.estimators.cases import CaseClassifier, CaseRegressor
from cbr.reuse.model import Model
from cbr.reuse.predictor import Predictor


@pytest.fixture(scope="module")
def fitted(clinic):
    return CaseClassifier("gradient").fit(*clinic(1000)[:2])


@pytest.mark.parametrize("kind", [CaseClassifier, CaseRegressor])
def test_scikit_learns_checks(kind):
    check_estimator(kind("equal", adapt=False), on_skip=None)


def test_probabilities_and_intervals_follow_the_true_risk(fitted, clinic):
    cases, _, risk = clinic(100, seed=1)
    assert np.abs(fitted.predict_proba(cases)[:, 1] - risk).mean() < 0.05
    low, high = np.array([answer.intervals["dead"] for answer in fitted.explain(cases)]).T
    assert ((low <= risk) & (risk <= high)).mean() > 0.88
    assert (high - low).mean() < 0.25


def test_the_steps_lead_from_the_vote_to_the_probability(fitted):
    query = {"age": 89, "smoker": "yes", "height": 170, "ward": "A"}
    (answer,) = fitted.explain(query)
    nearest, vote, *moves = answer.steps
    assert (nearest.kind, vote.kind, moves[0].attribute) == ("nearest", "vote", "age")
    assert "above theirs" in moves[0].text
    assert answer.probabilities[answer.focus] == pytest.approx(
        vote.value + sum(m.value for m in moves)
    )
    assert answer.probabilities["dead"] == pytest.approx(fitted.predict_proba(query)[0, 1])


def test_a_partial_query_gets_the_risk_of_such_patients_and_is_told_what_to_ask(fitted, clinic):
    cases, _, risk = clinic(20_000, seed=2)
    (answer,) = fitted.explain({"smoker": "yes"})
    assert answer.probabilities["dead"] == pytest.approx(
        risk[cases["smoker"] == "yes"].mean(), abs=0.05
    )
    assert answer.ask_next[0].attribute == "age"


def test_a_batch_gives_what_single_queries_do_whenever_its_steps_are_read(
    fitted, clinic, monkeypatch
):
    monkeypatch.setattr("cbr.reuse.predict._ACCOUNTS_KEPT", 2)
    cases = clinic(6, seed=3)[0]
    cases["age"] = cases["age"].mask(cases.index % 2 == 0)
    batch = fitted.explain(cases)
    assert batch == [fitted.explain(cases[row : row + 1])[0] for row in range(6)]
    assert pickle.loads(pickle.dumps(batch)) == batch
    assert batch[0].to_dict()["ask_next"][0]["attribute"] == "age"
    risks = [answer.probabilities["dead"] for answer in batch]
    assert risks == pytest.approx(fitted.predict_proba(cases)[:, 1])


@pytest.mark.parametrize(
    ("query", "reason"),
    [({"age": 300, "smoker": "no"}, "unlike any"), ({"ward": "A"}, "too little")],
)
def test_it_abstains_with_the_reason(fitted, query, reason):
    (answer,) = fitted.explain(query)
    assert answer.outcome is None and reason in answer.reason


def test_column_order_and_storage_change_nothing(fitted, clinic):
    cases, status, _ = clinic(1000)
    expected, index = fitted.predict_proba(cases[:20]), fitted.predictor_.index
    backwards = CaseClassifier("gradient").fit(cases[cases.columns[::-1]], status)
    assert (backwards.predict_proba(cases[:20]) == expected).all()
    assert (pickle.loads(pickle.dumps(fitted)).predict_proba(cases[:20]) == expected).all()
    stored = Predictor(
        Model.from_item(fitted.model_.to_item()), index.table, fitted.predictor_.outcomes
    )
    assert (stored.predict(index.table.take(slice(20))) == expected).all()


def test_stored_patients_are_answered_without_their_own_outcomes():
    random, patients = np.random.default_rng(0), np.arange(600) // 3
    cases = pd.DataFrame(random.normal(size=(200, 6))[patients]).assign(
        home=[f"h{p}" for p in patients]
    )
    luck = (random.random(200) < 0.5)[patients]
    model = CaseClassifier("gradient").fit(cases.rename(columns=str), luck, groups=patients)
    table = model.predictor_.index.table
    assert roc_auc_score(luck, model.predictor_.predict(table)[:, 1]) > 0.8
    assert roc_auc_score(luck, model.predictor_.predict(table, table.groups)[:, 1]) < 0.6
    assert model.cv_score_["auc"] < 0.6


def test_an_interaction_without_main_effects_is_found():
    cases = pd.DataFrame(np.random.default_rng(0).normal(size=(700, 6)))
    truth = cases[0] * cases[1] > 0
    assert (
        CaseClassifier("gradient").fit(cases[:500], truth[:500]).score(cases[500:], truth[500:])
        > 0.9
    )


def test_sets_and_text_get_weights_and_effects():
    random = np.random.default_rng(0)
    sick = random.random(300) < 0.4
    words = np.array(["calm", "pale", "tired", "well", "cold", "slow", "thin", "warm"])
    cases = pd.DataFrame(
        {
            "note": [" ".join([*random.choice(words, 4), "septic" if s else "fine"]) for s in sick],
            "drugs": [";".join(random.choice(words, 2, replace=False)) for _ in sick],
        }
    )
    model = CaseClassifier("gradient").fit(cases, sick)
    assert model.weights_["note"] == 1 > 5 * model.weights_["drugs"]
    assert model.predict_proba({"note": "looks septic today"})[0, 1] > 0.8


def test_a_number_comes_with_an_interval_for_the_patients_own(clinic):
    cases = clinic(900)[0]
    days = (
        cases["age"] / 5
        + 4 * (cases["smoker"] == "yes")
        + np.random.default_rng(1).normal(size=900)
    )
    model = CaseRegressor("gradient").fit(cases[:700], days[:700])
    assert np.abs(model.predict(cases[700:]) - days[700:]).mean() < 0.9
    low, high = np.array([answer.interval for answer in model.explain(cases[700:])]).T
    assert 0.9 < ((low <= days[700:]) & (days[700:] <= high)).mean() < 0.99


def test_one_wild_outcome_does_not_rule_the_fit():
    cases = np.random.default_rng(0).normal(size=(400, 2))
    model = CaseRegressor("gradient").fit(cases[:300], [*cases[:299, 0], 9999])
    assert model.score(cases[300:], cases[300:, 0]) > 0.9


def test_the_number_of_threads_changes_nothing(clinic, monkeypatch):
    cases, status, _ = clinic(1200)
    answers = []
    for threads in (1, 3):
        monkeypatch.setattr("cbr.compiled.thread_count", lambda threads=threads: threads)
        answers.append(CaseClassifier(generations=2).fit(cases, status).predict_proba(cases))
    assert (answers[0] == answers[1]).all()
