"""Dated notes that colleagues leave on a case."""

from dataclasses import dataclass

from casebases.editing import find_row
from casebases.errors import CaseBaseError
from casebases.items import Item
from casebases.store import Store

NOTES = "notes"


@dataclass(frozen=True)
class Note:
    key: str
    time: str
    author: str
    text: str


def add_note(store: Store, case_id: str | int, text: str) -> str:
    """Keep a note with a case, and give its key."""
    if not text.strip():
        raise CaseBaseError("The note is empty.")
    with store.change("note") as change:
        row = change.detail["row"] = find_row(store, case_id)
        meta = {"row": row, "text": text.strip(), "author": change.author, "time": change.time}
        store.put(NOTES, str(change.revision), Item(meta), about=[row])
    return str(change.revision)


def remove_note(store: Store, key: str) -> None:
    store.remove(NOTES, key)


def notes_on(store: Store, case_id: str | int) -> list[Note]:
    """Oldest first."""
    row = find_row(store, case_id)
    return [
        Note(key, meta["time"], meta["author"], meta["text"])
        for key, meta in store.listing(NOTES).items()
        if meta["row"] == row
    ]
