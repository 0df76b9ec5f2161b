"""Which pairs to ask an expert about.

A case whose cluster is in doubt is paired with a sure member of its likeliest cluster. The answer
then settles the case outright, where that to a random pair only ties two doubts together.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

from casebases.errors import CaseBaseError
from cbr.cluster.assign import Blocks
from cbr.cluster.colouring import can_colour, components
from cbr.cluster.fit import Grouping
from cbr.cluster.links import Links
from cbr.cluster.metric import beliefs
from cbr.cluster.rule import chances
from cbr.cluster.space import Points
from cbr.similarity.comparers import Floats

#: Doubts are blurred, in log-odds, so that the questions vary: by most while the metric is young.
_BLUR, _EARLY_BLUR, _EARLY = 0.5, 1.0, 30
#: How often any case at all is asked about, since the clusters may be sure of it and wrong.
_SPOT_CHECKS = 0.15
_STEPS = 5_000
#: An outlier is in doubt whatever its scores: it ranks as a case with these log-odds.
_OUTLIER_MARGIN = 1.0


def suggest_pairs(
    points: Points,
    links: Links,
    grouping: Grouping,
    count: int,
    skip: Iterable[tuple[int, int]] = (),
) -> list[tuple[int, int, float]]:
    """Pairs of positions, the most useful first, each with its chance of being a must-link.

    None has a constraint, is in `skip`, or follows from the hard constraints and the number of
    clusters.
    """
    if count < 1:
        raise CaseBaseError(f"Ask for 1 pair or more, not {count}.")
    blocks = Blocks(links, points.size)
    believed = beliefs(blocks.sums(grouping.rule.scores(points)), blocks.between)
    # Each block is shown by its most typical case.
    own = grouping.own_distances(points, believed.argmax(axis=1)[blocks.of])
    gaps = points.gaps.mean(axis=1)
    by_type = np.lexsort((own, gaps))
    faces = by_type[np.unique(blocks.of[by_type], return_index=True)[1]]
    usable = gaps[faces] < 1
    outlying = grouping.labels[faces] < 0
    asked = {frozenset(blocks.of[list(pair)].tolist()) for pair in skip}
    asked |= set(
        map(
            frozenset,
            zip(blocks.between.first.tolist(), blocks.between.second.tolist(), strict=True),
        )
    )
    questions, shares, found = _Questions(blocks, grouping.k), chances(believed), []
    for a, b in _candidates(
        blocks, believed, own[faces] + gaps[faces] * own.max(), usable, outlying
    ):
        if frozenset((a, b)) not in asked and questions.admit(a, b):
            found.append((int(faces[a]), int(faces[b]), float(shares[a] @ shares[b])))
            if len(found) == count:
                break
    return found


def _candidates(
    blocks: Blocks, believed: Floats, oddness: Floats, usable: np.ndarray, outlying: np.ndarray
) -> Iterator[tuple[int, int]]:
    if believed.shape[1] < 2:
        return
    wishes, margins = np.argsort(-believed), np.diff(np.sort(believed)[:, -2:])[:, 0]
    margins[outlying] = np.minimum(margins[outlying], _OUTLIER_MARGIN)
    known = np.bincount(blocks.of) + np.bincount(
        list(blocks.apart), list(map(len, blocks.apart.values())), blocks.count
    )
    sure = chances(believed).max(axis=1) > 0.9
    best = np.lexsort((oddness, -known, ~sure, ~usable))
    labels, firsts = np.unique(wishes[best, 0], return_index=True)
    anchors = dict(zip(labels.tolist(), best[firsts].tolist(), strict=True))
    width = _BLUR + _EARLY_BLUR / (1 + len(blocks.links) / _EARLY)
    random = np.random.default_rng(len(blocks.links))
    order = np.lexsort((margins - random.gumbel(0, width, blocks.count), ~usable))
    anyone = random.permutation(np.where(usable, np.arange(blocks.count), order[0]))
    turns = np.column_stack(
        [np.where(random.random(blocks.count) < _SPOT_CHECKS, anyone, order), order]
    )
    doubted = turns.ravel().tolist()
    yield from combinations(anchors.values(), 2)
    for choices in (slice(2), slice(2, None)):
        for block in doubted:
            for label in wishes[block, choices].tolist():
                if anchors.get(label, block) != block:
                    yield block, anchors[label]


class _Questions:
    """Admits pairs of blocks whose answer is open."""

    def __init__(self, blocks: Blocks, k: int) -> None:
        self.graph, self.k = blocks.apart, k
        self.parts = components(self.graph)
        self.part_of = {node: place for place, part in enumerate(self.parts) for node in part}
        #: Joins the parts, and the lone blocks, that admitted pairs will connect.
        self.joined: dict[int, int] = {}
        self.subjects: set[int] = set()

    def _group(self, block: int) -> int:
        group = next(iter(self.parts[self.part_of[block]])) if block in self.part_of else block
        while group in self.joined:
            group = self.joined[group]
        return group

    def admit(self, a: int, b: int) -> bool:
        if a in self.subjects:
            return False
        groups = self._group(a), self._group(b)
        if groups[0] != groups[1]:
            self.joined[groups[0]] = groups[1]
        elif self.k == 2 or not self._is_open(a, b):
            return False
        self.subjects.add(a)
        return True

    def _is_open(self, a: int, b: int) -> bool:
        """Whether both answers can be met, for two blocks that cannot-links connect."""
        if a not in self.part_of or self.part_of[a] != self.part_of.get(b):
            return False
        graph = {node: self.graph[node] for node in self.parts[self.part_of[a]]}
        parted = graph | {a: graph[a] | {b}, b: graph[b] | {a}}
        merged = graph | {other: graph[other] - {b} | {a} for other in graph[b]}
        merged[a] = graph[a] | merged.pop(b)
        return all(can_colour(answered, self.k, _STEPS) for answered in (parted, merged))
