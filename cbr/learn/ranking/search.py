"""Searches for the best subset of attributes, under any score. Higher scores are better.

`size` is how many to choose. `costs` gives what each one costs to measure (nothing, when it is not
listed), and `budget` what they may cost together. The score is never asked of the empty subset.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from math import inf, isnan
from typing import Any, Generic, TypeVar

from casebases.errors import CaseBaseError
from cbr.progress import Progress, silent

T = TypeVar("T", bound=Hashable)
MOST_EVALUATIONS = 200_000


@dataclass(frozen=True)
class Step(Generic[T]):
    """An attribute added or dropped, and the subset's score and cost after that."""

    attribute: T
    score: float
    cost: float


@dataclass(frozen=True)
class Selection(Generic[T]):
    chosen: tuple[T, ...]
    score: float
    cost: float
    #: The whole path that a stepwise search took, which may go past the chosen subset.
    steps: list[Step[T]]
    evaluations: int


class _Problem(Generic[T]):
    def __init__(
        self,
        attributes: Sequence[T],
        score: Callable[[tuple[T, ...]], float],
        size: int | None,
        costs: Mapping[T, float] | None,
        budget: float | None,
    ) -> None:
        if not len(attributes):
            raise CaseBaseError("There is no attribute to choose from.")
        if size is not None and not 1 <= size <= len(attributes):
            raise CaseBaseError(f"Choose from 1 to {len(attributes)} attributes, not {size}.")
        if budget is not None and not costs:
            raise CaseBaseError("A budget needs the costs of the attributes.")
        for attribute, cost in (costs or {}).items():
            if attribute not in attributes:
                raise CaseBaseError(f"{attribute!r} has a cost, but is not among the features.")
            if not 0 <= cost < inf:
                raise CaseBaseError(f"The cost of {attribute} must be 0 or more, not {cost}.")
        self.costs = {a: float(costs.get(a, 0) if costs else 0) for a in attributes}
        # 0.1 + 0.2 is a hair above 0.3 in floating point.
        self.budget = inf if budget is None else budget * (1 + 1e-12)
        self.attributes = tuple(a for a in attributes if self.costs[a] <= self.budget)
        if not self.attributes:
            raise CaseBaseError(f"Every attribute costs more than the budget of {budget:g}.")
        self.size, self.is_sized = min(size or len(attributes), len(self.attributes)), bool(size)
        self._score, self.scored = score, dict[frozenset[T], float]()

    def score(self, subset: tuple[T, ...]) -> float:
        if (key := frozenset(subset)) not in self.scored:
            found = float(self._score(subset))
            self.scored[key] = -inf if isnan(found) else found
        return self.scored[key]

    def cost(self, subset: Sequence[T]) -> float:
        return sum(self.costs[attribute] for attribute in subset)

    def allows(self, subset: Sequence[T]) -> bool:
        return len(subset) <= self.size and self.cost(subset) <= self.budget

    def best(self, path: list[tuple[T, ...]], steps: list[Step[T]]) -> Selection[T]:
        """The largest allowed subset when a size was asked for; else the best, then smallest."""
        allowed = sorted(filter(self.allows, path), key=len)
        chosen = allowed[-1] if self.is_sized else max(allowed, key=self.score)
        return Selection(chosen, self.score(chosen), self.cost(chosen), steps, len(self.scored))


def forward_search(
    attributes: Sequence[T],
    score: Callable[[tuple[T, ...]], float],
    size: int | None = None,
    *,
    costs: Mapping[T, float] | None = None,
    budget: float | None = None,
    progress: Progress = silent,
) -> Selection[T]:
    """Add the attribute that helps most, again and again.

    With costs it also tries adding what helps most for its cost, and keeps the better result.
    """
    problem = _Problem(attributes, score, size, costs, budget)
    return _better(problem, _forward, progress)


def backward_search(
    attributes: Sequence[T],
    score: Callable[[tuple[T, ...]], float],
    size: int | None = None,
    *,
    costs: Mapping[T, float] | None = None,
    budget: float | None = None,
    progress: Progress = silent,
) -> Selection[T]:
    """Drop the attribute that is missed least, again and again; costs as in `forward_search`."""
    return _better(_Problem(attributes, score, size, costs, budget), _backward, progress)


def _better(
    problem: _Problem[T], walk: Callable[..., Selection[T]], progress: Progress
) -> Selection[T]:
    ways = (True, False) if any(problem.costs.values()) else (False,)
    found = max(
        (walk(problem, thrifty, progress) for thrifty in ways), key=lambda s: (s.score, -s.cost)
    )
    return Selection(found.chosen, found.score, found.cost, found.steps, len(problem.scored))


def _forward(problem: _Problem[T], thrifty: bool, progress: Progress) -> Selection[T]:
    subset: tuple[T, ...] = ()
    path, steps = [], list[Step[T]]()
    while options := [
        a for a in problem.attributes if a not in subset and problem.allows((*subset, a))
    ]:
        progress("Adding attributes", len(subset), problem.size)
        scores = {a: problem.score((*subset, a)) for a in options}
        before = steps[-1].score if steps else min(scores.values())
        merit = {
            a: (_per_cost(max(found - before, 0), problem.costs[a]) if thrifty else 0, found)
            for a, found in scores.items()
        }
        added = max(merit, key=merit.__getitem__)
        path.append(subset := (*subset, added))
        steps.append(Step(added, scores[added], problem.cost(subset)))
    return problem.best(path, steps)


def _backward(problem: _Problem[T], thrifty: bool, progress: Progress) -> Selection[T]:
    subset = problem.attributes
    path, steps = [subset], list[Step[T]]()
    while len(subset) > 1 and not (problem.is_sized and problem.allows(subset)):
        progress("Dropping attributes", len(steps), len(problem.attributes) - 1)
        without = {a: tuple(other for other in subset if other != a) for a in subset}
        losses = {a: problem.score(subset) - problem.score(rest) for a, rest in without.items()}
        harm = {
            a: (_per_cost(max(loss, 0), problem.costs[a]) if thrifty else 0, loss)
            for a, loss in losses.items()
        }
        dropped = min(harm, key=harm.__getitem__)
        path.append(subset := without[dropped])
        steps.append(Step(dropped, problem.score(subset), problem.cost(subset)))
    return problem.best(path, steps)


def _per_cost(change: float, cost: float) -> float:
    return change / cost if cost else inf if change else 0


def branch_and_bound(
    attributes: Sequence[T],
    score: Callable[[tuple[T, ...]], float],
    size: int | None = None,
    *,
    costs: Mapping[T, float] | None = None,
    budget: float | None = None,
    progress: Progress = silent,
) -> Selection[T]:
    """The best subset of all, provided that dropping an attribute never raises the score."""
    if size is None and budget is None:
        raise CaseBaseError("Branch-and-bound needs a size or a budget.")
    problem = _Problem(attributes, score, size, costs, budget)
    best = _backward(problem, True, progress).chosen
    # With the most missed first, the largest branches are the soonest abandoned.
    everything = problem.attributes
    missed = {a: problem.score(tuple(b for b in everything if b != a) or (a,)) for a in everything}
    waiting = [(tuple(sorted(everything, key=missed.__getitem__)), 0)]
    while waiting:
        # The first `kept` attributes stay in every subset below this node.
        subset, kept = waiting.pop()
        if not subset or not problem.allows(subset[:kept]):
            continue
        if problem.score(subset) <= problem.score(best):
            continue
        if problem.allows(subset):
            best = subset
            continue
        progress("Searching subsets", len(problem.scored), MOST_EVALUATIONS)
        if len(problem.scored) > MOST_EVALUATIONS:
            raise CaseBaseError(
                f"Branch-and-bound has not finished after {MOST_EVALUATIONS:,} subsets. "
                "Use forward or backward search, or fewer attributes."
            )
        waiting += [(subset[:at] + subset[at + 1 :], at) for at in range(kept, len(subset))]
    return problem.best([tuple(a for a in everything if a in best)], [])


SEARCHES: dict[str, Callable[..., Selection[Any]]] = {
    "forward": forward_search,
    "backward": backward_search,
    "branch-and-bound": branch_and_bound,
}
