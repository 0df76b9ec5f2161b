from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

import cbr
from casebases.readers import read_table
from cbr.reuse.methods.c45_split import estimated_errors


def test_pessimistic_errors_match_the_reference():
    errors = estimated_errors(np.array([[6.0, 0], [15, 1]]), 0.25, NormalDist().inv_cdf(0.75))
    assert errors == pytest.approx([1.2378, 2.4757], abs=1e-4)


@pytest.mark.parametrize(
    ("name", "leaves"),
    {"iris": 5, "labor": 3, "glass": 30, "diabetes": 20, "breast-w": 14, "heart-c": 30}.items(),
)
def test_leaves_equal_wekas(shared_data, name, leaves):
    columns = read_table(shared_data / "uci" / f"{name}.arff").columns
    frame = pd.DataFrame({name: column.cells() for name, column in columns.items()})
    assert cbr.C45Classifier().fit(frame.iloc[:, :-1], frame.iloc[:, -1]).n_leaves_ == leaves


def test_an_unknown_or_unseen_value_goes_down_every_branch():
    tree = cbr.C45Classifier().fit(pd.DataFrame({"site": list("aaaaaabb")}), list("xxxxxxyy"))
    shares = tree.predict_proba(pd.DataFrame({"site": ["b", None, "new"]}))
    assert shares.tolist() == [[0, 1], [0.75, 0.25], [0.75, 0.25]]
    assert tree.rules().splitlines()[0] == "IF site = a THEN x (6 cases, 0 wrong)"


def test_tiny_units_split_and_ranges_read_as_rules():
    volts = pd.DataFrame({"v": np.arange(90) * 1e-7})
    labels = np.repeat(["low", "middle", "high"], 30)
    assert cbr.C45Classifier().fit(volts, labels).score(volts, labels) == 1
    rules = cbr.C45Classifier(discretise=True).fit(pd.DataFrame({"n": range(90)}), labels).rules()
    assert "IF 29.5 < n <= 59.5 THEN middle (30 cases, 0 wrong)" in rules


def test_it_passes_scikit_learns_checks():
    check_estimator(cbr.C45Classifier(), on_skip=None)
