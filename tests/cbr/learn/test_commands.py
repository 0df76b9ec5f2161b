import json

import pytest

import cbr
from casebases.items import Item
from cbr.learn.settings import Settings
from cbr.learn.versions import refit_after_erase
from cbr.reasoner.learning import Teacher

QUICK = Settings("gradient", adapt=False)
PATIENT = {"age": 60, "smoker": "no", "height": 170, "ward": "A"}


@pytest.fixture
def teacher(clinic_base):
    with cbr.Reasoner.open(clinic_base) as reasoner:
        yield Teacher(reasoner)


def test_learn_query_and_restore(run, clinic_base):
    def prediction():
        return json.loads(run("query", clinic_base, "age=88", "--json").out)["prediction"]

    before = prediction()
    learned = json.loads(run("learn", clinic_base, "--json").out)
    assert learned["version"] == 2 and learned["score"]["auc"] > 0.8
    after = prediction()
    assert after["calibrated"] and not before["calibrated"] and after["outcome"] == "dead"
    shown = run("query", clinic_base, "age=88").out
    assert "all similar cases" in shown and "Would tell most: smoker" in shown
    assert "restored from version 1" in run("models", clinic_base, "--restore", 1).out
    assert prediction() == before
    run("models", clinic_base, "--restore", 2)
    assert prediction() == after
    assert "It has: 1, 2, 3, 4" in run("models", clinic_base, "--restore", 9).err


def test_an_experts_limits_hold(run, clinic_base):
    assert not run("weights", clinic_base, "WARD=0.4", "height=0", "--order", "smoker>age").status
    assert "circle" in run("weights", clinic_base, "--order", "age>smoker").err
    assert "from 0 to 1" in run("weights", clinic_base, "age=3").err
    weights = json.loads(run("learn", clinic_base, "--json").out)["weights"]
    assert (weights["ward"], weights["height"]) == (0.4, 0) and weights["smoker"] > weights["age"]
    left = json.loads(run("weights", clinic_base, "--clear", "age", "--json").out)
    assert not left["orders"] and len(left["bounds"]) == 2


def test_feedback_moves_the_weights_and_goes_with_its_case(run, clinic_base, teacher):
    before = teacher.learn(QUICK).weights["ward"]
    others = [m.id for m in teacher.base.query(PATIENT, 15, where="ward = B").cases]
    typed = [f"{name}={value}" for name, value in PATIENT.items()]
    assert not run("feedback", clinic_base, *typed, *(f"--not-similar={c}" for c in others)).status
    assert teacher.learn(QUICK).weights["ward"] > 1.5 * before
    teacher.base.delete(others[0])
    knowledge = teacher.knowledge()
    assert len(knowledge.judgements) == 14
    assert len(knowledge.without(knowledge.judgements[0].rows).judgements) == 13


def test_notes_that_mention_an_attribute_raise_its_weight(teacher):
    before = teacher.learn(QUICK).weights["height"]
    for row in range(1, 9):
        note = Item({"row": row, "text": "Height mattered here, on average."})
        teacher.store.put("notes", str(row), note, about=[row])
    assert {name for _, name in teacher.knowledge().mentions} == {"height"}
    assert teacher.learn(QUICK).weights["height"] > before


def test_an_interrupt_leaves_the_base_as_it_was(teacher):
    def interrupt(task, done, total):
        if task == "Cross-validating":
            raise KeyboardInterrupt

    revision = teacher.store.revision
    with pytest.raises(KeyboardInterrupt):
        teacher.learn(QUICK, progress=interrupt)
    assert teacher.store.revision == revision


def test_a_leak_stops_learning_until_it_is_settled(run, make_base, clinic):
    cases, status, _ = clinic()
    text = cases.assign(buried=status == "dead", status=status).to_csv(index=False)
    for name, option in (("a", "--confirm"), ("b", "--later")):
        base = make_base(text, name, outcome="status")
        stopped = run("learn", base)
        assert stopped.status and "buried" in stopped.err
        assert not run("leaks", base, option, "buried").status
        weights = json.loads(run("learn", base, "--json", "--no-adapt").out)["weights"]
        assert ("buried" in weights) == (option == "--confirm")


def test_a_learned_model_follows_the_schema_and_imports(teacher, clinic_base, clinic):
    learned = teacher.learn(QUICK)
    cases, status, _ = clinic(100, seed=5)
    more = cases.assign(status=status, id=range(1000, 1100))
    cbr.import_cases(clinic_base, more[:5])
    assert teacher.versions()[-1] == learned
    cbr.import_cases(clinic_base, more[5:])
    assert teacher.versions()[-1].cases == 400
    teacher.mark_later(["smoker"])
    assert set(teacher.versions()[-1].weights) == {"age", "height", "ward"}
    assert teacher.base.query(PATIENT).prediction.calibrated
    with pytest.raises(cbr.CaseBaseError, match="another schema"):
        teacher.restore(learned.version)


def test_after_an_erasure_no_version_has_seen_the_patient(teacher):
    teacher.learn(QUICK)
    teacher.base.delete("7")
    refit_after_erase(teacher.store, teacher.base.table)
    assert [(version.version, version.cases) for version in teacher.versions()] == [(3, 299)]


def test_retained_cases_new_classes_and_filters_count_at_once(teacher):
    teacher.learn(Settings("gradient"))
    reasoner = teacher.base
    before = reasoner.query(PATIENT).prediction.probabilities["dead"]
    filtered = reasoner.query(PATIENT, where="status = dead").prediction
    assert filtered.outcome == "dead" and not filtered.calibrated
    for number in range(10):
        reasoner.retain(PATIENT | {"status": "dead", "id": f"new{number}"})
    assert reasoner.query(PATIENT).prediction.probabilities["dead"] > 1.2 * before
    reasoner.retain(PATIENT | {"status": "coma", "id": "other"})
    after = reasoner.query(PATIENT).prediction.probabilities
    assert after["coma"] > 0.005 and sum(after.values()) == pytest.approx(1)


def test_an_unlearned_base_abstains_for_a_combination_that_no_case_has(make_base):
    rows = "".join(f"{n},{n + n % 3},{'ab'[n % 2]}\n" for n in range(100, 200))
    with cbr.Reasoner.open(make_base("left,right,y\n" + rows, outcome="y")) as reasoner:
        assert reasoner.query({"left": 150, "right": 153}).prediction.outcome
        assert "unlike any" in reasoner.query({"left": 105, "right": 195}).prediction.reason
