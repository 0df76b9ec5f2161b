"""C4.5 as a reuse method, and its tree as rules."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat

from casebases.table import Table
from casebases.values import show_value
from cbr.retrieve.outcomes import Outcomes
from cbr.reuse.methods.c45_tree import Grower, Node, tree_probabilities
from cbr.reuse.methods.encoding import Codes
from cbr.reuse.methods.protocol import Floats, Method, labels_of
from cbr.similarity.cuts import mdl_cuts


@dataclass(frozen=True)
class Rule:
    """One leaf. Its weights are fractional where training cases lacked a tested value."""

    conditions: list[str]
    outcome: str
    cases: float
    errors: float

    def __str__(self) -> str:
        premise = f"IF {' AND '.join(self.conditions)} THEN" if self.conditions else "ALWAYS"
        counts = f"{round(self.cases, 1):g} cases, {round(self.errors, 1):g} wrong"
        return f"{premise} {self.outcome} ({counts})"


@dataclass
class C45(Method):
    """Gain ratio, fractional missing values, and pessimistic pruning with subtree raising."""

    predicts_numbers = False
    #: Lower values prune harder.
    confidence: Annotated[float, Field(gt=0, le=0.5)] = 0.25
    #: At least two branches of a test must hold this many cases.
    min_cases: PositiveFloat = 2
    prune: bool = True

    def learn(self, table: Table, outcomes: Outcomes) -> None:
        # C4.5 gives a tie between two tests to the earlier column.
        self._codes = Codes(table, by_name=False)
        self._schema, labels = table.schema, labels_of(outcomes)
        self._counts = np.bincount(labels, minlength=len(self.classes)).astype(np.float64)
        columns, sizes = self._training_columns(self._codes(table), labels)
        settings = self.min_cases, self.confidence, self.prune
        self.root = Grower(columns, sizes, labels, len(self.classes), *settings).tree()

    def _training_columns(self, columns: Floats, labels: np.ndarray) -> tuple[Floats, np.ndarray]:
        return columns, self._codes.sizes

    def _columns(self, columns: Floats) -> Floats:
        return columns

    def predict(self, table: Table) -> Floats:
        if self.root is None:
            return np.tile(self._counts / self._counts.sum(), (len(table), 1))
        return tree_probabilities(self.root, self._columns(self._codes(table)))

    @property
    def leaves(self) -> int:
        """Empty branches count too, as they do in Quinlan's program."""
        if self.root is None:
            return 1
        return sum(len(node.counts) - len(node.children) for node in self.root.walk())

    def rules(self) -> list[Rule]:
        """A rule for each leaf that training cases reached, the heaviest first."""
        if self.root is None:
            return [self._rule([], self._counts)]
        rules = []
        waiting: list[tuple[Node, dict[tuple[int, int], str]]] = [(self.root, {})]
        while waiting:
            node, above = waiting.pop()
            for branch in np.flatnonzero(node.counts.sum(axis=1)).tolist():
                # A later test of a number on the same side is the tighter one, and replaces it.
                path = above | {(node.column, branch): self._condition(node, branch)}
                if branch in node.children:
                    waiting.append((node.children[branch], path))
                else:
                    rules.append(self._rule(list(path.values()), node.counts[branch]))
        return sorted(rules, key=lambda rule: -rule.cases)

    def _rule(self, conditions: list[str], counts: Floats) -> Rule:
        cases = float(counts.sum())
        return Rule(conditions, self.classes[counts.argmax()], cases, cases - float(counts.max()))

    def _condition(self, node: Node, branch: int) -> str:
        name = self._codes.names[node.column]
        if levels := self._codes.levels[node.column]:
            return f"{name} = {self._shown(name, levels[branch])}"
        return self._number_condition(name, node, branch)

    def _number_condition(self, name: str, node: Node, branch: int) -> str:
        return f"{name} {'>' if branch else '<='} {self._shown(name, node.threshold)}"

    def _shown(self, name: str, value: float | str) -> str:
        if name in self._schema:
            return show_value(self._schema[name], value)
        return value if isinstance(value, str) else f"{value:.4g}"


@dataclass
class DiscretisedC45(C45):
    """C4.5 on numbers that are first cut into ranges by the MDL rule."""

    def _training_columns(self, columns: Floats, labels: np.ndarray) -> tuple[Floats, np.ndarray]:
        sizes = self._codes.sizes.copy()
        self._cuts = {c: mdl_cuts(columns[c], labels) for c in np.flatnonzero(sizes == 0).tolist()}
        sizes[list(self._cuts)] = [len(cuts) + 1 for cuts in self._cuts.values()]
        return self._columns(columns), sizes

    def _columns(self, columns: Floats) -> Floats:
        for column, cuts in self._cuts.items():
            values = columns[column]
            columns[column] = np.where(np.isnan(values), np.nan, cuts.searchsorted(values))
        return columns

    def _number_condition(self, name: str, node: Node, branch: int) -> str:
        cuts = self._cuts[node.column].round(10)
        if name in self._schema and self._schema[name].kind == "ordinal":
            cuts = np.floor(cuts)
        shown = [self._shown(name, cut) for cut in cuts.tolist()]
        if branch == len(cuts):
            return f"{name} > {shown[-1]}"
        return f"{f'{shown[branch - 1]} < ' if branch else ''}{name} <= {shown[branch]}"
