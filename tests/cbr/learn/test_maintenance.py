import json

import numpy as np
import pytest

import cbr
from cbr.reasoner.curation import doubtful_cases


@pytest.fixture
def base(make_base):
    """Ill from 50 up; case 11 is mislabelled, and 101 to 103 repeat cases 1, 1 and 91."""
    rows = [f"{x + 1},{x}.5,{'yes' if x >= 50 or x == 10 else 'no'}" for x in range(100)]
    rows += ["101,0.5,no", "102,0.5,", "103,90.5,no", "104,,no", "105,,no"]
    return make_base("\n".join(["id,x,ill", *rows]), id="id", outcome=["ill"])


def test_findings(base):
    with cbr.Reasoner.open(base) as reasoner:
        revision, found = reasoner.store.revision, doubtful_cases(reasoner)
        assert reasoner.store.revision == revision
    groups = [(group.ids, group.outcomes) for group in found.duplicates]
    assert groups == [(["91", "103"], ["yes", "no"]), (["1", "101", "102"], ["no"])]
    assert {case.id for case in found.contradicted if case.against == 1} == {"11", "103"}
    gone = {*found.redundant, *(case.id for case in found.contradicted)}
    kept = np.array([x for x in range(100) if str(x + 1) not in gone])
    assert len(kept) < 12
    for x in (int(case) - 1 for case in found.redundant if int(case) <= 100):
        assert (kept[np.abs(kept - x).argmin()] >= 50) == (x >= 50)


def test_a_patients_own_visits_do_not_vouch_for_each_other(make_base):
    rows = [f"p{x},{x}.05,no" for x in range(20)] + [f"odd,{10 + v / 10},yes" for v in range(1, 7)]
    base = make_base("\n".join(["who,x,ill", *rows]), patient="who", outcome=["ill"])
    with cbr.Reasoner.open(base) as reasoner:
        listed = {case.id for case in doubtful_cases(reasoner).contradicted}
    assert listed >= set(map(str, range(21, 27)))


def test_a_number_far_from_its_neighbours(make_base):
    rows = [f"{x}.5,{300 if x == 30 else x + 0.5}" for x in range(60)]
    with cbr.Reasoner.open(make_base("\n".join(["x,days", *rows]), outcome=["days"])) as reasoner:
        assert [case.id for case in doubtful_cases(reasoner).contradicted] == ["31"]


def test_command(base, run):
    assert "Groups of duplicates: 2 (1 differ in outcome)" in run("maintain", base).out
    assert json.loads(run("maintain", base, "--json").out)["examined"] == 104


def test_every_tied_case_votes_whatever_the_order(make_base):
    rows = ["F,yes"] * 4 + ["F,no"] * 30 + ["M,yes"] * 10
    base = make_base("\n".join(["sex,ill", *rows]), outcome=["ill"])
    with cbr.Reasoner.open(base) as reasoner:
        found = doubtful_cases(reasoner).contradicted
    assert [case.id for case in found] == ["1", "2", "3", "4"]
    assert found[0].against == pytest.approx(30 / 33)
