import random

import numpy as np
import pandas as pd
import pytest

from casebases.frames import table_from_frame
from cbr import CaseBaseError
from cbr.estimators.cases import CaseClassifier
from cbr.learn.fitness import Fitness
from cbr.learn.genetic import evolve
from cbr.learn.judged import Judged
from cbr.learn.knowledge import Judgement, Knowledge
from cbr.learn.limits import Limits
from cbr.learn.pairs import sample_pairs
from cbr.learn.targets import Targets
from cbr.retrieve.index import Index
from cbr.retrieve.scan import build_scope, pair_costs
from cbr.retrieve.sums import KernelScan


@pytest.fixture(scope="module")
def mixed(clinic):
    cases, status, _ = clinic(60)
    cases["drugs"] = [";".join(random.Random(n).sample("abcde", 2)) for n in range(60)]
    gaps = np.random.default_rng(0).random(cases.shape) < 0.15
    return Index(table_from_frame(cases.mask(gaps))), (status == "dead").astype(float)


def test_kernel_weights_agree_with_each_pairs_costs(mixed):
    index, everyone, rates = mixed[0], np.arange(60), np.array([3.0, 0.5, 1, 2, 1.5])
    probes = index.prepare(index.table)
    costs = pair_costs(index.cases, probes, everyone[:, None], everyone)
    distances = np.nan_to_num(np.where(np.isnan(costs), probes.gaps[:, None], costs)) @ rates
    distances[everyone, everyone] = distances[:, 7] = np.inf
    scope = build_scope(index.cases, probes, everyone != 7, own=everyone)
    found = KernelScan(index.cases, np.arange(5)).weights(probes, everyone, rates, scope)
    assert found == pytest.approx(np.exp(distances.min(1, keepdims=True) - distances), abs=1e-5)


def test_nearly_constant_columns_weigh_as_any_other():
    random, everyone, rates = np.random.default_rng(0), np.arange(200), np.array([2.0, 1, 3, 0.5])
    shares = {"a": [0.96, 0.02, 0.02], "b": [0.03, 0.03, 0.94], "c": [1, 0, 0], "d": None}
    cases = {name: random.choice(["x", "y", None], 200, p=p) for name, p in shares.items()}
    index = Index(table_from_frame(pd.DataFrame(cases)))
    probes, scan = index.prepare(index.table), KernelScan(index.cases, np.arange(4))
    costs = pair_costs(index.cases, probes, everyone[:, None], everyone)
    distances = np.nan_to_num(np.where(np.isnan(costs), probes.gaps[:, None], costs)) @ rates
    found = scan.weights(probes, everyone, rates, build_scope(index.cases, probes))
    assert len(scan.exceptions) == 3
    assert found == pytest.approx(np.exp(distances.min(1, keepdims=True) - distances), abs=1e-5)


@pytest.mark.parametrize("classes", [2, 0])
def test_the_gradient_is_that_of_the_fitness(mixed, classes):
    index, values = mixed
    knowledge = Knowledge(
        judgements=(Judgement((1, 2), True), Judgement((3,), False, 1, {"age": "50", "ward": "A"})),
        families=(("age", "height"),),
        mentions=((1, "ward"),),
    )
    pairs = sample_pairs(index, Targets(values, classes), np.random.default_rng(0))
    fitness = Fitness(
        pairs,
        sorted(index.names),
        knowledge,
        Judged.of(index, knowledge.judgements),
        np.arange(5.0),
    )
    logs, nudges = np.array([1.0, 0.2, -0.3, 0.5, 0.1]), 0.003 * np.eye(5, 6)
    genes = np.append(logs, 0)
    slopes = (fitness.of(genes + nudges) - fitness.of(genes - nudges)) / 0.006
    assert fitness.with_gradient(logs)[1] == pytest.approx(slopes, abs=0.03)


def test_a_patients_own_records_are_no_candidates(clinic):
    cases, status, _ = clinic(600)
    table = CaseClassifier()._fit_table(cases, groups=np.arange(600) // 3)
    pairs = sample_pairs(
        Index(table), Targets(1.0 * (status == "dead"), 2), np.random.default_rng(0)
    )
    own = pairs.candidates // 3 == pairs.queries[:, None] // 3
    assert own.any() and not np.exp(pairs.stands_for[own]).any()
    assert np.exp(pairs.stands_for).sum(axis=1).mean() == pytest.approx(597, rel=0.02)


def test_evolution_improves_never_worsens_and_leaves_the_global_generator_alone():
    def run():
        curve = []
        best = evolve(
            [np.zeros(3)],
            lambda g: 50 * ((g - 1) ** 2).sum(1),
            lambda g: g,
            20,
            30,
            1,
            curve.append,
        )
        return best, [generation.best for generation in curve]

    state = random.getstate()
    best, curve = run()
    assert best == pytest.approx(1, abs=0.15)
    assert curve == sorted(curve, reverse=True) == run()[1]
    assert random.getstate() == state


def test_repaired_weights_obey_every_limit():
    limits = Limits(
        "abcde", {"a": (0.3, 0.3), "c": (0.1, 0.6)}, [("b", "a"), ("a", "c"), ("c", "d")]
    )
    for genes in np.random.default_rng(0).normal(0, 3, (200, 6)):
        a, b, c, d, e = limits.weights(limits.repair(genes))
        assert a == 0.3 and b > a > c > d and c >= 0.1 and max(b, e) == 1


@pytest.mark.parametrize(
    ("bounds", "orders", "message"),
    [
        ({}, [("a", "b"), ("b", "a")], "circle"),
        ({"a": (0, 0.2), "c": (0.5, 1)}, [("a", "b"), ("b", "c")], "cannot matter more"),
        ({"a": (0, 0)}, [("a", "b")], "cannot matter more"),
    ],
)
def test_contradictions_are_refused(bounds, orders, message):
    with pytest.raises(CaseBaseError, match=message):
        Limits("abc", bounds, orders)


@pytest.mark.parametrize("settings", [{}, {"fitness": "errors"}, {"weights": "infogain"}])
def test_what_matters_weighs_most(clinic, settings):
    weights = CaseClassifier(**settings, adapt=False).fit(*clinic()[:2]).weights_
    assert weights["age"] == 1 > 1.5 * max(weights["height"], weights["ward"])
