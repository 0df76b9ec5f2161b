"""Cases in memory, column by column."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from casebases.items import FEATURES, HeldItems, Resources
from casebases.raw import RawColumn, RawTable
from casebases.schema import MEDIA_KINDS, Attribute, Schema
from casebases.values import Value, id_key, match_key, show_value, value_reader, write_value

Positions = NDArray[np.integer[Any]] | NDArray[np.bool_] | Sequence[int] | slice
_MANY = 1000
#: Text whose `match_key` is just its lower case, which is far quicker to find for many ids.
_PLAIN = re.compile(r"[A-Za-z0-9_/-]*")
WITHHELD = "(withheld)"


@dataclass(frozen=True)
class Column:
    """One attribute's values.

    A number, date or ordinal is float64, NaN when unknown. Every other kind is an int32 index
    into `levels`, -1 when unknown.
    """

    data: NDArray[Any]
    levels: list[str] = field(default_factory=list)
    match_case: bool = False

    @classmethod
    def unknown(cls, attribute: Attribute, size: int) -> "Column":
        data = np.full(size, np.nan) if attribute.is_numeric else np.full(size, -1, np.int32)
        return cls(data, match_case=attribute.match_case)

    @property
    def is_numeric(self) -> bool:
        return self.data.dtype.kind == "f"

    @property
    def known(self) -> NDArray[np.bool_]:
        known: NDArray[np.bool_] = ~np.isnan(self.data) if self.is_numeric else self.data >= 0
        return known

    def key(self, text: str) -> str:
        """What two spellings of one of its levels share."""
        return text if self.match_case else match_key(text)

    @cached_property
    def code_of(self) -> dict[str, int]:
        """Each level's index, by its `key`."""
        keys, together = self.levels, "".join(self.levels)
        if not (self.match_case or (together.isascii() and together.isdigit())):
            is_plain = _PLAIN.fullmatch(together)
            keys = list(map(str.lower if is_plain else match_key, keys))
        return dict(zip(keys, range(len(keys)), strict=True))

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """How many cases have each level."""
        return np.bincount(self.data + 1, minlength=len(self.levels) + 1)[1:]

    def value(self, position: int) -> Value:
        stored = self.data[position]
        if self.is_numeric:
            return None if np.isnan(stored) else float(stored)
        return None if stored < 0 else self.levels[stored]

    def codes_in(self, other: "Column", unseen: int = -2) -> NDArray[np.int32]:
        """These values as `other` codes them: -1 when unknown, `unseen` when it lacks them."""
        if self.levels is other.levels:
            return self.data
        codes = [other.code_of.get(other.key(level), unseen) for level in self.levels]
        recoded: NDArray[np.int32] = np.array([*codes, -1], np.int32)[self.data]
        return recoded

    def joined(self, other: "Column") -> "Column":
        if self.is_numeric:
            return Column(np.concatenate([self.data, other.data]))
        fresh = [level for level in other.levels if self.key(level) not in self.code_of]
        codes = {self.key(level): len(self.levels) + i for i, level in enumerate(fresh)}
        recode = [codes.get(k, self.code_of.get(k)) for k in map(self.key, other.levels)]
        added = np.array([*recode, -1], np.int32)[other.data]
        whole = replace(self, data=np.concatenate([self.data, added]), levels=self.levels + fresh)
        if "code_of" in vars(self):  # Or every id would be read again after each retain.
            vars(whole)["code_of"] = self.code_of | codes
        return whole

    def compacted(self) -> "Column":
        """Without the levels that no case has, so that nothing of a removed case lingers."""
        if self.is_numeric or self.counts.all():
            return self
        used = self.counts > 0
        recode = np.append(np.cumsum(used) - 1, -1).astype(np.int32)
        levels = [self.levels[code] for code in np.flatnonzero(used)]
        return replace(self, data=recode[self.data], levels=levels)


@dataclass(frozen=True)
class Table:
    """Cases under a schema. A *position* indexes this table; a *row* is a case's lasting key."""

    schema: Schema
    columns: dict[str, Column]
    rows: NDArray[np.int64]
    resources: Resources = field(default_factory=HeldItems)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> Column:
        """A column; one that the table lacks is all unknown."""
        if name in self.columns:
            return self.columns[name]
        attribute = self.schema[name]
        return self.columns.get(attribute.name) or Column.unknown(attribute, len(self))

    @classmethod
    def parse(cls, raw: RawTable, schema: Schema) -> "Table":
        """Read text under a schema. A bad value is refused with its row, column and cause."""
        columns = {}
        for name, column in raw.columns.items():
            attribute = schema[name]
            if attribute.name in columns:
                raise CaseBaseError(f"{attribute.name} is given twice.")
            columns[attribute.name] = parse_column(attribute, column, raw)
        return cls(schema, columns, np.arange(1, len(raw) + 1))

    def take(self, positions: Positions) -> "Table":
        """Some of the cases. Levels keep their codes."""
        columns = {
            n: Column(c.data[positions], c.levels, c.match_case) for n, c in self.columns.items()
        }
        return replace(self, columns=columns, rows=self.rows[positions])

    def joined(self, other: "Table") -> "Table":
        columns = {name: self[name].joined(other[name]) for name in self.schema.names}
        return replace(self, columns=columns, rows=np.concatenate([self.rows, other.rows]))

    def with_column(self, name: str, column: Column) -> "Table":
        return replace(self, columns={**self.columns, name: column})

    def text(self, name: str, position: int) -> str:
        """One value as text that reads back to it."""
        return write_value(self.schema[name], self[name].value(position))

    def shown(self, name: str, position: int) -> str:
        """One value as a person reads it. An identifier is withheld."""
        attribute, value = self.schema[name], self[name].value(position)
        if attribute.is_private and attribute.role != "id" and value is not None:
            return WITHHELD
        if attribute.kind in MEDIA_KINDS and value is not None:
            features = self.resources.item(FEATURES, str(value))
            label = features.meta.get("label") if features else None
            return str(label or ("photo" if attribute.kind == "image" else "recording"))
        return show_value(attribute, value)

    def id(self, position: int) -> str:
        """A case's id: the id column's value, or else its row."""
        name = self.schema.name_of("id")
        return self.text(name, position) if name else str(self.rows[position])

    def position(self, case_id: str | int) -> int:
        name = self.schema.name_of("id")
        key = id_key(self.schema[name] if name else None, str(case_id))
        if name:
            found = np.flatnonzero(self[name].data == self[name].code_of.get(key, -2))
        else:
            found = np.flatnonzero(self.rows == (int(key) if key.isdecimal() else 0))
        if not len(found):
            raise CaseBaseError(f"There is no case with id {str(case_id)!r}.")
        return int(found[0])

    @cached_property
    def groups(self) -> NDArray[np.int32]:
        """A number for each case, shared by the records of one patient and by no others."""
        own = np.arange(len(self), dtype=np.int32)
        if (name := self.schema.name_of("patient")) is None:
            return own
        patients = self[name]
        return np.where(patients.known, patients.data, own + len(patients.levels))

    @cached_property
    def id_ranks(self) -> NDArray[np.int64]:
        """Sorts cases by id, with 9 before 10."""
        if (name := self.schema.name_of("id")) is None:
            return self.rows
        levels = self[name].levels
        try:
            order: Any = np.argsort(np.array(levels, dtype=np.int64), kind="stable")
        except (ValueError, OverflowError):
            order = sorted(range(len(levels)), key=lambda code: natural_key(levels[code]))
        ranks: NDArray[np.int64] = np.argsort(order)[self[name].data]
        return ranks


def natural_key(text: str) -> str:
    """Sorts text with the numbers in it by size."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(24), text.casefold())


def _are_plain_codes(attribute: Attribute, texts: list[str]) -> bool:
    """Whether each text is its own value, as numbered ids are."""
    if attribute.kind != "category" or attribute.unknown or attribute.value_labels or attribute.yes:
        return False
    if attribute.synonyms:
        return False
    return "".join(texts).isascii() and all(map(str.isdigit, texts)) and len({*texts}) == len(texts)


def parse_column(attribute: Attribute, column: RawColumn, raw: RawTable) -> Column:
    if len(column.texts) > _MANY and _are_plain_codes(attribute, column.texts):
        return Column(column.codes, column.texts, attribute.match_case)
    read = value_reader(attribute)
    values: list[Any] = []
    try:
        values.extend(map(read, column.texts))
    except ValueError as error:
        position = int(np.argmax(column.codes == len(values)))
        cause = str(error) if str(error).endswith((".", "?")) else f"{error}."
        if attribute.is_private:
            cause = cause.replace(column.texts[len(values)].strip(), WITHHELD)
        raise CaseBaseError(f"{raw.place(position)}{attribute.name}: {cause}") from error
    if attribute.is_numeric:
        return Column(np.array(values, dtype=np.float64)[column.codes])
    codes: dict[str, int] = {}
    levels: list[str] = []
    recode, respelt = [], False
    key: Callable[[str], str] = str if attribute.match_case else match_key
    for value in values:
        code = -1 if value is None else codes.setdefault(key(value), len(codes))
        if code == len(levels):
            levels.append(value)
        elif code >= 0 and value != levels[code]:
            respelt = True
        recode.append(code)
    if respelt:
        # The commonest spelling names the level, whichever came first.
        uses: Counter[str] = Counter()
        for value, count in zip(values, column.counts().tolist(), strict=True):
            uses[value or ""] += count
        for value in reversed([spelling for spelling, _ in uses.most_common() if spelling]):
            levels[codes[key(value)]] = value
    return Column(np.array(recode, np.int32)[column.codes], levels, attribute.match_case)
