"""Importing again, the schema, outcomes, and single cases."""

import json
import stat

import numpy as np
import pytest
from PIL import Image

import cbr
from cbr.reasoner.upkeep import check_base
from cbr.retrieve.outcomes import STATUSES, outcomes_of

FIRST = "id,age,sex,outcome\n1,71,F,dead\n2,64,M,alive\n3,58,F,\n"


@pytest.fixture
def base(make_base):
    path = make_base(FIRST, id="id", outcome="outcome")
    yield path
    assert check_base(path).faults == []


@pytest.fixture
def again(tmp_path):
    def import_text(text, **settings):
        (tmp_path / "next.csv").write_text(text)
        return cbr.import_cases(tmp_path / "base.cbr", tmp_path / "next.csv", **settings).files[0]

    return import_text


def case(base, key):
    with cbr.CaseBase.open(base) as cases:
        return cases.case(key)


def test_the_file_is_its_owners_alone(base):
    assert stat.S_IMODE(base.stat().st_mode) == 0o600


def test_importing_again_updates_by_id(base, again):
    done = again("Sex;ID;age;outcome\nf ;1;71,0;dead\nF;3;58;alive\nM;4;80;dead\n")
    assert (done.added, done.changed, done.unchanged) == (1, 1, 1)
    assert case(base, 3)["outcome"] == "alive"
    assert case(base, 2)["age"] == "64"


def test_a_file_with_fewer_or_more_columns_keeps_the_rest(base, again):
    again("id,smoker\n1,yes\n")
    assert case(base, 1) == {"id": "1", "age": "71", "sex": "F", "outcome": "dead", "smoker": "yes"}


def test_a_cell_that_reads_as_unknown_is_still_kept_as_written(base, again):
    with cbr.CaseBase.open(base) as cases:
        cases.set_schema("[attributes.sex]\nunknown = ['U']")
    again("id,sex\n1,\n")
    again("id,sex\n1,U\n")
    assert case(base, 1)["sex"] == "U"


def test_an_edit_stands_and_a_conflict_is_reported(base, again, run):
    run("revise", base, 1, "age=72", "sex=M")
    assert again(FIRST).conflicts == []
    done = again(FIRST.replace("71,F,dead", "73,F,alive"))
    assert [tuple(vars(c).values()) for c in done.conflicts] == [("1", "age", "72", "73")]
    assert case(base, 1) == {"id": "1", "age": "72", "sex": "M", "outcome": "alive"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,age,new\n4,50,x\n5,old,y\n", "next.csv, row 3, age: 'old' is not a number"),
        ("id,age\n4,50\n4,51\n", "row 3, id: the id '4' occurs twice"),
        ("id,age\n4,50\n,51\n", "row 3, id: the id is missing"),
        ("age,sex\n50,F\n", "lacks id"),
        ("id,agee\n4,50\n", "new column 'agee' and lacks 'age'"),
    ],
)
def test_a_bad_file_leaves_the_base_as_it_was(base, again, text, cause):
    before = base.read_bytes()
    with pytest.raises(cbr.CaseBaseError, match=cause):
        again(text)
    assert base.read_bytes() == before


def test_without_an_id_equal_rows_are_cases_and_a_file_is_taken_once(again):
    assert again("x,y\n1.5,yes\n1.5,yes\n2.5,no\n").added == 3
    assert again("y;x\nN;2,5\nY;1,5\nY;1,50\n").repeated
    assert again("x,y\n1.5,no\n1.5,yes\n2.5,yes\n").added == 3


def test_a_deleted_case_is_not_brought_back_unasked(base, again, run):
    assert run("delete", base, 2, "--yes").status == 0
    done = again(FIRST.replace("64", "65"))
    assert (done.added, done.removed) == (0, 1)
    assert again(FIRST, restore=True).added == 1
    assert again(FIRST).removed == 0


def test_nor_is_one_without_an_id(make_base, again, run):
    text = "x,y\n1.5,a\n1.5,a\n2.5,b\n"
    run("delete", make_base(text), 1, "--yes")
    done = again(text + "3.5,c\n")
    assert (done.added, done.removed) == (3, 1)
    assert again(text, restore=True).added == 1


def test_a_photo_goes_with_the_last_case_that_has_it(make_base, tmp_path):
    for seed, name in enumerate("abc"):
        pixels = np.random.default_rng(seed).integers(0, 256, (64, 64, 3), np.uint8)
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
    path = make_base("id,photo\n1,a.png\n2,a.png\n3,b.png\n", id="id")
    with cbr.CaseBase.open(path) as cases:

        def held():
            return {*cases.store.listing("media"), *cases.store.listing("features")}

        shared, own = (cases.case(key)["photo"] for key in (1, 3))
        assert cases.table.shown("photo", 0) == "photo"
        cases.delete(1)
        assert held() == {shared, own}
        cases.delete(3)
        assert held() == {shared}
        cases.revise(2, {"photo": str(tmp_path / "c.png")})
        assert held() == {cases.case(2)["photo"]} != {shared}


def test_a_column_that_was_empty_gets_its_kind_later(again, tmp_path):
    again("id,crp,stay,smoker\n1,,,no\n2,,,no\n", id="id", outcome="stay")
    again("id,crp,stay,smoker\n3,4.5,1.5,N\n4,12,7,Y\n")
    with cbr.CaseBase.open(tmp_path / "base.cbr") as cases:
        assert cases.schema["crp"].kind == cases.schema.outcome().kind == "number"
        assert cases.table["smoker"].levels == ["no", "yes"]


def test_a_stated_role_replaces_a_guess(again, tmp_path):
    again("subject,family,x\n1,a,5\n2,a,6\n3,b,7\n")
    again("subject,family,x\n4,b,8\n", patient="family")
    with cbr.CaseBase.open(tmp_path / "base.cbr") as cases:
        assert [a.role for a in cases.schema] == ["ignored", "patient", "feature"]


def test_a_wrong_guess_loses_nothing(make_base, values):
    with cbr.CaseBase.open(make_base('sites,x\n13,a\n"1,2",b\n9,c\n')) as cases:
        assert cases.schema["sites"].kind == "number"
        cases.set_schema('[attributes.sites]\nkind = "set"\nseparator = "digits"\nunknown = [9]')
        assert values(cases.table, "sites") == ["13", "12", ""]
        cases.set_schema('[attributes.sites]\nkind = "category"')
        assert values(cases.table, "sites") == ["13", "1,2", "9"]


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ('[attributes.sex]\nkind = "number"', "row 1, sex: 'F' is not a number"),
        ("[attributes.age]\nmaximum = 70", "above the valid maximum"),
        ("[attributes.age]\nmaximun = 70", "Did you mean 'maximum'"),
        ('[attributes.outcome]\neligible = "agee > 1"', "Did you mean 'age'"),
        ("[attributes", "not valid TOML"),
    ],
)
def test_a_bad_schema_changes_nothing(base, run, tmp_path, toml, cause):
    before = base.read_bytes()
    (tmp_path / "s.toml").write_text(toml)
    assert cause in run("schema", base, "--apply", tmp_path / "s.toml").err
    assert base.read_bytes() == before


def test_the_printed_schema_applies_unchanged(base, run, tmp_path):
    printed = run("schema", base).out
    (tmp_path / "s.toml").write_text(printed, encoding="utf-16")
    assert run("schema", base, "--apply", tmp_path / "s.toml").status == 0
    assert run("schema", base).out == printed


def test_horizon_and_eligibility(make_base):
    rows = ["50,1,100", "50,1,400", "50,0,365", "50,0,100", "50,,", "15,1,10", "50,1,"]
    path = make_base("\n".join(["age,died,days", *rows]), outcome="died", later="days")
    with cbr.Reasoner.open(path) as cases:
        cases.set_schema(
            '[attributes.died]\nhorizon = 365\nfollow_up = "days"\neligible = "age >= 18"'
        )
        outcomes = outcomes_of(cases.table, cases.schema["died"])
        found = [outcomes.value(p) or STATUSES[status] for p, status in enumerate(outcomes.status)]
        assert found == ["1", "0", "0", "censored", "pending", "ineligible", "censored"]
        answer = cases.query({"age": 50}).to_dict()
    assert len(answer["cases"]) == 7
    assert answer["prediction"]["probabilities"]["1"] == pytest.approx(1 / 3, abs=0.01)


def test_retain_revise_and_info(base, run):
    assert run("retain", base, "AGE=90", "sex=f", "outcome=dead").out == "Retained case new-4.\n"
    assert json.loads(run("query", base, "age=90", "--json").out)["cases"][0]["id"] == "new-4"
    assert "exists already" in run("retain", base, "id=1", "age=5").err
    assert "is not a number" in run("retain", base, "age=old").err
    assert "It had: age=90" in run("revise", base, "new-4", "age=").out
    assert "cannot be changed" in run("revise", base, 1, "id=9").err
    info = json.loads(run("info", base, "--audit", "--json").out)
    assert info["outcomes"] == {"outcome": {"dead": 2, "alive": 1, "(pending)": 1}}
    assert [change["action"] for change in info["audit"]] == ["import", "retain", "revise"]


def test_retain_takes_as_many_steps_in_a_large_base_as_in_a_small_one(make_base):
    def steps(size):
        text = "id,age\n" + "".join(f"{n},{n % 90}\n" for n in range(size))
        taken = []
        with cbr.CaseBase.open(make_base(text, f"base{size}", id="id")) as cases:
            cases.store.db.set_progress_handler(lambda: taken.append(1), 1)
            cases.retain({"age": 5})
        return len(taken)

    assert steps(5000) == steps(50) > 0


def test_the_import_command(run, tmp_path):
    (tmp_path / "a.csv").write_text("n,stage,a,b,y\n1,1,2,3,x\n2,3,5,6,y\n")
    words = ["import", tmp_path / "b.cbr", tmp_path / "a.csv", "--id", "n", "--later", "a..y"]
    report = json.loads(run(*words, "--outcome", "y", "--kind", "stage=category", "--json").out)
    assert [c["role"] for c in report["columns"]] == ["id", "feature", "later", "later", "outcome"]
    assert report["columns"][1]["kind"] == "category"
    assert "0 added, 0 changed, 2 unchanged" in run(*words[:3]).out
    assert "Did you mean 'stage'" in run(*words[:3], "--outcome", "stge").err
