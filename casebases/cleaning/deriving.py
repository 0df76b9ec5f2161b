"""Making an outcome from other columns.

The column that gives the new one away is dropped unless it is kept by name: left as a feature, it
would predict the outcome perfectly.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import FiniteFloat

from casebases.cleaning.step import CleaningStep, understood, without
from casebases.errors import CaseBaseError, suggest
from casebases.raw import RawColumn, RawTable
from casebases.table import Table
from casebases.values import code_key, match_key, read_number


def _values(raw: RawTable, table: Table, name: str, kind: str) -> Any:
    attribute = table.schema[name]
    if attribute.kind != kind:
        # Reading it as that kind names the first cell that is not.
        alone = replace(raw, columns={attribute.name: raw.columns[attribute.name]})
        table = Table.parse(alone, table.schema.change(name, kind=kind, role="feature"))
    return table[name].data


def _added(
    raw: RawTable, name: str, cells: list[str], source: str, keep: Collection[str], done: str
) -> tuple[RawTable, list[str]]:
    if not name.strip():
        raise CaseBaseError(f"Give a name to the column made from {source}.")
    if match_key(name) in map(match_key, raw.columns):
        raise CaseBaseError(f"There is a column {name!r} already. Choose another name.")
    raw = replace(raw, columns=raw.columns | {name: RawColumn.of(cells)})
    if match_key(source) in map(match_key, keep):
        return raw, [done]
    return without(raw, [source]), [done, f"Dropped {source}: it gives {name} away."]


class Threshold(CleaningStep):
    """`name` says whether `column` is over a target, which is a number or another column."""

    step: Literal["threshold"] = "threshold"
    name: str
    column: str
    over: FiniteFloat | str
    #: Whether a value equal to the target counts as over it.
    inclusive: bool = False
    #: The words for not over, and for over.
    labels: tuple[str, str] = ("no", "yes")

    def apply(self, raw: RawTable, keep: Collection[str] = ()) -> tuple[RawTable, list[str]]:
        table = understood(raw)
        values = _values(raw, table, self.column, "number")
        over = self.over
        if isinstance(over, str) and not table.schema.find(over):
            over = over if (number := read_number(over)) is None else number
        target = _values(raw, table, over, "number") if isinstance(over, str) else over
        is_over, unknown = (
            values >= target if self.inclusive else values > target,
            np.isnan(values - target),
        )
        cells = np.where(unknown, "", np.where(is_over, self.labels[1], self.labels[0])).tolist()
        done = (
            f"Made {self.name}: {is_over.sum():,} {self.labels[1]}, "
            f"{(~is_over & ~unknown).sum():,} {self.labels[0]}, {unknown.sum():,} unknown."
        )
        return _added(raw, self.name, cells, table.schema[self.column].name, keep, done)


class Regroup(CleaningStep):
    """`name` holds the group that each value of `column` is listed under, or else is unknown."""

    step: Literal["regroup"] = "regroup"
    name: str
    column: str
    groups: dict[str, list[str]]

    def apply(self, raw: RawTable, keep: Collection[str] = ()) -> tuple[RawTable, list[str]]:
        source = understood(raw).schema[self.column].name
        texts, group_of = raw.columns[source].texts, dict[str, str]()
        for group, values in self.groups.items():
            for value in values:
                if code_key(value) not in map(code_key, texts):
                    raise CaseBaseError(f"No row has {source} = {value!r}. {suggest(value, texts)}")
                if group_of.setdefault(code_key(value), group) != group:
                    raise CaseBaseError(f"{value!r} is listed under two groups.")
        groups = [group_of.get(code_key(text), "") for text in texts]
        cells = RawColumn(groups, raw.columns[source].codes).cells()
        counts = [f"{cells.count(group):,} {group or 'unknown'}" for group in [*self.groups, ""]]
        return _added(
            raw, self.name, cells, source, keep, f"Made {self.name}: {', '.join(counts)}."
        )


class Stay(CleaningStep):
    """`name` holds the days from the date `start` to the date `end`."""

    step: Literal["stay"] = "stay"
    name: str
    start: str
    end: str

    def apply(self, raw: RawTable, keep: Collection[str] = ()) -> tuple[RawTable, list[str]]:
        table = understood(raw)
        start, end = (_values(raw, table, name, "date") for name in (self.start, self.end))
        # A discharge without a time of day is not before that day's admission.
        if (backwards := np.floor(end) < np.floor(start)).any():
            raise CaseBaseError(
                f"{raw.place(int(backwards.argmax()))}{self.end} is before {self.start} "
                f"({backwards.sum():,} such rows). Correct the dates, or leave them empty."
            )
        is_whole = any(not np.nansum(dates % 1) for dates in (start, end))
        days = np.floor(end) - np.floor(start) if is_whole else np.maximum(end - start, 0).round(2)
        cells = ["" if day != day else f"{day:.10g}" for day in days.tolist()]
        done = f"Made {self.name}: {cells.count(''):,} of {len(cells):,} unknown."
        return _added(raw, self.name, cells, table.schema[self.end].name, keep, done)
