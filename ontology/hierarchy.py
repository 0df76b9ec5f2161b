"""An ontology in the form that a case base keeps: arrays and JSON. Concepts are numbered."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ontology.names import WAYS, name_key

Ints = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class Restriction:
    """What a concept says of one property: the values that it takes, or their bounds."""

    concept: int
    #: The property's id and labels.
    names: list[str]
    #: Such as [">=", 18].
    bounds: list[tuple[str, float]] = field(default_factory=list)
    literals: list[str] = field(default_factory=list)
    concepts: list[int] = field(default_factory=list)
    negated: bool = False


def pack_texts(texts: list[str]) -> NDArray[np.uint8]:
    return np.frombuffer("".join(f"{t}\n" for t in texts).encode(errors="replace"), np.uint8)


def spans(starts: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """For some rows of a ragged array: each entry's place in it, and its row among the chosen."""
    sizes = starts[chosen + 1] - starts[chosen]
    rows = np.repeat(np.arange(len(chosen)), sizes)
    return np.arange(len(rows)) + (starts[chosen] - (np.cumsum(sizes) - sizes))[rows], rows


class Ontology:
    """A hierarchy without cycles, the names of its concepts, and what it forbids."""

    def __init__(self, meta: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> None:
        self.meta, self.arrays = meta, arrays
        #: Each concept's ancestors, itself included, and the fewest steps up to each.
        self.starts: Ints = arrays["starts"]
        self.ancestry: Ints = arrays["ancestry"]
        self.steps: Ints = arrays["steps"]
        #: The longest path from a root, which has depth 1.
        self.depths: Ints = arrays["depths"]
        self.obsolete: NDArray[np.bool_] = arrays["obsolete"]
        self._lexicons: dict[str, dict[str, tuple[int, ...]]] = {}

    @classmethod
    def empty(cls) -> "Ontology":
        names = ["ancestry", "steps", "depths", "titles", *WAYS, *(f"{way} of" for way in WAYS)]
        arrays: dict[str, NDArray[Any]] = {name: np.zeros(0, np.uint8) for name in names}
        arrays |= {"starts": np.zeros(1, np.int64), "obsolete": np.zeros(0, np.bool_)}
        return cls({"disjoint": [], "restrictions": [], "notes": []}, arrays)

    def __len__(self) -> int:
        return len(self.depths)

    def _texts(self, name: str) -> list[str]:
        return self.arrays[name].tobytes().decode().split("\n")[:-1]

    @cached_property
    def ids(self) -> list[str]:
        return self._texts("id")

    @cached_property
    def number_of(self) -> dict[str, int]:
        return {identifier: concept for concept, identifier in enumerate(self.ids)}

    @cached_property
    def labels(self) -> list[str]:
        return self._texts("titles")

    def describe(self, concept: int) -> str:
        label, identifier = self.labels[concept], self.ids[concept]
        is_same = label.replace(" ", "").casefold() == identifier.replace("_", "").casefold()
        return label if is_same else f"{label} ({identifier})"

    def names(self, way: str) -> list[tuple[str, int]]:
        """Each name of one of the `WAYS`, with its concept."""
        return list(zip(self._texts(way), self.arrays[f"{way} of"].tolist(), strict=True))

    def lexicon(self, way: str) -> dict[str, tuple[int, ...]]:
        """The concepts of each name, by its `name_key`."""
        if way not in self._lexicons:
            lexicon: dict[str, tuple[int, ...]] = {}
            for name, concept in self.names(way):
                if concept not in (found := lexicon.get(key := name_key(name), ())):
                    lexicon[key] = (*found, concept)
            self._lexicons[way] = lexicon
        return self._lexicons[way]

    @cached_property
    def systems(self) -> dict[str, dict[str, tuple[int, ...]]]:
        """For each prefix of an id or a cross-reference, such as icd9cm, its codes' concepts."""
        systems: dict[str, dict[str, tuple[int, ...]]] = {}
        for way in ("cross-reference", *WAYS[2::-1]):
            for key, concepts in self.lexicon(way).items():
                prefix, colon, code = key.partition(":")
                if colon and not code.startswith("/"):
                    systems.setdefault(prefix, {})[code] = concepts
        return systems

    def ancestors(self, concept: int) -> Ints:
        return self.ancestry[self.starts[concept] : self.starts[concept + 1]]

    def parents(self, concept: int) -> list[int]:
        steps = self.steps[self.starts[concept] : self.starts[concept + 1]]
        return [int(parent) for parent in self.ancestors(concept)[steps == 1]]

    def descendants(self, concept: int) -> Ints:
        """The concept and all below it."""
        return np.searchsorted(self.starts, np.flatnonzero(self.ancestry == concept), "right") - 1

    def children(self, concept: int | None = None) -> list[int]:
        """The concepts directly below one; without one, the roots."""
        if concept is None:
            found = np.flatnonzero((self.depths == 1) & ~self.obsolete)
        else:
            places = np.flatnonzero((self.ancestry == concept) & (self.steps == 1))
            found = np.searchsorted(self.starts, places, "right") - 1
        return [int(child) for child in found]

    @cached_property
    def sizes(self) -> Ints:
        """How many descendants each concept has, itself included."""
        return np.bincount(self.ancestry, minlength=len(self))

    @property
    def disjoint(self) -> list[list[int]]:
        """Groups of concepts, no two of which hold together."""
        return list(self.meta["disjoint"])

    @property
    def restrictions(self) -> list[Restriction]:
        return [Restriction(**stored) for stored in self.meta["restrictions"]]

    @property
    def notes(self) -> list[str]:
        """What a user should know about how the file was read."""
        return list(self.meta["notes"])
