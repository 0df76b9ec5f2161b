"""Teaching a base: learning, its versions, experts' knowledge and feedback, and leaks."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from casebases.errors import CaseBaseError
from casebases.infer import columns_between
from casebases.items import Item
from casebases.raw import RawTable
from casebases.schema import MEDIA_KINDS, Attribute
from casebases.table import Table
from cbr.learn import leaks, versions
from cbr.learn.fit import fit_model, obstacle
from cbr.learn.genetic import Generation
from cbr.learn.knowledge import (
    FEEDBACK,
    Knowledge,
    load_knowledge,
    save_knowledge,
    stated_knowledge,
)
from cbr.learn.leaks import Leak
from cbr.learn.settings import Settings
from cbr.learn.versions import Version
from cbr.progress import Progress, silent
from cbr.reasoner.casebase import CaseBase
from cbr.reasoner.queries import own_groups, read_queries
from cbr.retrieve.outcomes import Outcomes, outcomes_of


class Teacher:
    """What an expert or an analyst does to improve a base's answers about one outcome.

    `Teacher(Reasoner.open("stroke.cbr")).learn()`
    """

    def __init__(self, base: CaseBase, outcome: str | None = None) -> None:
        self.base, self.store, self._outcome = base, base.store, outcome

    @property
    def outcome(self) -> Attribute:
        if (attribute := self.base.schema.outcome(self._outcome)) is None:
            raise CaseBaseError("The base has no outcome to learn. Name one with: cbr schema")
        return attribute

    def _cases(self) -> tuple[Table, Outcomes]:
        table = self.base.table
        return table, outcomes_of(table, self.outcome)

    def learn(
        self,
        settings: Settings | None = None,
        *,
        seed: int = 0,
        progress: Progress = silent,
        watch: Callable[[Generation], None] | None = None,
    ) -> Version:
        """Learn the next version, and put it in use. Nothing is written until it is complete."""
        with self.store.reading():
            (table, outcomes), revision = self._cases(), self.store.revision
            knowledge = load_knowledge(self.store, table)
        if seed < 0 or (reason := obstacle(table, outcomes)):
            raise CaseBaseError(f"The seed must be 0 or more, not {seed}." if seed < 0 else reason)
        leaks.check_leaks(self.store, table, outcomes, progress)
        model = fit_model(
            table, outcomes, knowledge, seed=seed, progress=progress, settings=settings, watch=watch
        )
        if model.learned is None:
            raise CaseBaseError("Every feature that has values has its weight fixed at 0.")
        with self.store.change("learn", outcome=outcomes.name):
            now = self.base.table if self.store.revision != revision else table
            same = versions.signature(now.schema, outcomes.name) == versions.signature(
                table.schema, outcomes.name
            )
            # A patient erased meanwhile must not come back inside the model.
            if not same or not set(table.rows.tolist()) <= set(now.rows.tolist()):
                raise CaseBaseError(
                    "The base lost cases or changed its schema meanwhile. Learn again."
                )
            return versions.keep(self.store, table, replace(model, revision=revision))

    def versions(self) -> list[Version]:
        return versions.list_versions(self.store, self.outcome.name)

    def restore(self, version: int) -> Version:
        return versions.restore_version(self.store, self.outcome.name, version)

    def knowledge(self) -> Knowledge:
        """All that the next learning will take into account."""
        with self.store.reading():
            return load_knowledge(self.store, self.base.table)

    def advise(
        self,
        bounds: Mapping[str, float | tuple[float, float]] | None = None,
        orders: Iterable[tuple[str, str]] = (),
        clear: Iterable[str] = (),
    ) -> None:
        """Fix or limit weights, and say which of two attributes matters more.

        What was said of the attributes in `clear` is forgotten first.
        """
        with self.store.change("knowledge"):
            schema, old = self.base.schema, stated_knowledge(self.store)
            gone = {schema[name].name for name in clear}
            kept = {name: limits for name, limits in old.bounds.items() if name not in gone}
            for name, limits in (bounds or {}).items():
                kept[schema[name].name] = (
                    (limits, limits) if isinstance(limits, int | float) else limits
                )
            ordered = (*(pair for pair in old.orders if gone.isdisjoint(pair)), *orders)
            save_knowledge(self.store, Knowledge(kept, ordered))

    def feedback(
        self, query: Mapping[str, Any] | str | int, case: str | int, similar: bool | None
    ) -> None:
        """Say whether a case is like a query (values, or a case's id). None withdraws it."""
        with self.store.change("feedback"):
            table = self.base.table
            rows, values = [int(table.rows[table.position(case)])], None
            if isinstance(query, Mapping):
                asked = read_queries(RawTable.from_records([query]), table)
                given = [a for a in table.schema.features if asked[a.name].known[0]]
                values = {a.name: asked.text(a.name, 0) for a in given if a.kind not in MEDIA_KINDS}
                if not values:
                    raise CaseBaseError("Give the query's values, or the stored case that it was.")
                rows += table.rows[table.groups == own_groups(asked, table)[0]].tolist()
            else:
                rows.append(int(table.rows[table.position(query)]))
                if rows[0] == rows[1]:
                    raise CaseBaseError("Feedback compares two cases, not a case with itself.")
            key = json.dumps([sorted(rows), values], sort_keys=True)
            name = hashlib.sha256(key.encode()).hexdigest()[:16]
            if similar is None:
                self.store.remove(FEEDBACK, name)
            else:
                item = Item({"rows": rows, "similar": similar, "values": values})
                self.store.put(FEEDBACK, name, item, about=rows)

    def leaks(self, progress: Progress = silent) -> list[Leak]:
        """The suspect columns that are neither marked as later nor confirmed."""
        return leaks.find_leaks(*self._cases(), self.confirmed(), progress)

    def confirmed(self) -> list[str]:
        return leaks.confirmed_columns(self.store, self.outcome.name)

    def confirm(self, columns: Iterable[str], known: bool = True) -> None:
        """Record that columns, or spans `FIRST..LAST`, are known before the outcome is."""
        leaks.confirm_columns(self.store, self.outcome.name, self._features(columns), known)

    def mark_later(self, columns: Iterable[str]) -> list[str]:
        """Stop using these features, or those in spans `FIRST..LAST`, and give their names."""
        with self.store.change("schema"):
            schema, names = self.base.schema, self._features(columns)
            for name in names:
                schema = schema.change(name, role="later")
            self.base.set_schema(schema)
        return names

    def _features(self, columns: Iterable[str]) -> list[str]:
        schema, names = self.base.schema, []
        for column in columns:
            is_span = ".." in column and schema.find(column) is None
            names += columns_between(schema.names, column) if is_span else [schema[column].name]
        return [name for name in dict.fromkeys(names) if schema[name].role == "feature"]
