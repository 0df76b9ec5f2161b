"""A summary of each outcome's latest evaluation, kept in the base. It holds no patient's data."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from casebases.errors import CaseBaseError
from casebases.items import Item
from casebases.store import Store

if TYPE_CHECKING:
    from cbr.evaluation.results import Evaluation

EVALUATIONS, _ACTION = "evaluations", "evaluate"


def data_revision(store: Store) -> int:
    """The base's revision, leaving aside the summaries that evaluations have stored."""
    return int(store.one("SELECT coalesce(max(revision), 0) FROM audit WHERE action != ?", _ACTION))


def keep_summary(store: Store, evaluation: "Evaluation") -> None:
    from cbr.evaluation.sheets import headline_sheet

    summary = {
        "outcome": evaluation.outcome,
        "validation": evaluation.validation,
        "filtered": bool(evaluation.experiment.where or evaluation.experiment.attributes),
        "cases": evaluation.cohort.flow[-1][1],
        "revision": evaluation.revision,
        "methods": {
            name: {key: result[key] for key in result.figures}
            | {"beats_majority": result.beats_majority}
            for name, result in evaluation.compared.items()
        },
        "sheet": vars(headline_sheet(evaluation)),
    }
    if store.listing(EVALUATIONS).get(evaluation.outcome) != summary:
        # A base that may only be read can still be evaluated.
        with suppress(CaseBaseError), store.change(_ACTION):
            store.put(EVALUATIONS, evaluation.outcome, Item(summary))


def latest_evaluation(base: Any, outcome: str | None = None) -> dict[str, Any] | None:
    """For an open base: the summary, with how many cases have changed since; or None."""
    store: Store = base.store
    attribute = store.schema.outcome(outcome)
    item = store.item(EVALUATIONS, attribute.name) if attribute else None
    if item is None:
        return None
    return item.meta | {"changed_since": store.cases_changed_since(item.meta["revision"])}
