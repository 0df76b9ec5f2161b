import json

import numpy as np
import pytest
from sklearn.metrics import silhouette_score

import cbr
from cbr.cluster.constraints import load_links
from cbr.cluster.stored import own_clusters
from cbr.reasoner.clusters import Clusters
from cbr.reasoner.constraints import Constraints


@pytest.fixture
def base(make_base, monkeypatch):
    """Cases 1 to 30 are young and go home; 31 to 50 are old, smoke, and mostly die."""
    monkeypatch.setenv("CBR_AUTHOR", "tester")
    random = np.random.default_rng(0)
    rows = [
        f"{n},{random.integers(25, 40) + 45 * old},{random.integers(60, 70) + 25 * old},"
        f"{'yes' if old else 'no'},{'dead' if n > 35 else 'home'}"
        for n in range(1, 51)
        for old in [n > 30]
    ]
    return make_base("\n".join(["id,age,pulse,smokes,fate", *rows]), id="id", outcome=["fate"])


@pytest.fixture
def cases(base):
    with cbr.Reasoner.open(base) as reasoner:
        yield reasoner


def listed(run, base):
    return json.loads(run("constraint", "list", base, "--json").out)["constraints"]


def clustered(run, base, *options):
    return json.loads(run("cluster", base, "--json", *options).out)


def test_add_list_and_remove(run, base):
    run("constraint", "add", base, 4, 7, "--must", "--reason", "ulcer [left heel]")
    run("constraint", "add", base, 7, 9, "--must")
    refused = run("constraint", "add", base, 4, 9, "--cannot")
    assert refused.status and "4 = 7 = 9, but 4 ≠ 9" in refused.err
    assert "7 = 4, but 7 ≠ 4" in run("constraint", "add", base, 7, 4, "--cannot").err
    assert run("constraint", "add", base, 4, 9, "--cannot", "--confidence", 0.6).status == 0
    first, _, soft = listed(run, base)
    assert (first["author"], first["kind"], soft["confidence"]) == ("tester", "must-link", 0.6)
    assert first["time"] and "ulcer [left heel]" in run("constraint", "list", base).out
    run("constraint", "remove", base, 7, 4)
    assert len(listed(run, base)) == 2
    assert "no constraint between" in run("constraint", "remove", base, 7, 4).err


def test_constraints_follow_rows_and_go_with_their_cases(cases):
    Constraints(cases).add(4, 7, "must")
    Constraints(cases).add(7, 40, "cannot")
    cases.delete(4)
    links = load_links(cases.store, cases.table)
    assert [cases.table.id(case) for case in links.cases] == ["7", "40"]
    assert not len(load_links(cases.store, cases.table.take(slice(20))))


def test_export_and_import_again(run, base, cases, tmp_path):
    Constraints(cases).add(1, 2, "must", 0.75, "=SUM(A1), naïve")
    Constraints(cases).add(1, 40, "cannot")
    before, file = listed(run, base), tmp_path / "pairs.csv"
    run("constraint", "export", base, file)
    assert "'=SUM" in file.read_text("utf-8") and run("constraint", "export", base, file).status
    Constraints(cases).remove(1, 2)
    run("constraint", "import", base, file)
    assert listed(run, base) == before[::-1]


def test_a_file_as_people_save_it(cases, tmp_path):
    text = "Case 1;Case 2;Type;Confidence\r\n1;2; Must Link ;0,8\r\n"
    text += "\r\n1;40;CANNOT;90 %\r\n2;3;ML;\r\n"
    (file := tmp_path / "pairs.csv").write_text(text, "utf-16")
    added = Constraints(cases).add_file(file)
    assert [(str(c), c.confidence) for c in added] == [
        ("1 = 2", 0.8),
        ("1 ≠ 40", 0.9),
        ("2 = 3", 1),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,99,must,", "row 3: There is no case with id '99'"),
        ("1,3,maybe,", "row 3: A constraint is must-link or cannot-link"),
        ("1,3,must,80", "row 3: A confidence is above 0"),
        ("3,3,must,", "row 3: A constraint needs two cases"),
        ("1,2,cannot,", "1 = 2, but 1 ≠ 2"),
    ],
)
def test_a_bad_file_stores_nothing(run, base, tmp_path, row, message):
    (file := tmp_path / "pairs.csv").write_text(f"first,second,kind,confidence\n1,2,must,\n{row}\n")
    assert message in run("constraint", "import", base, file).err
    assert not listed(run, base)


def test_constraints_from_labels(run, base):
    run("constraint", "add", base, 1, 2, "--must")
    run("constraint", "derive", base, "--labels", "fate", "--count", 8)
    derived = listed(run, base)[1:]
    assert len({c[end] for c in derived for end in ("first", "second")}) == 8
    for c in derived:
        assert ((int(c["first"]) > 35) == (int(c["second"]) > 35)) == (c["kind"] == "must-link")
    run("constraint", "remove", base, "--derived", "labels")
    run("constraint", "derive", base, "5=mild", "6=Mild", "44=grave")
    assert [(c["first"], c["second"]) for c in listed(run, base)] == [
        ("1", "2"),
        ("5", "6"),
        ("5", "44"),
        ("6", "44"),
    ]


def test_clusters_are_described(run, base, cases):
    young, old = (report := clustered(run, base))["clusters"]
    assert (young["size"], old["size"], old["stability"]) == (30, 20, 1)
    assert int(young["typical"]) <= 30 < int(old["typical"])
    assert old["outcomes"]["fate"] == {"known": 20, "shares": {"dead": 0.75, "home": 0.25}}
    assert old["traits"][0]["text"] == "yes: 100%, others 0%"
    dense = Clusters(cases).last().clustering.space.points.dense()
    expected = silhouette_score(dense, list(report["labels"].values()))
    assert 0.6 * young["silhouette"] + 0.4 * old["silhouette"] == pytest.approx(expected)
    assert "2 (chosen)" in (shown := run("cluster", base).out) and "│█████" in shown
    across = Clusters(cases).coordinates()[:, 0]
    assert (
        len(set(across[:30] > 0)) == len(set(across[30:] > 0)) == 1 and across[0] * across[-1] < 0
    )


def test_names_last_and_movers_are_shown(run, base):
    clustered(run, base, "-k", 2)
    clustered(run, base, "--name", "b=frail")
    assert "name of its own" in run("cluster", base, "--name", "A=Frail").err
    run("constraint", "add", base, 40, 41, "--must")
    run("constraint", "add", base, 3, 40, "--must")
    assert clustered(run, base)["moved"] == [{"id": "3", "from": "A", "to": "frail"}]
    assert clustered(run, base)["moved"] == []
    assert {c["name"] for c in clustered(run, base, "-k", 3)["clusters"]} == {"A", "frail", "B"}


def test_a_refusal_names_ids_and_keeps_the_last_result(run, base, cases):
    clustered(run, base, "-k", 2)
    for pair in ((11, 12), (12, 13), (11, 13)):
        Constraints(cases).add(*pair, "cannot")
    assert "11 ≠ 12, 11 ≠ 13, 12 ≠ 13" in run("cluster", base).err
    assert not Clusters(cases).last().clustering.is_current


def test_new_cases_are_assigned_even_after_others_change(run, base, cases):
    assert "no clusters yet" in run("assign", base, "age=80").err
    Clusters(cases).update(2)
    cases.retain({"age": 78, "pulse": 90, "smokes": "yes"})
    for change in (
        lambda: None,
        lambda: cases.delete(1),
        lambda: cases.revise(2, {"smokes": "ex"}),
    ):
        change()
        assert [run("assign", base, f"age={age}").out for age in (30, 80)] == ["A\n", "B\n"]
        assert Clusters(cases).assign({"age": 30, "pulse": 250}) == ["outlier"]
        assert Clusters(cases).last().clusters[1].size == 21


def test_a_stored_case_keeps_to_an_experts_cluster_but_not_to_its_labels(cases):
    Constraints(cases).add(40, 41, "must")
    Constraints(cases).add(3, 40, "must")
    Constraints(cases).add_labels({4: "dead", 41: "dead", 42: "dead"})
    clustering = Clusters(cases).update(2).clustering
    assert clustering.grouping.labels[[2, 3]].tolist() == [1, 1]
    own = [own_clusters(cases.store, clustering, cases.table.take([p]), p)[0] for p in (2, 3)]
    assert own == [1, 0]


def test_suggest(run, base, cases):
    pairs = json.loads(run("constraint", "suggest", base, "-n", 4, "--json").out)["pairs"]
    assert len({frozenset((pair["first"], pair["second"])) for pair in pairs}) == 4
    skipped = pairs[0]["first"], pairs[0]["second"]
    assert all(
        {s.first, s.second} != {*skipped} for s in Constraints(cases).suggest(skip=[skipped])
    )


def test_a_misspelt_confidence_is_not_taken_for_hard(run, base, tmp_path):
    (file := tmp_path / "pairs.csv").write_text("first,second,kind,confidance\n1,2,must,0.5\n")
    assert "if 'confidance' is the confidence" in run("constraint", "import", base, file).err


def test_cannot_links_from_disjoint_classes(run, make_base, tmp_path):
    base = make_base("age,stroke\n60,Ischaemic\n61,Lacunar\n62,Bleed\n63,Stroke\n")
    assert "declares disjoint" in run("constraint", "derive", base, "--ontology").err
    (file := tmp_path / "stroke.ttl").write_text(
        """@prefix : <http://example.org/> .
        @prefix owl: <http://www.w3.org/2002/07/owl#> .
        @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :Stroke a owl:Class .
        :Ischaemic a owl:Class; rdfs:subClassOf :Stroke; owl:disjointWith :Bleed .
        :Bleed a owl:Class; rdfs:subClassOf :Stroke .
        :Lacunar a owl:Class; rdfs:subClassOf :Ischaemic ."""
    )
    run("ontology", "add", base, file, "--attribute", "stroke")
    run("constraint", "derive", base, "--ontology")
    found = {(c["first"], c["second"], c["kind"]) for c in listed(run, base)}
    assert found == {("1", "3", "cannot-link"), ("2", "3", "cannot-link")}
