import pytest

import cbr

CASES = "age,site,plan\n" + "".join(
    f"{age},{site},{'syrup' if age < 18 else 'tablet'}\n"
    for age in range(10, 40)
    for site in ("ab" if age < 18 else "abcd")
)


@pytest.mark.parametrize(
    "rule",
    [
        cbr.SameBand("age", edges=(18,), name="band"),
        cbr.Require(condition="age < 18", when="plan = syrup", name="children"),
    ],
)
def test_the_rules_follow_each_changed_value(make_base, rule):
    with cbr.Reasoner.open(make_base(CASES, outcome="plan")) as reasoner:
        cbr.Rules(reasoner).add(rule)
        answer = reasoner.query({"age": 20}, k=2, explain=True)
        (change,) = answer.explanation.factors[0].changes
        assert (answer.prediction.outcome, change.value, change.outcome) == (
            "tablet",
            "17",
            reasoner.query({"age": 17}, k=2).prediction.outcome,
        )
    assert change.outcome == "syrup"
