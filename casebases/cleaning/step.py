"""What the cleaning steps share."""

from abc import abstractmethod
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from casebases.cleaning.settings import Settings
from casebases.conventions import settle_cells
from casebases.infer import infer_schema
from casebases.raw import RawTable
from casebases.readers.options import DEFAULTS, ReadOptions
from casebases.table import Table


class CleaningStep(Settings):
    @abstractmethod
    def apply(self, raw: RawTable, keep: Collection[str] = ()) -> tuple[RawTable, list[str]]:
        """The table after this step, and what was done. No column in `keep` is dropped."""

    def located(self, folder: Path) -> Self:
        """With any path taken from this folder."""
        return self


def settled(raw: RawTable, options: ReadOptions = DEFAULTS) -> RawTable:
    """With local forms of numbers and dates written plainly, so that no output is ambiguous."""
    return settle_cells(raw, Table(infer_schema(raw).schema, {}, np.empty(0, np.int64)), options)


def understood(raw: RawTable) -> Table:
    """The values as an import would read them."""
    return Table.parse(raw, infer_schema(raw).schema)


def without(raw: RawTable, names: Collection[str]) -> RawTable:
    return replace(
        raw,
        columns={name: column for name, column in raw.columns.items() if name not in names},
        declared={name: stated for name, stated in raw.declared.items() if name not in names},
    )
