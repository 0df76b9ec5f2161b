import subprocess
import sys
from dataclasses import replace
from math import log
from pathlib import Path
from statistics import mean

import numpy as np
import pytest

import cbr
from casebases.raw import RawTable
from cbr.reasoner.ontologies import Ontologies
from cbr.reasoner.queries import read_queries
from cbr.similarity.bindings import prior_groups
from cbr.similarity.registry import bind

#: Two roots, and a concept with two parents. No case has g, and the ontology lacks x and y.
PARENTS = {"r": "", "s": "", "a": "r", "b": "r", "c": "a", "d": "ab", "e": "d", "f": "s", "g": "e"}
CASES = ["c", "c", "d", "ce", "bf", "fx", "aef", "x", "r"]


def steps(concepts):
    found = dict.fromkeys(concepts, 0)
    for concept in concepts:
        for ancestor, count in steps(PARENTS.get(concept, "")).items():
            found[ancestor] = min(found.get(ancestor, 9), count + 1)
    return found


def count(concept):
    return sum(concept in steps(case) for case in CASES)


def information(concept):
    return log(len(CASES) / (count(concept) or 0.5))


def depth(concept):
    return 1 + max(map(depth, PARENTS.get(concept, "")), default=0)


def best(worth, a, b):
    return max(map(worth, steps(a).keys() & steps(b).keys()), default=0)


def best_match(pair):
    return lambda q, c: mean(
        [mean(max(pair(a, b) for b in c) for a in q), mean(max(pair(a, b) for a in q) for b in c)]
    )


def simgic(query, case):
    a, b = steps(query).keys(), steps(case).keys()
    return sum(map(information, a & b)) / sum(map(information, a | b))


def overlap(query, case):
    def shared(a, b):
        rarity = {c: log((len(CASES) + 1) / (count(c) + 0.5)) for c in a.keys() & b.keys()}
        return sum(weight * 0.5 ** (a[c] + b[c]) for c, weight in rarity.items())

    a, b = steps(query), steps(case)
    return min(shared(a, b) / (0.75 * shared(a, a) + 0.25 * shared(b, b)), 1)


def both(worth, a, b):
    return worth(a) + worth(b)


NAIVE = {
    "resnik": best_match(lambda a, b: best(information, a, b) / log(len(CASES))),
    "lin": best_match(lambda a, b: 2 * best(information, a, b) / both(information, a, b)),
    "wu-palmer": best_match(lambda a, b: 2 * best(depth, a, b) / both(depth, a, b)),
    "jiang-conrath": best_match(
        lambda a, b: 1 / (1 + both(information, a, b) - 2 * best(information, a, b))
    ),
    "simgic": simgic,
    "overlap": overlap,
    "meaning": overlap,
}


@pytest.mark.parametrize("name", NAIVE)
def test_each_measure_equals_its_definition(make_base, write, name):
    base = cbr.Reasoner.open(make_base("terms\n" + "\n".join(map("|".join, CASES))))
    rows = "".join(f"{code},{';'.join(above)}\n" for code, above in PARENTS.items())
    Ontologies(base).add(write("o.csv", "code,parent\n" + rows), "terms", measure=name)
    for query in (*CASES, "g", "y", "gxy"):
        found = {c.position: c.similarity for c in base.query({"terms": set(query)}, k=9).cases}
        expected = [NAIVE[name](query, case) for case in CASES]
        assert [found[p] for p in range(len(CASES))] == pytest.approx(expected, abs=1e-8), query


def test_a_code_that_no_case_has_finds_its_kin(make_base, icd):
    base = cbr.Reasoner.open(make_base("dx\n410\n244\n250.4\n250.03\n"))
    Ontologies(base).add(icd, "dx")
    cases = base.query({"dx": "250.01"}).cases
    assert [case.id for case in cases] == ["4", "3", "2", "1"]
    assert cases[0].similarity == pytest.approx(log(27 / 4) / log(27))
    assert cases[0].shares[0].note == "both fall under Diabetes without complication (250.0)"
    assert cases[-1].similarity == 0


def test_numbered_columns_hold_one_set(make_base, icd):
    base = cbr.Reasoner.open(make_base("dx_1,dx_2\n428,250.01\n244,410\n,250.01\n"))
    Ontologies(base).add(icd, ["dx_1", "dx_2"])
    first = base.query({"dx_1": "250.01", "dx_2": "428"}).cases[0]
    assert (first.id, first.similarity) == ("1", 1)
    assert first.shares[0].note == "dx_2 is 250.01: both have Type I, controlled (250.01)"
    assert [case.id for case in base.query({"dx_1": "250.01"}, k=2).cases] == ["1", "3"]
    assert prior_groups(base.table) == [["dx_1", "dx_2"]]
    Ontologies(base).bind(None, ["dx_1", "dx_2"], together=False)
    assert base.query({"dx_1": "250.01", "dx_2": "428"}).cases[0].id != "1"


def test_a_later_column_is_no_part_of_the_set(make_base, icd):
    base = cbr.Reasoner.open(make_base("dx_1,dx_2\n428,250.01\n", later="dx_2"))
    Ontologies(base).add(icd, ["dx_1", "dx_2"])
    assert base.query({"dx_1": "250.01"}).cases[0].similarity == 0


def test_vectors_mark_ancestors(make_base, icd):
    base = cbr.CaseBase.open(make_base("dx\n250.01\n250.4\n410\n"))
    Ontologies(base).add(icd, "dx")
    queries = read_queries(RawTable.from_rows(["dx"], [["250.03"], [""]]), base.table)
    vectors = bind(base.table, base.schema["dx"]).vectors(queries)
    assert vectors[0].sum() == 3 and np.isnan(vectors[1]).all()


def test_concepts_without_an_ontology_match_themselves(make_base, icd):
    base = cbr.Reasoner.open(make_base("dx\n250.01\n250.03\n"))
    Ontologies(base).add(icd, "dx")
    Ontologies(base).remove("icd")
    assert base.schema["dx"] == replace(base.schema["dx"], kind="concept", options={})
    assert [case.similarity for case in base.query({"dx": "250.03"}).cases] == [1, 0]


def test_a_query_needs_neither_the_file_nor_the_parsers(make_base, icd):
    base = make_base("dx\n250.01\n410\n")
    Ontologies(cbr.CaseBase.open(base)).add(icd, "dx")
    icd.unlink()
    script = f"""
import sys, cbr
answer = cbr.Reasoner.open({str(base)!r}).query({{"dx": "250.03"}}, where="dx is_a 250")
heavy = {{"owlready2", "rdflib", "pandas", "ontology.loading"}} & set(sys.modules)
print([case.id for case in answer.cases], heavy)"""
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=root)
    assert done.stdout.strip() == "['1'] set()", done.stderr
