import pytest

import cbr


def test_a_base_outlives_the_last_case_that_its_eligibility_names(make_base, run):
    rows = "id,ward,died\n1,icu,yes\n2,north,no\n3,south,no\n4,north,no\n"
    base = make_base(rows, id="id", outcome="died")
    with cbr.Reasoner.open(base) as reasoner:
        with pytest.raises(cbr.CaseBaseError, match="No case has ward = 'icuu'"):
            reasoner.set_schema(reasoner.schema.change("died", eligible="ward != icuu"))
        reasoner.set_schema(reasoner.schema.change("died", eligible="ward != icu"))
    assert run("erase", base, "--patient", "1", "--yes").status == 0
    with cbr.Reasoner.open(base) as reasoner:
        reasoner.set_schema(reasoner.schema.change("ward", label="Ward"))
        assert reasoner.query({"ward": "north"}).prediction.outcome == "no"
