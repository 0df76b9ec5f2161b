"""How one patient's answer changes along each attribute."""

import math
from typing import Any

import numpy as np

from casebases.table import Table
from cbr.explain.variants import Asker, Floats, Replies
from cbr.impute.filled import decimals
from cbr.similarity.comparers import common_levels

#: The variants of the first pass, shared among the attributes.
_BUDGET = 480
_FEWEST, _MOST = 12, 160
_MOST_LEVELS = 24
#: Comparing a photo or a note is costly, and another patient's says little.
_MOST_OPAQUE = 4
OPAQUE_KINDS = frozenset({"text", "image", "waveform"})
_MOST_ROUNDS = 8
#: Where a noisy value is probed, in standard deviations of its noise.
_AROUND = np.outer([-1, 1], [0.25, 0.5, 0.8, 1.2, 1.7, 2.4, 3.5])


class LevelProfile:
    """The answers under the commonest other values of an attribute that has no order."""

    def __init__(self, cases: Table, patient: Table, name: str, most: int = _MOST_LEVELS) -> None:
        self.attribute, column = cases.schema[name], cases[name]
        codes = common_levels(column)[
            : _MOST_OPAQUE if self.attribute.kind in OPAQUE_KINDS else most
        ]
        own, total = patient[name].codes_in(column)[0], column.counts[codes].sum()
        codes = codes[codes != own]
        self.probes: Any = [column.levels[code] for code in codes]
        self.shares = column.counts[codes] / total

    def take(self, replies: Replies) -> None:
        self.outcomes, self.typical_scores = replies.outcomes, replies.scores


class NumberProfile:
    """The answers along a number's range, probed more finely wherever they first change."""

    def __init__(self, asker: Asker, name: str, points: int) -> None:
        self.attribute, column = asker.cases.schema[name], asker.cases[name]
        self.value, known = float(asker.patient[name].data[0]), np.sort(column.data[column.known])
        self.noise = (self.attribute.noise or 0.0) if self.attribute.kind == "number" else 0.0
        self.precision = 0.02 if asker.thrifty else 0.005
        self.step = _step(known, self.attribute.kind)
        low, high = known[0], known[-1]
        if (high - low) / self.step < points:
            typical, counts = np.unique(self.snap(known), return_counts=True)
            spread = np.arange(low, high + self.step / 2, self.step)
        else:
            half = max(points // 2, 2)
            quantiles = known[((np.arange(half) + 0.5) * len(known) / half).astype(np.int64)]
            typical, counts = np.unique(self.snap(quantiles), return_counts=True)
            # Ever wider steps away from the patient's value, as the nearest change matters most.
            away = (
                np.geomspace(1 / points, 1, max(half // 2, 1)) if points >= _FEWEST else np.ones(1)
            )
            spread = self.value + np.outer([low - self.value, high - self.value], away).ravel()
        self.typical, self.shares = typical, counts / counts.sum()
        around = self.valid(
            self.value + self.noise * _AROUND[:, :: 1 if points > _FEWEST else 3].ravel()
        )
        self.probes: Any = np.setdiff1d(np.r_[typical, self.snap(spread), around], [self.value])
        #: Every value asked so far, in order, and its answer.
        self.values, self.replies = np.array([self.value]), asker.own_reply

    def snap(self, values: Any) -> Floats:
        """To values as the base writes them."""
        return np.asarray(np.round(values, round(-math.log10(self.step))) + 0.0)

    def valid(self, values: Floats) -> Floats:
        return np.asarray(np.clip(values, self.attribute.minimum, self.attribute.maximum))

    def take(self, replies: Replies) -> None:
        values = np.r_[self.values, self.probes]
        order = np.argsort(values)
        self.values, self.replies = values[order], self.replies.joined(replies).take(order)

    @property
    def outcomes(self) -> Any:
        return self.replies.outcomes

    @property
    def typical_scores(self) -> Floats:
        return self.replies.scores[np.searchsorted(self.values, self.typical)]

    def nearest_changes(self, outcome: Any, written: bool = False) -> list[int]:
        """The place of the first other answer below the value, and of that above.

        With `written`, a value that the base could hold is preferred to one between two such.
        """
        changed, places = self.outcomes != outcome, []
        for side in (-1, 1):
            found = np.flatnonzero(changed & (side * self.values > side * self.value))[::side]
            whole = found[self.snap(self.values[found]) == self.values[found]]
            near = whole[np.abs(self.values[whole] - self.values[found[:1]]) < self.step]
            places += (near if written and len(near) else found)[:1].tolist()
        return places

    def narrow(self, outcome: Any) -> None:
        """Choose the next `probes`: between each nearest change and the last value before it."""
        probes = [np.empty(0)]
        for place in self.nearest_changes(outcome):
            changed = self.values[place]
            side = 1 if changed > self.value else -1
            kept = self.values[place - side]
            between = np.linspace(kept, changed, 5)[1:-1]
            whole = self.snap(np.r_[between, kept + side * self.step * 0.51])
            whole = whole[(side * whole > side * kept) & (side * whole < side * changed)]
            if not len(whole) and self.noise:
                # The number of readings needed goes by the square of the distance.
                distance = abs(changed - self.value)
                matters = distance < 4 * self.noise
                precise = abs(changed - kept) < max(distance, self.noise / 2.5) * self.precision
                beyond = self.snap(np.array([changed + side * self.step * 0.499]))
                whole = np.r_[between[: 3 * (matters and not precise)], self.valid(beyond)]
            probes.append(whole)
        self.probes = np.setdiff1d(np.concatenate(probes), self.values)


def _step(known: Floats, kind: str) -> float:
    """The last decimal that the column writes, or a thousandth of its spread if that is more."""
    if kind != "number":
        return 1.0
    places = decimals(known)
    spread = known[len(known) * 9 // 10] - known[len(known) // 10] or np.ptp(known) or 1
    return float(
        max(0 if places is None else 10.0**-places, 10.0 ** math.floor(math.log10(spread) - 2.5))
    )


Profile = LevelProfile | NumberProfile


def probe(asker: Asker, names: list[str], roughly: bool = False) -> dict[str, Profile]:
    """The profiles of some attributes that the patient has. `roughly` is enough to rank them."""
    cases, patient = asker.cases, asker.patient
    numeric = [name for name in names if cases[name].is_numeric]
    points, levels = int(np.clip(_BUDGET // max(len(numeric), 1), _FEWEST, _MOST)), _MOST_LEVELS
    if roughly or asker.thrifty:
        points, levels = (4, 3) if roughly else (_FEWEST, _MOST_LEVELS // 3)
    numbers = {name: NumberProfile(asker, name, points) for name in numeric}
    profiles: dict[str, Profile] = {
        name: numbers.get(name) or LevelProfile(cases, patient, name, levels) for name in names
    }
    pending = profiles
    for _ in range(_MOST_ROUNDS if asker.has_classes and not roughly else 1):
        asked = asker.one_at_a_time({name: profile.probes for name, profile in pending.items()})
        for name, replies in asked.items():
            profiles[name].take(replies)
        for profile in numbers.values():
            profile.narrow(asker.outcome)
        pending = {name: profile for name, profile in numbers.items() if len(profile.probes)}
    return profiles
