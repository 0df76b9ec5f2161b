"""What a reuse step answers."""

from dataclasses import dataclass, field
from typing import Any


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

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))
