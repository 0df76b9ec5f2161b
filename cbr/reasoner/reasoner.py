"""Asking a case base."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from casebases.filters import select
from casebases.outcomes import Outcomes, outcomes_of
from casebases.raw import RawTable
from casebases.store import Store
from casebases.table import Table
from cbr.ingest.importing import as_raw, folder_of
from cbr.reasoner.answer import Answer, describe_matches
from cbr.reasoner.casebase import CaseBase
from cbr.reasoner.queries import own_groups, query_notes, read_queries
from cbr.retrieve.index import Index
from cbr.retrieve.scan import asked_weight
from cbr.retrieve.ties import neighbourhoods
from cbr.reuse.model import Model, load_model
from cbr.reuse.predict import predict
from cbr.reuse.prediction import Prediction
from cbr.reuse.question import Question

_NOTHING_TO_MATCH = "the query has no value that cases are matched on"


@dataclass(frozen=True)
class View:
    """One revision of the base, ready to answer about one outcome."""

    revision: int
    model: Model
    index: Index
    outcomes: Outcomes | None
    changed_since: int


class Reasoner(CaseBase):
    """Finds the most similar past cases, and says what happened to them.

    `Reasoner.open("stroke.cbr").query({"AGE": 71, "SEX": "F"}, k=10)`
    """

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._views: dict[str | None, View] = {}

    def view(self, outcome: str | None = None) -> View:
        with self.store.reading():
            view = self._views.get(outcome)
            if view is None or view.revision != self.store.revision:
                table = self.table
                attribute = table.schema.outcome(outcome)
                model = load_model(self.store, attribute.name if attribute else "")
                view = self._views[outcome] = View(
                    self.store.revision,
                    model,
                    model.index(table),
                    outcomes_of(table, attribute) if attribute else None,
                    self.store.cases_changed_since(model.revision),
                )
            return view

    def query(
        self,
        values: Mapping[str, Any] | None = None,
        k: int = 10,
        *,
        case: str | int | None = None,
        where: str | None = None,
        outcome: str | None = None,
    ) -> Answer:
        """Answer for a patient's values, for a stored `case`, or for that case with other values.

        `where` filters the cases, and `outcome` chooses among several.
        """
        view = self.view(outcome)
        table = view.index.table
        given = {} if values is None else dict(values)
        queries = read_queries(RawTable.from_records([given]), table)
        queries = replace(queries, rows=np.ones(1, np.int64))
        notes, own = query_notes(queries, view.index, typed=True), own_groups(queries, table)
        if case is not None:
            position = table.position(case)
            stored = table.take([position])
            queries = replace(queries, columns=stored.columns | queries.columns, rows=stored.rows)
            own = table.groups[[position]]
        if not any(queries[a.name].known[0] for a in table.schema.features):
            raise CaseBaseError(" ".join([*notes[0], "Give a value to match on, as NAME=VALUE."]))
        return next(self._answers(view, queries, own, notes, k, where))

    def query_many(
        self, source: Any, k: int = 10, *, where: str | None = None, outcome: str | None = None
    ) -> Iterator[Answer]:
        """Answer for each row of a file or a DataFrame, in order."""
        view = self.view(outcome)
        queries = read_queries(as_raw(source), view.index.table, folder_of(source))
        notes = query_notes(queries, view.index, typed=False)
        return self._answers(view, queries, own_groups(queries, view.index.table), notes, k, where)

    def _answers(
        self,
        view: View,
        all_queries: Table,
        all_own: NDArray[np.int32],
        all_notes: list[list[str]],
        k: int,
        where: str | None,
    ) -> Iterator[Answer]:
        if k < 1:
            raise CaseBaseError(f"k must be 1 or more, not {k}.")
        index, outcomes = view.index, view.outcomes
        allowed = select(index.table, where) if where else np.ones(len(index.table), np.bool_)
        for part, queries in index.batches(all_queries):
            probes, own = index.prepare(queries), all_own[part]
            found = neighbourhoods(index, queries, probes, k, allowed, own)
            predictions = [Prediction(None, reason="the base has no outcome")] * len(queries)
            if outcomes:
                voters = allowed & outcomes.counted
                predictions = predict(
                    Question(view.model, index, outcomes, queries, probes, k, voters, own)
                )
            asked = asked_weight(index.cases, probes) / (index.cases.weights.sum() or 1)
            for query, (near, notes) in enumerate(zip(found, all_notes[part], strict=True)):
                shown = k if asked[query] else 0
                positions, similarities = near.positions[:shown], near.similarities[:shown]
                if where and not len(near.positions):
                    notes.append(f"No case passes the filter {where!r}.")
                yield Answer(
                    describe_matches(
                        index, outcomes, queries, probes, query, positions, similarities
                    ),
                    predictions[query] if shown else Prediction(None, reason=_NOTHING_TO_MATCH),
                    outcomes.name if outcomes else None,
                    len(near.positions) - len(positions) if shown else 0,
                    min(float(asked[query]), 1),
                    view.model.version,
                    view.changed_since,
                    index.table.schema.simulated,
                    notes,
                    queries if len(queries) == 1 else queries.take([query]),
                )
