"""The multilayer perceptron as a reuse method."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from casebases.table import Table
from cbr.retrieve.outcomes import Outcomes
from cbr.reuse.methods.encoding import Vectoriser
from cbr.reuse.methods.network import Activation, Examples, Network, Training
from cbr.reuse.methods.protocol import Floats, Method, labels_of, patient_folds

#: One patient in so many is held back to say when to stop.
_HELD_BACK = 7
#: With fewer patients, those held back would be too few to judge by.
_FEWEST_PATIENTS = 50


@dataclass
class Mlp(Method):
    """Once fitted: `vectoriser(table)` gives the inputs of `network`, and `history` its epochs."""

    layers: Annotated[NonNegativeInt, Field(le=32)] = 1
    neurons: Annotated[PositiveInt, Field(le=4096)] = 32
    activation: Activation = "relu"
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    #: By default 32, and more in a large base.
    batch_size: PositiveInt | None = None
    epochs: PositiveInt = 200
    early_stopping: bool = True
    #: Epochs without a better held-back loss before it stops.
    patience: PositiveInt = 15
    class_weights: Literal["none", "balanced"] = "none"
    learning_rate: PositiveFloat = 0.003
    #: The penalty on the squared weights, against the summed loss.
    penalty: NonNegativeFloat = 0.5
    #: Whether an attribute with gaps also gets an input that marks them.
    flags: bool = True
    seed: int = 0

    def learn(self, table: Table, outcomes: Outcomes) -> None:
        self.vectoriser = Vectoriser(table, self.flags)
        self._centre, self._spread = outcomes.values.mean(), outcomes.values.std() or 1.0
        self._class_weights = np.ones(max(len(self.classes), 2))
        if self.classes and self.class_weights == "balanced":
            counts = np.bincount(labels_of(outcomes), minlength=len(self.classes))
            self._class_weights = len(table) / np.count_nonzero(counts) / np.maximum(counts, 1)
        examples, held = self._examples(table, outcomes), None
        if self.early_stopping and len(np.unique(table.groups)) >= _FEWEST_PATIENTS:
            is_held = patient_folds(table.groups, _HELD_BACK, self.seed) == 0
            examples, held = _some(examples, ~is_held), _some(examples, is_held)
        self.network = self._train(examples, held)

    def watch(self, table: Table, outcomes: Outcomes) -> None:
        """Have `history` score these cases too, for a learning curve. They steer nothing."""
        self._watched = table, outcomes

    def _examples(self, table: Table, outcomes: Outcomes) -> Examples:
        labels, weights = labels_of(outcomes), np.ones(len(table))
        if self.classes:
            targets = np.eye(max(len(self.classes), 2))[labels]
            weights = self._class_weights[labels]
        else:
            targets = ((labels - self._centre) / self._spread)[:, None]
        inputs = self.vectoriser(table)
        return inputs.astype(np.float32), targets.astype(np.float32), weights.astype(np.float32)

    def _train(self, examples: Examples, held: Examples | None) -> Network:
        size, width = examples[0].shape
        training = Training(
            [width, *[self.neurons] * self.layers, examples[1].shape[1]],
            self.activation,
            self.dropout,
            self.penalty / size,
            self.learning_rate,
            np.random.default_rng(self.seed),
        )
        scored = {"held_back": held} if held else {}
        if hasattr(self, "_watched"):
            scored |= {"train": examples, "test": self._examples(*self._watched)}
        self.history: dict[str, list[float]] = {}
        best, lowest, waited = training.flat, np.inf, 0
        for _ in range(self.epochs):
            training.epoch(examples, self.batch_size or int(np.clip(size // 64, 32, 512)))
            for part, some in scored.items():
                loss, accuracy = training.network.judge(some)
                self.history.setdefault(f"{part}_loss", []).append(loss)
                self.history.setdefault(f"{part}_accuracy", []).append(accuracy)
            if held:
                waited += 1
                if (loss := self.history["held_back_loss"][-1]) < lowest - 1e-4:
                    best, lowest, waited = training.flat.copy(), loss, 0
                if waited >= self.patience:
                    break
        return training.unpack(best.astype(np.float64))

    def predict(self, table: Table) -> Floats:
        outputs = self.network.outputs(self.vectoriser(table))
        if len(self.classes) == 1:
            return np.ones((len(table), 1))
        return outputs if self.classes else outputs[:, 0] * self._spread + self._centre


def _some(examples: Examples, chosen: Any) -> Examples:
    inputs, targets, weights = examples
    return inputs[chosen], targets[chosen], weights[chosen]
