"""What a user may choose about learning."""

from dataclasses import dataclass
from typing import Literal, get_args

from casebases.errors import CaseBaseError, suggest

Weighting = Literal["genetic", "gradient", "relieff", "infogain", "equal"]
Aim = Literal["loss", "errors"]


@dataclass(frozen=True)
class Settings:
    #: Where the weights come from: the genetic algorithm, its gradient seed, or a ranking.
    weights: Weighting = "genetic"
    #: Whether the similar cases' outcomes are corrected for how the patient differs from them.
    adapt: bool = True
    #: What the genetic algorithm minimises: log-loss (squared error for a number), or errors.
    fitness: Aim = "loss"
    #: Its budget. It stops sooner when it gains nothing.
    generations: int = 20
    population: int = 32

    def __post_init__(self) -> None:
        for name, choices in (("weights", get_args(Weighting)), ("fitness", get_args(Aim))):
            if (value := getattr(self, name)) not in choices:
                raise CaseBaseError(f"{name} cannot be {value!r}. {suggest(str(value), choices)}")
        for name, least, most in (("generations", 0, 10_000), ("population", 4, 2000)):
            if not least <= (value := getattr(self, name)) <= most:
                raise CaseBaseError(f"{name} must be from {least} to {most:,}, not {value}.")
