import pytest

import cbr


@pytest.mark.parametrize("roles", [{"id": "id"}, {"ignore": "id"}])
@pytest.mark.parametrize("name", ["filled.csv", "filled.xlsx"])
def test_filled_cells_never_become_recorded(make_base, tmp_path, roles, name):
    rows = "".join(f"{i},{150 + i},{50 + i if i % 5 else ''}\n" for i in range(30))
    base, filled = make_base("id,height,Body weight\n" + rows, **roles), tmp_path / name
    cbr.impute_cases(base).write(filled)
    for target, *files in (base, filled), (tmp_path / "new.cbr", tmp_path / "base.csv", filled):
        with pytest.raises(cbr.CaseBaseError, match="marked in Body weight_imputed"):
            cbr.import_cases(target, *files)
    with cbr.CaseBase.open(base) as opened:
        assert (len(opened.table), opened.table["Body weight"].known.sum()) == (30, 24)
    for _ in range(2):
        assert cbr.import_cases(tmp_path / "own.cbr", filled, **roles).cases == 30
