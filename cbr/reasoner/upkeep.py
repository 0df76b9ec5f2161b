"""Verifying a case base, and copying one."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from casebases.backup import back_up as back_up
from casebases.check import find_faults
from casebases.store import Store
from cbr.reuse.model import load_model


@dataclass(frozen=True)
class Verdict:
    #: Empty for a sound base.
    faults: list[str]
    cases: int | None = None
    revision: int | None = None


def check_base(base: str | Path) -> Verdict:
    """Read everything in a base, and say what is wrong with it. Nothing is changed."""
    with Store(base) as store:
        if faults := find_faults(store, _models):
            return Verdict(faults)
        return Verdict([], store.one("SELECT count(*) FROM cases"), store.revision)


def _models(store: Store) -> Iterator[str]:
    for name in [attribute.name for attribute in store.schema.with_role("outcome")] or [""]:
        if load_model(store, name).revision > store.revision:
            yield f"The model of {name} comes from a revision that the audit trail lacks."
