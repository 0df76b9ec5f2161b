"""Joining a second table by patient."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from casebases.cleaning.step import CleaningStep, settled, understood
from casebases.errors import CaseBaseError
from casebases.identifiers import needs_case
from casebases.infer_kinds import known_counts
from casebases.raw import RawColumn, RawTable
from casebases.readers import read_table
from casebases.schema import Attribute, Schema
from casebases.values import match_key, value_reader

Key = tuple[object, ...]


class Join(CleaningStep):
    """Adds the columns of `file`. Every row is kept; one side at most may repeat a key."""

    step: Literal["join"] = "join"
    file: str
    #: The columns that both tables have, such as the patient, or the patient and the date.
    on: Annotated[list[str], Field(min_length=1)]

    def located(self, folder: Path) -> Self:
        return self.model_copy(update={"file": str(folder / self.file)})

    def apply(self, raw: RawTable, keep: Collection[str] = ()) -> tuple[RawTable, list[str]]:
        other, by = settled(read_table(self.file)), ", ".join(self.on)
        cased = {
            match_key(n)
            for t in (raw, other)
            for n, c in t.columns.items()
            if match_key(n) in map(match_key, self.on) and needs_case(known_counts(c))
        }
        ours, matches = self._keys(raw, cased), defaultdict(list)
        for position, key in enumerate(self._keys(other, cased)):
            if None not in key:
                matches[key].append(position)
        if not any(key in matches for key in ours):
            raise CaseBaseError(f"No row of {other.source} has a {by} that {raw.source} has.")
        repeating = [key for key in ours if len(matches.get(key, ())) > 1]
        if len(set(repeating)) < len(repeating):
            raise CaseBaseError(
                f"Both {raw.source} and {other.source} have several rows for one {by}, so their "
                "rows cannot be paired. Join on the visit or its date as well."
            )
        pairs = [(at, match) for at, key in enumerate(ours) for match in matches.get(key, [-1])]
        left, right = np.array(pairs).T
        raw = raw.take(left)
        columns = dict(raw.columns)
        declared, taken = dict(raw.declared), set(map(match_key, raw.columns))
        for name, column in other.columns.items():
            if match_key(name) not in map(match_key, self.on):
                new = f"{name} ({Path(self.file).stem})" if match_key(name) in taken else name
                codes = np.where(right < 0, len(column.texts), column.codes[right])
                columns[new] = RawColumn([*column.texts, ""], codes).take(np.arange(len(codes)))
                if name in other.declared:
                    declared[new] = replace(other.declared[name], name=new)
        unused = len(other) - len(np.unique(right[right >= 0]))
        done = (
            f"Joined {other.source} by {by}: {(right >= 0).sum():,} rows matched, "
            f"{(right < 0).sum():,} did not, and {unused:,} of its rows were not used."
        )
        described = other.described | raw.described
        return replace(raw, columns=columns, declared=declared, described=described), [done]

    def _keys(self, raw: RawTable, cased: Collection[str]) -> list[Key]:
        names, parts = Schema(tuple(map(Attribute, raw.columns))), []
        for wanted in self.on:
            if (attribute := names.find(wanted)) is None:
                raise CaseBaseError(f"{raw.source} has no column {wanted!r} to join on.")
            column = raw.columns[attribute.name]
            alone = understood(replace(raw, columns={attribute.name: column}))
            if alone.schema[attribute.name].kind == "date":
                days = alone[attribute.name].data.tolist()
                parts.append([None if day != day else day for day in days])
            else:
                values = map(value_reader(attribute), column.texts)
                key: Callable[[str], str] = str.strip if match_key(wanted) in cased else match_key
                keys = [None if value is None else key(str(value)) for value in values]
                parts.append(np.array(keys, object)[column.codes].tolist())
        return list(zip(*parts, strict=True))
