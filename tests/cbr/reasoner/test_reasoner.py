import json

import pandas as pd
import pytest

import cbr

VISITS = """id,patient,age,sex,smoker,drug,result
10,p1,70,F,no,aspirin,dead
9,p2,70,F,no,none,alive
2,p3,70,F,,aspirin,alive
4,p1,71,F,no,none,dead
5,p4,50,M,yes,none,alive
6,p5,60,M,no,aspirin,
7,p6,80,M,yes,none,dead
"""


@pytest.fixture
def base(make_base):
    return make_base(VISITS, id="id", patient="patient", outcome="result", treatment="drug")


@pytest.fixture
def reasoner(base):
    with cbr.Reasoner.open(base) as opened:
        yield opened


def ids(answer):
    return [case.id for case in answer.cases]


def test_ties_are_listed_by_id_and_all_vote(reasoner):
    answer = reasoner.query({"age": 70, "sex": "F"}, k=1)
    assert (ids(answer), answer.tied) == (["2"], 2)
    assert answer.prediction.probabilities == pytest.approx({"alive": 2 / 3, "dead": 1 / 3})
    assert answer.prediction.base_rate == {"alive": 0.5, "dead": 0.5}
    assert ids(reasoner.query({"age": 70, "sex": "F"}, k=3)) == ["2", "9", "10"]


def test_shares_add_up_and_say_what_was_compared(reasoner):
    answer = reasoner.query({"age": 65, "sex": "F", "smoker": "no"}, k=99)
    assert len(answer.cases) == 7
    for case in answer.cases:
        assert sum(share.contribution for share in case.shares) == pytest.approx(case.similarity)
        assert case.compared == pytest.approx(2 / 3 if case.id == "2" else 1)
    gap = next(case for case in answer.cases if case.id == "2").shares[2]
    assert (gap.case_value, gap.similarity) == ("", pytest.approx(4 / 6))


@pytest.mark.parametrize("ask", [{"case": 10}, {"values": {"age": 70, "patient": "p1"}}])
def test_a_patients_own_records_stay_out(reasoner, ask):
    answer = reasoner.query(k=99, **ask)
    assert sorted(ids(answer)) == ["2", "5", "6", "7", "9"]
    assert answer.prediction.base_rate == {"alive": 0.75, "dead": 0.25}


def test_a_pending_case_is_seen_but_does_not_vote(reasoner):
    answer = reasoner.query({"age": 60, "sex": "M"}, k=1)
    assert (ids(answer), answer.cases[0].outcome, answer.cases[0].status) == (
        ["6"],
        None,
        "pending",
    )
    assert answer.prediction.probabilities == {"alive": 1, "dead": 0}


def test_outcomes_and_treatments_are_not_matched_on(reasoner):
    plain = reasoner.query({"age": 75})
    told = reasoner.query({"age": 75, "result": "alive", "drug": "none"})
    assert told.cases == plain.cases
    assert "drug is not matched on: its role is treatment." in told.notes


def test_a_stored_case_can_be_asked_with_other_values(reasoner):
    assert ids(reasoner.query({"age": 80, "sex": "M", "smoker": "yes"}, 1, case=9)) == ["7"]


def test_a_filter_that_leaves_nothing_abstains(reasoner):
    assert ids(reasoner.query({"age": 70}, where="sex = M and age in 55..85")) == ["6", "7"]
    answer = reasoner.query({"age": 70}, where="age > 100")
    assert (answer.cases, answer.prediction.outcome) == ([], None)


def test_a_case_retained_elsewhere_is_found_at_once(base, reasoner):
    reasoner.query({"age": 55})
    with cbr.CaseBase.open(base) as other:
        new = other.retain({"age": 55, "sex": "M", "result": "dead"})
    answer = reasoner.query({"age": 55})
    assert (ids(answer)[0], answer.changed_since, answer.model_version) == (new, 1, 1)


def test_a_batch_equals_its_single_queries(reasoner):
    rows = [{"age": 52, "sex": "M"}, {"age": 71, "id": "4"}, {}]
    batch = list(reasoner.query_many(pd.DataFrame(rows), k=3))
    for row, answer in zip(rows[:2], batch, strict=False):
        single = reasoner.query(row, k=3)
        assert (answer.cases, answer.prediction) == (single.cases, single.prediction)
    assert (batch[2].cases, batch[2].prediction.outcome) == ([], None)


def test_a_value_in_another_unit_is_pointed_out(reasoner):
    assert "far outside the base's range, 50 to 80" in reasoner.query({"age": 840}).notes[0]


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["agge=70"], "Did you mean 'age'"),
        (["smoker=yess"], "Did you mean 'yes'"),
        (["age=old"], "'old' is not a number"),
        (["age"], "NAME=VALUE"),
        ([], "Give a value"),
        (["--case", "404"], "no case with id '404'"),
        (["age=70", "-k", "0"], "k must be 1 or more"),
        (["age=70", "--where", "__import__('os')"], "no attribute"),
    ],
)
def test_a_mistake_gets_a_short_message(run, base, arguments, message):
    result = run("query", base, *arguments, "--json")
    assert (result.status, result.out) == (1, "")
    assert message in result.err


def test_json_has_a_line_for_each_query(run, base, tmp_path):
    (tmp_path / "asked.csv").write_text("age,sex\n80,M\n50,M\n")
    lines = run("query", base, "--file", tmp_path / "asked.csv", "-k", 1, "--json").out.splitlines()
    found = [json.loads(line) for line in lines]
    assert [(a["cases"][0]["id"], a["prediction"]["outcome"]) for a in found] == [
        ("7", "dead"),
        ("5", "alive"),
    ]


def test_data_is_printed_as_text(run, make_base):
    base = make_base("WBC [/uL],site\n4.5,ulcer [left heel]\n7,\x1b[31mred\n9.5,[bold]x\n")
    out = run("query", base, "WBC [/uL]=5", "site=ulcer [left heel]").out
    assert "ulcer [left heel]" in out and "[bold]x" in out and "\x1b" not in out


def test_the_stroke_registry(run, shared_data, tmp_path):
    source, base = shared_data / "clinical" / "ist_baseline.csv", tmp_path / "stroke.cbr"
    assert run("import", base, source, "--outcome", "outcome_6m", "--id", "row").status == 0
    answer = json.loads(run("query", base, "AGE=71", "SEX=F", "--json").out)
    women = pd.read_csv(source).query("AGE == 71 and SEX == 'F'")
    assert [case["id"] for case in answer["cases"]] == women["row"][:10].astype(str).tolist()
    assert answer["tied"] == 278 - 10
    expected = women["outcome_6m"].value_counts(normalize=True).to_dict()
    assert answer["prediction"]["probabilities"] == pytest.approx(expected)


def test_brief_json_only_leaves_things_out(run, base):
    full, brief = (
        json.loads(run("query", base, "age=70", flag).out) for flag in ("--json", "--brief")
    )
    assert all(case.pop("shares") for case in full["cases"])
    assert brief == full


def test_a_query_can_keep_to_its_own_cluster(reasoner):
    cbr.Constraints(reasoner).add(5, 10, "cannot")
    cbr.Clusters(reasoner).update(k=2, outliers=False)
    labels = cbr.Clusters(reasoner).last().clustering.grouping.labels
    mine = labels[reasoner.table.position(5)]
    answer = reasoner.query(case=5, k=99, own_cluster=True)
    assert {labels[case.position] for case in answer.cases} <= {mine}
    assert len(answer.cases) == (labels == mine).sum() - 1


def test_the_closest_case_with_another_outcome(reasoner):
    answer = reasoner.query({"age": 79}, k=1)
    assert (answer.prediction.outcome, answer.contrast.id) == ("dead", "2")


def test_a_summary_keeps_text_as_text_and_ids_out(make_base):
    from cbr.report.summary import summary_html

    rows = "id,site,seen,result\nZX81,<b>heel</b>,2019-03-04,ill\nZX82,toe,2019-05-06,well\n"
    with cbr.Reasoner.open(make_base(rows, id="id", outcome="result")) as reasoner:
        page = summary_html(reasoner.query({"site": "toe", "seen": "2019-05-07"}))
    assert "&lt;b&gt;heel" in page and "<b>" not in page
    assert "ZX8" not in page and "2019" not in page
