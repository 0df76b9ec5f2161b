"""One revision of a base, ready to answer about one outcome."""

from dataclasses import dataclass

from casebases.store import Store
from casebases.table import Table
from cbr.reasoner.ruling import Standing
from cbr.retrieve.index import Index
from cbr.retrieve.outcomes import Outcomes, outcomes_of
from cbr.reuse.model import Model, load_model


@dataclass(frozen=True)
class View:
    revision: int
    model: Model
    index: Index
    #: None in a base without an outcome.
    outcomes: Outcomes | None
    #: Cases added, changed or removed since the model was fitted.
    changed_since: int
    rules: Standing

    @classmethod
    def of(cls, store: Store, table: Table, outcome: str | None) -> "View":
        attribute = table.schema.outcome(outcome)
        model = load_model(store, attribute.name if attribute else "")
        outcomes = outcomes_of(table, attribute) if attribute else None
        changed = store.cases_changed_since(model.revision)
        index = model.index(table)
        return cls(store.revision, model, index, outcomes, changed, Standing(index, outcomes))
