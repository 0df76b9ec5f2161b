import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import cbr

CASES = pd.DataFrame(
    {"age": [None, 50, 60, 70, 71], "sex": [None, "F", "M", "F", "M"], "site": [None, *"aaaa"]}
)


@pytest.mark.parametrize(
    "query", [{"age": 20}, {"sex": "X"}, {"site": "a"}, {"age": 62, "sex": "F"}]
)
def test_an_empty_record_never_comes_first(query):
    assert cbr.Retriever().fit(CASES).kneighbors(query, 1)[1][0, 0] != 0


@pytest.mark.parametrize("rows", [1, 5, 100])
def test_a_query_is_read_alike_alone_and_in_any_batch(rows):
    retriever = cbr.Retriever().fit(CASES)
    queries = pd.DataFrame({"sex": ["f "] * rows, "age": pd.array([69] * rows, "Int64")})
    distances, positions = retriever.kneighbors(queries, 1)
    assert positions.tolist() == [[3]] * rows
    assert distances == pytest.approx(1 / 21 / 2)


def test_without_queries_each_row_is_left_out_of_its_own_answer():
    positions = cbr.Retriever().fit(np.array([[0.0], [1], [3], [3.5]])).kneighbors(n_neighbors=1)[1]
    assert positions.ravel().tolist() == [1, 0, 3, 2]


def test_a_bound_in_a_cell_leaves_the_column_a_number():
    retriever = cbr.Retriever().fit(pd.DataFrame({"age": ["30", "55", ">89", "70", "41"]}))
    assert retriever.kneighbors({"age": 85}, 2)[1].tolist() == [[2, 3]]


def test_it_clones_and_pickles():
    fitted = clone(cbr.Retriever(2, weights={"sex": 0})).fit(CASES)
    copy = pickle.loads(pickle.dumps(fitted))
    assert copy.kneighbors({"age": 71, "sex": "F"})[1].tolist() == [[4, 3]]


def test_mistakes_are_named():
    with pytest.raises(NotFittedError):
        cbr.Retriever().kneighbors(CASES)
    with pytest.raises(ValueError, match="Did you mean 'age'"):
        cbr.Retriever().fit(CASES).kneighbors({"agee": 3})
    with pytest.raises(ValueError, match="'inf' is not a number"):
        cbr.Retriever().fit(CASES).kneighbors({"age": np.inf})
