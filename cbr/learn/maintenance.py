"""Cases worth a second look: duplicates, contradicted ones, and those that add nothing."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from casebases.table import Table
from cbr.learn.ranking.classes import Ints, classed, sampled
from cbr.progress import Progress, silent
from cbr.retrieve.index import Index
from cbr.retrieve.outcomes import Outcomes
from cbr.retrieve.ties import Neighbourhood, neighbourhoods

#: Editing and condensing are quadratic, so they look at a sample of a larger base.
MOST_CASES = 20_000
#: A number is contradicted when it is this many times the usual distance from its neighbours'.
_FAR = 3
_AT_ONCE = 256


@dataclass(frozen=True)
class Duplicates:
    """Cases that are equal in every feature."""

    ids: list[str]
    #: Their distinct known outcomes: more than one is a conflict.
    outcomes: list[str | float]
    same_patient: bool


@dataclass(frozen=True)
class Contradicted:
    id: str
    outcome: str | float | None
    #: The neighbours' commonest class, or their median.
    expected: str | float
    #: The nearest k.
    neighbours: list[str]
    #: The share of them, and of the cases tied with the last, that disagree with the case.
    against: float
    similarity: float


@dataclass(frozen=True)
class Upkeep:
    """Findings only: nothing has been removed."""

    duplicates: list[Duplicates]
    outcome: str | None = None
    #: How many cases have a known outcome, and how many of those were examined.
    cases: int = 0
    examined: int = 0
    #: The most strongly contradicted first.
    contradicted: list[Contradicted] = field(default_factory=list)
    redundant: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def upkeep(
    index: Index,
    outcomes: Outcomes | None,
    k: int = 5,
    samples: int | None = MOST_CASES,
    progress: Progress = silent,
) -> Upkeep:
    """Look over an index's cases, under its weights."""
    if k < 1:
        raise CaseBaseError(f"k must be 1 or more, not {k}.")
    table = index.table
    repeated = duplicates(table, outcomes)
    if outcomes is None or not outcomes.counted.any():
        return Upkeep(repeated)
    counted = np.flatnonzero(outcomes.counted)
    some = counted[sampled(len(counted), samples)]
    progress("Comparing neighbours", 0, 1)
    doubtful = contradicted(index, outcomes, some, k)
    classes = np.full(len(table), -1)
    classes[counted] = classed(table, outcomes)[1]
    sound = np.setdiff1d(some, list(doubtful))
    spare = sound[~condensed(index, classes, sound, progress)[sound]].tolist()
    found = list(doubtful.values()), [table.id(position) for position in spare]
    return Upkeep(repeated, outcomes.name, len(counted), len(some), *found)


def duplicates(table: Table, outcomes: Outcomes | None) -> list[Duplicates]:
    """Groups with conflicting outcomes come first. Records with no feature known are left out."""
    keys, known = np.zeros(len(table), np.int64), np.zeros(len(table), np.bool_)
    for attribute in table.schema.features:
        column = table[attribute.name]
        codes = np.unique(column.data, return_inverse=True)[1]
        keys, known = np.unique_inverse(keys * len(table) + codes)[1], known | column.known
    groups: dict[int, list[int]] = {}
    for position in np.flatnonzero(known & (np.bincount(keys)[keys] > 1)).tolist():
        groups.setdefault(keys[position], []).append(position)
    found = [
        Duplicates(
            [table.id(position) for position in group],
            [v for v in dict.fromkeys(map(outcomes.value, group)) if v is not None]
            if outcomes
            else [],
            len(set(table.groups[group].tolist())) == 1,
        )
        for group in groups.values()
    ]
    return sorted(found, key=lambda group: len(group.outcomes) < 2)


def contradicted(index: Index, outcomes: Outcomes, some: Ints, k: int) -> dict[int, Contradicted]:
    """Wilson's editing: by position, the cases outvoted by their `k` nearest of other patients.

    Every case tied with the kth votes, so that the cases' order changes nothing.
    """
    table, values = index.table, outcomes.values
    far = 0.0
    if not outcomes.classes:
        misses = [
            values[case] - np.median(values[near.positions])
            for case, near in _neighbours(index, outcomes, some, k)
        ]
        far = _FAR * float(np.sqrt(np.mean(np.square(misses or [0]))))
    found = {}
    for case, near in _neighbours(index, outcomes, some, k):
        own, theirs = values[case], values[near.positions]
        expected: str | float
        if outcomes.classes:
            votes = np.bincount(theirs.astype(np.int64), minlength=len(outcomes.classes))
            expected, is_outvoted = outcomes.classes[votes.argmax()], votes.max() > votes[int(own)]
        else:
            expected = float(np.median(theirs))
            is_outvoted = abs(own - expected) > far
        if is_outvoted:
            found[case] = Contradicted(
                table.id(case),
                outcomes.value(case),
                expected,
                [table.id(position) for position in near.positions[:k]],
                float(np.mean(np.abs(theirs - own) > far)),
                float(near.similarities.mean()),
            )
    return dict(sorted(found.items(), key=lambda item: (-item[1].against, -item[1].similarity)))


def _neighbours(
    index: Index, outcomes: Outcomes, some: Ints, k: int
) -> Iterator[tuple[int, Neighbourhood]]:
    """For the cases that have `k`. A few at a time, as thousands may tie with each."""
    for cases in np.array_split(some, 1 + len(some) // _AT_ONCE):
        for part, batch in index.batches(index.table.take(cases)):
            own = index.table.groups[cases[part]]
            found = neighbourhoods(index, batch, index.prepare(batch), k, outcomes.counted, own)
            for case, near in zip(cases[part].tolist(), found, strict=True):
                if len(near.positions) >= k:
                    yield case, near


def condensed(
    index: Index, classes: Ints, some: Ints, progress: Progress = silent
) -> NDArray[np.bool_]:
    """Hart's condensing: a mask of cases whose nearest gives each of the others its own class."""
    table, kept = index.table, np.zeros(len(index.table), np.bool_)
    waiting, before = np.random.default_rng(0).permutation(some), -1
    while before != (before := int(kept.sum())):
        waiting, start = waiting[~kept[waiting]], 0
        while start < len(waiting):
            progress("Condensing", start, len(waiting))
            # Pieces small beside the kept cases give nearly what one case at a time would.
            piece = waiting[start : start + 1 + int(kept.sum()) // 8]
            near = index.nearest(table.take(piece), 1, kept, table.groups[piece]).positions[:, 0]
            kept[piece[(near < 0) | (classes[near] != classes[piece])]] = True
            start += len(piece)
    return kept
