"""Files as people save them give the base that a clean file gives, or say why they cannot."""

import csv
import gzip
import io

import pytest

import cbr
from casebases.readers.options import ReadOptions

ROWS = [
    ["seen", "sex", "smoker", "hba1c", "platelets", "diag", "pain", "place"],
    ["2020-03-25", "Male", "yes", "7.2", "250000", "038", "None", "Orléans"],
    ["2020-04-03", "Female", "no", "6.1", "1250", "414", "Some", "Köln"],
    ["2021-11-02", "Male", "no", "", "310000", "428", "", "Köln"],
    ["2019-01-17", "Male", "yes", "9.4", "198000", "038", "None", "Cork"],
    ["2022-07-30", "Female", "no", "5.6", "402000", "250", "Some", "Cork"],
]


def text(delimiter=",", **cells):
    columns = {name: rest for name, *rest in zip(*ROWS, strict=True)}
    columns |= {name: listed.split("|") for name, listed in cells.items()}
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([columns, *zip(*columns.values(), strict=True)])
    return out.getvalue()


CLEAN = text()
SAVED = {
    "european": text(
        ";", hba1c="7,2|6,1||9,4|5,6", platelets="250.000|1.250|310.000|198.000|402.000"
    ),
    "thousands": text(platelets="250,000|1,250|310,000|198,000|402,000"),
    "spaced thousands": text(platelets="250 000|1\u00a0250|310 000|198 000|402 000"),
    "tabs": text("\t"),
    "bom": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.encode("cp1252"),
    "utf-16": text("\t").encode("utf-16"),
    "old mac": CLEAN.replace("\r\n", "\r"),
    "title": "Clinic audit, 2022\nExported by the registry\n\n" + CLEAN,
    "padded title": "Clinic audit,,,,,,,\nDate:,2022-09-01,,,,,,\n,,,,,,,\n" + CLEAN,
    "sep line": "sep=;\n" + text(";"),
    "empty rows": CLEAN.replace("\r\n", "\n,,,,,,,\n  \n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing commas": CLEAN.replace("\r\n", ",\n").replace(",\n", "\n", 1),
    "spaces": CLEAN.replace(",", " , "),
    "total": CLEAN + "Total,,,28.3,1161250,,,\n\nSource: the registry\n",
    "units row": CLEAN.replace("\r\n", "\n,,,%,/uL,,,\n", 1),
    "no units": CLEAN.replace("\r\n", "\n,,,-,-,,,\n", 1),
    "odd units": CLEAN.replace("\r\n", "\ndate,,,%,10^9/L,,score,\n", 1),
    "case": text(sex="male |Female|Male|Male|Female"),
    "full stop": text(sex="Male.|Female|Male|Male|Female"),
    "padding": CLEAN.replace("Cork", "Cork\0\0"),
    "yes and no": text(smoker="yes|no|N|TRUE|no"),
    "missing": text(hba1c="7.2|6.1|not done|9.4|5.6", pain="None|Some|N/A|None|Some"),
    "dashes": text(hba1c="7.2|6.1|-|9.4|5.6", pain="None|Some|-|None|Some"),
    "lab values": text(hba1c="7.2 %|6.1%||9.4 %|<5.6"),
    "day first": text(seen="25/03/2020|03/04/2020|02/11/2021|17/01/2019|30/07/2022"),
    "month first": text(seen="3/25/20|4/3/20|11/2/21|1/17/19|7/30/22"),
    "guarded zeros": text(diag='="038"|414|428|="038"|250'),
}


@pytest.mark.parametrize("name", SAVED)
def test_same_base(name, table_of, values):
    clean, saved = table_of(CLEAN), table_of(SAVED[name])
    assert values(saved) == values(clean)
    assert [(a.kind, a.role) for a in saved.schema] == [(a.kind, a.role) for a in clean.schema]


def test_same_answers_to_a_file_of_queries(make_base, tmp_path):
    def answers(content):
        path = tmp_path / "queries.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return [answer.to_dict()["cases"] for answer in reasoner.query_many(path, k=3)]

    with cbr.Reasoner.open(make_base(CLEAN)) as reasoner:
        expected = answers(CLEAN)
        assert [name for name, content in SAVED.items() if answers(content) != expected] == []


def test_clean_values(table_of, values):
    found = values(table_of(gzip.compress(CLEAN.encode()), ".csv.gz"))
    assert found == {name: rest for name, *rest in zip(*ROWS, strict=True)}


@pytest.mark.parametrize(
    ("content", "cause", "settings", "expected"),
    [
        (
            "x,y\n03/04/2020,a\n05/06/2020,b\n",
            "row 2, x: '03/04/2020' .* --dates day-first",
            {"options": ReadOptions(dates="day-first")},
            ["2020-04-03", "2020-06-05"],
        ),
        (
            "x;y\n1,234;a\n5,678;b\n",
            "row 2, x: '1,234' .* --decimal comma",
            {"options": ReadOptions(decimal="comma")},
            ["1.234", "5.678"],
        ),
        (
            "x;y\n1.234;a\n5.678;b\n",
            "--decimal comma",
            {"options": ReadOptions(decimal="comma")},
            ["1234", "5678"],
        ),
        (
            "x,x\n3,4\n5,6\n",
            "two columns are named 'x'.* --number-duplicates",
            {"options": ReadOptions(number_duplicates=True)},
            ["3", "5"],
        ),
        (
            "x,y\n90 mg/dL,a\n110 mg/dl,a\n5 mmol/L,b\n",
            "row 4, x: '5 mmol/L' is not in mg/dL.* --convert",
            {"convert": ["x: mmol/L = 18 mg/dL"]},
            ["90", "110", "90"],
        ),
    ],
)
def test_doubt_names_its_remedy(content, cause, settings, expected, table_of, values):
    with pytest.raises(cbr.CaseBaseError, match=cause):
        table_of(content)
    assert values(table_of(content, **settings), "x") == expected


def test_doubt_about_an_ignored_column_stops_nothing(table_of, values):
    table = table_of("x,y\n03/04/2020,a\n05/06/2020,b\n", ignore="x")
    assert values(table, "x") == ["03/04/2020", "05/06/2020"]


def test_each_file_is_read_in_its_own_convention(make_base, values):
    make_base("seen,x\n25/03/2020,1.5\n03/04/2020,1.250\n")
    with cbr.CaseBase.open(make_base("seen;x\n03/26/2020;2,5\n03/04/2020;1.250\n")) as cases:
        assert values(cases.table, "seen")[1::2] == ["2020-04-03", "2020-03-04"]
        assert values(cases.table, "x") == ["1.5", "1.25", "2.5", "1250"]


@pytest.mark.parametrize("word", ["−1.5 x", "辨枫栋离" * 9, "37.5°C or so", "Ånge"])
def test_utf8_is_never_taken_for_windows_text(word, table_of, values):
    assert values(table_of(f"x,y\n{word},a\nb,c\n"), "x")[0] == word


def test_a_spreadsheets_day_numbers_are_dates(table_of, values):
    assert values(table_of("visit_date\n43915\n2020-04-03\n"), "visit_date")[0] == "2020-03-25"


@pytest.mark.parametrize(
    "content",
    [
        "Ward audit\nage\n71\n",
        "A\nB\nC\nD\nE\n\nage;sex\n71;F\n",
        "Report: ward 3, 2024, draft\nage,sex\n71,F\n",
        "Patient,,Lab\nage,sex,crp\n71,F,5\n",
    ],
)
def test_a_title_over_a_single_row(content, table_of, values):
    assert values(table_of(content), "age") == ["71"]


def test_a_row_of_bands_is_no_row_of_units(table_of):
    assert len(table_of("age,weight\n[70-80),[50-75)\n[60-70),[75-100)\n")) == 2


def test_a_dash_beside_a_plus_is_a_result(table_of, values):
    assert values(table_of("dip,y\n+,a\n-,a\n++,b\n"), "dip") == ["+", "-", "++"]


def test_a_row_that_looks_like_a_total_among_others_is_a_case(table_of):
    assert len(table_of("resection,age\ntotal,50\npartial,61\ntotal,72\n")) == 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "row 3: it has 2 values and the header 3"),
        ("a,b,c\n1,2,3\n4,5", "row 3: it has 2 values"),
        ("a,b\n1,2\n3,4,5\n", "row 3: it has 3 values"),
        ('a,b\n1,"open\n2,3\n', "row 2: a quotation mark is not closed"),
        ("a,b\n", "holds no cases"),
        ("", "holds no cases"),
        ("63,1.5,1\n70,2.5,0\n", "holds numbers, not names"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\x81\x8d", "is not text"),
    ],
)
def test_a_bad_file_names_its_fault_and_leaves_no_base(content, cause, table_of, tmp_path):
    with pytest.raises(cbr.CaseBaseError, match=cause):
        table_of(content)
    assert [path.name for path in tmp_path.iterdir()] == ["cases.csv"]


def test_a_comma_in_the_title_and_in_each_row_is_not_the_delimiter(table_of, values):
    table = table_of("Audit, 2020\nage\tcrp\n50\t1,5\n60\t2,5\n70\t3,5\n")
    assert values(table) == {"age": ["50", "60", "70"], "crp": ["1.5", "2.5", "3.5"]}


def test_a_remark_in_the_margin_leaves_no_column(table_of):
    assert table_of(",age,crp\n,50,1\n,60,2\n\nEnd of report\n").schema.names == ["age", "crp"]
