"""How alike two images look, by colour and texture."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from casebases.items import Item
from casebases.schema import Attribute
from casebases.table import Table
from cbr.similarity.comparers import Floats, LookupComparer
from cbr.similarity.scales import Scale
from signals.images import image_features

_TEXTURE = ("co-occurrence", "patterns", "wavelets")


class Likeness:
    """Similarity to stored images: 1 for the same image, and about a half for any two."""

    def __init__(self, stored: Floats, families: NDArray[np.int64], fitted_on: Floats) -> None:
        """`families` numbers each feature's family; families weigh the same."""
        spread = fitted_on.std(axis=0) if len(fitted_on) else np.zeros(len(families))
        # The floor steadies a base of few images, and a feature that hardly varies.
        size = np.abs(fitted_on).sum(axis=0) / max(len(fitted_on), 1)
        floor = (size + 0.1) * (0.01 + 0.5 / max(len(fitted_on), 1))
        self.scaling = 1 / np.hypot(spread, floor)
        self.weights = 1 / np.bincount(families)[families] / (families.max() + 1)
        self.stored = (stored * self.scaling).astype(np.float32)

    def costs(self, features: Floats, among: slice | int = slice(None)) -> Floats:
        """Each feature's weighted difference; one wild feature counts for little."""
        differences = self.stored[among] - (features * self.scaling).astype(np.float32)
        costs: Floats = np.minimum(np.abs(differences), 4) * self.weights
        return costs

    def to(self, features: Floats) -> Floats:
        similarities: Floats = 0.5 ** self.costs(features).sum(axis=1)
        return similarities


def family_numbers(described: dict[str, NDArray[np.float32]]) -> NDArray[np.int64]:
    return np.repeat(np.arange(len(described)), [len(part) for part in described.values()])


class ImageComparer(LookupComparer):
    def __init__(self, table: Table, attribute: Attribute, families: tuple[str, ...]) -> None:
        super().__init__(table, attribute)
        self.families = families
        blank = image_features(np.zeros((1, 1, 3), np.uint8))
        self.numbers = family_numbers({name: blank[name] for name in families})

    def _features(self, table: Table, key: str) -> Floats:
        item: Item | None = table.resources.item("features", key)
        if item is None:
            raise CaseBaseError(f"{self.attribute.name}: the base lacks the image {key!r}.")
        return np.concatenate([item.arrays[name] for name in self.families], dtype=np.float64)

    def _by_level(self, table: Table) -> Floats:
        """The features of each image that the table uses, and a last row of NaN for unknown."""
        column = table[self.attribute.name]
        features = np.zeros((len(column.levels) + 1, len(self.numbers)))
        features[-1] = np.nan
        for code in np.flatnonzero(column.counts).tolist():
            features[code] = self._features(table, column.levels[code])
        return features

    @cached_property
    def likeness(self) -> Likeness:
        stored = self._by_level(self.table)[:-1]
        used = sorted(np.flatnonzero(self.column.counts), key=self.column.levels.__getitem__)
        return Likeness(stored, self.numbers, stored[used])

    def _asked(self, queries: Table, query: int) -> Floats:
        return self._features(queries, str(queries[self.attribute.name].value(query)))

    def similarities(self, queries: Table, query: int) -> Floats:
        return self.likeness.to(self._asked(queries, query))

    def explain(self, queries: Table, query: int, position: int) -> str:
        if not (self.column.known[position] and queries[self.attribute.name].known[query]):
            return ""
        costs = self.likeness.costs(self._asked(queries, query), int(self.column.data[position]))
        alike = 0.5 ** (np.bincount(self.numbers, costs) * len(self.families))
        return ", ".join(f"{n} {value:.2f}" for n, value in zip(self.families, alike, strict=True))

    def vectors(self, table: Table) -> Floats:
        """Standardised, and scaled so that the image counts as a few columns, not hundreds."""
        likeness = self.likeness
        features = self._by_level(table)[table[self.attribute.name].data] * likeness.scaling
        used = likeness.stored[self.column.counts > 0]
        vectors: Floats = (features - used.sum(axis=0) / max(len(used), 1)) * likeness.weights**0.5
        return vectors


@dataclass(frozen=True)
class Appearance:
    """Colour and texture."""

    families: ClassVar[tuple[str, ...]] = ("colour", *_TEXTURE)

    def bind(self, table: Table, attribute: Attribute, scale: Scale | None) -> ImageComparer:
        return ImageComparer(table, attribute, self.families)


class Texture(Appearance):
    """Texture alone, whatever the colour, brightness and contrast."""

    families = _TEXTURE


class Colour(Appearance):
    """Colour alone."""

    families = ("colour",)


DEFAULT = "appearance"
MEASURES = {"appearance": Appearance, "texture": Texture, "colour": Colour}
