"""Cells that only their file can settle: `1,234`, `03/04/2020` and `-`.

Every other cell is kept as it was written. These are written anew, so that they mean the same
beside cells from any other file.
"""

import re
from dataclasses import replace
from typing import NoReturn

import numpy as np

from casebases.dates import DAY_FIRST, MONTH_FIRST, read_date, readings, write_date
from casebases.errors import CaseBaseError
from casebases.numbers import plain_number, split_number, split_quantity, unit_key
from casebases.raw import RawTable
from casebases.readers.options import DEFAULTS, ReadOptions
from casebases.schema import Attribute, Schema
from casebases.table import Table
from casebases.values import DASHES, is_plus

_THREE_DIGITS = re.compile(r"\d[.,]\d{3}(?!\d)")
_MARKS = {"point": ".", "comma": ","}
_ORDERS = {"day-first": DAY_FIRST, "month-first": MONTH_FIRST}


def settle_cells(raw: RawTable, cases: Table, options: ReadOptions = DEFAULTS) -> RawTable:
    """`raw`, with its doubtful cells written plainly for the base that holds `cases`."""
    columns = dict(raw.columns)
    for name, column in raw.columns.items():
        attribute = cases.schema[name]
        if plain := plain_spellings(raw, name, cases.schema, options) or _dashes(
            column.texts, attribute, cases
        ):
            columns[name] = replace(column, texts=[plain.get(text, text) for text in column.texts])
    return replace(raw, columns=columns)


def plain_spellings(
    raw: RawTable, name: str, schema: Schema, options: ReadOptions
) -> dict[str, str]:
    """A column's doubtful numbers or dates, and what each means. True doubt is refused."""
    attribute = schema[name]
    if attribute.kind == "number":
        _check_one_unit(raw, name, attribute)
        return _numbers(raw, name, schema, options)
    return _dates(raw, name, schema, options) if attribute.kind == "date" else {}


def _refuse(raw: RawTable, name: str, text: str, doubt: str) -> NoReturn:
    column = raw.columns[name]
    place = raw.place(int(np.argmax(column.codes == column.texts.index(text))))
    raise CaseBaseError(f"{place}{name}: {text.strip()!r} {doubt}")


def _of_kind(raw: RawTable, schema: Schema, kind: str) -> list[str]:
    return [t for name, c in raw.columns.items() if schema[name].kind == kind for t in c.texts]


def _check_one_unit(raw: RawTable, name: str, attribute: Attribute) -> None:
    first = ""
    for text in () if attribute.unit else raw.columns[name].texts:
        if plain_number(text) is None and (written := split_quantity(text)) and written.unit:
            first = first or written.unit
            if unit_key(written.unit) != unit_key(first):
                remedy = f"--convert '{name}: {written.unit} = FACTOR {first}'"
                _refuse(raw, name, text, f"is not in {first}, as others are. Import with {remedy}.")


def _numbers(raw: RawTable, name: str, schema: Schema, options: ReadOptions) -> dict[str, str]:
    texts = raw.columns[name].texts
    doubtful = {
        text: written
        for text in filter(_THREE_DIGITS.search, texts)
        if (written := split_number(text)) and written.ambiguous
    }
    if not doubtful:
        return {}
    used = {written.mark for written in doubtful.values()}
    if options.decimal:
        marks = {_MARKS[options.decimal]}
    elif raw.delimiter:
        marks = _marks(texts) or _marks(_of_kind(raw, schema, "number"))
    else:
        # A format with types writes its numbers with a point, so only its text is evidence,
        # and 1.234 beside 7,2 may be either a number or a text.
        marks = _marks([t for t in _of_kind(raw, schema, "number") if plain_number(t) is None])
        if "." in used and "," in marks:
            used, marks = {".", ","}, {".", ","}
    if used == {"."} and ("." in marks or (not marks and raw.delimiter != ";")):
        return {}
    if raw.delimiter == "," and not marks:
        marks = {"."}
    if len(marks) != 1:
        text, written = max(doubtful.items(), key=lambda pair: pair[1].mark == ",")
        whole = written.digits.replace(".", "")
        remedy = "Write it plainly, or import with --decimal point or --decimal comma."
        _refuse(raw, name, text, f"could be {whole} or about {float(written.digits):.1f}. {remedy}")
    return {text: str(written.settled(min(marks))) for text, written in doubtful.items()}


def _marks(texts: list[str]) -> set[str]:
    """The decimal marks that these cells show beyond doubt."""
    numbers = (split_number(text) for text in texts if "." in text or "," in text)
    return {written.mark for written in numbers if written and not written.ambiguous} - {""}


def date_orders(raw: RawTable, name: str, schema: Schema, options: ReadOptions) -> set[str]:
    """Day first or month first, as the user says, or the column shows, or else the file does."""
    if options.dates:
        return {_ORDERS[options.dates]}
    return _orders(raw.columns[name].texts) or _orders(_of_kind(raw, schema, "date"))


def _orders(texts: list[str]) -> set[str]:
    return {order for found in map(readings, texts) if len(found) == 1 for order in found} - {""}


def _dates(raw: RawTable, name: str, schema: Schema, options: ReadOptions) -> dict[str, str]:
    doubtful = [t for t in raw.columns[name].texts if len(set(readings(t).values())) > 1]
    if not doubtful:
        return {}
    stored = schema[name].date_format
    orders = date_orders(raw, name, schema, options)
    if stored and (orders <= {stored} or stored not in _ORDERS.values()):
        return {}
    if len(orders) != 1:
        remedy = "Write it as 2020-04-23, or import with --dates day-first or --dates month-first."
        _refuse(raw, name, doubtful[0], f"could be day first or month first. {remedy}")
    return {text: write_date(read_date(text, min(orders)) or 0) for text in doubtful}


def _dashes(texts: list[str], attribute: Attribute, cases: Table) -> dict[str, str]:
    """A dash means "unknown", unless it is a value that the base has or the file sets against +."""
    if attribute.kind in ("number", "date") or not len(cases):
        return {}
    dashes = [text for text in texts if text.strip() in DASHES]
    values = [*cases[attribute.name].levels, *attribute.levels, *attribute.value_labels]
    if dashes and DASHES.isdisjoint(values) and not any(map(is_plus, (*values, *texts))):
        return dict.fromkeys(dashes, "")
    return {}
