"""Everything in a case base that is not a record: JSON and arrays, never code."""

import io
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

#: The collections that hold what is in a photo or a recording, under the key in its cell.
MEDIA, FEATURES = "media", "features"


@dataclass(frozen=True)
class Item:
    """A model, an ontology, a photo, a constraint: one member of a named collection."""

    meta: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)


class Resources(Protocol):
    """Where a table finds the ontologies and media that its cells refer to."""

    def item(self, collection: str, name: str) -> Item | None: ...


@dataclass
class HeldItems:
    """Items in memory, such as a query's photo, in front of those of a case base."""

    behind: Resources | None = None
    held: dict[tuple[str, str], Item] = field(default_factory=dict)

    def item(self, collection: str, name: str) -> Item | None:
        found = self.held.get((collection, name))
        return self.behind.item(collection, name) if found is None and self.behind else found


def pack_arrays(arrays: dict[str, NDArray[Any]]) -> bytes:
    """Arrays in NumPy's `.npy` form, end to end, in the order of their names."""
    buffer = io.BytesIO()
    for array in arrays.values():
        np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def unpack_arrays(names: list[str], packed: bytes) -> dict[str, NDArray[Any]]:
    buffer = io.BytesIO(packed)
    return {name: np.load(buffer, allow_pickle=False) for name in names}
