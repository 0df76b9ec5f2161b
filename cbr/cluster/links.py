"""Must-links and cannot-links between the positions of a table."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError

Ints = NDArray[np.int64]
#: Gives the name by which a message calls the case at a position.
Namer = Callable[[int], str]


class Contradiction(CaseBaseError):
    """Must-links join two cases that a cannot-link parts. `chain` leads from one to the other."""

    def __init__(self, chain: list[str]) -> None:
        self.chain = chain
        joined = " = ".join(chain if len(chain) > 1 else chain * 2)
        super().__init__(
            f"The constraints contradict each other: {joined}, but {chain[0]} ≠ {chain[-1]}. "
            "Remove one of them, or give it a confidence below 1."
        )

    def __reduce__(self) -> Any:
        return type(self), (self.chain,)


@dataclass(frozen=True)
class Links:
    """Pairs of positions. A link with a confidence of 1 is hard: it may never be broken."""

    first: Ints
    second: Ints
    must: NDArray[np.bool_]
    confidence: NDArray[np.float64]

    @classmethod
    def of(cls, links: Iterable[tuple[int, int, bool, float]] = ()) -> "Links":
        first, second, must, confidence = np.array(list(links), np.float64).reshape(-1, 4).T
        return cls(first.astype(np.int64), second.astype(np.int64), must > 0, confidence.copy())

    @classmethod
    def from_pairs(
        cls, must: Iterable[Sequence[float]], cannot: Iterable[Sequence[float]], size: int
    ) -> "Links":
        """From (position, position) or (position, position, confidence), among `size` cases."""
        checked = [_checked(pair, True, size) for pair in must]
        return cls.of(checked + [_checked(pair, False, size) for pair in cannot])

    def __len__(self) -> int:
        return len(self.first)

    @property
    def hard(self) -> NDArray[np.bool_]:
        return self.confidence >= 1

    @property
    def cases(self) -> Ints:
        """The positions that any link touches, in order."""
        return np.union1d(self.first, self.second)

    def together(self, doubt: float) -> NDArray[np.float64]:
        """For each link, the chance that its cases share a cluster, with at least some `doubt`."""
        sure = (1 + self.confidence) / 2 - doubt * self.confidence
        return np.where(self.must, sure, 1 - sure)

    def only(self, chosen: Any) -> "Links":
        """Some of the links."""
        return Links(*(array[chosen] for array in vars(self).values()))

    def added_to(self, earlier: "Links") -> "Links | None":
        """The links that `earlier` lacks; None if any of those has been withdrawn."""
        now, before = (
            set(zip(*(array.tolist() for array in vars(links).values()), strict=True))
            for links in (self, earlier)
        )
        return Links.of(sorted(now - before)) if now >= before else None

    def take(self, positions: Any) -> "Links":
        """The links within `table.take(positions)`, in that table's positions."""
        kept = np.asarray(positions)
        kept = np.flatnonzero(kept) if kept.dtype == np.bool_ else kept.astype(np.int64)
        new = np.full(max(kept.max(initial=0), self.cases.max(initial=0)) + 1, -1)
        new[kept] = np.arange(len(kept))
        moved = Links(new[self.first], new[self.second], self.must, self.confidence)
        return moved.only((moved.first >= 0) & (moved.second >= 0))

    def broken(self, labels: NDArray[Any]) -> NDArray[np.bool_]:
        broken: NDArray[np.bool_] = (labels[self.first] == labels[self.second]) != self.must
        return broken

    def blocks(self, size: int) -> Ints:
        """For each of `size` cases, the lowest position that hard must-links join it to."""
        joined = self.only(self.must & self.hard)
        lowest = np.arange(size)
        while (lowest[joined.first] != lowest[joined.second]).any():
            ends = lowest[joined.first], lowest[joined.second]
            np.minimum.at(lowest, np.maximum(*ends), np.minimum(*ends))
            while (lowest != (further := lowest[lowest])).any():
                lowest = further
        return lowest

    def chain(self, start: int, end: int) -> list[int]:
        """The shortest way along hard must-links between two cases of one block."""
        joined = self.only(self.must & self.hard)
        beside: dict[int, list[int]] = {}
        for a, b in zip(joined.first.tolist(), joined.second.tolist(), strict=True):
            beside.setdefault(a, []).append(b)
            beside.setdefault(b, []).append(a)
        towards_end, waiting = {end: end}, deque([end])
        while start not in towards_end:
            case = waiting.popleft()
            fresh = [other for other in beside[case] if other not in towards_end]
            towards_end.update(dict.fromkeys(fresh, case))
            waiting.extend(fresh)
        chain = [start]
        while chain[-1] != end:
            chain.append(towards_end[chain[-1]])
        return chain

    def check(self, size: int, name: Namer = str) -> None:
        """Refuse a hard cannot-link inside a block, with the chain that joins its cases."""
        blocks = self.blocks(size)
        inside = self.hard & ~self.must & (blocks[self.first] == blocks[self.second])
        for link in np.flatnonzero(inside)[:1]:
            chain = self.chain(int(self.first[link]), int(self.second[link]))
            raise Contradiction([name(case) for case in chain])


def _checked(pair: Any, must: bool, size: int) -> tuple[int, int, bool, float]:
    kind = "must_link" if must else "cannot_link"
    try:
        first, second, confidence = map(float, pair if len(pair) == 3 else (*pair, 1))
    except (TypeError, ValueError):
        raise CaseBaseError(
            f"{kind} takes pairs of row positions, each with an optional confidence, not {pair!r}."
        ) from None
    if not all(0 <= position < size and position % 1 == 0 for position in (first, second)):
        raise CaseBaseError(f"{kind} {pair!r}: row positions run from 0 to {size - 1}.")
    return int(first), int(second), must, checked_confidence(confidence)


def checked_confidence(confidence: float) -> float:
    if not 0 < confidence <= 1:
        raise CaseBaseError(f"A confidence is above 0 and at most 1 (hard), not {confidence:g}.")
    return float(confidence)
