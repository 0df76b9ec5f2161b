import json

import numpy as np
import pytest
from pytest import approx

from cbr import CaseBaseError
from cbr.evaluation.conformal import class_thresholds, conformal_sets
from cbr.evaluation.quality import classifier_quality
from tui.output import show
from tui.views.quality import conformal_view, quality_view

TABLE = np.array([[40, 5, 5], [2, 20, 8], [0, 4, 16]])
TRUTH, LABELS = np.divmod(np.repeat(np.arange(9), TABLE.ravel()), 3)


def test_reference_table():
    quality = classifier_quality(TRUTH, LABELS, "abc")
    assert tuple(vars(quality.correctness).values()) == approx(
        (0.76, (0.76 * 0.24 / 100) ** 0.5, 0.6677, 0.8331), abs=5e-5
    )
    assert (quality.kappa.value, quality.kappa.standard_error) == approx(
        (0.62791, 0.06365), abs=5e-6
    )
    assert quality.bias_statistic == approx(7.4860, abs=5e-5)
    assert quality.bias_p == approx(np.exp(-7.4860 / 2), rel=1e-4)
    assert quality.bias.value == approx(0.09)
    each = quality.classes.values()
    assert [c.dispersion.value for c in each] == approx([1, 0.7219, 0], abs=5e-5)
    assert quality.dispersion.value == approx((10 + 7.219) / 24, abs=1e-4)
    assert [c.bias.value for c in each] == approx([-0.08, -0.01, 0.09])
    assert [c.predictive_value.value for c in each] == approx([40 / 42, 20 / 29, 16 / 29])
    assert quality.classes["a"].kappa.value == approx((0.8 - 0.42) / 0.58)
    assert quality.bias.low < 0.09 < quality.bias.high


def test_abstentions_lower_coverage_and_leave_correctness():
    quality = classifier_quality(np.r_[TRUTH, [0] * 25], np.r_[LABELS, [np.nan] * 25], "abc")
    assert (quality.coverage.value, quality.correctness.value) == approx((0.8, 0.76))
    assert [c.coverage.value for c in quality.classes.values()] == approx([2 / 3, 1, 1])


def test_copies_of_a_patient_add_no_certainty():
    once = classifier_quality(TRUTH, LABELS, "abc")
    copies = [np.tile(array, 9) for array in (TRUTH, LABELS, np.arange(100))]
    nine = classifier_quality(copies[0], copies[1], "abc", groups=copies[2])
    assert nine.correctness.low == approx(once.correctness.low, abs=0.015)
    assert nine.kappa.standard_error == approx(once.kappa.standard_error, rel=0.15)
    assert nine.bias_statistic == approx(once.bias_statistic)


@pytest.mark.parametrize("labels", [[0, 1, 1], [0, 0, 0], [-1, -1, -1]])
def test_undefined_figures_are_null(labels):
    quality = classifier_quality([0, 1, 1], np.array(labels), "ab", np.full((3, 2), 0.5))
    assert json.loads(json.dumps(quality.to_dict(), allow_nan=False))["dispersion"] is None


def test_curve_keeps_equally_sure_cases_together():
    sure = np.array([0.9, 0.9, 0.7, 0.6])
    curve = classifier_quality([1, 1, 0, 1], np.ones(4), "ab", np.c_[1 - sure, sure]).curve
    points = [(p.probability, p.coverage, p.correctness) for p in curve]
    assert points == [(0.9, 0.5, 1), (0.7, 0.75, 2 / 3), (0.6, 1, 0.75)]


def test_sets_cover_a_rare_class_under_wrong_probabilities(capsys):
    random = np.random.default_rng(0)
    truth = (random.random(8000) < 0.1).astype(int)
    risk = 1 / (1 + np.exp(6 - random.normal(2 * truth)))
    probabilities = np.c_[1 - risk, risk]
    sets = conformal_sets(truth, probabilities, ["well", "[ill]"], level=0.9)
    assert [c.value for c in sets.class_coverage.values()] == approx([0.9, 0.9], abs=0.01)
    assert sets.mean_size < 1.3
    assert sets.prediction_set({"well": 0.9, "[ill]": 0.1}) == ["[ill]"]
    assert sets.prediction_set({}) == ["well", "[ill]"]
    quality = classifier_quality(truth, risk > 0.01, ["well", "[ill]"], probabilities)
    show(conformal_view(sets), quality_view(quality))
    assert capsys.readouterr().out.count("[ill]") == 2


def test_thresholds_take_the_finite_sample_rank():
    scores = np.arange(1, 28) / 100
    truth = np.r_[[0] * 19, [1] * 8]
    assert class_thresholds(truth, np.c_[scores, scores], 0.9).tolist() == [0.02, 0]
    with pytest.raises(CaseBaseError, match="between 0 and 1"):
        class_thresholds(truth, np.c_[scores, scores], 90)
