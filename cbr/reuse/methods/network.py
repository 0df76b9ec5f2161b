"""A multilayer perceptron on arrays: its forward pass, and training by Adam."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from cbr.reuse.methods.protocol import softmax

Activation = Literal["relu", "leaky-relu", "tanh", "logistic"]
Array = NDArray[Any]
#: Inputs, targets (one-hot rows, or one column for a number) and each case's weight.
Examples = tuple[Array, Array, Array]
_LEAK = 0.01
#: Each function, and its slope in terms of its own output.
ACTIVATIONS: dict[str, tuple[Any, Any]] = {
    "relu": (lambda z: np.maximum(z, 0), lambda a: a > 0),
    "leaky-relu": (lambda z: np.maximum(z, _LEAK * z), lambda a: np.maximum(np.sign(a), _LEAK)),
    "tanh": (np.tanh, lambda a: 1 - a * a),
    "logistic": (lambda z: 0.5 + 0.5 * np.tanh(0.5 * z), lambda a: a * (1 - a)),
}


@dataclass
class Network:
    """`weights[i]` is [inputs, outputs] of layer i. The last layer has an output for each class."""

    weights: list[Array]
    biases: list[Array]
    activation: Activation = "relu"

    def scores(self, inputs: Array) -> Array:
        """The outputs before the softmax."""
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            inputs = ACTIVATIONS[self.activation][0](inputs @ weights + biases)
        scores: Array = inputs @ self.weights[-1] + self.biases[-1]
        return scores

    def outputs(self, inputs: Array) -> Array:
        """Probabilities, or with a single output the number."""
        scores = self.scores(inputs)
        return softmax(scores) if scores.shape[1] > 1 else scores

    def judge(self, examples: Examples) -> tuple[float, float]:
        """The loss, and the accuracy (or r², for a standardised number)."""
        inputs, targets, weights = examples
        outputs = self.outputs(inputs)
        if targets.shape[1] == 1:
            error = float(np.mean((outputs - targets) ** 2))
            return error / 2, 1 - error
        losses = -np.log(np.maximum((outputs * targets).sum(axis=1), 1e-12))
        right = outputs.argmax(axis=1) == targets.argmax(axis=1)
        return float(np.average(losses, weights=weights)), float(right.mean())


@dataclass
class Training:
    """Weights that are being trained. They are views of one vector, so that Adam is a few calls."""

    sizes: list[int]
    activation: Activation
    dropout: float
    decay: float
    rate: float
    random: np.random.Generator
    steps: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        size = sum((inputs + 1) * outputs for inputs, outputs in pairwise(self.sizes))
        self.flat, self._slope, self._mean, self._square = np.zeros((4, size), np.float32)
        self.network, self._gradient = self.unpack(self.flat), self.unpack(self._slope)
        self._decays = np.zeros(size, np.float32)
        for weights, decays in zip(
            self.network.weights, self.unpack(self._decays).weights, strict=True
        ):
            bound = np.sqrt(6 / sum(weights.shape))
            weights[:] = self.random.uniform(-bound, bound, weights.shape)
            decays[:] = self.decay

    def unpack(self, flat: Array) -> Network:
        network, start = Network([], [], self.activation), 0
        for inputs, outputs in pairwise(self.sizes):
            layer = flat[start : start + (inputs + 1) * outputs].reshape(inputs + 1, outputs)
            network.weights.append(layer[:-1])
            network.biases.append(layer[-1])
            start += layer.size
        return network

    def epoch(self, examples: Examples, batch_size: int) -> None:
        """One pass over every example, in a random order."""
        order = self.random.permutation(len(examples[0]))
        inputs, targets, weights = (array[order] for array in examples)
        for start in range(0, len(order), batch_size):
            batch = slice(start, start + batch_size)
            self.gradient(inputs[batch], targets[batch], weights[batch])
            self._step()

    def gradient(self, inputs: Array, targets: Array, case_weights: Array) -> Network:
        """The slope of the mean loss, by backpropagation."""
        (function, slope_of), network = ACTIVATIONS[self.activation], self.network
        layers, slopes = [inputs], []
        for weights, biases in zip(network.weights[:-1], network.biases[:-1], strict=True):
            active = function(layers[-1] @ weights + biases)
            slope = slope_of(active)
            if self.dropout:
                kept = self.random.random(active.shape, np.float32) >= self.dropout
                scale = kept * np.float32(1 / (1 - self.dropout))
                active, slope = active * scale, slope * scale
            layers.append(active)
            slopes.append(slope)
        scores = layers[-1] @ network.weights[-1] + network.biases[-1]
        error = (softmax(scores) if scores.shape[1] > 1 else scores) - targets
        error *= case_weights[:, None] / len(inputs)
        for layer in reversed(range(len(layers))):
            np.matmul(layers[layer].T, error, out=self._gradient.weights[layer])
            error.sum(axis=0, out=self._gradient.biases[layer])
            if layer:
                error = (error @ network.weights[layer].T) * slopes[layer - 1]
        return self._gradient

    def _step(self) -> None:
        self.steps += 1
        self._slope += self._decays * self.flat
        self._mean += 0.1 * (self._slope - self._mean)
        # The tiny term keeps a dead unit's mean square from becoming a slow subnormal number.
        self._square += 0.001 * (self._slope * self._slope + 1e-20 - self._square)
        rate = self.rate * (1 - 0.999**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        self.flat -= rate * self._mean / (np.sqrt(self._square) + 1e-8)
        if self.steps % 50 == 0:
            for vector in (self.flat, self._mean):
                vector[np.abs(vector) < 1e-15] = 0
