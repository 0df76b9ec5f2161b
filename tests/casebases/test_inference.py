import random

import pytest

import cbr
from casebases.infer import infer_schema
from casebases.raw import RawColumn, RawTable

DRAW = random.Random(0)


def guess(name, cells, **roles):
    raw = RawTable({name: RawColumn.of([str(cell) for cell in cells])})
    return infer_schema(raw, roles).schema[name]


def test_one_bound_does_not_turn_ages_into_categories(table_of, values):
    table = table_of("age,y\n71,a\n>89,b\n64,a\n")
    assert table.schema["age"].kind == "number"
    assert values(table, "age") == ["71", "89", "64"]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("HOSPNUM", [1, 2, 2, 40], "category"),
        ("discharge_disposition_id", [1, 3, 3, 25], "category"),
        ("diag_1", ["250.01", "38", "38", "414"], "category"),
        ("x", ["038", "414", "414"], "category"),
        ("num_medications", [1, 12, 12, 7], "number"),
        ("time_in_hospital", [1, 12, 12, 7], "number"),
        ("uric_acid", [300, 410, 410], "number"),
        ("age", [*range(40, 70), "4o"], "number"),
        ("age", ["[70-80)", "[0-10)", "[10-20)"], "ordinal"),
        ("pain", ["None", "severe", "mild"], "ordinal"),
        ("stage", ["1a", "2b", "3", "2b"], "category"),
        ("drugs", ["a;b", "b", "c;a"], "set"),
        ("visit_date", [20200325, 20200403], "date"),
        ("seen", ["2020-03-25", "unknown", "2020-04-03"], "date"),
        ("note", ["ulcer on the heel", "feels well"], "text"),
    ],
)
def test_kinds(name, cells, kind):
    assert guess(name, cells).kind == kind


def test_bands_are_ordered_by_their_numbers():
    bands = ["More_4_hr", "0_to_1_hr", "4_hr", "0_hrs", "2_hr"]
    assert guess("tv", bands).levels == ["0_hrs", "0_to_1_hr", "2_hr", "4_hr", "More_4_hr"]


def test_an_integer_outcome_with_few_values_is_a_class():
    assert guess("mrs", [0, 1, 2, 6, 3], mrs="outcome").kind == "category"
    assert guess("stay", range(30), stay="outcome").kind == "number"


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("id", [7, 3, 9]),
        ("Unnamed: 0", range(5)),
        ("encounter_id", [2278392, 149190, 64410]),
        ("X", range(1, 31)),
        ("ref", DRAW.sample(range(1001, 1301), 300)),
        ("barcode", DRAW.sample(range(10**9, 10**10), 300)),
        ("sample", [f"S{n}x" for n in range(30)]),
        ("study_no", [*range(100, 160), 100]),
    ],
)
def test_an_id_is_never_a_feature(name, cells):
    assert guess(name, cells).role == "ignored"


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("age", range(40, 70)),
        ("day", range(1, 31)),
        ("platelets", DRAW.sample(range(150_000, 450_000), 300)),
        ("weight", [round(DRAW.gauss(80, 9), 4) for _ in range(300)]),
        ("PT", [11, 12, 14, 13]),
        ("NO", [21, 48, 35, 90]),
        ("carotid", [10, 55, 70]),
        ("年齢", [71, 45, 63]),
        ("hospital_id", [n // 2 for n in range(200)]),
        ("drug_name", ["aspirin", "heparin", "Insulin Glargine"]),
        ("has_phone", ["yes", "no"]),
        ("mobile", ["independent", "with aid", "bedbound"]),
        ("birth_weight", [3200, 2900, 4100]),
        ("name_of_test", ["HbA1c", "Lipids"]),
    ],
)
def test_a_real_feature_is_kept(name, cells):
    assert guess(name, cells).role == "feature"


def test_repeated_patients_are_kept_together():
    assert guess("patient_nbr", [5, 5, 6, 7]).role == "patient"
    assert guess("RANDID", [n // 3 for n in range(300)]).role == "patient"
    assert guess("MRN", ["A1001", "A1001", "A1002", "A1003"]).identifying


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *[(name, ["Ann", "Bo", "Ann"]) for name in ("name", "Surname", "PatientLastName")],
        *[(name, [4857773456, 9434765919]) for name in ("NHS number", "MRN", "hospital_number")],
        ("Date of birth", ["03/04/1950", "05/06/1961"]),
        ("address_line_1", ["Rose Cottage", "The Mill"]),
        ("postcode", ["BT1 1AA", "BT1 1AA"]),
        ("c1", ["a@example.org", "b@example.org"]),
        ("c2", ["(415) 555-0100", "415-555-0101"]),
        ("c3", ["12 High Street", "4 Mill Lane, Cork"]),
        ("patient", ["Ann Example", "Bo O'Sample", "Cy Test-Case"]),
    ],
)
def test_identifiers(name, cells):
    assert guess(name, cells).role == "identifier"


def test_the_report_points_out_codes_for_unknown_and_leaks(tmp_path):
    rows = [
        {"sbp": 999 if n % 20 == 0 else 100 + n % 37, "buried": n % 2, "dead": n % 2}
        for n in range(100)
    ]
    report = cbr.import_cases(tmp_path / "b.cbr", RawTable.from_records(rows), outcome="dead")
    checks = {column.attribute.name: " ".join(column.checks) for column in report.columns}
    assert checks["sbp"] == "999 may be a code for unknown"
    assert "gives dead away" in checks["buried"]


def test_real_registries(shared_data, table_of):
    import gzip
    from itertools import islice

    with gzip.open(shared_data / "clinical" / "diabetes130.csv.gz", "rt") as file:
        table = table_of("".join(islice(file, 2000)), outcome="readmitted")
    found = {a.name: (a.kind, a.role) for a in table.schema}
    assert found["encounter_id"][1] == "ignored"
    assert found["patient_nbr"][1] == "patient"
    assert found["age"] == ("ordinal", "feature")
    assert found["diag_1"] == found["discharge_disposition_id"] == ("category", "feature")
    assert "None" in table["A1Cresult"].levels
    assert len(table.schema.features) == 47


COUNTS = ["412", "188", "903", "251", "677", "340"]
ISSUED = ["4821937", "1930284", "7712046", "5508113", "9024471", "3167759"]
PEOPLE = ["Ann Example", "Bo Sample", "Cy Test", "Di Model", "Ed Trial", "Flo Dummy"]


@pytest.mark.parametrize(
    ("name", "cells", "kind", "role"),
    [
        *((name, COUNTS, "number", "feature") for name in ("CD4", "cd8", "Cd", "FeNO", "ID50")),
        ("viral load", ISSUED, "number", "feature"),
        ("street_drugs", ["never", "former", "current"] * 2, "category", "feature"),
        ("contact", ["Close Contact", "No Contact"] * 3, "category", "feature"),
        ("encounter", ISSUED, "number", "ignored"),
        *((name, ISSUED, "category", "identifier") for name in ("URN", "MR#", "accession")),
        *((name, PEOPLE, "category", "identifier") for name in ("Consultant", "provider_name")),
        ("Date of birth (ISO)", [f"195{n}-01-02" for n in range(6)], "category", "identifier"),
    ],
)
def test_a_small_table_tells_measurements_from_identifiers(table_of, name, cells, kind, role):
    rows = "".join(f"{cell},{60 + n % 2}\n" for n, cell in enumerate(cells))
    attribute = table_of(f"{name},age\n{rows}").schema[name]
    assert (attribute.kind, attribute.role) == (kind, role)


def test_the_words_for_a_sex_are_one_category(table_of, values):
    table = table_of("sex,age\nM,1\nmale,2\nM,3\nF,4\nFemale,5\nF,6\nother,7\n")
    assert values(table, "sex") == ["M", "M", "M", "F", "F", "F", "other"]
