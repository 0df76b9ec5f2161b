import json

import pytest

import cbr
from cbr.ingest.ontologies import read_ontology
from cbr.reasoner.ontologies import Ontologies
from ontology.matching import Matcher, choose_style, choose_system


@pytest.mark.parametrize(
    ("style", "readings"),
    [
        ("dotted", {"410": "410", "38": "038", "8": "008", "41.0": "041.0", "88": "088"}),
        ("dotted", {"25001": "250.01", "0389": "038.9", "250.00": "250.00", "v1.1": "V01.1"}),
        ("dotted", {"ICD-9-CM:428.0": "428.0", "4.10": "", "250.99": "", "heart FAILURE": "428"}),
        ("undotted", {"410": "410", "0410": "041.0", "389": "389", "88": "008.8 088"}),
        ("undotted", {"2500": "250.0", "E8497": "E849.7", "V011": "V01.1", "4280.0": "428.0"}),
    ],
)
def test_icd_codes(icd, style, readings):
    ontology = read_ontology(icd)
    find = Matcher(ontology, style).find
    assert {v: " ".join(ontology.ids[c] for c in find(v).concepts) for v in readings} == readings


def test_dotted_values_in_an_undotted_table(load):
    ontology = load("a.csv", "code,parent\n0389,\n389,\nE119,\n")
    assert [Matcher(ontology).find(v).concepts for v in ("38.9", "E11.9")] == [(0,), (2,)]


def test_the_style_is_decided_by_the_column():
    assert choose_style(["250.01", "38", "E849", "E880"]) == "dotted"
    assert choose_style(["25001", "4280", "250.01"]) == "undotted"
    assert choose_style(["410", "heart failure"]) is None


def test_a_plain_number_is_a_cross_reference_only_in_the_columns_system(load):
    ontology = load("a.obo", "[Term]\nid: D:1\nxref: GARD:428\nxref: SNOMEDCT_US:84114007\n")
    assert choose_system(ontology, ["428", "410", "250"], "dotted") == ""
    assert choose_system(ontology, ["84114007", "22298006"], "dotted") == "snomedct"


def test_a_name_of_two_concepts_is_not_guessed(load):
    ontology = load("a.csv", "code,parent,label\na,,Cold\nb,,Cold\nc,,Gout\nd,c,Gout\n")
    assert [Matcher(ontology).find(name).concepts for name in ("cold", "gout")] == [(0, 1), (2,)]


def test_add_lists_what_it_could_not_read(make_base, icd, run):
    base = make_base("dx\n25001\n4280\n88\n8\n389\n9999\n9999\n")
    (report,) = json.loads(run("ontology", "add", base, icd, "--attribute", "dx", "--json").out)[
        "attributes"
    ]
    assert report["unmatched"] == {"9999": 2}
    assert report["ambiguous"] == {"88": ["008.8", "088"]}
    assert report["doubtful"] == {"389": ["389", "038.9"]}
    answer = cbr.Reasoner.open(base).query({"dx": "9999"}, k=3)
    assert [case.similarity for case in answer.cases] == [1, 1, 0]
    assert "not in the ontology" in answer.notes[-1]


def test_a_column_taken_for_numbers_keeps_its_codes(make_base, icd):
    base = cbr.CaseBase.open(make_base("main\n" + "250.0\n250.00\n250\n428\n" * 5 + "V01\n"))
    base.set_schema(base.schema.change("main", kind="number", unknown=["V01"]))
    assert Ontologies(base).add(icd, "main").attributes[0].matched == {"id": 21}
    assert base.table["main"].levels == ["250.0", "250.00", "250", "428", "V01"]


def test_looking_concepts_up(make_base, icd):
    ontologies = Ontologies(cbr.CaseBase.open(make_base("dx_1,dx_2\n250.01,250.4\n428,\n")))
    ontologies.add(icd, ["dx_1", "dx_2"])
    assert [c.id for c in ontologies.complete("heart fail", "dx_1")] == ["428", "428.0"]
    assert ontologies.complete("hart failure")[0].id == "428"
    below = [(c.id, c.descendants, c.cases) for c in ontologies.children("Endocrine diseases")]
    assert below == [("244", 0, 0), ("250", 5, 1)]
    assert ontologies.phrases("dx_2") == {
        "diabetes with renal manifestations": "250.4",
        "diabetes mellitus": "250",
        "endocrine diseases": "240-279",
    }


def test_a_mistake_changes_nothing(make_base, icd, run):
    base = make_base("id,dx\n1,410\n2,428\n", id="id")
    before = base.read_bytes()
    for mistake in (["dz"], ["id"], ["dx", "--measure", "linn"], ["dx", "--property", "age=dx"]):
        assert run("ontology", "add", base, icd, "--attribute", *mistake).status == 1
    assert base.read_bytes() == before


def test_binding_again_keeps_what_was_decided(make_base, icd, write):
    base = cbr.CaseBase.open(make_base("dx1,dx2\n410,428\n"))
    ontologies = Ontologies(base)
    ontologies.add(icd, "dx1", codes="undotted")
    ontologies.add(icd, "dx2")
    ontologies.bind("icd", ["dx1"], measure="lin")
    assert base.schema["dx1"].options == {"ontology": "icd", "codes": "undotted", "set": "dx"}
    ontologies.bind("icd", ["dx1", "dx2"], together=False)
    ontologies.add(icd, ["dx1", "dx2"])
    assert base.schema["dx2"].options["set"] == ""
    ontologies.add(write("icd.obo", "[Term]\nid: A:1"))
    assert ontologies.names() == ["icd", "icd.obo"]
