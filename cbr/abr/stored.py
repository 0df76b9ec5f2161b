"""The series in a case base: analysing them, correcting them and finding their like."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from casebases.errors import CaseBaseError, suggest
from casebases.items import HeldItems, Item
from casebases.schema import Attribute
from casebases.store import Store
from casebases.table import Column, Table
from cbr.abr.analysis import analyse_series
from cbr.abr.attribute import load, unpack
from cbr.abr.results import Analysis
from cbr.ingest.media import FEATURES, MEDIA
from cbr.similarity.comparers import LookupComparer
from cbr.similarity.registry import bind

CORRECTIONS = "abr-corrections"


class Base(Protocol):
    store: Store

    @property
    def table(self) -> Table: ...


@dataclass(frozen=True)
class StoredSeries:
    case_id: str
    attribute: str
    conditions: str
    levels: int
    #: In words, and after any correction.
    threshold: str
    corrected: bool
    #: To the series asked about, in a list of similar ones.
    similarity: float | None = None


def _edited(analysis: Analysis, edits: list[dict[str, Any]]) -> Analysis:
    for edit in edits:
        if "wave" in edit:
            analysis = analysis.with_peak(edit["level_db"], edit["wave"], edit["latency_ms"])
        else:
            analysis = analysis.with_call(edit["level_db"], edit["present"])
    return analysis


class Recordings:
    """`Recordings(reasoner)`. `attribute` is needed only where a base has several waveforms."""

    def __init__(self, base: Base) -> None:
        self.base, self.store = base, base.store

    def _attribute(self, name: str | None) -> Attribute:
        waveforms = [a for a in self.base.table.schema if a.kind == "waveform"]
        if not waveforms:
            raise CaseBaseError("The case base has no column of recordings. Import one first.")
        for attribute in waveforms:
            if attribute.name == name or (name is None and len(waveforms) == 1):
                return attribute
        names = [attribute.name for attribute in waveforms]
        raise CaseBaseError(f"Name a column of recordings. {suggest(name or '', names)}")

    def _key(self, case_id: str | int, attribute: str | None) -> str:
        table, name = self.base.table, self._attribute(attribute).name
        if not (key := table.text(name, table.position(case_id))):
            raise CaseBaseError(f"Case {case_id} has no recording in {name}.")
        return key

    def _item(self, collection: str, key: str) -> Item:
        if (item := self.store.item(collection, key)) is None:
            raise CaseBaseError(f"The recording {key!r} is not in the case base. Import its file.")
        return item

    def _edits(self, key: str) -> list[dict[str, Any]]:
        item = self.store.item(CORRECTIONS, key)
        return list(item.meta["edits"]) if item else []

    def _entries(self, table: Table, name: str, positions: Any) -> list[StoredSeries]:
        described, corrected = self.store.listing(FEATURES), self.store.listing(CORRECTIONS)
        entries = []
        for position in positions:
            key = table.text(name, position)
            meta = described[key] | corrected.get(key, {})
            facts = meta["conditions"], meta["levels"], meta["threshold"], key in corrected
            entries.append(StoredSeries(table.id(position), name, *facts))
        return entries

    def listing(self) -> list[StoredSeries]:
        with self.store.reading():
            table = self.base.table
            return [
                entry
                for a in table.schema
                if a.kind == "waveform"
                for entry in self._entries(table, a.name, np.flatnonzero(table[a.name].known))
            ]

    def _automatic(self, key: str) -> Analysis:
        preset = self._item(FEATURES, key).meta["preset"]
        return analyse_series(unpack(self._item(MEDIA, key)), preset)

    def analyse(self, case_id: str | int, attribute: str | None = None) -> Analysis:
        """With the corrections made so far."""
        key = self._key(case_id, attribute)
        return _edited(self._automatic(key), self._edits(key))

    def change_call(
        self,
        case_id: str | int,
        level_db: float | None,
        present: bool | None,
        attribute: str | None = None,
    ) -> Analysis:
        """Keep a reader's call. It also labels the level for training."""
        return self.correct(case_id, [{"level_db": level_db, "present": present}], attribute)

    def move_peak(
        self,
        case_id: str | int,
        level_db: float | None,
        wave: str,
        latency_ms: float | None,
        attribute: str | None = None,
    ) -> Analysis:
        """Keep where a reader sees a wave; None removes it."""
        edit = {"level_db": level_db, "wave": wave, "latency_ms": latency_ms}
        return self.correct(case_id, [edit], attribute)

    def undo(self, case_id: str | int, attribute: str | None = None) -> Analysis:
        """Take back the latest correction."""
        return self.correct(case_id, [], attribute, undo=True)

    def correct(
        self,
        case_id: str | int,
        edits: list[dict[str, Any]],
        attribute: str | None = None,
        *,
        undo: bool = False,
    ) -> Analysis:
        """Several corrections, all or none."""
        key = self._key(case_id, attribute)
        automatic = self._automatic(key)
        with self.store.change("correct recording") as change:
            if self._key(case_id, attribute) != key:
                raise CaseBaseError(f"The recording of case {case_id} has just been replaced.")
            kept = self._edits(key)
            if undo and not kept:
                raise CaseBaseError(f"Case {case_id} has no correction to undo.")
            kept = kept[: len(kept) - undo] + edits
            analysis = _edited(automatic, kept)
            table = self.base.table
            column = table[self._attribute(attribute).name]
            rows = table.rows[column.data == column.levels.index(key)].tolist()
            change.detail["rows"] = rows
            self.store.remove(CORRECTIONS, key)
            if kept:
                meta = {"edits": kept, "threshold": analysis.threshold_text}
                self.store.put(CORRECTIONS, key, Item(meta), about=rows)
        return analysis

    def similar(
        self,
        case_id: str | int | None = None,
        k: int = 5,
        *,
        file: str | Path | None = None,
        measure: str | None = None,
        attribute: str | None = None,
    ) -> list[StoredSeries]:
        """By the recording alone, of a stored case or in a file. A case's own patient is left out.

        `measure` is features, correlation or dtw; by default, the schema's.
        """
        if (case_id is None) == (file is None) or k < 1:
            raise CaseBaseError("Give either a case or a file, and a k of 1 or more.")
        with self.store.reading():
            table, chosen = self.base.table, self._attribute(attribute)
            column, items = table[chosen.name], HeldItems(self.store)
            allowed = column.known
            if case_id is not None:
                key = self._key(case_id, attribute)
                allowed = allowed & (table.groups != table.groups[table.position(case_id)])
            else:
                key = "asked"
                items.held[FEATURES, key] = load(Path(file or ""), chosen)[1]
            if not len(positions := np.flatnonzero(allowed)):
                return []
            asked = {chosen.name: Column(np.zeros(1, np.int32), [key])}
            query = Table(table.schema, asked, np.ones(1, np.int64), items)
            comparer = bind(
                table, replace(chosen, measure={"name": measure}) if measure else chosen
            )
            assert isinstance(comparer, LookupComparer)
            scores = comparer.refine(query, 0, column.data[positions])
            best = np.lexsort((table.id_ranks[positions], -scores))[:k]
            entries = self._entries(table, chosen.name, positions[best])
        return [replace(e, similarity=float(s)) for e, s in zip(entries, scores[best], strict=True)]
