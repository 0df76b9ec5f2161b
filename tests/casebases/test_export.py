import csv

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cbr
from casebases.raw import RawTable
from casebases.schema import Attribute, Schema

ENDINGS = [".csv", ".tsv", ".csv.gz", ".xlsx", ".parquet", ".jsonl", ".json", ".zip"]
SCHEMA = Schema(
    (
        Attribute("id", role="id"),
        Attribute("x", "number"),
        Attribute("seen", "date"),
        Attribute("word"),
        Attribute("drugs", "set"),
        Attribute("note", "text"),
    )
)
CASES = st.lists(
    st.fixed_dictionaries(
        {
            "x": st.sampled_from([None, "<0.1", "7,2", "-3", "1 234"]) | st.floats(-1e9, 1e9),
            "seen": st.none() | st.dates().filter(lambda day: day.year > 1000),
            "word": st.sampled_from(["038", "None", "", "=1+1", "'=1", "-", "é", "1e5", "TRUE"]),
            "drugs": st.sets(st.sampled_from(["a", "b c", "@d"])),
            "note": st.text("a ,;\"'\n\r\t=-@<&_x0é😀\x1b", max_size=12),
        }
    ),
    min_size=1,
    max_size=5,
)


@pytest.mark.parametrize("ending", ENDINGS)
@settings(max_examples=8)
@given(cases=CASES)
def test_an_export_imports_to_the_same_cases(ending, cases, tmp_path_factory, values):
    folder = tmp_path_factory.mktemp("round")
    raw = RawTable.from_records([{"id": n, **case} for n, case in enumerate(cases)])
    cbr.import_cases(folder / "a.cbr", raw, schema=SCHEMA)
    with cbr.CaseBase.open(folder / "a.cbr") as first:
        assert first.export(folder / f"out{ending}") == len(cases)
        cbr.import_cases(folder / "b.cbr", folder / f"out{ending}", schema=SCHEMA)
        with cbr.CaseBase.open(folder / "b.cbr") as second:
            assert values(second.table) == values(first.table)


def test_no_cell_becomes_a_formula(make_base, run, tmp_path):
    base = make_base('=name,x\n"=SUM(1,2)",-5\n@cmd,+4\n-2+3,1.5\n', feature="=name")
    run("export", base, tmp_path / "a.csv"), run("export", base, tmp_path / "a.xlsx")
    rows = list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))
    assert rows == [["'=name", "x"], ["'=SUM(1,2)", "-5"], ["'@cmd", "+4"], ["'-2+3", "1.5"]]
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [cell.data_type for cell in sheet["A"]] == ["s"] * 4
    assert [cell.value for cell in sheet["B"]] == ["x", -5, 4, 1.5]


def test_no_file_is_overwritten_unasked(make_base, run, tmp_path):
    base, out = make_base("x,y\n1,a\n2,b\n"), tmp_path / "out.csv"
    out.write_text("mine")
    for command in ("export", "backup"):
        assert "exists already" in run(command, base, out).err
    assert "not a case base" in run("import", out, tmp_path / "base.csv").err
    assert out.read_text() == "mine"
    assert run("export", base, out, "--overwrite").status == 0
    assert out.read_text() == "x,y\n1,a\n2,b\n"
    named_like_a_table = base.rename(tmp_path / "kept.csv")
    assert (
        "is a case base" in run("export", named_like_a_table, named_like_a_table, "--overwrite").err
    )
    assert (
        "the base itself"
        in run("backup", named_like_a_table, named_like_a_table, "--overwrite").err
    )
