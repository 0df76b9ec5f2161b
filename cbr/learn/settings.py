"""What a user may choose about learning."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Settings:
    #: Where the weights come from: the genetic algorithm, its gradient seed, or a ranking.
    weights: Literal["genetic", "gradient", "relieff", "infogain", "equal"] = "genetic"
    #: Whether the similar cases' outcomes are corrected for how the patient differs from them.
    adapt: bool = True
    #: What the genetic algorithm minimises: log-loss (squared error for a number), or errors.
    fitness: Literal["loss", "errors"] = "loss"
    generations: int = 20
    population: int = 32
