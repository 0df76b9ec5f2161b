"""Cleaning steps in order, from Python or from a TOML file."""
# ruff: noqa: RUF012 (pydantic copies each default)

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field

from casebases.cleaning.deriving import Regroup, Stay, Threshold
from casebases.cleaning.dropping import DropConstant, DropDerived, DropDuplicate, DropSparse
from casebases.cleaning.joining import Join
from casebases.cleaning.settings import Settings, read_toml
from casebases.cleaning.step import settled
from casebases.errors import CaseBaseError, suggest
from casebases.export import write_table
from casebases.raw import RawTable
from casebases.readers.options import DEFAULTS, ReadOptions
from casebases.values import match_key

Step = Annotated[
    DropConstant | DropDuplicate | DropDerived | DropSparse | Join | Threshold | Regroup | Stay,
    Field(discriminator="step"),
]


class Recipe(Settings):
    clean: list[Step] = []
    #: Columns that no step may drop, such as the outcome.
    keep: list[str] = []

    @classmethod
    def read(cls, path: str | Path) -> Self:
        recipe = cls.checked(read_toml(Path(path)), Path(path).name)
        if not recipe.clean:
            raise CaseBaseError(f"{Path(path).name} lists no steps under clean.")
        steps = [step.located(Path(path).parent) for step in recipe.clean]
        return recipe.model_copy(update={"clean": steps})


@dataclass(frozen=True)
class Cleaned:
    """`table` can go straight to `import_cases`."""

    table: RawTable
    #: What each step did, in sentences.
    log: list[str]

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        write_table(self.table, path, overwrite=overwrite)


def clean(
    raw: RawTable, steps: Sequence[Any], keep: Collection[str] = (), options: ReadOptions = DEFAULTS
) -> Cleaned:
    """Each step is one of the classes above, or a dict of its `step` and its settings."""
    recipe, kept, log, seen = (
        Recipe.checked({"clean": steps}),
        list(keep),
        list(raw.notes),
        list(raw.columns),
    )
    raw = settled(raw, options)
    for step in recipe.clean:
        raw, done = step.apply(raw, kept)
        log += done
        seen += raw.columns
        if isinstance(step, Threshold | Regroup | Stay):
            kept.append(step.name)
    for name in keep:
        if match_key(name) not in map(match_key, seen):
            raise CaseBaseError(
                f"There is no column {name!r}. {suggest(name, dict.fromkeys(seen))}"
            )
    if not raw.columns:
        raise CaseBaseError("These steps would drop every column.")
    return Cleaned(raw, log)
