"""Quinlan's C4.5 on arrays: growing, pruning and predicting."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.reuse.methods.c45_split import (
    TINY,
    branch_of,
    descend,
    divide,
    estimated_errors,
    score_categories,
    score_numbers,
)
from cbr.reuse.methods.protocol import Floats

#: A recursive step, run by `_run` so that no depth of tree can overflow Python's stack.
Step = Generator[Any, Any, Any]
#: A simpler tree is preferred when its estimated errors are within this of the other's.
_SLACK = 0.1


class Cases(NamedTuple):
    """The cases that reach a node; one that lacked a value above it arrives in part."""

    rows: NDArray[np.int64]
    weights: Floats

    def down(self, branches: NDArray[Any], branch: int, share: float) -> "Cases":
        return Cases(*descend(branches, *self, branch, share))


@dataclass
class Node:
    """A test. Its branches are leaves, except those in `children`."""

    column: int
    #: NaN for a category, which has a branch for each level.
    threshold: float
    #: [branches, classes]: the training weight that went down each branch.
    counts: Floats = field(default_factory=lambda: np.empty((0, 0)))
    children: dict[int, "Node"] = field(default_factory=dict)
    errors: float = 0.0

    def walk(self) -> Iterator["Node"]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting.extend(node.children.values())


def _run(step: Step) -> Any:
    stack, result = [step], None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as stop:
            stack.pop()
            result = stop.value
    return result


class Grower:
    """`columns` has a row for each attribute; `sizes` gives its levels, or 0 for a number."""

    def __init__(
        self,
        columns: Floats,
        sizes: NDArray[np.int64],
        labels: NDArray[np.int64],
        classes: int,
        least: float,
        confidence: float,
        prune: bool,
    ) -> None:
        self.columns, self.sizes, self.labels, self.classes = columns, sizes, labels, classes
        self.least, self.prune = float(least), prune
        self._limit = float(confidence), NormalDist().inv_cdf(1 - confidence)
        numbers, categories = np.flatnonzero(sizes == 0), np.flatnonzero(sizes)
        self._codes = np.nan_to_num(columns[categories], nan=-1).astype(np.int32)
        self._levels, self._order = sizes[categories], np.r_[numbers, categories]
        self._keys = np.full((len(numbers), len(labels)), -1 << 32, np.int64)
        self._distinct: dict[int, Floats] = {}
        start = 0
        for keys, column in zip(self._keys, numbers.tolist(), strict=True):
            known = ~np.isnan(columns[column])
            self._distinct[column], places = np.unique_inverse(columns[column, known])
            keys[known] = (start + places) << 32
            start += len(self._distinct[column])
        self._values = np.concatenate([[], *self._distinct.values()])
        # Closer values are not told apart. The gap shrinks for tiny units, such as volts.
        spans = [np.ptp(values) if len(values) else 0 for values in self._distinct.values()]
        self._gaps = np.minimum(1e-5, 1e-3 * np.array(spans, np.float64))
        self._scratch = np.zeros((max(sizes.max(), 1) + 1, classes))
        # A category with nearly a level for each case would drag the mean gain up.
        ordinary = sizes < 0.3 * len(labels)
        self._ordinary = ordinary if ordinary.any() else ~ordinary

    def tree(self) -> Node | None:
        """The root, or None when the tree is one leaf."""
        everyone = Cases(np.arange(len(self.labels)), np.ones(len(self.labels)))
        root: Node | None = _run(self._grow(everyone))[0]
        return root

    def _choose(self, cases: Cases) -> Node | None:
        rows, weights = cases
        shared = self.labels[rows], weights, self.least, self._scratch
        found, numbers = np.full((len(self.sizes), 3), np.nan), len(self._keys)
        if numbers:
            keys = self._keys.take(rows, axis=1)
            keys |= np.arange(len(rows))
            keys.sort(axis=1)
            score_numbers(keys, self._values, self._gaps, *shared, found[:numbers])
        if len(self._codes):
            score_categories(self._codes, self._levels, rows, *shared, found[numbers:])
        scores = np.empty_like(found)
        scores[self._order] = found
        gains, ratios, midpoints = scores.T
        usual = gains[self._ordinary & ~np.isnan(gains)]
        if not len(usual):
            return None
        ratios = np.where(gains >= usual.sum() / len(usual) - 1e-3, ratios, 0)
        if (best := ratios.max()) <= TINY:
            return None
        column = int((ratios > best - TINY).argmax())
        if self.sizes[column]:
            return Node(column, np.nan)
        distinct = self._distinct[column]
        # The midpoint of 0.1 and 0.7 falls a hair under 0.4.
        midpoint = midpoints[column] + self._gaps[list(self._distinct).index(column)] / 10
        return Node(column, float(distinct[distinct.searchsorted(midpoint, "right") - 1]))

    def _divide(self, node: Node, cases: Cases) -> tuple[NDArray[np.int64], Floats, Floats]:
        """Each case's branch, each branch's share of the known weight, and its class weights."""
        branches = branch_of(self.columns[node.column], node.threshold, cases.rows)
        counts = np.zeros((self.sizes[node.column] or 2, self.classes))
        return branches, divide(branches, *cases, self.labels, counts), counts

    def _grow(self, cases: Cases) -> Step:
        """The pruned subtree, and the training errors that it made before pruning."""
        if (node := self._choose(cases)) is None:
            return None, None
        branches, shares, node.counts = self._divide(node, cases)
        totals = node.counts.sum(axis=1)
        wrong = totals - node.counts.max(axis=1)
        for branch in np.flatnonzero((wrong > TINY) & (totals >= 2 * self.least - TINY)).tolist():
            child, mistakes = yield self._grow(cases.down(branches, branch, shares[branch]))
            if mistakes is not None:
                wrong[branch] = mistakes
            if child:
                node.children[branch] = child
        mistakes = wrong.sum()
        if mistakes >= totals.sum() - node.counts.sum(axis=0).max() - 1e-3:
            return None, mistakes
        return (yield self._pruned(node, cases)) if self.prune else node, mistakes

    def _pruned(self, node: Node, cases: Cases) -> Step:
        """A leaf (None), the heaviest branch or the node itself, whose children are pruned."""
        errors = estimated_errors(node.counts, *self._limit)
        for branch, child in node.children.items():
            errors[branch] = child.errors
        node.errors = float(errors.sum())
        as_leaf = estimated_errors(node.counts.sum(axis=0, keepdims=True), *self._limit)[0]
        totals = node.counts.sum(axis=1)
        heaviest = node.children.get(int(np.flatnonzero(totals > totals.max() - TINY)[-1]))
        raised = self._errors_given(heaviest, cases) if heaviest else as_leaf
        if as_leaf <= min(node.errors, raised) + _SLACK + TINY:
            return None
        if heaviest and raised <= node.errors + _SLACK + TINY:
            return (yield self._refilled(heaviest, cases))
        return node

    def _errors_given(self, top: Node, cases: Cases) -> float:
        total, waiting = 0.0, [(top, cases)]
        while waiting:
            node, cases = waiting.pop()
            branches, shares, counts = self._divide(node, cases)
            for branch, child in node.children.items():
                waiting.append((child, cases.down(branches, branch, shares[branch])))
                counts[branch] = 0
            total += sum(estimated_errors(counts, *self._limit).tolist())
        return total

    def _refilled(self, node: Node, cases: Cases) -> Step:
        branches, shares, node.counts = self._divide(node, cases)
        children = {}
        for branch, child in node.children.items():
            children[branch] = yield self._refilled(
                child, cases.down(branches, branch, shares[branch])
            )
        node.children = {branch: child for branch, child in children.items() if child}
        return (yield self._pruned(node, cases))


def tree_probabilities(root: Node, columns: Floats) -> Floats:
    """A case that lacks a tested value goes down every branch, in proportion to its weight."""
    size = columns.shape[1]
    result = np.zeros((size, root.counts.shape[1]))
    waiting = [(root, Cases(np.arange(size), np.ones(size)))]
    while waiting:
        node, cases = waiting.pop()
        branches = branch_of(columns[node.column], node.threshold, cases.rows)
        totals = node.counts.sum(axis=1)
        shares = totals / totals.sum()
        # A branch that no training case took answers as its parent would.
        leaves = np.where(totals[:, None] > 0, node.counts, node.counts.sum(axis=0))
        leaves /= leaves.sum(axis=1, keepdims=True)
        for branch, child in node.children.items():
            leaves[branch] = 0
            if len((going := cases.down(branches, branch, shares[branch])).rows):
                waiting.append((child, going))
        result[cases.rows] += (
            cases.weights[:, None] * np.vstack([leaves, shares @ leaves])[branches]
        )
    return result
