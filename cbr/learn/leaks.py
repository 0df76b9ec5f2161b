"""Columns that give the outcome away."""

from casebases.errors import CaseBaseError
from casebases.outcomes import Outcomes
from casebases.store import Store
from casebases.table import Table
from cbr.progress import Progress, silent


class LeakError(CaseBaseError):
    """Some features look as if they were recorded after the outcome."""

    def __init__(self, message: str, columns: list[str]) -> None:
        super().__init__(message)
        self.columns = columns


def check_leaks(
    store: Store, table: Table, outcomes: Outcomes, progress: Progress = silent
) -> None:
    """Raise `LeakError` until each suspect column is marked as later or confirmed."""
