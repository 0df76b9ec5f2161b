"""Dropping columns that add nothing."""

from abc import abstractmethod
from collections.abc import Collection
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from casebases.cleaning.derived import derived_columns
from casebases.cleaning.step import CleaningStep, understood, without
from casebases.raw import RawTable
from casebases.table import Column, Table
from casebases.values import YES, match_key

_TICKS = YES | {"x", "checked"}
#: Two columns with more values than this share of their rows could match one to one by chance.
_MOST_RECODED = 0.1


class _Dropping(CleaningStep):
    @abstractmethod
    def reasons(self, table: Table, free: list[str]) -> dict[str, str]:
        """Why each of some of the `free` columns should go."""

    def apply(self, raw: RawTable, keep: Collection[str] = ()) -> tuple[RawTable, list[str]]:
        table = understood(raw)
        kept = {attribute.name for name in keep if (attribute := table.schema.find(name))}
        kept |= {a.name for a in table.schema.with_role("outcome", "id", "patient", "time")}
        reasons = self.reasons(table, [name for name in raw.columns if name not in kept])
        return without(raw, reasons), [f"Dropped {name}: {why}." for name, why in reasons.items()]


class DropConstant(_Dropping):
    """A column that is either ticked or blank is not constant."""

    step: Literal["drop-constant"] = "drop-constant"

    def reasons(self, table: Table, free: list[str]) -> dict[str, str]:
        found = {}
        for name in free:
            column = table[name]
            if not column.known.any():
                found[name] = "it is empty"
            elif np.ptp(column.data[column.known]) == 0:
                value = table.text(name, int(column.known.argmax()))
                if column.known.all() or match_key(value) not in _TICKS:
                    found[name] = "it has only one value"
        return found


class DropSparse(_Dropping):
    step: Literal["drop-sparse"] = "drop-sparse"
    #: The share of missing values above which a column goes.
    over: Annotated[float, Field(ge=0, lt=1)] = 0.5

    def reasons(self, table: Table, free: list[str]) -> dict[str, str]:
        shares = {name: float((~table[name].known).mean()) for name in free}
        return {n: f"{share:.1%} is missing" for n, share in shares.items() if share > self.over}


class DropDuplicate(_Dropping):
    """A copy of an earlier column, also under other codes, such as `F` for `female`."""

    step: Literal["drop-duplicate"] = "drop-duplicate"

    def reasons(self, table: Table, free: list[str]) -> dict[str, str]:
        first: dict[object, str] = {}
        found = {}
        for name in sorted(table.columns, key=lambda name: name in free):
            if (original := first.setdefault(_pattern(table[name]), name)) != name and name in free:
                found[name] = f"it repeats {original}"
        return found


def _pattern(column: Column) -> object:
    """Equal for columns that hold the same thing."""
    values, starts, codes = np.unique(column.data, return_index=True, return_inverse=True)
    is_quantity = column.is_numeric and len(values) > 10
    if not is_quantity and 1 < len(values) <= _MOST_RECODED * len(codes):
        return np.where(column.known, starts[codes], -1).tobytes()
    return column.data.tobytes(), tuple(map(match_key, column.levels))


class DropDerived(_Dropping):
    """A band of a number, or a sum, product or ratio of earlier numbers."""

    step: Literal["drop-derived"] = "drop-derived"

    def reasons(self, table: Table, free: list[str]) -> dict[str, str]:
        return derived_columns(
            table, [name for name in free if table.schema[name].role == "feature"]
        )
