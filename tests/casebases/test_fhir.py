import json

import pytest

import cbr
from casebases.readers.options import ReadOptions


def coded(code):
    return {"coding": [{"code": code, "display": f"Name of {code}"}]}


def resource(kind, **fields):
    return {"resourceType": kind, "subject": {"reference": "Patient/p1"}, **fields}


def glucose(day, value, unit="mg/dL", **fields):
    quantity = {"value": value, "code": unit}
    return resource(
        "Observation", code=coded("G"), effectiveDateTime=day, valueQuantity=quantity, **fields
    )


RESOURCES = [
    {
        "resourceType": "Patient",
        "id": "p1",
        "birthDate": "1950-06-01",
        "name": [{"family": "Test"}],
    },
    resource("Encounter", id="e1", period={"start": "2020-01-01", "end": "2020-01-02"}),
    resource("Encounter", id="e2", period={"start": "2021-06-01"}),
    glucose("2021-06-01", 140),
    glucose("2020-01-02", 100),
    glucose("2021-05-01", 6.1, "mmol/L"),
    glucose("2021-07-01", 999, status="entered-in-error"),
    resource("Condition", code=coded("flu"), onsetDateTime="2020-01", abatementDateTime="2020-02"),
    resource("Condition", code=coded("htn"), onsetDateTime="2015"),
    resource("Condition", code=coded("dm"), onsetDateTime="2019", recordedDate="2021-06-01"),
    resource("Condition", code=coded("tb"), verificationStatus=coded("refuted")),
    {"resourceType": "Medication", "id": "m", "code": coded("metformin")},
    resource(
        "MedicationRequest",
        status="active",
        authoredOn="2021-06-01",
        medicationReference={"reference": "Medication/m"},
    ),
    resource(
        "MedicationRequest",
        status="stopped",
        authoredOn="2020-01-01",
        medicationCodeableConcept=coded("penicillin"),
    ),
]
BUNDLE = json.dumps({"resourceType": "Bundle", "entry": [{"resource": r} for r in RESOURCES]})


def test_a_patient_has_the_latest_values(table_of, values):
    table = table_of(BUNDLE, ".json")
    found = {name: column[0] for name, column in values(table).items()}
    assert (found["G (mg/dL)"], found["G (mmol/L)"], found["age"]) == ("140", "6.1", "71")
    assert (found["conditions"], found["medications"]) == ("dm;flu;htn", "metformin")
    assert table.schema["conditions"].kind == "concept"
    assert table.schema["G (mg/dL)"].unit == "mg/dL"
    assert table.shown("name", 0) == "(withheld)"


def test_an_encounter_knows_nothing_later(table_of, values):
    found = values(table_of(BUNDLE, ".json", options=ReadOptions(per="encounter")))
    assert found["G (mg/dL)"] == ["100", "140"]
    assert found["conditions"] == ["htn", "dm;htn"]
    assert found["medications"] == ["penicillin", "metformin"]
    assert found["age"] == ["69", "71"]


def test_bulk_files_make_the_same_base_as_a_bundle(tmp_path, table_of, values):
    (folder := tmp_path / "bulk").mkdir()
    for one in RESOURCES:
        with (folder / f"{one['resourceType']}.ndjson").open("a") as file:
            print(json.dumps(one), file=file)
    assert values(table_of(folder)) == values(table_of(BUNDLE, ".json"))
    with pytest.raises(cbr.CaseBaseError, match="holds no Patient"):
        table_of(folder / "Condition.ndjson")


def test_synthea(shared_data, tmp_path):
    first, *rest = sorted((shared_data / "formats" / "fhir_bundles").iterdir())
    cbr.import_cases(tmp_path / "b.cbr", first)
    assert cbr.import_cases(tmp_path / "b.cbr", *rest).cases == 3
    with cbr.CaseBase.open(tmp_path / "b.cbr") as cases:
        assert cases.table["Systolic Blood Pressure"].known.all()
        labels = cases.schema["conditions"].value_labels
        codes = {c for p in range(3) for c in cases.table.text("conditions", p).split(";") if c}
        assert codes == set(labels)
