"""The constraints kept in a case base: at most one for a pair of cases."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from casebases.errors import CaseBaseError
from casebases.items import Item
from casebases.store import Store
from casebases.table import Table
from cbr.cluster.links import Links, checked_confidence

CONSTRAINTS = "constraints"


@dataclass(frozen=True)
class Constraint:
    """Two cases, by id, that belong together (`must`) or apart."""

    first: str
    second: str
    must: bool
    #: 1 is hard; near 0 is no better than a guess.
    confidence: float = 1.0
    reason: str = ""
    #: When left empty, those of the change that stores it.
    author: str = ""
    time: str = ""
    #: "labels" or "ontology" for one that was derived; empty for one that was stated.
    origin: str = ""

    @property
    def kind(self) -> str:
        return "must-link" if self.must else "cannot-link"

    def __str__(self) -> str:
        return f"{self.first} {'=' if self.must else '≠'} {self.second}"

    def to_dict(self) -> dict[str, Any]:
        rest = {name: value for name, value in asdict(self).items() if name != "must"}
        return {"first": self.first, "second": self.second, "kind": self.kind} | rest


def positions_of(table: Table, rows: Any) -> Any:
    """Where each row stands in a table; -1 for one that it lacks."""
    rows = np.asarray(rows, np.int64)
    places = np.full(max(table.rows.max(initial=0), rows.max(initial=0)) + 1, -1)
    places[table.rows] = np.arange(len(table))
    return places[rows]


def _stored(store: Store, table: Table) -> list[tuple[int, int, dict[str, Any]]]:
    listed = list(store.listing(CONSTRAINTS).values())
    pairs = positions_of(table, [meta.pop("rows") for meta in listed]).tolist()
    return [(a, b, meta) for (a, b), meta in zip(pairs, listed, strict=True) if min(a, b) >= 0]


def load_links(store: Store, table: Table, origin: str | None = None) -> Links:
    """The stored constraints of which both cases are in `table`, in its positions."""
    return Links.of(
        (a, b, meta["must"], meta["confidence"])
        for a, b, meta in _stored(store, table)
        if origin in (None, meta["origin"])
    )


def list_constraints(store: Store, table: Table) -> list[Constraint]:
    """Oldest first."""
    return [Constraint(table.id(a), table.id(b), **meta) for a, b, meta in _stored(store, table)]


def _key(table: Table, first: int, second: int) -> str:
    return "-".join(map(str, sorted(table.rows[[first, second]].tolist())))


def add_constraints(
    store: Store, table: Table, constraints: Iterable[Constraint], *, overrule: bool = True
) -> list[Constraint]:
    """Store them all or, on a contradiction, none; give those that were new or changed.

    One for a pair that has a constraint already takes its place, unless `overrule` is off.
    """
    with store.change("constraint") as change:
        held = {_key(table, a, b): (a, b, meta) for a, b, meta in _stored(store, table)}
        stated = [(a, b, meta["must"], meta["confidence"]) for a, b, meta in held.values()]
        fresh: dict[str, Constraint] = {}
        for constraint in constraints:
            a, b = table.position(constraint.first), table.position(constraint.second)
            if a == b:
                raise CaseBaseError(f"A constraint needs two cases, but both are {table.id(a)}.")
            key = _key(table, a, b)
            meta: dict[str, Any] = {
                "must": bool(constraint.must),
                "confidence": checked_confidence(constraint.confidence),
            }
            meta["origin"] = constraint.origin
            old = held[key][2] if key in held else None
            meta["reason"] = constraint.reason or (
                old["reason"] if old and old["must"] == meta["must"] else ""
            )
            if old and (not overrule or meta.items() <= old.items()):
                continue
            if old and old["must"] != meta["must"] and old["confidence"] == 1 > meta["confidence"]:
                raise CaseBaseError(
                    f"{constraint} goes against a hard constraint on the same pair. "
                    "Remove that one first."
                )
            meta |= {"author": constraint.author or change.author}
            meta |= {"time": constraint.time or change.time}
            if old and old["must"] == meta["must"]:
                stated.remove((*held[key][:2], old["must"], old["confidence"]))
            held[key] = a, b, meta
            stated.append((a, b, meta["must"], meta["confidence"]))
            fresh[key] = replace(constraint, first=table.id(a), second=table.id(b), **meta)
        Links.of(stated).check(len(table), table.id)
        for key in fresh:
            a, b, meta = held[key]
            rows = table.rows[[a, b]].tolist()
            store.put(CONSTRAINTS, key, Item({"rows": rows, **meta}), about=rows)
        change.detail["added"] = len(fresh)
    return list(fresh.values())


def remove_constraint(store: Store, table: Table, first: str | int, second: str | int) -> None:
    with store.change("remove constraint"):
        key = _key(table, table.position(first), table.position(second))
        if store.item(CONSTRAINTS, key) is None:
            raise CaseBaseError(
                f"There is no constraint between {first} and {second}. See: cbr constraint list"
            )
        store.remove(CONSTRAINTS, key)
