from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from casebases.dates import DAY_FIRST, MONTH_FIRST, read_date, write_date
from casebases.numbers import read_number, split_quantity
from casebases.schema import DIGITS, Attribute
from casebases.spreadsheets import as_text, from_spreadsheet
from casebases.values import members, value_reader


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *[("7,2", 7.2), ("1,234.5", 1234.5), ("1.234,5", 1234.5), ("1 234,5", 1234.5)],
        *[("1'234", 1234), ("1,234,567", 1234567), ("1.234.567", 1234567), ("0,123", 0.123)],
        *[("<0.1", 0.1), ("≥ 90", 90), ("−3", -3), ("１２", 12), ("1,5e3", 1500), ("1.234", 1.234)],
        *[(text, None) for text in ("1,234", "1,2,3", "120/80", "1-2", "inf", "1e999", "1_000")],
    ],
)
def test_numbers(text, number):
    assert read_number(text) == number


def test_only_a_real_unit_makes_a_quantity():
    for text in ("7.2 %", "120mmHg", "5 µmol/L", "4.1 x10^9/L", "60 mL/min/1.73m²", "37 °C"):
        assert split_quantity(text).unit
    assert not any(map(split_quantity, ("2b", "3rd", "5M", "10 High Street", "1 102263004")))


@pytest.mark.parametrize(
    "text",
    [
        *("2020-03-25", "2020/3/25", "25.03.2020", "25/03/2020", "3/25/2020", "3/25/20"),
        *("25-Mar-2020", "25MAR2020", "March 25, 2020", "Wed, 25th March 2020"),
        *("2020-03-25T01:00:00+01:00", "3/25/2020 12:00 AM", "2020-03-25 00:00:00 UTC"),
    ],
)
def test_dates(text):
    assert write_date(read_date(text)) == "2020-03-25"


def test_a_doubtful_date_needs_its_order():
    assert read_date("03/04/2020") is None
    assert write_date(read_date("03/04/2020", DAY_FIRST)) == "2020-04-03"
    assert write_date(read_date("03/04/2020", MONTH_FIRST)) == "2020-03-04"
    assert read_date("31/02/2020") is None


@given(st.dates(date(1900, 1, 1), date(2100, 1, 1)))
def test_every_date_reads_back_in_each_form(day):
    for form in (DAY_FIRST, MONTH_FIRST, "%d.%m.%Y", "%d %B %Y", "%b %d, %Y"):
        order = form if "/" in form else ""
        assert write_date(read_date(day.strftime(form), order)) == day.isoformat()


@given(st.integers(-(10**9), 10**9), st.sampled_from([",.", ".,", " ,", "'."]))
def test_every_number_reads_back_in_each_convention(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert read_number(text) == cents / 100


@given(st.text("0123456789.,-+e<( )/:%T", max_size=12), st.sampled_from(["number", "date"]))
def test_any_cell_is_read_or_refused_with_its_text(text, kind):
    try:
        value = value_reader(Attribute("x", kind))(text)
    except ValueError as error:
        assert repr(text.strip()) in str(error)
    else:
        assert value is None or abs(value) < float("inf")


@given(st.text("'=+-@ \ta1.", max_size=5))
def test_guarding_a_formula_is_undone(text):
    guarded = as_text(text)
    assert from_spreadsheet(guarded) == text
    assert not guarded.startswith(("=a", "@a", "+a", "-a", "\t"))


def test_sets_codes_and_labels():
    assert members(value_reader(Attribute("x", "set", separator=DIGITS))("31.0")) == ["1", "3"]
    assert members(value_reader(Attribute("x", "concept"))("250.0|250")) == ["250", "250.0"]
    read = value_reader(Attribute("x", value_labels={"1": "Male", "9": "Refused"}, unknown=["9"]))
    assert [read(text) for text in ("1.0", "male", "9.0", "refused")] == ["1", "1", None, None]
    assert value_reader(Attribute("ion", known=["NA"]))("Na") == "Na"


def test_valid_range():
    read = value_reader(Attribute("age", "number", minimum=0, maximum=120))
    with pytest.raises(ValueError, match="above the valid maximum, 120"):
        read("710")
