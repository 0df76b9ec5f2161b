"""Which attributes of a base matter, and which of its cases are worth a second look."""

from collections.abc import Mapping, Sequence

from casebases.errors import CaseBaseError
from casebases.table import Table
from cbr.learn.maintenance import MOST_CASES, Upkeep, upkeep
from cbr.learn.ranking.choosing import Ranking, rank, select
from cbr.learn.ranking.search import Selection
from cbr.progress import Progress, silent
from cbr.reasoner.reasoner import Reasoner
from cbr.retrieve.outcomes import Outcomes


def _judged(reasoner: Reasoner, outcome: str | None) -> tuple[Table, Outcomes]:
    view = reasoner.view(outcome)
    if view.outcomes is None:
        raise CaseBaseError("The base has no outcome to go by. Name one with: cbr schema")
    return view.index.table, view.outcomes


def rank_attributes(
    reasoner: Reasoner,
    methods: Sequence[str] = (),
    *,
    outcome: str | None = None,
    progress: Progress = silent,
) -> Ranking:
    """Score each feature by "infogain", "relieff" and "fssmc", or by some of them."""
    return rank(*_judged(reasoner, outcome), methods, progress)


def select_attributes(
    reasoner: Reasoner,
    search: str = "forward",
    size: int | None = None,
    *,
    score: str | None = None,
    costs: Mapping[str, float] | None = None,
    budget: float | None = None,
    outcome: str | None = None,
    progress: Progress = silent,
) -> Selection[str]:
    """The best features by "forward", "backward" or "branch-and-bound" search."""
    table, outcomes = _judged(reasoner, outcome)
    return select(
        table, outcomes, search, size, score=score, costs=costs, budget=budget, progress=progress
    )


def doubtful_cases(
    reasoner: Reasoner,
    k: int = 5,
    *,
    outcome: str | None = None,
    samples: int | None = MOST_CASES,
    progress: Progress = silent,
) -> Upkeep:
    """List duplicate, contradicted and redundant cases, under the model in use."""
    view = reasoner.view(outcome)
    return upkeep(view.index, view.outcomes, k, samples, progress)
