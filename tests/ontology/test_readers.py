import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

from cbr.ingest.ontologies import read_ontology
from ontology import limits, loading
from ontology.building import build
from ontology.errors import OntologyError
from ontology.graph import Graph
from ontology.matching import Matcher
from ontology.readers.obo import read_obo

needs_java = pytest.mark.skipif(not shutil.which("java"), reason="Java is absent")
PREFIXES = """@prefix : <urn:test#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""
TURTLE = f"""{PREFIXES}
:Lung a owl:Class . :Infection a owl:Class ; owl:disjointWith :Injury . :Injury a owl:Class .
:Pneumonia a owl:Class ; rdfs:subClassOf :Lung, :Infection ;
    rdfs:label "Lungenentzündung"@de, "pneumonia"@en ; owl:equivalentClass :Same1, :Same2 .
:Same1 a owl:Class . :Same2 a owl:Class .
"""
OWL_XML = """<?xml version="1.0"?>
<Ontology xmlns="http://www.w3.org/2002/07/owl#" xml:base="urn:test" ontologyIRI="urn:test">
<Prefix name="rdfs" IRI="http://www.w3.org/2000/01/rdf-schema#"/>
<Declaration><Class IRI="#Injury"/></Declaration>
<SubClassOf><Class IRI="#Pneumonia"/><Class IRI="#Lung"/></SubClassOf>
<SubClassOf><Class IRI="#Pneumonia"/><Class IRI="#Infection"/></SubClassOf>
<EquivalentClasses><Class IRI="#Pneumonia"/><Class IRI="#Same1"/><Class IRI="#Same2"/>
</EquivalentClasses>
<DisjointClasses><Class IRI="#Infection"/><Class IRI="#Injury"/></DisjointClasses>
<AnnotationAssertion><AnnotationProperty abbreviatedIRI="rdfs:label"/><IRI>#Pneumonia</IRI>
<Literal>pneumonia</Literal></AnnotationAssertion>
</Ontology>"""
OBO = r"""format-version: 1.4
! a comment

[Term]
id: T:1
name: root

[Term]
id: T:2
name: fit \! really ! a comment
alt_id: T:20
synonym: "say \"seizure\"" EXACT [PMID:1]
synonym: "turn" RELATED []
xref: ICD9CM:780.3 "convulsions"
is_a: T:1 {source="x"} ! root

[Term]
id: T:3
is_obsolete: true
replaced_by: T:4

[Term]
id: T:4
is_obsolete: true
replaced_by: T:2

[Term]
id: T:5
is_obsolete: true

[Term]
id: T:6
is_a: T:7
is_a: T:1

[Term]
id: T:7
is_a: T:6

[Typedef]
id: part_of
is_a: overlaps
"""


def rdf_xml(body, entities=""):
    return f"""<?xml version="1.0"?>{f"<!DOCTYPE rdf:RDF [{entities}]>" if entities else ""}
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
 xmlns:owl="http://www.w3.org/2002/07/owl#" xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#"
 xmlns:ready="http://www.lesfleursdunormal.fr/static/_downloads/owlready_ontology.owl#">
{body}</rdf:RDF>"""


def found(ontology, value):
    return [ontology.ids[concept] for concept in Matcher(ontology).find(value).concepts]


@pytest.mark.parametrize("syntax", ["turtle", "xml", "nt", "owl/xml"])
def test_every_owl_syntax_gives_the_same_ontology(load, parents, syntax):
    graph = rdflib.Graph().parse(data=TURTLE)
    ontology = load("a.owl", OWL_XML if syntax == "owl/xml" else graph.serialize(format=syntax))
    roots = {name: set() for name in ("Infection", "Injury", "Lung")}
    assert parents(ontology) == roots | {"Pneumonia": {"Infection", "Lung"}}
    assert ontology.labels[-1] == "pneumonia"
    assert found(ontology, "same2") == found(ontology, "urn:test#Same1") == ["Pneumonia"]
    assert ontology.disjoint == [[0, 1]]


def test_obo_with_replacements_synonyms_and_a_cycle(load, parents):
    ontology = load("a.obo", OBO)
    assert parents(ontology) == {"T:1": set(), "T:2": {"T:1"}, "T:5": set(), "T:6": {"T:1"}}
    names = ["t:2", "T_2", "http://purl.obolibrary.org/obo/T_2", "T:20", "T:3", "T:4", "turn"]
    for name in (*names, "Fit ! really", 'say "seizure"', "ICD9CM:780.3", "780.3", "7803"):
        assert found(ontology, name) == ["T:2"], name
    assert ontology.obsolete.tolist() == [False, False, True, False]
    assert "T:6 = T:7" in ontology.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["[Term]\nid: T:1\nname: Ménière", "code;parent;label\n1;;Ménière"]
)
def test_files_as_windows_saves_them(tmp_path, text, encoding):
    path = tmp_path / ("a.obo" if "[" in text else "a.csv")
    path.write_text(text, encoding=encoding, newline="\r\n")
    assert read_ontology(path).labels == ["Ménière"]


def test_old_line_ends_and_decomposed_accents(load):
    text = f'# a comment\n{PREFIXES}:M a owl:Class ; rdfs:label "Me\u0301nie\u0300re’s" .'
    assert found(load("a.ttl", text.replace("\n", "\r")), "ménière's") == ["M"]


def test_a_table_with_several_parents(load, parents):
    ontology = load("a.csv", "Code,Parent,Label\nc,a,C\nc,b,C\nd,a|b,D\na,NA,A\n")
    assert parents(ontology) == {"a": set(), "b": set(), "c": {"a", "b"}, "d": {"a", "b"}}
    assert "never defined: b" in ontology.notes[0]


CHAIN = "code,parent\n" + "".join(f"c{n},c{n + 1}\n" for n in range(250))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "icd,text\nA,x\n", "needs the columns code, parent and label"),
        ("a.csv", "code,parent,label\n250,,Diabetes\n250,250,Plain\n", "save that column as text"),
        ("a.csv", CHAIN, "more than 200 levels"),
        ("a.obo", "[Term]\nname: x\n", "line 1 needs exactly one id"),
        ("a.obo", "[Term]\nid: A:1\nstray words\n", "line 3"),
        ("a.obo", "format-version: 1.2\n", "no concept"),
        ("a.ttl", PREFIXES + ":A a", "not valid Turtle"),
        ("a.ttl", PREFIXES + ":A :p " + "(" * 5000, "nested too deeply"),
        ("a.owl", rdf_xml("<owl:Class>"), "not well-formed"),
        ("a.owl", rdf_xml("<a>" * 300), "nested more than 200"),
        ("a.owl", "<!DOCTYPE html><html></html>", "neither RDF/XML nor OWL/XML"),
        ("a.owl", "Prefix(:=<urn:a#>) Ontology()", "save it as RDF/XML"),
    ],
    ids=lambda value: value[:24],
)
def test_an_unusable_file_is_refused_with_its_cause(load, name, text, cause):
    with pytest.raises(OntologyError, match=cause):
        load(name, text)


def test_entities_that_abbreviate_namespaces_are_read(load, parents):
    entities = '<!ENTITY base "urn:test"><!ENTITY t "&base;#">'
    body = '<owl:Class rdf:about="&t;A"><rdfs:subClassOf rdf:resource="&t;B"/></owl:Class>'
    assert parents(load("a.owl", rdf_xml(body, entities))) == {"A": {"B"}, "B": set()}


GROWING = [f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9)]


@pytest.mark.parametrize(
    ("entities", "text"),
    [
        ('<!ENTITY e0 "ha">' + "".join(GROWING), "&e9;"),
        ("".join(reversed(GROWING)) + '<!ENTITY e0 "ha">', "&e9;"),
        (f'<!ENTITY e "{"a" * 900}">', "&e;" * 5000),
        ('<!ENTITY e SYSTEM "other.txt">', "&e;"),
    ],
    ids=["nested", "nested backwards", "repeated", "another file"],
)
def test_other_entities_are_not_expanded(load, write, entities, text):
    write("other.txt", "private")
    body = f'<owl:Class rdf:about="urn:a"><rdfs:label>{text}</rdfs:label></owl:Class>'
    with pytest.raises(OntologyError, match="XML entit"):
        load("a.owl", rdf_xml(body, entities))


@pytest.fixture
def server():
    """A loopback server's address, and the paths that were asked of it."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{running.server_port}", asked
        running.shutdown()


def importing(iri):
    return {
        "a.obo": f"import: {iri}\n[Term]\nid: A:1\n",
        "a.ttl": f"{PREFIXES} <urn:test> a owl:Ontology ; owl:imports <{iri}> . :A a owl:Class .",
        "a.owx": OWL_XML.replace("<Declaration>", f"<Import>{iri}</Import><Declaration>"),
        "a.owl": rdf_xml(
            f'<owl:Ontology rdf:about="urn:test"><owl:imports rdf:resource="{iri}"/>'
            "<ready:python_module>named_by_the_file</ready:python_module></owl:Ontology>"
            '<owl:Class rdf:about="urn:test#A"/>'
        ),
    }


@pytest.mark.parametrize(
    ("name", "reason"),
    [*((name, False) for name in importing("")), pytest.param("a.owl", True, marks=needs_java)],
)
def test_no_import_is_fetched_and_no_code_runs(load, write, monkeypatch, server, name, reason):
    address, asked = server
    monkeypatch.syspath_prepend(write("named_by_the_file.py", "").parent)
    ontology = load(name, importing(f"{address}/other.owl")[name], reason=reason)
    assert f"{address}/other.owl is not beside {name}" in ontology.notes[0]
    assert asked == []
    assert "named_by_the_file" not in sys.modules


def test_no_document_type_is_fetched(load, server):
    address, asked = server
    text = rdf_xml('<owl:Class rdf:about="urn:test#A"/>')
    text = text.replace("?>", f'?><!DOCTYPE rdf:RDF SYSTEM "{address}/a.dtd">')
    assert (load("a.owl", text).ids, asked) == (["A"], [])


def test_an_import_beside_the_file_is_read_once(load, write, server):
    address, asked = server
    write("other.obo", f"import: {address}/a.ttl\n[Term]\nid: B:1\n")
    ontology = load("a.ttl", importing(f"{address}/other.owl")["a.ttl"])
    assert (ontology.ids, ontology.notes, asked) == (["A", "B:1"], [], [])


@needs_java
def test_hermit_classifies_and_reports_inconsistencies(load, parents):
    text = f"""{TURTLE} :site a owl:ObjectProperty .
    :Local a owl:Class ; owl:equivalentClass
        [ a owl:Restriction ; owl:onProperty :site ; owl:someValuesFrom :Lung ] .
    :Abscess a owl:Class ; rdfs:subClassOf
        [ a owl:Restriction ; owl:onProperty :site ; owl:someValuesFrom :Pneumonia ] .
    :Odd a owl:Class ; rdfs:subClassOf :Pneumonia, :Injury ."""
    assert parents(load("a.ttl", text))["Abscess"] == set()
    classified = load("a.ttl", text, reason=True)
    assert parents(classified)["Abscess"] == {"Local"}
    assert "Inconsistent classes, which can have no member: Odd." in classified.notes
    with pytest.raises(OntologyError, match="finds it inconsistent"):
        load("a.ttl", f"{text} :x a owl:NamedIndividual, :Odd .", reason=True)


def test_only_reasoning_needs_java(load, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert len(load("a.ttl", TURTLE)) == 4
    with pytest.raises(OntologyError, match="needs Java"):
        load("a.ttl", TURTLE, reason=True)


def from_obo(text):
    graph = Graph()
    read_obo(text, graph)
    return build(graph, [])


NAMES = st.text('ab é!{}"\\:=[]', min_size=1).map(lambda t: " ".join(t.split())).filter(bool)


@given(st.lists(st.tuples(NAMES, st.sets(st.integers(0, 7))), min_size=1, max_size=8))
def test_obo_keeps_names_and_subsumption_in_any_graph(terms):
    def escaped(name):
        return "".join(f"\\{letter}" if letter in '!{"\\' else letter for letter in name)

    links = [{parent % len(terms) for parent in above} for _, above in terms]
    ontology = from_obo(
        "".join(
            f'[Term]\nid: T:{n}\nname: {escaped(name)} ! x\nsynonym: "{escaped(name)}" EXACT []\n'
            + "".join(f"is_a: T:{parent} ! x\n" for parent in links[n])
            for n, (name, _) in enumerate(terms)
        )
    )
    concepts = [Matcher(ontology).find(f"T:{n}").concepts[0] for n in range(len(terms))]
    for n, (name, _) in enumerate(terms):
        assert {(name, concepts[n])} <= set(ontology.names("label")) & set(
            ontology.names("synonym")
        )
        reached = {n}
        for _ in terms:
            reached = reached.union(*(links[term] for term in reached))
        assert set(ontology.ancestors(concepts[n]).tolist()) == {concepts[t] for t in reached}


@given(st.lists(st.sampled_from(OBO.splitlines()) | st.text('[]:"\\! aT1', max_size=8)))
def test_any_damage_to_obo_gives_an_ontology_or_a_message(lines):
    try:
        ontology = from_obo("[Term]\nid: T:0\n" + "\n".join(lines))
    except OntologyError as error:
        assert "line" in str(error)
    else:
        assert found(ontology, "T:0")


def test_real_files(shared_data):
    cancer = read_ontology(shared_data / "ontologies" / "DO_cancer_slim.owl")
    assert len(cancer) == 730
    for name in ("C93.3", "c933", "SNOMEDCT_US:445227008", "juvenile myelomonocytic leukemia"):
        assert found(cancer, name) == ["DOID:0050458"]
    counts = read_ontology(shared_data / "ontologies" / "codo-v1.3.ttl").meta["counts"]
    assert (counts["terms"], counts["individuals"]) == (90, 271)


@pytest.mark.parametrize("name", ["huge.obo", "huge.csv"])
def test_a_huge_file_is_refused_unread(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        file.truncate(limits.MOST_BYTES + 1)
    with pytest.raises(OntologyError, match="1 GiB at most"):
        read_ontology(tmp_path / name)


def test_too_many_terms_are_refused_before_parsing(load, monkeypatch):
    monkeypatch.setattr(loading, "read_obo", None)
    with pytest.raises(OntologyError, match="more than 2,000,000 concepts"):
        load("many.obo", "[Term]\n" * (limits.MOST_CONCEPTS + 1))
