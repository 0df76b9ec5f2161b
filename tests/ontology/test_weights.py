import cbr

# Four codes, each in half of the cases: 4 bits, of which half lie beyond a case's first code.
CASES = "id,sex,several,one,plain,ill\n" + "".join(
    f"{i},{'FM'[i % 2]},{codes},{codes[:3]},{codes},{'yes' if i % 3 else 'no'}\n"
    for i, codes in enumerate(["410;428", "250;244", "410;250", "428;244"] * 3)
)


def test_a_set_of_concepts_weighs_by_its_information(make_base, icd, run):
    base = make_base(CASES, id="id", outcome="ill", kinds={"plain": "set"})
    with cbr.Reasoner.open(base) as reasoner:
        assert reasoner.view().model.weights == {}
        cbr.Ontologies(reasoner).add(icd, ["several", "one"])
        assert reasoner.view().model.weights == {"several": 3}
        cases = reasoner.query({"several": "410;428", "sex": "M"}, k=1).cases
        assert (cases[0].id, round(cases[0].similarity, 6)) == ("0", 0.75)
    assert run("erase", base, "--patient", "11", "--yes").status == 0
    with cbr.Reasoner.open(base) as reasoner:
        assert 2.9 < reasoner.view().model.weights["several"] < 3
        cbr.Ontologies(reasoner).remove("icd")
        assert reasoner.view().model.weights == {}
