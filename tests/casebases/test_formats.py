import json
import sqlite3
from contextlib import closing
from datetime import datetime

import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cbr
from casebases.readers import read_table
from casebases.readers.options import ReadOptions


def shown(table, name):
    return [table.shown(name, position) for position in range(len(table))]


def test_excel(tmp_path, table_of, values):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Cases")
    for row in (["Audit"], [], ["seen", "diag", "hba1c"], [datetime(2020, 4, 3), 38, 0.072]):
        sheet.append(row)
    sheet.append([datetime(2020, 4, 4), "414 ", "#N/A"])
    sheet["B4"].number_format, sheet["C4"].number_format = "000", "0.0%"
    other = book.create_sheet("Other")
    other.append(["x"]), other.append([5])
    book.save(path := tmp_path / "a.xlsx")
    expected = {"seen": ["2020-04-03", "2020-04-04"], "diag": ["038", "414"], "hba1c": ["7.2", ""]}
    assert values(table_of(path)) == expected
    assert values(table_of(path, options=ReadOptions(sheet="other"))) == {"x": ["5"]}
    with pytest.raises(cbr.CaseBaseError, match="Did you mean 'Cases'"):
        table_of(path, options=ReadOptions(sheet="Case"))


def test_parquet(tmp_path, table_of, values):
    frame = pd.DataFrame(
        {
            "x": pd.Series([7.2, None], dtype="float32"),
            "grade": pd.Categorical(["b", "c"], ["c", "b"], ordered=True),
            "drugs": [["p", "q"], ["q"]],
            "seen": pd.to_datetime(["2020-04-03", None]),
            "nothing": [None, None],
        }
    )
    frame.to_parquet(path := tmp_path / "a.parquet")
    table = table_of(path)
    assert list(values(table).values()) == [
        *(["7.2", ""], ["b", "c"], ["p;q", "q"], ["2020-04-03", ""], ["", ""])
    ]
    assert table.schema["grade"].levels == ["c", "b"]


@pytest.mark.parametrize("orient", ["records", "columns", "split", "table", "lines"])
def test_json_layouts(orient, table_of, values):
    frame = pd.DataFrame({"age": [71, None], "diag": ["038", "414"]})
    settings = {"orient": "records", "lines": True} if orient == "lines" else {"orient": orient}
    found = values(table_of(frame.to_json(**settings), ".json"))
    assert (found["age"], found["diag"]) == (["71", ""], ["038", "414"])


def test_nested_json(table_of, values):
    cases = [{"lab": {"crp": 4.5}, "drugs": [{"is": "p"}, {"is": "q"}]}, {"lab": {"crp": 9}}]
    table = table_of(json.dumps({"count": 2, "patients": cases}), ".json")
    assert values(table) == {"lab.crp": ["4.5", "9"], "drugs.is": ["p;q", ""]}
    with pytest.raises(cbr.CaseBaseError, match="line 2, column 7: not JSON"):
        table_of('{"a": 1}\n{"a": }', ".jsonl")


def test_spss_labels_and_missing_ranges(tmp_path, table_of):
    pyreadstat.write_sav(
        pd.DataFrame({"sex": [1, 2, 9, 1], "sbp": [120, 135, 998, 150], "pain": [3, 1, 2, 1]}),
        path := tmp_path / "a.sav",
        column_labels={"sbp": "Systolic"},
        variable_value_labels={"sex": {1: "M", 2: "F"}, "pain": {1: "low", 2: "mid", 3: "top"}},
        missing_ranges={"sex": [9], "sbp": [{"lo": 990, "hi": 999}]},
        variable_measure={"pain": "ordinal"},
    )
    table = table_of(path)
    assert shown(table, "sex") == ["M", "F", "", "M"]
    assert shown(table, "Systolic") == ["120", "135", "", "150"]
    assert [a.kind for a in table.schema] == ["category", "number", "ordinal"]


def test_stata_tagged_missing(tmp_path, table_of):
    frame = pd.DataFrame({"sbp": [120.5, "a", 150.0]})
    pyreadstat.write_dta(frame, path := tmp_path / "a.dta", missing_user_values={"sbp": ["a"]})
    assert shown(table_of(path), "sbp") == ["120.5", "", "150"]


def test_sql_reads_and_never_writes(tmp_path, run, values):
    with closing(sqlite3.connect(path := tmp_path / "ehr.db")) as db:
        db.executescript("CREATE TABLE v (a, b); INSERT INTO v VALUES (71, 'x:1'), (NULL, '5%');")
    before, base = path.read_bytes(), tmp_path / "b.cbr"
    query = "SELECT a AS age, b FROM v WHERE b LIKE '%:1' OR a IS NULL"
    assert run("import", base, f"sqlite:///{path}", "--sql", query).status == 0
    with cbr.CaseBase.open(base) as cases:
        assert values(cases.table) == {"age": ["71", ""], "b": ["x:1", "5%"]}
    assert "readonly" in run("import", base, path, "--sql", "DROP TABLE v").err
    assert "no such table" in run("import", base, path, "--sql", "SELECT * FROM w").err
    assert "no database" in run("import", base, tmp_path / "no.db", "--sql", "SELECT 1").err
    assert path.read_bytes() == before


@pytest.mark.parametrize("ending", [".xlsx", ".parquet", ".sav", ".dta", ".xpt", ".zip", ".csv.gz"])
def test_a_file_of_another_format_is_refused_plainly(ending, table_of):
    with pytest.raises(cbr.CaseBaseError, match="Cannot read"):
        table_of("a,b\n1,2\n", ending)


ARFF = """% A comment
@RELATION r
@attribute 'blood pressure' integer [1,300]
@attribute note string
@attribute class {+, -, 'n/a', NA}
@data
120, 'a, 5% b', - % and another
?,x,NA
{0 90, 1 y}
"""


def test_arff(table_of, values):
    table = table_of(ARFF, ".arff")
    assert list(values(table).values()) == [
        *(["120", "", "90"], ["a, 5% b", "x", "y"], ["-", "NA", "+"])
    ]
    assert table.schema.outcome().name == "class"
    with pytest.raises(cbr.CaseBaseError, match="row 8: class: 'NB' is not declared"):
        table_of(ARFF.replace("x,NA", "x,NB"), ".arff")


@pytest.fixture(scope="module")
def arff_path(tmp_path_factory):
    return tmp_path_factory.mktemp("arff") / "a.arff"


@given(
    st.lists(st.tuples(*[st.text("ab ,%'\"\\{}\n\té", max_size=6).map(str.strip)] * 2), min_size=1)
)
def test_arff_reads_back_any_quoted_text(arff_path, rows):
    escapes = str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n"})
    lines = [" , ".join(f"'{cell.translate(escapes)}'" for cell in row) for row in rows]
    head = ["@attribute a string", "@attribute b string", "@data"]
    arff_path.write_text("\n".join(head + lines), encoding="utf-8")
    assert read_table(arff_path).rows(["a", "b"]) == rows


@given(st.integers(0, len(ARFF)), st.integers(0, 9), st.text("{},'\"%@ 1\n\\", max_size=3))
def test_a_damaged_arff_is_read_or_refused(arff_path, place, cut, added):
    arff_path.write_text(ARFF[:place] + added + ARFF[place + cut :])
    try:
        assert 1 <= len(read_table(arff_path)) <= 6
    except cbr.CaseBaseError as error:
        assert "a.arff" in str(error)


def test_real_statistical_files_and_workbook(shared_data, table_of):
    folder = shared_data / "formats"
    spss = table_of(folder / "electric.sav")
    assert shown(spss, "DAYOFWK")[:2] == ["", "THURSDAY"]
    assert set(shown(table_of(folder / "stroke.dta", outcome="status"), "status")) == {
        "alive",
        "dead",
    }
    ulcer = table_of(folder / "peptic_ulcer.xlsx", outcome="outcome")
    assert (len(ulcer), len(ulcer.schema), len(ulcer["gender"].levels)) == (121, 34, 2)
    sas = read_table(folder / "nhanes_DEMO_G.xpt")
    assert (len(sas), len(sas.columns)) == (9756, 48)
    assert min(map(float, sas.columns["RIDAGEYR"].texts)) == 0


def test_redcap(shared_data, table_of):
    table = table_of(shared_data / "formats" / "redcap" / "longitudinal_data.csv")
    assert [table.id(p) for p in (0, 1)] == ["100/enrollment_arm_1", "100/dose_1_arm_1"]
    assert len(set(table.groups)) == 3
    assert shown(table, "aerobics")[:2] == ["Tuesday; Wednesday", ""]
    assert shown(table, "sex")[0] == "Male"
    private = {a.name for a in table.schema if a.is_private}
    assert private >= {"first_name", "dob", "email", "next_of_kin_contact_name"}


def test_phenopackets(shared_data, table_of, values):
    table = table_of(shared_data / "ontologies" / "phenopackets")
    first = {name: column[0] for name, column in values(table).items()}
    assert (len(table), first["age"], first["diagnosis"]) == (5, "18", "OMIM:611291")
    assert first["excluded"] == "HP:0002850"
    assert "HP:0002850" not in first["phenotypes"]
    assert "Microcephaly" in table.shown("phenotypes", 0)
    assert [a.name for a in table.schema.features] == ["sex", "age", "phenotypes"]
