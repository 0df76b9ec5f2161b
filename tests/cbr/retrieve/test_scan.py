"""The scan against a naive reference that shares no code with it."""

import math
from collections import Counter
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cbr
from casebases.schema import Attribute
from cbr.retrieve import scan

LEVELS = ["none", "mild", "moderate", "severe"]
WORDS = ["ulcer", "heel", "left", "pain", "dry"]
VALUES = {
    "number": st.integers(-6, 6).map(lambda n: n / 2)
    | st.floats(-1e3, 1e3).map(lambda x: round(x, 2)),
    "constant": st.just(-3.0),
    "category": st.sampled_from("abc"),
    "ordinal": st.sampled_from(LEVELS),
    "date": st.integers(0, 30).map(lambda days: date(2020, 1, 1) + timedelta(days)),
    "set": st.frozensets(st.sampled_from("pqrs"), min_size=1),
    "text": st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join),
}


def naive_distance(kind, known):
    if kind == "category":
        return lambda a, b: float(a != b)
    if kind == "ordinal":
        return lambda a, b: abs(LEVELS.index(a) - LEVELS.index(b)) / 3
    if kind == "set":
        return lambda a, b: 1 - len(a & b) / len(a | b)
    if kind == "date":
        return lambda a, b: min(1, abs((a - b).days) / 20)
    if kind == "text":

        def vector(text):
            holders = {word: sum(word in other.split() for other in known) for word in WORDS}
            rarity = {w: math.log((1 + len(known)) / (1 + n)) + 1 for w, n in holders.items()}
            weights = np.array([Counter(text.split())[word] * rarity[word] for word in WORDS])
            return weights / np.linalg.norm(weights)

        return lambda a, b: 1 - vector(a) @ vector(b)
    span = max(known) - min(known) or abs(known[0]) or 1
    return lambda a, b: min(1, abs(a - b) / span)


def naive_distances(kinds, weights, cases, query):
    totals, asked = np.zeros(len(cases)), 0
    for column, (kind, weight) in enumerate(zip(kinds, weights, strict=True)):
        known = [case[column] for case in cases if case[column] is not None]
        if query[column] is None or not known:
            continue
        distance = naive_distance(kind, known)
        found = {value: distance(query[column], value) for value in set(known)}
        found[None] = np.mean([found[value] for value in known]) + 1e-7
        totals += weight * np.array([found[case[column]] for case in cases])
        asked += weight
    return totals / asked if asked else np.ones(len(cases))


def retriever(kinds, weights):
    attributes = []
    for column, kind in enumerate(kinds):
        kind = "number" if kind == "constant" else kind
        measure = {"number": {"name": "linear"}, "date": {"name": "linear", "range": 20}}
        attributes.append(
            Attribute(f"a{column}", kind, levels=LEVELS, measure=measure.get(kind, {}))
        )
    return cbr.Retriever(weights={f"a{i}": w for i, w in enumerate(weights)}, attributes=attributes)


def frame(rows):
    return pd.DataFrame(rows, columns=[f"a{i}" for i in range(len(rows[0]))], dtype=object)


@st.composite
def problems(draw, only=None):
    kinds = draw(
        st.lists(st.sampled_from([only] if only else list(VALUES)), min_size=1, max_size=6)
    )
    weights = [draw(st.sampled_from([1, 1, 0.5, 3, 0.01])) for _ in kinds]
    row = st.tuples(*(st.none() | VALUES[kind] | VALUES[kind] for kind in kinds))
    cases = draw(st.lists(row, min_size=1, max_size=25))
    return kinds, weights, cases, draw(st.lists(row, min_size=1, max_size=3))


def check(problem, k):
    kinds, weights, cases, queries = problem
    distances, positions = retriever(kinds, weights).fit(frame(cases)).kneighbors(frame(queries), k)
    assert positions.shape == (len(queries), min(k, len(cases)))
    for query, found, order in zip(queries, distances, positions, strict=True):
        expected = naive_distances(kinds, weights, cases, query)
        assert order.tolist() == np.argsort(expected.round(11), kind="stable")[:k].tolist()
        np.testing.assert_allclose(found, np.minimum(expected[order], 1), atol=1e-7)


@given(problems(), st.integers(1, 30))
def test_mixed_kinds_match_the_reference(problem, k):
    check(problem, k)


@pytest.mark.parametrize("kind", VALUES)
def test_a_single_kind_matches_the_reference(kind):
    settings(max_examples=15)(given(problems(kind), st.integers(1, 30))(check))()


@given(problems(), st.randoms(use_true_random=False))
def test_shuffling_rows_and_columns_changes_no_distance(problem, random):
    kinds, weights, cases, queries = problem
    rows = random.sample(range(len(cases)), len(cases))
    names = random.sample(list(frame(cases)), len(kinds))
    plain = retriever(kinds, weights).fit(frame(cases)).kneighbors(frame(queries), len(cases))
    shuffled = retriever(kinds, weights).fit(frame(cases).iloc[rows][names])
    distances, positions = shuffled.kneighbors(frame(queries)[names[::-1]], len(cases))
    for query in range(len(queries)):
        by_case = dict(zip(np.array(rows)[positions[query]], distances[query], strict=True))
        assert by_case == dict(zip(plain[1][query], plain[0][query], strict=True))


@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("numbers, categories", [(7, 5), (1, 0), (0, 3), (400, 300)])
def test_the_bound_discards_no_true_neighbour(power, numbers, categories):
    random = np.random.default_rng(numbers + power)
    size, queries, k = 1500, 20, 7
    values = random.normal(0.5, 0.4, (size + queries, numbers)).round(2)
    values[random.random(values.shape) < 0.2] = np.nan
    # Some columns have more levels than a byte holds.
    codes = random.integers(-1, random.choice([3, 600], categories), (size + queries, categories))
    lookups, tables = random.integers(-1, 9, size), random.random((queries, 9))
    weights = random.random(numbers + categories + 1) ** 3
    gaps = random.random((queries, len(weights)))
    gaps[:, :-1][np.hstack([np.isnan(values[size:]), codes[size:] < 0])] = np.nan
    allowed, groups = random.random(size) < 0.8, random.integers(0, 10, size)
    own = random.integers(-1, 10, queries)

    cases = scan.build_cases(values[:size], np.c_[codes[:size], lookups], weights, [9], power)
    probes = scan.build_probes(values[size:], gaps, codes[size:], tables)
    found = scan.nearest(cases, probes, k, scan.build_scope(cases, probes, allowed, groups, own))

    for query in range(queries):
        costs = np.c_[
            np.minimum(np.abs(values[:size] - values[size + query]), 1) ** power,
            np.where(codes[:size] < 0, np.nan, codes[:size] != codes[size + query]),
            np.where(lookups < 0, np.nan, tables[query, lookups]),
        ]
        asked = ~np.isnan(gaps[query])
        costs = np.where(np.isnan(costs), gaps[query], costs)[:, asked]
        expected = costs @ weights[asked] / weights[asked].sum()
        expected[~allowed | (groups == own[query])] = np.inf
        np.testing.assert_allclose(found.distances[query], np.sort(expected)[:k], atol=1e-7)
        np.testing.assert_allclose(
            found.distances[query], expected[found.positions[query]], atol=1e-7
        )


def test_rescaling_equals_the_distance_that_skips_gaps():
    from sklearn.metrics.pairwise import nan_euclidean_distances

    random = np.random.default_rng(0)
    values = np.where(random.random((400, 6)) < 0.2, np.nan, random.random((400, 6)))
    queries = random.random((5, 6))
    cases = scan.build_cases(values, power=2, rescale=True)
    found = scan.nearest(cases, scan.build_probes(queries, np.zeros((5, 6))), 4)
    expected = np.sort(nan_euclidean_distances(queries, values, squared=True))[:, :4]
    np.testing.assert_allclose(found.distances * 6, expected, atol=1e-8)


def test_the_number_of_threads_changes_nothing(monkeypatch):
    values = pd.DataFrame(np.random.default_rng(0).integers(0, 4, (600, 5)))
    results = []
    for threads in "13":
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        results.append(cbr.Retriever().fit(values).kneighbors(values, 5))
    np.testing.assert_array_equal(results[0], results[1])
