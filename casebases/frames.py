"""Tables from and to pandas."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from casebases.infer_kinds import infer_kind, named_like_code
from casebases.raw import RawColumn, RawTable
from casebases.schema import Attribute, Schema
from casebases.table import Column, Table, parse_column
from casebases.values import to_text, write_value

#: Up to this many rows, one conversion of the whole frame beats pandas' cost for each column.
_FEW_ROWS = 64
_MOST_REMEMBERED = 10_000
_FRAME = RawTable({}, "the table")


def as_frame(data: Any) -> pd.DataFrame:
    """A DataFrame from a frame, an array, rows, or one case as a dict or Series."""
    if isinstance(data, pd.DataFrame):
        return data
    return pd.DataFrame([data] if isinstance(data, dict | pd.Series) else data).infer_objects()


def raw_column(values: Any) -> RawColumn:
    if len(values) > _FEW_ROWS:
        try:
            codes, distinct = pd.factorize(values)
        except TypeError:  # Sets and lists cannot be hashed.
            pass
        else:
            texts = [*map(to_text, distinct.tolist()), ""]
            return RawColumn(texts, np.where(codes < 0, len(distinct), codes).astype(np.int32))
    return RawColumn.of([to_text(value) for value in values])


def raw_from_frame(frame: pd.DataFrame, source: str = "the table") -> RawTable:
    return RawTable({name: raw_column(values) for name, values in _columns(frame)}, source)


def schema_from_frame(frame: pd.DataFrame) -> Schema:
    """Every column as a feature, its kind taken from its dtype and its values."""
    return Schema(tuple(_attribute(name, values) for name, values in _columns(frame)))


def _attribute(name: str, values: "pd.Series[Any]") -> Attribute:
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        levels = [to_text(level) for level in dtype.categories] if dtype.ordered else []
        return Attribute(name, "ordinal" if levels else "category", levels=levels)
    if dtype.kind == "M":
        return Attribute(name, "date")
    if dtype.kind in "iuf":
        is_code = named_like_code(name) and (values.dropna() % 1 == 0).all()
        return Attribute(name, "category" if is_code else "number")
    return infer_kind(name, raw_column(values))[0]


def _names(frame: pd.DataFrame) -> list[str]:
    names = [str(name) for name in frame.columns.tolist()]
    if len(set(names)) < len(names):
        raise CaseBaseError(f"Two columns are named {max(names, key=names.count)!r}.")
    return names


def _columns(frame: pd.DataFrame) -> list[tuple[str, Any]]:
    return list(zip(_names(frame), (values for _, values in frame.items()), strict=True))


def table_from_frame(frame: pd.DataFrame, schema: Schema | None = None) -> Table:
    """Read a frame under a schema, which is inferred when not given."""
    return FrameReader(schema or schema_from_frame(frame)).read(frame)


class FrameReader:
    """Reads frames under one schema. Keep it for a run of one-row queries: it remembers cells."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._plain_numbers = {a.name for a in schema if a.kind == "number" and _is_plain(a)}
        self._cells: dict[tuple[str, str], Column] = {}

    def read(self, frame: pd.DataFrame) -> Table:
        size, schema = len(frame), self.schema
        names = [name if name in schema else schema[name].name for name in _names(frame)]
        if size == 1:
            columns = map(self._cell, names, frame.iloc[0].tolist())
        elif size <= _FEW_ROWS:
            columns = map(self._column, names, frame.to_numpy(object).T.tolist())
        else:
            columns = map(self._column, names, (values for _, values in frame.items()))
        return Table(schema, dict(zip(names, columns, strict=True)), np.arange(1, size + 1))

    def _column(self, name: str, values: Any) -> Column:
        if name in self._plain_numbers and (numbers := _numbers(values)) is not None:
            return Column(numbers)
        return parse_column(self.schema[name], raw_column(values), _FRAME)

    def _cell(self, name: str, value: Any) -> Column:
        if name in self._plain_numbers and isinstance(value, float) and not math.isinf(value):
            return Column(np.array([value]))
        key = name, to_text(value)
        column = self._cells.get(key)
        if column is None:
            column = self._column(name, [value])
            if len(self._cells) < _MOST_REMEMBERED:
                self._cells[key] = column
        return column


def _numbers(values: Any) -> NDArray[np.float64] | None:
    """The values, if they are finite numbers already and need no reading."""
    if isinstance(values, list):
        ready = all(type(value) in (float, int) and not math.isinf(value) for value in values)
        return np.array(values, np.float64) if ready else None
    if values.dtype.kind not in "iuf":
        return None
    numbers: NDArray[np.float64] = values.to_numpy(np.float64, na_value=np.nan)
    return None if np.isinf(numbers).any() else numbers


def _is_plain(attribute: Attribute) -> bool:
    return not attribute.unknown and attribute.minimum is None and attribute.maximum is None


def to_frame(table: Table, names: list[str] | None = None) -> pd.DataFrame:
    """Numbers as floats, dates as timestamps, and everything else as categoricals."""
    columns: dict[str, Any] = {}
    for name in table.schema.names if names is None else names:
        attribute, column = table.schema[name], table[name]
        if attribute.kind == "number":
            columns[name] = column.data
        elif attribute.kind == "date":
            columns[name] = pd.to_datetime(column.data, unit="D").round("s")
        elif attribute.kind == "ordinal":
            ranks = np.nan_to_num(column.data, nan=-1).astype(int)
            columns[name] = pd.Categorical.from_codes(ranks, pd.Index(attribute.levels), True)
        else:
            levels = pd.Index([write_value(attribute, level) for level in column.levels])
            columns[name] = pd.Categorical.from_codes(column.data, levels)
    return pd.DataFrame(columns, index=pd.RangeIndex(len(table)))


def with_attributes(schema: Schema, attributes: list[Attribute]) -> Schema:
    """The schema with some attributes stated rather than inferred."""
    stated = {schema[attribute.name].name: attribute for attribute in attributes}
    return replace(schema, attributes=tuple(stated.get(a.name, a) for a in schema))
