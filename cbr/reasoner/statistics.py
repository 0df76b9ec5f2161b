"""Statistics of a case base, and cleaning the files that feed one."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from casebases.errors import CaseBaseError
from casebases.readers.options import DEFAULTS, ReadOptions
from casebases.table import Table
from cbr.ingest.importing import as_raw
from cbr.reasoner.casebase import CaseBase
from cbr.retrieve.filters import select
from cbr.stats.describing import Completeness, Description, completeness, describe

if TYPE_CHECKING:
    from casebases.cleaning.recipe import Cleaned
    from cbr.stats.correlating import Correlation
    from cbr.stats.fits import Regression


@contextmanager
def opened(base: str | Path | CaseBase) -> Iterator[CaseBase]:
    """A base that is open already stays open."""
    if isinstance(base, CaseBase):
        yield base
    else:
        with CaseBase.open(base) as fresh:
            yield fresh


class Statistics:
    """`Statistics("stroke.cbr", where="AGE < 50").regress("DAYS", on=["AGE"]).r2`

    Each result has `to_dict()`, and `sheets()` for showing.
    """

    def __init__(self, base: str | Path | CaseBase, where: str | None = None) -> None:
        with opened(base) as cases:
            table = cases.table
            self.table: Table = table.take(select(table, where)) if where else table
            self.where, self.revision = where, cases.store.revision
        if not len(self.table):
            raise CaseBaseError(f"No case passes {where!r}." if where else "The base is empty.")

    def describe(self, columns: Sequence[str] = ()) -> Description:
        return describe(self.table, _listed(columns))

    def completeness(self, by: str, columns: Sequence[str] = ()) -> Completeness:
        return completeness(self.table, by, _listed(columns))

    def correlate(self, columns: Sequence[str] = (), method: str = "pearson") -> "Correlation":
        from cbr.stats.correlating import correlate

        return correlate(self.table, _listed(columns), method)

    def regress(
        self, outcome: str, on: Sequence[str], model: str | None = None, positive: str | None = None
    ) -> "Regression":
        """`model` is linear, parabola, exponential, logarithmic, logit or probit."""
        from cbr.stats.regressing import regress

        return regress(self.table, outcome, _listed(on), model, positive)


def _listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def clean(
    source: Any,
    steps: str | Path | Sequence[Any],
    keep: Collection[str] = (),
    options: ReadOptions = DEFAULTS,
) -> "Cleaned":
    """A file or a DataFrame after some steps, which are a list or a TOML file's path."""
    from casebases.cleaning import recipe

    if isinstance(steps, str | Path):
        written = recipe.Recipe.read(steps)
        steps, keep = written.clean, [*written.keep, *keep]
    return recipe.clean(as_raw(source, options), steps, keep, options)
