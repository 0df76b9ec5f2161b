"""Folds, and the random ways of making them. A patient is never on both sides of one."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from cbr.retrieve.outcomes import Outcomes
from cbr.reuse.methods.protocol import labels_of

Ints = NDArray[np.int64]
#: Leaving one out takes a fit for each patient.
MOST_LEFT_OUT = 5000
_SMALL_BASE = 5000


@dataclass(frozen=True)
class Fold:
    """Positions to test on, and those that may be trained on: by default all."""

    test: Ints
    allowed: Ints | None = None
    #: Scored apart from `test`, to choose among methods by.
    validation: Ints = field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def held(self) -> Ints:
        return np.concatenate([self.test, self.validation])

    def train(self, groups: NDArray[Any]) -> Ints:
        """The allowed cases whose patient is not held out."""
        allowed = np.arange(len(groups)) if self.allowed is None else self.allowed
        return allowed[~np.isin(groups[allowed], groups[self.held])]


@dataclass(frozen=True)
class Plan:
    folds: list[Fold]
    #: In words that complete "by ...".
    description: str
    notes: list[str] = field(default_factory=list)


class Validator(Protocol):
    """What scikit-learn calls a splitter. `groups` numbers the patients."""

    def split(self, X: Any, y: Any, groups: Any) -> Any:
        """Pairs of training and test positions."""


def dealt(groups: NDArray[Any], outcomes: Outcomes, hands: int, seed: Any) -> Ints:
    """A hand for each case: whole patients are dealt in turn, sorted by outcome and records."""
    _, patient, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if outcomes.classes:
        # A patient of several classes counts for the rarest, which is the hardest to spread.
        labels = outcomes.values.astype(np.int64)
        rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
        strata: Any = np.full(len(sizes), len(rarity))
        np.minimum.at(strata, patient, rarity[labels])
    else:
        means = np.bincount(patient, outcomes.values) / sizes
        strata = np.searchsorted(np.quantile(means, [0.2, 0.4, 0.6, 0.8]), means)
    luck = np.random.default_rng(seed).random(len(sizes))
    turn = np.argsort(np.lexsort((luck, np.log2(sizes).astype(int), strata)))
    return np.asarray(turn[patient] % hands, np.int64)


def k_fold(
    groups: NDArray[Any], outcomes: Outcomes, count: int | None, repeats: int, seed: int
) -> Plan:
    patients = len(np.unique(groups))
    if count and count > patients:
        raise CaseBaseError(f"{count} folds need as many patients, and there are {patients}.")
    count = count or min(_usual_folds(groups, outcomes), patients)
    hands = [dealt(groups, outcomes, count, (seed, repeat)) for repeat in range(repeats)]
    folds = [Fold(np.flatnonzero(hand == fold)) for hand in hands for fold in range(count)]
    return Plan(folds, f"stratified {count}-fold cross-validation{_repeated(repeats)}")


def _usual_folds(groups: NDArray[Any], outcomes: Outcomes) -> int:
    """Few enough for each to hold the two largest classes.

    Otherwise a class is rarer in training just when it is tested, and methods score below chance.
    """
    usual = 10 if len(groups) <= _SMALL_BASE else 5
    if not outcomes.classes:
        return usual
    count = len(outcomes.classes)
    patients = np.bincount(np.unique(groups * np.int64(count) + labels_of(outcomes)) % count)
    return int(np.clip(np.sort(patients)[-2], 2, usual))


def _repeated(repeats: int) -> str:
    return f", repeated {repeats} times" if repeats > 1 else ""


def leave_one_out(groups: NDArray[Any]) -> Plan:
    if len(patients := np.unique(groups)) > MOST_LEFT_OUT:
        raise CaseBaseError(
            f"Leaving one out would take {len(patients):,} fits of each method; the most is "
            f"{MOST_LEFT_OUT:,}. Use k-fold instead."
        )
    note = (
        "Leaving a patient out tilts the rest away from their class, so a weak method's AUC, and "
        "the baseline's accuracy among equal classes, come out too low."
    )
    folds = [Fold(np.flatnonzero(groups == patient)) for patient in patients]
    return Plan(folds, "leaving one patient out at a time", [note])


def holdout(groups: NDArray[Any], outcomes: Outcomes, repeats: int, seed: int) -> Plan:
    folds = []
    for repeat in range(repeats):
        hand = dealt(groups, outcomes, 20, (seed, repeat))
        test, validation = (np.isin(hand, part) for part in ((1, 8, 14), (4, 11, 18)))
        folds.append(Fold(np.flatnonzero(test), None, np.flatnonzero(validation)))
    parts = "a stratified split into 70% training, 15% validation and 15% test"
    return Plan(folds, parts + _repeated(repeats))
