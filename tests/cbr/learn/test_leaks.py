import numpy as np
import pandas as pd
import pytest

from casebases.frames import table_from_frame
from cbr.learn.leaks import find_leaks
from cbr.retrieve.outcomes import Outcomes
from tests.benchmarks.learning_data import load


def leaks(cases, outcome):
    codes, classes = pd.factorize(np.asarray(outcome))
    outcomes = Outcomes("y", list(map(str, classes)), 1.0 * codes, np.zeros(len(codes), np.int8))
    return {leak.column for leak in find_leaks(table_from_frame(cases), outcomes)}


@pytest.mark.parametrize("name", ["iris", "breast-w", "hypothyroid", "mushroom", "soybean"])
def test_easy_tables_pass(shared_data, name):
    assert not leaks(*load(name)[:2])


def test_rules_pass(clinic):
    cases = clinic(1000)[0]
    old, smoker = cases["age"] > 70, cases["smoker"] == "yes"
    for outcome in (old, old & smoker, old ^ smoker, cases["ward"] == "A"):
        assert not leaks(cases, outcome)


def test_planted_leaks_are_named(clinic):
    cases, random = clinic(2000)[0], np.random.default_rng(1)
    dead = random.random(2000) < 0.1 + (cases["age"] - 40) / 100
    witnesses = {f"flag{n}": dead ^ (random.random(2000) < 0.1) for n in range(5)}
    padding = {f"lab{n}": random.normal(size=2000) for n in range(8)}
    for planted in (
        {"copy": np.where(dead, "D", "A")},
        {"day": np.where(dead, random.integers(1, 99, 2000), np.nan)},
        {"score": dead + random.normal(0, 0.2, 2000)},
        witnesses,
    ):
        table = cases.assign(**padding, **planted)
        assert leaks(table, dead) == leaks(table.iloc[:, ::-1], dead) == set(planted)


def test_the_stroke_trial_leaks_even_without_its_plainest_columns(shared_data):
    path = shared_data / "clinical" / "ist.csv.gz"
    trial = pd.read_csv(path, encoding="latin1", low_memory=False, nrows=6000)
    plainest = "DIED FDEAD DDEAD DDEADD DDEADC FDEADD FDEADC OCCODE TD FLASTD ID14"
    found = leaks(trial.drop(columns=plainest.split()), trial["ID14"])
    assert {"DALIVE", "DEAD1", "ONDRUG"} < found and found.isdisjoint(trial.columns[:27])
