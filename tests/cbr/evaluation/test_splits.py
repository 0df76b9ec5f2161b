from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

import cbr
from cbr.learn.leaks import confirm_columns
from cbr.reuse.model import Model


class Spy(cbr.Method):
    """Notes the positions that it is fitted on and asked about."""

    folds: ClassVar[list] = []

    def learn(self, table, outcomes):
        assert {a.role for a in table.schema} <= {"feature", "patient"}
        self.trained = table.rows - 1

    def predict(self, table):
        self.folds.append((self.trained, table.rows - 1))
        return np.full((len(table), 2), 0.5)


def folds_of(base, **settings):
    Spy.folds.clear()
    found = cbr.evaluate(base, Spy(), **settings)
    return found, list(Spy.folds)


@pytest.mark.parametrize(
    ("settings", "count"),
    [
        ({"folds": 4, "repeats": 2}, 8),
        ({"split": "loo", "where": "seen < 2020-06-01"}, 16),
        ({"split": "holdout"}, 1),
        ({"split": "column", "by": "part"}, 1),
        ({"split": "site", "by": "site"}, 3),
        ({"split": "time", "known_after": 0}, 1),
        ({"split": KFold(3, shuffle=True, random_state=0)}, 3),
    ],
)
def test_no_patient_is_on_both_sides(clinic, visits, settings, count):
    _, folds = folds_of(clinic, **settings)
    assert len(folds) == count
    for train, test in folds:
        assert len(train) and not set(visits.patient[train]) & set(visits.patient[test])


def test_folds_are_stratified_and_a_holdout_is_70_15_15(clinic, visits):
    _, folds = folds_of(clinic, folds=4)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(240))
    assert np.ptp([(visits.event[test] == "yes").mean() for _, test in folds]) < 0.12
    found, _ = folds_of(clinic, split="holdout")
    assert [patients for _, _, patients in found.cohort.flow[-3:]] == [84, 18, 18]


def test_time_trains_only_on_outcomes_known_by_the_cutoff(clinic, visits):
    _, [(train, test)] = folds_of(clinic, split="time", cutoff="2022-01-01", known_after="365")
    assert pd.Timestamp("2020-12-15") < visits.seen[train].max() <= pd.Timestamp("2021-01-01")
    assert visits.seen[test].min() >= pd.Timestamp("2022-01-01")


def test_a_second_file_is_scored_without_its_patients_or_copies(visits, tmp_path):
    cbr.import_cases(
        base := tmp_path / "a.cbr", visits[:200][["x", "noise", "event"]], outcome="event"
    )
    visits[180:].to_csv(second := tmp_path / "b.csv", index=False)
    found, [(train, test)] = folds_of(base, test=second)
    assert (len(train), len(test)) == (180, 60)
    assert "20 cases of the base are also in b.csv" in found.notes[0]
    with pytest.raises(cbr.CaseBaseError, match="no column 'event'"):
        cbr.evaluate(base, test=visits[["x"]])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"split": "time"}, "When is event known"),
        ({"split": "site"}, "--by"),
        ({"by": "site"}, "goes only with"),
        ({"folds": 500}, "there are 120"),
        ({"folds": 1}, "folds: Input should be greater"),
        ({"fold": 3}, "Did you mean 'folds'"),
        ({"subgroups": ["patient"]}, "could identify"),
        ({"where": "event = yes"}, "only one value"),
        ({"attributes": ["stay"]}, "no feature"),
        ({"positive": "maybe"}, "no class 'maybe'"),
    ],
)
def test_mistakes_are_explained(clinic, settings, message):
    with pytest.raises(cbr.CaseBaseError, match=message):
        cbr.evaluate(clinic, "c45", **settings)


def test_every_method_is_at_chance_on_shuffled_patients_with_near_identical_visits(tmp_path):
    random = np.random.default_rng(0)
    who = np.repeat(np.arange(150), 5)
    values = random.normal(size=(150, 4))[who] + random.normal(0, 0.01, (750, 4))
    frame = pd.DataFrame(values.round(3), columns=list("abcd"))
    frame["y"] = random.permutation(np.tile(["no", "yes"], 75))[who]
    cbr.import_cases(base := tmp_path / "a.cbr", frame.assign(who=who), patient="who", outcome="y")
    for name, result in cbr.evaluate(base, "all", folds=2, jobs=1).methods.items():
        assert result["auc"] == pytest.approx(0.5, abs=0.12), name
        assert not result.beats_majority, name
    # The same visits, with nobody saying whose they are, seem to be predicted perfectly.
    cbr.import_cases(naive := tmp_path / "b.cbr", frame, outcome="y")
    assert cbr.evaluate(naive, "ib1", folds=5).methods["ib1"]["accuracy"] > 0.95


def test_learning_is_given_no_feedback_on_a_folds_test_patients(clinic, monkeypatch):
    from cbr.evaluation import case_method

    with cbr.Reasoner.open(clinic) as reasoner:
        for case in range(0, 40, 4):
            cbr.Teacher(reasoner).feedback(case, case + 2, True)
    given = []

    def fit_model(table, outcomes, knowledge, **_):
        given.append({row for judgement in knowledge.judgements for row in judgement.rows})
        assert given[-1] <= set(table.rows)
        return Model(outcomes.name, {})

    monkeypatch.setattr(case_method, "fit_model", fit_model)
    cbr.evaluate(clinic, folds=4, jobs=1)
    assert len(given) == 4 and any(given)


def test_each_default_fold_of_a_tiny_base_holds_both_classes(tmp_path):
    cases = pd.DataFrame({"x": [1.5, 7.5, 3.5, 4.5, 2.5, 6.5], "y": list("ababab")})
    cbr.import_cases(tmp_path / "a.cbr", cases, outcome="y")
    found, folds = folds_of(tmp_path / "a.cbr")
    assert [sorted(cases.y[test]) for _, test in folds] == [["a", "b"]] * 3
    assert found.methods["majority"]["accuracy"] == 0.5


def test_a_class_of_one_patient_scores_at_chance_and_is_named(visits, tmp_path):
    cases = visits[["x", "noise"]].assign(y=["odd"] + ["usual"] * 239)
    cbr.import_cases(tmp_path / "a.cbr", cases, outcome="y")
    found = cbr.evaluate(tmp_path / "a.cbr", "logit", folds=10)
    assert found.methods["logit"]["auc"] == 0.5
    assert "No training case had y = odd" in found.notes[-1]


def test_a_second_file_in_other_units_or_codes_is_pointed_out(clinic, visits):
    others = visits[:60].assign(patient="new", visit=range(900, 960), noise=0.123)
    assert not cbr.evaluate(clinic, "logit", test=others).notes
    found = cbr.evaluate(clinic, "logit", test=others.assign(x=others.x * 18, site="N"))
    assert "most values of x, site are unlike any" in found.notes[0]


def test_rare_classes_are_compared_within_folds(tmp_path):
    class Prior(cbr.Method):
        def learn(self, table, outcomes):
            self.majority = cbr.make_method("majority").fit(table, outcomes)

        def predict(self, table):
            return self.majority.predict(table)

    labels = np.repeat(np.arange(12), [30, 30, *[3] * 10])
    x = labels + np.random.default_rng(0).uniform(0, 0.1, len(labels))
    cases = pd.DataFrame({"x": x, "y": [f"c{label}" for label in labels]})
    cbr.import_cases(tmp_path / "a.cbr", cases, outcome="y")
    with cbr.CaseBase.open(tmp_path / "a.cbr") as base:
        confirm_columns(base.store, "y", ["x"])
    found = cbr.evaluate(tmp_path / "a.cbr", [Prior(), "ib1"]).methods
    assert found["Prior"]["auc"] == pytest.approx(0.5)
    assert found["ib1"]["auc"] == 1
