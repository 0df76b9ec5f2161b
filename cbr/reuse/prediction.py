"""What a reuse step answers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeVar

Entry = TypeVar("Entry")


class Deferred(Sequence[Entry]):
    """A list that is worked out when first read, as a batch often wants only probabilities."""

    def __init__(self, make: Callable[[], list[Entry]]) -> None:
        self._make = make

    @cached_property
    def _entries(self) -> list[Entry]:
        return self._make()

    def __getitem__(self, place: Any) -> Any:
        return self._entries[place]

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __eq__(self, other: object) -> bool:
        return self._entries == other

    def __repr__(self) -> str:
        return repr(self._entries)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self._entries,)


@dataclass(frozen=True)
class Step:
    """One step from the similar cases to the prediction, for its `focus` class or its number."""

    kind: Literal["nearest", "vote", "attribute", "combinations", "calibration"]
    text: str
    #: For "nearest" and "vote", their share or mean. For the rest, what is added to the vote.
    value: float
    attribute: str = ""
    #: For "nearest": how many cases they are.
    cases: int = 0


@dataclass(frozen=True)
class Suggestion:
    """An attribute that the query lacks."""

    attribute: str
    #: How far knowing it would typically move the probability, or the number.
    change: float


@dataclass(frozen=True)
class Prediction:
    """A class or a number, and what it rests on. `outcome` is None when it abstains."""

    outcome: str | float | None
    #: By class; empty for a number.
    probabilities: dict[str, float] = field(default_factory=dict)
    #: The share of each class, or the mean, among all cases that count.
    base_rate: dict[str, float] | float | None = None
    #: How it was reached, in words that complete "by ...".
    method: str = ""
    #: How many cases it really rests on.
    support: float = 0
    calibrated: bool = False
    #: Why it abstains.
    reason: str = ""
    #: The class that `interval` and `steps` speak of: the rarer of two, or else the likeliest.
    focus: str = ""
    #: 95%: for the probability of the `focus` class, or for the patient's own number.
    interval: tuple[float, float] | None = None
    #: The same for every class.
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    steps: Sequence[Step] = field(default_factory=list)
    #: The missing attributes that would tell most, best first.
    ask_next: Sequence[Suggestion] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return asdict(replace(self, steps=list(self.steps), ask_next=list(self.ask_next)))


def focus_of(probabilities: dict[str, float], base_rate: dict[str, float] | float | None) -> str:
    """Of two classes the event is usually the rarer, and it is the risk of it that people quote."""
    if isinstance(base_rate, dict):
        seen = [name for name in reversed(base_rate) if base_rate[name] > 0]
        if len(seen) == 2:
            return min(seen, key=lambda name: round(base_rate[name], 1))
    return max(probabilities, key=probabilities.__getitem__, default="")
