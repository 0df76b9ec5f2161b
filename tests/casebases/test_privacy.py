import io
import json

import pytest

import cbr
from cbr.ingest.erasing import erase
from cbr.reasoner.upkeep import check_base

CASES = """\
visit,MRN,Name,Address,email,age,dead
1,H90001,Ann Example,12 High Street,ann@example.org,71,yes
2,H90001,Ann Example,12 High Street,ann@example.org,72,yes
3,H90002,Bo Sample,4 Mill Lane,bo@example.org,64,no
4,H90003,Cy Test,9 Quay Road,cy@example.org,58,no
"""
PRIVATE = ("H9000", "Example", "Sample", "High Street", "example.org")


@pytest.fixture
def base(make_base):
    return make_base(CASES, id="visit", outcome="dead")


def test_identifiers_stay_out_of_matching_reports_and_exports(base, run, tmp_path):
    with cbr.CaseBase.open(base) as cases:
        assert [a.name for a in cases.schema.features] == ["age"]
    (tmp_path / "next.csv").write_text(CASES.replace("Bo Sample", "Bob Sample"))
    outputs = [
        run("revise", base, 3, "Name=B Sample"),
        run("import", base, tmp_path / "next.csv"),
        run("query", base, "age=70"),
        run("query", base, "--case", 3, "--json"),
        run("info", base, "--audit"),
        run("schema", base),
        run("export", base, tmp_path / "out.csv"),
    ]
    assert all(done.status == 0 for done in outputs)
    assert "1 in conflict" in outputs[1].out
    exported = (tmp_path / "out.csv").read_text()
    everything = exported + "".join(done.out + done.err for done in outputs)
    assert [word for word in PRIVATE if word in everything] == []
    assert [line.split(",")[1] for line in exported.splitlines()[1:3]] == ["patient-1"] * 2
    run("export", base, tmp_path / "all.csv", "--identifiers")
    assert (tmp_path / "all.csv").read_text() == CASES.replace("Bo Sample", "B Sample")


def test_an_import_does_not_bring_an_erased_patient_back(base, tmp_path):
    assert erase(base, "H90001").cases == 2
    (later := tmp_path / "later.csv").write_text(CASES + "5,h90001,Ann Example,,,73,yes\n")
    report = cbr.import_cases(base, later)
    assert (report.cases, report.files[0].removed) == (2, 3)
    assert not any(word in base.read_bytes().lower() for word in (b"h90001", b"ann example"))
    assert cbr.import_cases(base, later, restore=True).cases == 5


def test_erase_asks_first_and_refuses_a_stranger(base, run, monkeypatch):
    before = base.read_bytes()
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert run("erase", base, "--patient", "H90001").status == 1
    assert "No case has MRN 'H9'" in run("erase", base, "--patient", "H9", "--yes").err
    assert base.read_bytes() == before


def test_a_patient_found_by_another_column_goes_whole(base):
    with pytest.raises(cbr.CaseBaseError, match="add: --by visit"):
        erase(base, 1)
    assert erase(base, 1, by="visit").cases == 2


def test_a_patient_whose_cases_were_deleted_can_still_be_erased(base, run):
    run("delete", base, 3, "--yes")
    assert erase(base, "H90002").cases == 0
    assert cbr.import_cases(base, [{"visit": 9, "MRN": "H90002"}]).files[0].removed == 1


def test_a_record_number_that_starts_to_repeat_is_pointed_out(make_base, tmp_path):
    base = make_base("MRN,age\nH9001,71\nH9002,64\n")
    report = cbr.import_cases(base, [{"MRN": "H9001", "age": 72}])
    assert "--patient" in report.columns[0].checks[0]


@pytest.mark.parametrize("name", ["id", "row"])
def test_a_row_number_is_not_mistaken_for_an_id(name, make_base, tmp_path):
    base = make_base(f"{name},age\n3,71\n1,64\n2,58\n")
    with pytest.raises(cbr.CaseBaseError, match=f"--by {name}"):
        erase(base, 3)
    assert erase(base, 3, by=name).cases == 1
    with cbr.CaseBase.open(base) as cases:
        assert cases.table["age"].data.tolist() == [64, 58]
    assert cbr.import_cases(base, tmp_path / "base.csv").cases == 2


def test_erasing_everyone_leaves_a_sound_base(base):
    for patient in ("H90001", "H90002", "H90003"):
        erase(base, patient)
    assert vars(check_base(base)) == {"faults": [], "cases": 0, "revision": 4}


def test_text_stays_text_in_sql_and_on_the_terminal(make_base, run):
    odd = "x'); DROP TABLE cases;--"
    base = make_base(f"id,[b]WBC [/uL],{odd}\n{odd},\x1b[31m[/red],\x9b2J\nb,c,d\n", id="id")
    for words in (["info"], ["schema"], ["revise", odd, "[b]WBC [/uL]=\x1b]0;t\x07"]):
        done = run(words[0], base, *words[1:])
        assert "[b]WBC [/uL]" in done.out
        assert not set(done.out + done.err) & {"\x1b", "\x9b"}
    assert json.loads(run("erase", base, "--patient", odd, "--yes", "--json").out)["cases"] == 1
    assert check_base(base).cases == 1


@pytest.mark.parametrize("role", ["id", "patient"])
def test_pseudonyms_that_differ_in_letter_case_are_different_people(role, tmp_path):
    base, source = tmp_path / "b.cbr", tmp_path / "cases.csv"
    source.write_text("who,age\naB,50\nAb,51\nab,52\nnA,53\nxY,54\n")
    cbr.import_cases(base, source, **{role: "who"})
    with cbr.CaseBase.open(base) as cases:
        cases.retain({"who": "AB", "age": 55})
        assert len(set(cases.table.groups)) == 6
    assert erase(base, "aB").cases == 1
    assert cbr.import_cases(base, source, **{role: "who"}).files[0].removed == 1
    with cbr.CaseBase.open(base) as cases:
        assert [cases.table.text("who", p) for p in range(5)] == ["Ab", "ab", "nA", "xY", "AB"]
    assert len(cbr.Reasoner.open(base).query({"who": "Ab", "age": 51}).cases) == 4


def test_a_careless_capital_does_not_split_a_patient(table_of):
    table = table_of("who,age\nP001,50\np001,51\nP002,52\n", patient="who")
    assert table.groups.tolist() == [0, 0, 1]
