"""Ranking and selection by the name of the method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from casebases.errors import CaseBaseError, suggest
from casebases.table import Table
from cbr.learn.ranking.fssmc import MOST_SAMPLES as FSSMC_SAMPLES
from cbr.learn.ranking.fssmc import fssmc
from cbr.learn.ranking.infogain import info_gain
from cbr.learn.ranking.relief import MOST_SAMPLES as RELIEF_SAMPLES
from cbr.learn.ranking.relief import relieff
from cbr.learn.ranking.search import SEARCHES, Selection
from cbr.learn.ranking.subsets import SubsetScore, class_separation, neighbour_skill
from cbr.progress import Progress, silent
from cbr.retrieve.outcomes import Outcomes

#: Each method, with the most cases that it starts from.
METHODS = {"infogain": None, "relieff": RELIEF_SAMPLES, "fssmc": FSSMC_SAMPLES}
SCORES = {"neighbours": neighbour_skill, "separation": class_separation}


@dataclass(frozen=True)
class Ranking:
    outcome: str
    cases: int
    #: For each method, the features' scores from the best down.
    scores: dict[str, dict[str, float]]
    #: The methods that worked from a sample, with its size.
    sampled: dict[str, int]

    @property
    def order(self) -> list[str]:
        """The features by their mean rank over the methods."""
        ranks: dict[str, int] = {}
        for scores in self.scores.values():
            for name, score in scores.items():
                ranks[name] = ranks.get(name, 0) + sum(other > score for other in scores.values())
        return sorted(ranks, key=ranks.__getitem__)

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "order": self.order}


def _known(kind: str, name: str, choices: Mapping[str, Any]) -> str:
    if name.casefold() not in choices:
        raise CaseBaseError(f"There is no {kind} {name!r}. {suggest(name, choices)}")
    return name.casefold()


def rank(
    table: Table, outcomes: Outcomes, methods: Sequence[str] = (), progress: Progress = silent
) -> Ranking:
    """Score the features by some of the `METHODS`; by default all."""
    scores, cases = {}, int(outcomes.counted.sum())
    for method in [_known("method", name, METHODS) for name in methods or METHODS]:
        if method == "infogain":
            found = info_gain(table, outcomes)
        elif method == "relieff":
            found = relieff(table, outcomes, progress=progress)
        else:
            found = fssmc(table, outcomes, progress=progress)
        scores[method] = dict(sorted(found.items(), key=lambda item: (-item[1], item[0])))
    sampled = {name: most for name in scores if (most := METHODS[name]) and most < cases}
    return Ranking(outcomes.name, cases, scores, sampled)


def default_score(search: str) -> str:
    return "separation" if search.casefold() == "branch-and-bound" else "neighbours"


def select(
    table: Table,
    outcomes: Outcomes,
    search: str = "forward",
    size: int | None = None,
    *,
    score: str | SubsetScore | None = None,
    costs: Mapping[str, float] | None = None,
    budget: float | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Selection[str]:
    """Search for the best features, under one of the `SCORES` or a function of a subset."""
    search, score = _known("search", search, SEARCHES), score or default_score(search)
    if isinstance(score, str):
        name = _known("score", score, SCORES)
        if search == "branch-and-bound" and name != "separation":
            raise CaseBaseError(
                "Branch-and-bound needs a score that dropping an attribute never raises: "
                "use separation."
            )
        score = SCORES[name](table, outcomes, seed)
    costs = {table.schema[str(name)].name: cost for name, cost in (costs or {}).items()}
    names = sorted(attribute.name for attribute in table.schema.features)
    return SEARCHES[search](names, score, size, costs=costs, budget=budget, progress=progress)
