import numpy as np
import pytest

import cbr

CASES = "dx,ill\n25001,a\n250.01,b\n25001;410,a\n410,b\nodd,a\n,b\n"


@pytest.fixture
def reasoner(make_base, icd):
    with cbr.Reasoner.open(make_base(CASES, outcome="ill")) as opened:
        cbr.Ontologies(opened).add(icd, "dx")
        yield opened


@pytest.mark.parametrize(
    ("where", "positions"),
    [
        ("dx = 250.01", [0, 1]),
        ("dx != 'Type I, controlled'", [2, 3, 4]),
        ("dx in (25001, ODD)", [0, 1, 4]),
        ("dx = 'Myocardial infarction;250.01'", [2]),
        ("dx has 250.01", [0, 1, 2]),
        ("dx = 250", []),
    ],
)
def test_a_filter_goes_by_meaning(reasoner, where, positions):
    assert np.flatnonzero(reasoner.select(where)).tolist() == positions


def test_the_same_value_is_the_same_concept(reasoner):
    cbr.Rules(reasoner).add(cbr.SameValue("dx", name="same"))
    assert [case.id for case in reasoner.query({"dx": "Type I, controlled"}).cases] == ["1", "2"]
