import json

import pandas as pd
import pytest

import cbr
from cbr.demo.ontology import FILE, add_demo_ontology
from cbr.demo.records import SCHEMA, simulate_visits
from cbr.reasoner.ontologies import Ontologies
from cbr.reasoner.rules import Rules
from cbr.reasoner.ruling import Ruling, without_ruled_out
from cbr.retrieve.rulebook import Only, Require, SameBand, SameClass, SameValue
from cbr.retrieve.validity import cannot_links
from cbr.similarity.bindings import prior_groups

VISITS = """id,age,sex,dx,died
a,17,F,250.01,no
b,18,M,250.03,yes
c,19,F,428,yes
d,9,M,410;244,no
e,,F,386,no
f,70,M,,yes
"""
CLINIC = """id,age,sex,history,final
1,30,F,stroke,GDM
2,31,F,stroke,GDM
3,60,M,T2DM,T2DM
4,12,M,T1DM,T1DM
5,40,M,T1DM;T2DM,
6,35,F,LADA,LADA
"""


@pytest.fixture
def visits(make_base, icd):
    base = cbr.Reasoner.open(make_base(VISITS, id="id", outcome="died"))
    Ontologies(base).add(icd, "dx")
    return base


@pytest.fixture
def clinic(make_base):
    base = cbr.Reasoner.open(make_base(CLINIC, id="id", outcome="final"))
    Ontologies(base).add(FILE, ["history", "final"])
    return base


def ids(answer):
    return "".join(sorted(case.id for case in answer.cases))


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("dx is_a 'Diseases Of The Circulatory System'", "cd"),
        ("dx not is_a 240-279", "ce"),
        ("dx is_a (250.0, 'Meniere''s disease') and sex = F", "ae"),
        ("dx is_a Septicemia", ""),
    ],
)
def test_filters_by_subsumption(visits, where, expected):
    assert ids(visits.query({"age": 20}, where=where)) == expected


def test_a_filter_names_its_mistake(visits):
    with pytest.raises(cbr.CaseBaseError, match=r"Did you mean Heart failure \(428\)"):
        visits.select("dx is_a 'Hart failure'")
    with pytest.raises(cbr.CaseBaseError, match="sex is bound to no ontology"):
        visits.select("sex is_a F")


def test_eligibility_by_subsumption(visits):
    visits.set_schema(visits.schema.change("died", eligible="dx is_a 250"))
    assert visits.view().outcomes.counted.tolist() == [True, True, False, False, False, False]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (SameBand("age", ["18"], name="r"), "ad"),
        (SameClass("dx", name="r"), "abd"),
        (SameClass("dx", "Endocrine diseases", name="r"), "ab"),
        (SameValue("sex", name="r"), "bdf"),
        (Only("age > 18", name="r", when="sex = M"), "cf"),
        (Only("age > 18", name="r", when="sex = F"), "abcdef"),
    ],
)
def test_standing_rules(visits, rule, expected):
    query = {"age": 17, "sex": "m", "dx": "250.4"}
    Rules(visits).add(rule)
    assert ids(visits.query(query)) == expected
    Rules(visits).switch("r", active=False)
    assert ids(visits.query(query)) == "abcdef"


def test_an_answer_says_what_a_rule_removed(visits, run):
    path = visits.store.path
    assert run("rule", "add", path, "children", "--same-band", "age", "--at", 18).status == 0
    answer = json.loads(run("query", path, "age=17", "-k", 3, "--json").out)
    effect = {"rule": "children", "detail": "age < 18", "applied": True, "removed": 4}
    assert answer["rules"] == [effect | {"displaced": ["b", "c"]}]
    assert "leave 2 of the 3 asked for" in answer["notes"][-1]
    assert answer["prediction"]["probabilities"] == {"no": 1, "yes": 0}
    assert "was not applied: the query has no age" in run("query", path, "sex=F").out
    run("rule", "remove", path, "children")
    assert visits.query({"age": 17}).rules == []


def test_a_rule_that_leaves_nothing_is_not_relaxed(visits):
    Rules(visits).add(SameClass("dx", name="chapter"))
    answer = visits.query({"dx": "038"})
    assert (answer.cases, answer.prediction.outcome) == ([], None)
    assert "leave 0" in answer.notes[-1]


def test_a_batch_obeys_the_rules_in_order(visits):
    Rules(visits).add(SameBand("age", ["18"], name="children"))
    answers = visits.query_many(pd.DataFrame({"age": [5, 50, 6]}))
    assert [(a.query.text("age", 0), ids(a)) for a in answers] == [
        ("5", "ad"),
        ("50", "bcf"),
        ("6", "ad"),
    ]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (SameValue("died", name="r"), "its role is outcome"),
        (Only("age > 1", when="died = yes", name="r"), "its role is outcome"),
        (Only("id != a", name="r"), "names a record"),
        (Require("sex = Fe", name="r"), "No case has"),
        (SameBand("sex", ["1"], name="r"), "no order"),
        (SameBand("age", [], name="r"), "--at"),
        (SameClass("dx", "410", name="r"), "not two classes"),
    ],
)
def test_an_unusable_rule_is_refused(visits, rule, cause):
    with pytest.raises(cbr.CaseBaseError, match=cause):
        Rules(visits).add(rule)
    assert Rules(visits).all() == []


def test_an_ontology_that_a_rule_needs_stays(visits):
    Rules(visits).add(SameClass("dx", name="chapter"))
    with pytest.raises(cbr.CaseBaseError, match="Rule chapter would no longer work"):
        Ontologies(visits).remove("icd")
    assert Ontologies(visits).names() == ["icd"]


@pytest.mark.parametrize(
    "values",
    [
        {"history": "LADA|type 2 diabetes"},
        {"history": "T1DM", "final": "T2DM"},
        {"history": "GDM", "sex": "M"},
        {"history": "LADA", "age": 17},
    ],
)
def test_an_invalid_case_is_not_retained(clinic, values):
    with pytest.raises(cbr.CaseBaseError, match="breaks rule clinic"):
        clinic.retain(values)
    assert len(clinic.table) == 6


def test_an_unknown_value_breaks_no_rule_and_an_old_breach_blocks_no_revision(clinic):
    case = clinic.retain({"history": "GDM"})
    with pytest.raises(cbr.CaseBaseError, match="breaks rule"):
        clinic.revise(case, {"sex": "M"})
    clinic.revise("5", {"age": 41})
    assert [breach.cases for breach in Rules(clinic).breaches()] == [["5"]]


def test_a_category_that_says_unknown_breaks_no_rule(make_base):
    base = cbr.CaseBase.open(make_base("gender,dx\nFemale,GDM\nUnknown/Invalid,GDM\nMale,GDM\n"))
    assert [breach.cases for breach in Ontologies(base).add(FILE, "dx").breaches] == [["3"]]


def test_import_keeps_an_invalid_case_and_names_it(clinic, write, run):
    out = run("import", clinic.store.path, write("more.csv", "id,sex,history\n77,M,GDM\n")).out
    assert "1 case breaks rule clinic.2" in " ".join(out.split())
    assert [breach.cases for breach in Rules(clinic).breaches()] == [["5"], ["77"]]


def test_a_rule_stays_off_when_the_ontology_is_added_again(clinic):
    Rules(clinic).switch("clinic.2", active=False)
    Ontologies(clinic).add(FILE)
    assert [rule.active for rule in Rules(clinic).all()] == [True, False, True]


def test_an_experts_disjoint_classes(visits, run):
    path = visits.store.path
    out = run("rule", "add", path, "x", "--disjoint", "Hypothyroidism", "--disjoint", "390-459").out
    assert "1 case breaks rule x" in out
    assert run("retain", path, "dx=244;428.0").status == 1
    assert "lies under" in run("rule", "add", path, "y", "--disjoint", 250, "--disjoint", 250.4).err


def test_outcomes_that_cannot_hold_are_ruled_out(clinic):
    answer = clinic.query({"age": 15, "sex": "M", "history": "stroke"})
    assert answer.ruled_out == {"GDM": "clinic.2", "LADA": "clinic.3"}
    assert {name for name, p in answer.prediction.probabilities.items() if p} == {"T1DM", "T2DM"}
    assert clinic.query({"age": 30, "history": "stroke"}).ruled_out == {}
    assert set(clinic.query(case="6").ruled_out) == {"GDM", "T2DM"}


def test_a_models_probabilities_are_shared_among_the_possible_outcomes():
    prediction = cbr.Prediction("a", {"a": 0.6, "b": 0.1, "c": 0.3})
    allowed = without_ruled_out(prediction, Ruling(ruled_out={"a": "r"}))
    assert allowed.outcome == "c"
    assert allowed.probabilities == pytest.approx({"a": 0, "b": 0.25, "c": 0.75})


def test_restrictions_on_individuals_under_another_name(make_base, write):
    text = """@prefix : <urn:t#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . :Male a owl:NamedIndividual .
    :Pregnancy a owl:Class ; rdfs:subClassOf [ owl:complementOf
        [ a owl:Restriction ; owl:onProperty :hasGender ; owl:hasValue :Male ] ] ."""
    base = cbr.CaseBase.open(make_base("kjonn,dx\nmale,pregnancy\nfemale,pregnancy\n"))
    assert Ontologies(base).add(write("o.ttl", text), "dx").rules == 0
    (breach,) = Ontologies(base).bind("o", [], properties={"hasGender": "kjonn"}).breaches
    assert breach.cases == ["1"]


def test_cannot_links_come_from_features_of_valid_cases(clinic):
    assert [link[:2] for link in cannot_links(clinic.table)] == [(2, 3), (2, 5)]
    assert len(cannot_links(clinic.table, most=1)) == 1


def test_the_demo_is_wholly_matched_and_valid(tmp_path):
    cbr.import_cases(tmp_path / "d.cbr", simulate_visits(60), schema=SCHEMA)
    add_demo_ontology(tmp_path / "d.cbr")
    base = cbr.CaseBase.open(tmp_path / "d.cbr")
    report = Ontologies(base).report()
    assert [found.checks for found in report.attributes] == [[], []]
    assert (report.notes, report.breaches, report.rules) == ([], [], 3)
    assert prior_groups(base.table) == [["cholesterol", "hdl"], ["duration", "hba1c"]]
