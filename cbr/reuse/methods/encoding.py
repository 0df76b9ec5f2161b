"""Tables as the matrices that methods learn from."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from casebases.errors import CaseBaseError
from casebases.table import Table
from cbr.retrieve.index import Index
from cbr.reuse.methods.protocol import Floats
from cbr.similarity.comparers import Comparer

#: A wild value counts as no further than this many standard deviations from the mean.
_FURTHEST = 8.0


def _comparers(table: Table, by_name: bool = True) -> list[Comparer]:
    """In order of name, so that the order of the columns changes nothing, or in that order."""
    place: dict[str, Any] = {
        name: name if by_name else at for at, name in enumerate(table.schema.names)
    }
    comparers = sorted(Index(table).comparers, key=lambda comparer: place[comparer.attribute.name])
    if not comparers:
        raise CaseBaseError("No feature has a value to learn from.")
    return comparers


def _is_binary(matrix: Floats) -> np.ndarray:
    return np.asarray(((matrix == 0) | (matrix == 1) | np.isnan(matrix)).all(axis=0))


class Vectoriser:
    """Centred vectors without gaps: numbers standardised, and categories as indicators.

    An unknown value takes the mean, which is 0. With `flags`, an attribute that some training case
    lacks also gets a column that says so. With `balanced`, an attribute of many columns, such as a
    photo, varies no more in all than one number does, so that it cannot swamp a distance.
    """

    def __init__(
        self, table: Table, flags: bool = True, balanced: bool = False, dtype: Any = np.float64
    ) -> None:
        self._comparers, self._dtype = _comparers(table), dtype
        names = [comparer.attribute.name for comparer in self._comparers]
        self._flagged = [name for name in names if flags and not table[name].known.all()]
        #: The attribute that each column comes from.
        self.owners: list[str] = []
        means, scales = [], []
        for name, (block, places) in zip(names + self._flagged, self._blocks(table), strict=True):
            counts = np.bincount(places, minlength=len(block))[:, None]
            known = np.maximum((counts * ~np.isnan(block)).sum(axis=0), 1)
            mean = np.nansum(counts * block, axis=0) / known
            spread = np.sqrt(np.nansum(counts * (block - mean) ** 2, axis=0) / known)
            scale = np.where(_is_binary(block) | (spread < 1e-12), 1, spread)
            total = max(float(((spread / scale) ** 2).sum()), 1) if balanced else 1
            self.owners += [name] * len(mean)
            means.append(mean)
            scales.append(scale * total**0.5)
        self.means, self.scales = np.concatenate(means), np.concatenate(scales)

    def _blocks(self, table: Table) -> Iterator[tuple[Floats, np.ndarray]]:
        """For each attribute and flag, the vectors of its distinct values, and each case's one."""
        for comparer in self._comparers:
            name = comparer.attribute.name
            _, firsts, places = np.unique(table[name].data, return_index=True, return_inverse=True)
            alone = replace(table, columns={name: table[name]})
            yield np.asarray(comparer.vectors(alone.take(firsts)), np.float64), places
        for name in self._flagged:
            yield np.array([[0.0], [1.0]]), np.where(table[name].known, 0, 1)

    def __call__(self, table: Table) -> Floats:
        matrix, start = np.empty((len(table), len(self.owners)), self._dtype), 0
        for block, places in self._blocks(table):
            part = slice(start, start := start + block.shape[1])
            scaled = np.nan_to_num((block - self.means[part]) / self.scales[part])
            matrix[:, part] = scaled.clip(-_FURTHEST, _FURTHEST).astype(self._dtype)[places]
        return matrix


class Codes:
    """Numbers as they are and categories as codes, NaN when unknown or never seen.

    Any other kind of attribute gives its vector, in which an indicator is a category of two levels.
    """

    def __init__(self, table: Table, by_name: bool = True) -> None:
        self._comparers = _comparers(table, by_name)
        self._levels = {
            c.attribute.name: c.column.compacted()
            for c in self._comparers
            if c.attribute.kind == "category"
        }
        self.names: list[str] = []
        #: Each column's levels; empty for a number.
        self.levels: list[list[str]] = []
        for comparer in self._comparers:
            name = comparer.attribute.name
            if name in self._levels or comparer.attribute.is_numeric:
                self.names.append(name)
                self.levels.append(self._levels[name].levels if name in self._levels else [])
                continue
            for part, binary in enumerate(_is_binary(comparer.vectors(table)), 1):
                self.names.append(f"{name}[{part}]")
                self.levels.append(["no", "yes"] if binary else [])
        self.sizes = np.array([len(levels) for levels in self.levels], np.int64)

    def __call__(self, table: Table) -> Floats:
        """A row for each *column*."""
        blocks = []
        for comparer in self._comparers:
            name = comparer.attribute.name
            if name in self._levels:
                codes = table[name].codes_in(self._levels[name])
                blocks.append(np.where(codes < 0, np.nan, codes))
            elif comparer.attribute.is_numeric:
                blocks.append(table[name].data)
            else:
                blocks.append(comparer.vectors(table).T)
        return np.ascontiguousarray(np.vstack(blocks), dtype=np.float64)
