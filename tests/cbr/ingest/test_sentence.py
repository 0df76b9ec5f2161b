import pytest
from hypothesis import given
from hypothesis import strategies as st

from casebases.raw import RawTable
from casebases.schema import Attribute, Schema
from casebases.table import Table
from cbr.demo.records import SCHEMA, simulate_visits
from cbr.ingest.sentence.reader import read_sentence
from cbr.ingest.sentence.vocabulary import Vocabulary

CLINIC = Vocabulary(Table.parse(simulate_visits(200), SCHEMA))


@pytest.mark.parametrize(
    "text, expected",
    [
        (
            "72 year old woman, non-smoker, no atrial fibrillation, HbA1c 9.1",
            {"age": "72", "sex": "F", "smoker": "no", "atrial_fibrillation": "no", "hba1c": "9.1"},
        ),
        ("a 58-year-old man who smokes", {"age": "58", "sex": "M", "smoker": "yes"}),
        ("aged 60; HbA1c of 7,5 %; BMI=31.", {"age": "60", "hba1c": "7.5", "bmi": "31"}),
        ("woman without atrial fibrillation", {"sex": "F", "atrial_fibrillation": "no"}),
        ("woman non-smoker", {"sex": "F", "smoker": "no"}),
        ("no smoking or atrial fibrillation", {"smoker": "no", "atrial_fibrillation": "no"}),
        ("no atrial fibrillation, smoker", {"smoker": "yes", "atrial_fibrillation": "no"}),
        ("smoker: no, activity high", {"smoker": "no", "activity": "high"}),
        ("with foot ulcer and retinopathy", {"complications": "foot ulcer;retinopathy"}),
        ("no complications, 40yo", {"complications": "none", "age": "40"}),
        ("total cholesterol 5.2 mmol/L", {"cholesterol": "5.2"}),
    ],
)
def test_it_understands(text, expected):
    reading = read_sentence(text, CLINIC)
    assert (reading.values, reading.unread) == (expected, [])


@pytest.mark.parametrize(
    "text",
    [
        "ex-smoker",
        "family history of atrial fibrillation",
        "possible retinopathy",
        "retinopathy?",
        "no retinopathy",
        "retinopathy: no",
        "no neuropathy, retinopathy or foot ulcer",
        "retinopathy or neuropathy",
        "cholesterol 10 mg/dL",
        "HbA1c 75",
        "HbA1c > 9",
        "6 month old",
        "smoker, non-smoker",
        "not a non-smoker",
    ],
)
def test_it_does_not_guess(text):
    reading = read_sentence(text, CLINIC)
    assert reading.values == {} and reading.unread


def test_what_it_missed_is_quoted_beside_what_it_got():
    reading = read_sentence("72 year old woman with gout", CLINIC)
    assert reading.values == {"age": "72", "sex": "F"}
    assert reading.unread == [("gout", "'gout' is not a word of this base")]


def test_an_age_falls_in_its_band_and_a_shared_value_needs_its_name():
    schema = Schema(
        (
            Attribute("age", "ordinal", levels=["[60-70)", "[70-80)"]),
            *map(Attribute, ["insulin", "metformin"]),
        )
    )
    raw = RawTable.from_records([{"age": "[60-70)", "insulin": "Steady", "metformin": "Steady"}])
    vocabulary = Vocabulary(Table.parse(raw, schema))
    reading = read_sentence("70 years old, insulin steady, steady", vocabulary)
    assert reading.values == {"age": "[70-80)", "insulin": "Steady"}
    assert "could be insulin Steady or metformin Steady" in reading.unread[0][1]


def test_woman_is_read_in_a_column_named_gender():
    raw = RawTable.from_records([{"gender": "Female"}, {"gender": "Male"}])
    vocabulary = Vocabulary(Table.parse(raw, Schema((Attribute("gender"),))))
    assert read_sentence("a woman", vocabulary).values == {"gender": "Female"}


WORDS = "no not , and or with smoker woman 72 year old hba1c 9.1 - % retinopathy of high [ é"


@given(st.lists(st.sampled_from(WORDS.split())).map(" ".join) | st.text(max_size=40))
def test_whatever_it_reads_is_a_valid_query(text):
    values = read_sentence(text, CLINIC).values
    table = Table.parse(RawTable.from_records([values]), SCHEMA)
    assert all(table[name].known.all() for name in values)
