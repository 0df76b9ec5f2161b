import numpy as np
import pytest
from sklearn import metrics

import cbr
from cbr.evaluation.curves import decision_curve
from cbr.evaluation.resampling import Resamples, draw_patients, measured
from cbr.evaluation.tasks import retrieval_scores
from cbr.retrieve.outcomes import Outcomes


@pytest.mark.parametrize("outcome", ["event", "grade"])
def test_figures_of_classes_equal_scikit_learns(clinic, outcome):
    found = cbr.evaluate(clinic, ["c45", "logit"], outcome=outcome, folds=3)
    truth, is_binary = found.tested.truth, outcome == "event"
    average = "binary" if is_binary else "macro"
    for result in (found.methods["c45"], found.methods["logit"]):
        shares, labels = result.predicted, result.predicted.argmax(axis=1)
        scores = shares[:, 1] if is_binary else shares
        expected = {
            "accuracy": metrics.accuracy_score(truth, labels),
            "precision": metrics.precision_score(truth, labels, average=average),
            "recall": metrics.recall_score(truth, labels, average=average),
            "f1": metrics.f1_score(truth, labels, average=average),
            "auc": metrics.roc_auc_score(truth, scores, multi_class="ovr"),
            "average_precision": metrics.average_precision_score(truth, scores),
            "brier": metrics.brier_score_loss(truth, scores),
        }
        assert {name: result[name] for name in expected} == pytest.approx(expected)
        assert result.confusion == metrics.confusion_matrix(truth, labels).tolist()
    assert result["log_loss"] == pytest.approx(metrics.log_loss(truth, shares))
    assert found.methods["majority"]["auc"] == 0.5
    if is_binary:
        from statsmodels.api import Logit, add_constant

        slope = Logit(truth, add_constant(np.log(scores / (1 - scores)))).fit(disp=False).params[1]
        assert result["calibration_slope"] == pytest.approx(slope)
        assert result["specificity"] == metrics.recall_score(truth, labels, pos_label=0)


def test_figures_of_numbers_equal_scikit_learns(clinic):
    found = cbr.evaluate(clinic, "linear", outcome="stay", folds=3)
    result, pair = found.methods["linear"], (found.tested.truth, found.methods["linear"].predicted)
    assert result["mae"] == pytest.approx(metrics.mean_absolute_error(*pair))
    assert result["rmse"] == pytest.approx(metrics.root_mean_squared_error(*pair))
    assert result["r2"] == pytest.approx(metrics.r2_score(*pair))
    assert result.beats_majority


def test_a_resample_weighs_whole_patients():
    random = np.random.default_rng(0)
    times, patients = draw_patients(50, 2, 0), np.repeat(np.arange(50), 8)
    events, scores = random.random(400) < 0.4, random.integers(9, size=400) / 9
    auc, precision = Resamples(times, patients).areas(events, scores)
    weights = {"sample_weight": times[patients, 7].astype(float)}
    assert auc[7] == pytest.approx(metrics.roc_auc_score(events, scores, **weights))
    assert precision[7] == pytest.approx(metrics.average_precision_score(events, scores, **weights))
    copies = measured(Resamples(times, patients).mean(patients % 2))
    assert copies.standard_error == pytest.approx(0.5 / 50**0.5, rel=0.1)


def test_net_benefit_and_retrieval_by_hand():
    curve = decision_curve(np.array([0.9, 0.3, 0.3, 0.1]), np.array([True, True, False, False]))
    assert curve["net_benefit"][19] == pytest.approx(2 / 4 - 1 / 4 * 0.2 / 0.8)
    training = Outcomes("y", ["a", "b"], np.array([0.0, 1, 1, 0, 0]), np.zeros(5, np.int8))
    scores = retrieval_scores(np.array([[0, 1, 3]]), training.take([2]), training)
    assert scores["precision_at_k"] == pytest.approx([1 / 3])
    assert scores["ndcg"] == pytest.approx([(1 / np.log2(3)) / (1 + 1 / np.log2(3))])


def test_sweeps_sensitivity_response_and_subgroups_find_what_matters(clinic, visits):
    probes = {"sensitivity": True, "response": ["x"], "subgroups": ["site"]}
    found = cbr.evaluate(clinic, "logit", folds=3, top=[1], sweep={"penalty": [1e6]}, **probes)
    logit = found.methods["logit"]
    assert next(iter(logit.sensitivity)) == next(iter(found.rankings["relieff"])) == "x"
    assert logit.sensitivity["noise"].value == pytest.approx(1, abs=0.05)
    assert (np.diff(np.array(logit.response["x"]["predictions"])[:, 1]) > 0).all()
    assert found.methods["logit (top 1 by relieff)"]["auc"] > 0.75
    assert logit.beats_majority and not found.methods["logit (penalty=1000000.0)"].beats_majority
    assert {g.value: g.cases for g in found.subgroups} == visits.site.value_counts().to_dict()
    pair = next(pair for pair in found.comparisons if pair.figure == "auc")
    assert pair.difference.value == pytest.approx(logit["auc"] - 0.5) and pair.p < 0.001
