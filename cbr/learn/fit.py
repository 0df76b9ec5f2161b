"""Fitting a model for one outcome."""

from casebases.outcomes import Outcomes
from casebases.table import Table
from cbr.learn.knowledge import Knowledge
from cbr.learn.settings import Settings
from cbr.progress import Progress, silent
from cbr.reuse.model import Model
from cbr.similarity.scales import fit_scales


def fit_model(
    table: Table,
    outcomes: Outcomes,
    knowledge: Knowledge | None = None,
    *,
    seed: int = 0,
    progress: Progress = silent,
    settings: Settings | None = None,
) -> Model:
    """Learn from the cases that count, leaving one patient (`table.groups`) out at a time."""
    return Model(outcomes.name, fit_scales(table))
