"""LMS-pruning: a network without some inputs, which it estimates from the rest instead."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.table import Table
from cbr.evaluation.proportions import Measured, proportion
from cbr.explain.variants import Floats
from cbr.learn.ranking import backward_search
from cbr.progress import Progress, silent
from cbr.reuse.methods.network import Network


class Pruner:
    """Prunes a network by least squares over its training `inputs`."""

    def __init__(self, network: Network, inputs: Floats) -> None:
        self.network, self.mean = network, inputs.mean(axis=0)
        self.scatter = (inputs - self.mean).T @ (inputs - self.mean)

    def keeping(self, kept: NDArray[np.bool_]) -> Network:
        """The network over the `kept` inputs. It acts as if the others were their regressions."""
        among, across = self.scatter[np.ix_(kept, kept)], self.scatter[np.ix_(kept, ~kept)]
        # A category's indicators add up to 1, so the equations may have many solutions.
        slopes = np.linalg.lstsq(among, across, rcond=1e-10)[0]
        intercepts = self.mean[~kept] - self.mean[kept] @ slopes
        (into, *weights), (bias, *biases) = self.network.weights, self.network.biases
        return replace(
            self.network,
            weights=[into[kept] + slopes @ into[~kept], *weights],
            biases=[bias + intercepts @ into[~kept], *biases],
        )


@dataclass(frozen=True)
class PruningStep:
    #: How many attributes are left.
    kept: int
    #: None for the whole network.
    dropped: str | None
    training_correctness: float
    #: On held-out cases, which have no say in what is dropped.
    correctness: Measured


@dataclass(frozen=True)
class Pruning:
    steps: list[PruningStep]
    #: The fewest attributes whose training correctness is within a standard error of the best.
    chosen: list[str]


def prune_backwards(
    mlp: Any,
    training: tuple[Table, NDArray[Any]],
    held_out: tuple[Table, NDArray[Any]],
    progress: Progress = silent,
) -> Pruning:
    """Drop the most replaceable attribute of a fitted `Mlp`, again and again, without retraining.

    `training` and `held_out` are cases with their classes.
    """
    owners = np.array(mlp.vectoriser.owners)
    learned, tested = ((mlp.vectoriser(table), truth) for table, truth in (training, held_out))
    pruner, left = Pruner(mlp.network, learned[0]), sorted(set(mlp.vectoriser.owners))

    def judge(names: Any, inputs: Floats, truth: Any) -> tuple[int, float]:
        """How many are right, and the mean probability of the true class."""
        kept = np.isin(owners, names)
        outputs = pruner.keeping(kept).outputs(inputs[:, kept])
        belief = float(outputs[np.arange(len(truth)), truth].mean())
        return int((outputs.argmax(axis=1) == truth).sum()), belief

    # The probability is below one case's worth, so it only settles ties.
    search = backward_search(left, lambda names: sum(judge(names, *learned)), progress=progress)
    steps, subsets = [], []
    for dropped in (None, *(step.attribute for step in search.steps)):
        subsets.append(left := [name for name in left if name != dropped])
        correctness = proportion(judge(left, *tested)[0], len(tested[1]))
        assert correctness is not None
        right = judge(left, *learned)[0] / len(learned[1])
        steps.append(PruningStep(len(left), dropped, right, correctness))
    best = max(step.training_correctness for step in steps)
    enough = best - np.sqrt(best * (1 - best) / len(learned[1]))
    last = max(at for at, step in enumerate(steps) if step.training_correctness >= enough)
    return Pruning(steps, subsets[last])
