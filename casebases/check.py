"""Verifying a base: its pages, its cases against their encoded columns, and its items."""

from collections.abc import Callable, Iterator

import numpy as np

from casebases.editing import id_keys
from casebases.errors import CaseBaseError
from casebases.items import FEATURES, MEDIA
from casebases.raw import RawTable
from casebases.schema import MEDIA_KINDS
from casebases.snapshot import load_table, parse_cases
from casebases.store import Store

Check = Callable[[Store], Iterator[str]]


def find_faults(store: Store, *more: Check) -> list[str]:
    """What is wrong with the base, in words that hold no patient's values. Nothing is changed."""
    faults: list[str] = []
    for check in (_pages, _items, _cases, _audit, *more):
        try:
            with store.reading():
                faults.extend(check(store))
        except (ValueError, TypeError, LookupError) as error:
            cause = error if isinstance(error, CaseBaseError) else "their form is damaged."
            faults.append(f"The {check.__name__.strip('_')} cannot be read: {cause}")
    return faults


def _pages(store: Store) -> Iterator[str]:
    for (verdict,) in store.all("PRAGMA integrity_check(5)"):
        if verdict != "ok":
            yield f"The file is damaged: {' '.join(verdict.split())}"


def _items(store: Store) -> Iterator[str]:
    for collection, name in store.all("SELECT collection, name FROM items"):
        try:
            store.item(collection, name)
        except CaseBaseError:
            yield f"The item {name!r} of {collection} is damaged."
    if lost := store.one(
        "SELECT count(*) FROM item_cases WHERE row NOT IN (SELECT row FROM cases)"
    ):
        yield f"{lost:,} items are about cases that the base does not hold."


def _cases(store: Store) -> Iterator[str]:
    written, encoded = parse_cases(store), load_table(store)
    if not np.array_equal(written.rows, encoded.rows):
        yield "The encoded columns do not list the cases that are stored."
        return
    for attribute in written.schema:
        ours, theirs = written[attribute.name], encoded[attribute.name]
        values = ours.data if ours.is_numeric else ours.codes_in(theirs)
        if not np.array_equal(values, theirs.data, equal_nan=True):
            yield f"The encoded column {attribute.name} differs from the cases as written."
        if attribute.kind in MEDIA_KINDS:
            held = store.listing(MEDIA).keys() & store.listing(FEATURES).keys()
            if lost := len(set(ours.levels) - held):
                yield f"{lost:,} files named in {attribute.name} are not in the base."
    keys = [key for (key,) in store.all("SELECT id FROM cases ORDER BY row")]
    if keys != id_keys(written, RawTable({}, store.path.name, written.rows.tolist())):
        yield "The index of ids differs from the cases' own."


def _audit(store: Store) -> Iterator[str]:
    if len(store.audit()) != store.revision:
        yield "The audit trail has gaps."
    if (store.one("SELECT max(revision) FROM cases") or 0) > store.revision:
        yield "A case was changed by a revision that the audit trail lacks."
