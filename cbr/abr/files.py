"""From files to analyses."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cbr.abr.analysis import ALPHA, analyse_series
from cbr.abr.readers import read_series
from cbr.abr.readers.settings import Settings
from cbr.abr.results import Analysis
from cbr.progress import Progress, silent
from signals.errors import SignalError


def analyse_abr(
    paths: str | Path | Iterable[str | Path],
    *,
    preset: str | None = None,
    alpha: float = ALPHA,
    progress: Progress = silent,
    **settings: Any,
) -> list[Analysis]:
    """An analysis for each series in the files and folders.

    `settings` say what a plain file does not: `rate_hz`, `unit`, `start_ms`, `level_db` and
    `reference`.
    """
    found = read_series(paths, Settings(**settings), progress)
    analyses = []
    for done, series in enumerate(found):
        progress("Analysing", done, len(found))
        try:
            analyses.append(analyse_series(series, preset, alpha))
        except SignalError as error:
            raise SignalError(f"{Path(series.sources[0]).name}: {error}") from error
    return analyses
