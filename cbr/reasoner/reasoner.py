"""Asking a case base."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from casebases.raw import RawTable
from casebases.store import Store
from casebases.table import Table
from cbr.ingest.importing import as_raw, folder_of
from cbr.reasoner.answer import Answer
from cbr.reasoner.answering import Request, answers
from cbr.reasoner.casebase import CaseBase
from cbr.reasoner.queries import known_columns, own_groups, query_notes, read_queries
from cbr.reasoner.view import View
from cbr.retrieve.filters import select


class Reasoner(CaseBase):
    """Finds the most similar past cases, and says what happened to them.

    `Reasoner.open("stroke.cbr").query({"AGE": 71, "SEX": "F"}, k=10)`
    """

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._views: dict[str | None, View] = {}

    def view(self, outcome: str | None = None) -> View:
        """The base as it now is, ready to answer about an outcome: by default the first."""
        with self.store.reading():
            table = self.table
            name = attribute.name if (attribute := table.schema.outcome(outcome)) else None
            if name not in self._views or self._views[name].revision != self.store.revision:
                self._views[name] = View.of(self.store, table, name)
            return self._views[name]

    def select(self, where: str | None, table: Table | None = None) -> NDArray[np.bool_]:
        """Which cases pass a filter."""
        table = self.table if table is None else table
        return select(table, where) if where else np.ones(len(table), np.bool_)

    def read(self, values: Mapping[str, Any], view: View | None = None) -> tuple[Table, list[str]]:
        """One patient's values as a table, with what the user should know about them."""
        index = (view or self.view()).index
        queries = read_queries(RawTable.from_records([values]), index.table)
        queries = replace(queries, rows=np.zeros(1, np.int64))
        return queries, query_notes(queries, index, typed=True)[0]

    def query(
        self,
        values: Mapping[str, Any] | None = None,
        k: int = 10,
        *,
        case: str | int | None = None,
        where: str | None = None,
        outcome: str | None = None,
        reuse: Any = "cbr",
        fit_on: Literal["base", "retrieved"] = "base",
        explain: bool = False,
        own_cluster: bool = False,
    ) -> Answer:
        """Answer for a patient's values, for a stored `case`, or for that case with other values.

        `where` filters the cases, and `outcome` chooses among several. `reuse` is a method's name
        or a scikit-learn estimator, fitted on the whole base or on the retrieved cases.
        `own_cluster` keeps to the cases of the patient's cluster.
        """
        view = self.view(outcome)
        table = view.index.table
        queries, notes = self.read({} if values is None else dict(values), view)
        own = own_groups(queries, table)
        if case is not None:
            position = table.position(case)
            stored = table.take([position])
            queries = replace(queries, columns=stored.columns | queries.columns, rows=stored.rows)
            own = table.groups[[position]]
        features = (a.name for a in table.schema.features if a.name in queries.columns)
        if not any(queries[name].known[0] for name in features):
            raise CaseBaseError(" ".join([*notes, "Give a value to match on, as NAME=VALUE."]))
        request = Request(k, self.select(where, table), reuse, fit_on, explain)
        if own_cluster:
            unchanged = None if case is None or values else table.position(case)
            return next(self._in_own_clusters(view, request, queries, own, [notes], unchanged))
        return next(answers(view, request, queries, own, [notes]))

    def query_many(
        self,
        source: Any,
        k: int = 10,
        *,
        where: str | None = None,
        outcome: str | None = None,
        reuse: Any = "cbr",
        fit_on: Literal["base", "retrieved"] = "base",
        explain: bool = False,
        own_cluster: bool = False,
    ) -> Iterator[Answer]:
        """Answer for each row of a file or a DataFrame, in order."""
        view = self.view(outcome)
        table = view.index.table
        raw, left_out = known_columns(as_raw(source), table.schema)
        queries = read_queries(raw, table, folder_of(source))
        request = Request(k, self.select(where, table), reuse, fit_on, explain)
        notes = [left_out + own for own in query_notes(queries, view.index, typed=False)]
        answer = self._in_own_clusters if own_cluster else answers
        return answer(view, request, queries, own_groups(queries, table), notes)

    def _in_own_clusters(
        self,
        view: View,
        request: Request,
        queries: Table,
        own: NDArray[np.int32],
        notes: list[list[str]],
        stored: int | None = None,
    ) -> Iterator[Answer]:
        from cbr.cluster.stored import own_clusters, require_clustering

        clustering = require_clustering(self.store, view.index.table)
        for query, label in enumerate(own_clusters(self.store, clustering, queries, stored)):
            within = replace(request, allowed=request.allowed & clustering.members(label))
            said = [*notes[query], f"Only the cases of its cluster, {clustering.name(label)}."]
            yield from answers(view, within, queries.take([query]), own[[query]], [said])

    def judge(self, answer: Answer, case: str | int, similar: bool | None) -> None:
        """Tell the next learning whether a retrieved case was a good match. None withdraws it."""
        from cbr.reasoner.learning import Teacher

        query = answer.query
        asked = [a.name for a in query.schema.with_role("feature", "id", "patient")]
        values = {name: query.text(name, 0) for name in asked if query[name].known[0]}
        Teacher(self).feedback(values, case, similar)
