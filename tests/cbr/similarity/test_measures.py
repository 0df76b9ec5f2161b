import numpy as np
import pandas as pd
import pytest

import cbr
from casebases.schema import Attribute


def similarities(values, query, measure=None, kind=None):
    retriever = cbr.Retriever(
        measures={"x": measure} if measure else None,
        attributes=[Attribute("x", kind)] if kind else None,
    )
    distances, positions = retriever.fit(pd.DataFrame({"x": values})).kneighbors({"x": query}, 999)
    return (1 - distances[0][np.argsort(positions[0])]).tolist()


@pytest.mark.parametrize(
    "measure, query, expected",
    [
        (None, 2, [11 / 12 - 1 / 12, 1, 10 / 12, 2 / 12]),
        ({"name": "linear", "range": 4}, 2, [0.5, 1, 0.5, 0]),
        ({"name": "exponential", "half": 2}, 2, [0.5, 1, 0.5, 1 / 32]),
        ({"name": "step", "within": 2}, 2, [1, 1, 1, 0]),
        ({"name": "sigmoid", "midpoint": 2, "width": 0.01}, 2, [0.5, 1, 0.5, 0]),
        ({"name": "asymmetric", "below": 4, "above": 20}, 2, [0.5, 1, 0.9, 0.5]),
        ({"name": "cyclic", "period": 12}, 11, [5 / 6, 0.5, 1 / 6, 5 / 6]),
        (lambda asked, stored: float(stored >= asked), 2, [0, 1, 1, 1]),
    ],
)
def test_measures_for_numbers(measure, query, expected):
    assert similarities([0, 2, 4, 12], query, measure) == pytest.approx(expected, abs=1e-6)


def test_rank_measures_by_the_cases_between():
    values = np.geomspace(1, 1e6, 101)
    found = similarities(values, values[50], "rank")
    assert [found[25], found[75]] == pytest.approx([0.75, 0.75], abs=0.01)


@pytest.mark.parametrize(
    "ages", [[40, 55, 62, 70, 81], list(range(30, 90)), [0] * 50 + [1, 2, 3, 4]]
)
@pytest.mark.parametrize("wild", [9999, -9999])
def test_one_wild_value_moves_no_other_similarity(ages, wild):
    assert similarities([*ages, wild], ages[2])[:-1] == pytest.approx(similarities(ages, ages[2]))


def test_extreme_values_still_resemble_each_other():
    found = similarities([*range(20), 250, 300], 290)
    assert found[-1] > found[-2] > 0.8 > found[19]


def test_an_experts_table_holds_both_ways():
    table = {"name": "table", "pairs": [["PACS", "TACS", 0.7]], "default": 0.1}
    assert similarities(["PACS", "TACS", "LACS"], "tacs", table) == pytest.approx([0.7, 1, 0.1])


def test_edit_distance():
    assert similarities(["kitten", "sitting"], "sitting", "edit") == pytest.approx([4 / 7, 1])


def test_digit_codes_are_sets():
    attribute = Attribute("x", "set", separator="digits")
    retriever = cbr.Retriever(attributes=[attribute]).fit(pd.DataFrame({"x": [14, 31, 2, 123]}))
    distances, positions = retriever.kneighbors({"x": 13})
    assert positions.tolist() == [[1, 3, 0, 2]]
    assert distances[0] == pytest.approx([0, 1 / 3, 2 / 3, 1])


def test_tfidf_equals_scikit_learns():
    from sklearn.feature_extraction.text import TfidfVectorizer

    notes = ["ulcer on left heel", "dry ulcer, dry skin", "chest pain", "left chest wall pain"]
    vectors = TfidfVectorizer().fit(notes)
    expected = (vectors.transform(["Left ulcer"]) @ vectors.transform(notes).T).toarray()[0]
    assert similarities(notes, "Left ulcer", kind="text") == pytest.approx(expected)


@pytest.mark.parametrize(
    "measure, message",
    [
        ("exponental", "Did you mean 'exponential'"),
        ({"name": "step"}, "within"),
        ({"name": "cyclic", "period": 0}, "above 0"),
        ({"name": "function", "function": "os:system"}, "no installed package offers"),
        (lambda a, b: 2.0, "outside 0 to 1"),
    ],
)
def test_a_bad_measure_is_refused_with_its_cause(measure, message):
    with pytest.raises(cbr.CaseBaseError, match=message):
        similarities([1.5, 2, 3], 2, measure)
