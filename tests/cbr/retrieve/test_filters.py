import operator
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from casebases.errors import CaseBaseError
from casebases.raw import RawTable
from casebases.schema import Attribute, Schema
from casebases.table import Table
from cbr.retrieve.filters import judge, quoted, select

SCHEMA = Schema((Attribute("age", "number"), Attribute("sex"), Attribute("past ills", "set")))
ROWS = list(product(["", "10", "20"], ["", "F", "M"], ["", "gout", "gout;flu"]))
TABLE = Table.parse(RawTable.from_rows(SCHEMA.names, ROWS), SCHEMA)
SIGNS = {"<": operator.lt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne}


def on(place, test):
    """Truth as 0, 1 or, where the value is unknown, a half."""
    return lambda row: float(test(row[place])) if row[place] else 0.5


TESTS = st.sampled_from(
    [
        *((f"age{s}20", on(0, lambda v, f=f: f(int(v), 20))) for s, f in SIGNS.items()),
        ("AGE between 5 and 10", on(0, lambda v: v == "10")),
        ("age = 15..25", on(0, lambda v: v == "20")),
        ("sex not in ('f')", on(1, lambda v: v != "F")),
        ("sex in [F, M]", on(1, bool)),
        ("sex is unknown", lambda row: float(not row[1])),
        ("`past ills` has flu", on(2, lambda v: "flu" in v)),
    ]
)


def combined(parts):
    def negation(a):
        return f"not ({a[0]})", lambda row: 1 - a[1](row)

    def three(a, b, c):
        text = f"({a[0]}) OR ({b[0]}) and ({c[0]})"
        return text, lambda row: max(a[1](row), min(b[1](row), c[1](row)))

    return st.builds(negation, parts) | st.builds(three, parts, parts, parts)


@given(st.recursive(TESTS, combined, max_leaves=8))
def test_filters_follow_three_valued_logic(expression):
    text, truth = expression
    assert select(TABLE, text).tolist() == [truth(row) == 1 for row in ROWS]
    assert judge(TABLE, text).fails.tolist() == [truth(row) == 0 for row in ROWS]


WORDS = ["age", "sex", "`past ills`", "not", "and", "or", "in", "is", "is_a", "has", "between"]
WORDS += ["known", "F", "10", "1..", "nan", "=", "<", "!", "(", ")", "[", ",", "'", "''"]


@given(st.sampled_from(WORDS[:3]), st.lists(st.sampled_from(WORDS) | st.text(max_size=3)))
def test_any_text_gives_a_mask_or_a_message(first, words):
    try:
        mask = select(TABLE, " ".join([first, *words]))
    except CaseBaseError as error:
        assert str(error)
    else:
        assert mask.shape == (len(ROWS),)


@given(st.text("x '\"`()=,<é", min_size=1).map(lambda text: f"v{text}v"))
def test_any_value_can_be_quoted(value):
    table = Table.parse(RawTable.from_rows(["sex"], [[value], ["other"]]), SCHEMA)
    assert select(table, f"sex = {quoted(value)}").tolist() == [True, False]


def test_a_word_processors_quotes():
    assert (select(TABLE, "“past ills” has ‘flu’") == select(TABLE, "'past ills' has flu")).all()


def test_only_a_typed_filter_refuses_a_value_that_no_case_has():
    with pytest.raises(CaseBaseError, match="No case has sex = 'X'"):
        select(TABLE, "sex = X")
    verdict = judge(TABLE, "sex = X or age < 0")
    assert (verdict.holds.any(), verdict.names) == (False, ["sex", "age"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(" * 60 + "age = 1", "nested more than 50"),
        ("age = 1 or " * 10_000, "at most 100,000"),
        ("__import__('os')", "no attribute"),
        ("age > old", "not a number"),
        ("sex < F", "no order"),
        ("sex = 'F", "stray '"),
    ],
    ids=lambda value: value[:16],
)
def test_a_mistake_is_named(text, cause):
    with pytest.raises(CaseBaseError, match=cause):
        select(TABLE, text)
