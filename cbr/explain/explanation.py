"""What is said about one patient's answer."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Change:
    """A value at which the answer would be another, all else being as it is."""

    value: str
    #: None where there would be no prediction.
    outcome: str | None
    #: The new value minus the patient's, in the attribute's units; None for a category.
    difference: float | None = None


@dataclass(frozen=True)
class Factor:
    """One of the patient's attributes."""

    attribute: str
    value: str
    #: How far the focus's probability, or the predicted number, moves on average when this
    #: attribute takes other patients' values.
    power: float
    #: The same with its sign: positive where the patient's value raises it.
    effect: float
    #: Whether some other value of this attribute alone changes the answer.
    decides: bool
    #: Nearest first; for a category, commonest first. None is given for a note, photo or waveform.
    changes: list[Change]


@dataclass(frozen=True)
class Remeasuring:
    """Advice on one noisy attribute, against its own noise."""

    attribute: str
    noise: float
    #: To the nearest boundary; None where none was found.
    distance: float | None
    #: The chance that the answer survives this attribute's noise.
    robustness: float
    verdict: Literal["robust", "remeasure", "unresolvable"]
    #: Beyond the one in hand, to reach the target; None when thousands would not.
    more_readings: int | None
    #: The distances from a boundary at which measuring again makes sense.
    interval: tuple[float, float]
    advice: str


@dataclass(frozen=True)
class Robustness:
    """The chance that the answer would be the same on the true values."""

    #: Approximation A: all true values are taken to be equally likely.
    flat: float
    #: Approximation B: they are weighted by how common they are in the base.
    weighted: float
    #: Approximation A once the advised readings are in, should their means stay put.
    after_remeasuring: float | None
    draws: int


@dataclass(frozen=True)
class Explanation:
    """How the prediction responds to the patient's values. It describes no cause."""

    outcome: str | float | None
    #: Those that decide first, then by power.
    factors: list[Factor] = field(default_factory=list)
    #: None without stated noise, and for an outcome that is a number.
    robustness: Robustness | None = None
    #: For an outcome that is a number: the standard deviation that noise gives the prediction.
    noise_spread: float | None = None
    remeasuring: list[Remeasuring] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: The class whose probability the factors move: the one that the prediction headlines.
    focus: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
