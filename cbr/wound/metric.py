"""Learned weights: a small network that places cases so that near ones share a label.

Its class scores only train it and give context. Labels are voted by the retrieved cases.
"""

from dataclasses import dataclass

import numpy as np

from signals.grid import Array

DIMENSIONS = 12
_BATCH = 256


def _softmax(scores: Array) -> Array:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares: Array = raised / raised.sum(axis=-1, keepdims=True)
    return shares


@dataclass(frozen=True)
class Metric:
    centre: Array
    scaling: Array
    #: Features to hidden units, to `DIMENSIONS` coordinates, to class scores.
    first: Array
    first_bias: Array
    second: Array
    last: Array
    last_bias: Array

    def standardised(self, features: Array) -> Array:
        values: Array = (features - self.centre) * self.scaling
        return np.clip(values, -5, 5, out=values)

    def place(self, features: Array) -> Array:
        hidden = self.standardised(features) @ self.first + self.first_bias
        places: Array = np.maximum(hidden, 0) @ self.second
        return places

    def shares(self, features: Array) -> Array:
        return self.shares_at(self.place(features))

    def shares_at(self, places: Array) -> Array:
        return _softmax(places @ self.last + self.last_bias)


def fit_metric(
    features: Array,
    shares: Array,
    steps: int,
    *,
    seed: int = 0,
    hidden: int = 96,
    dropout: float = 0.2,
    decay: float = 0.1,
) -> Metric:
    """Fit to each case's shares of the classes, by AdamW on the cross-entropy."""
    random = np.random.default_rng(seed)
    shares = shares.astype(np.float32)

    def start(inputs: int, outputs: int) -> Array:
        return random.normal(0, inputs**-0.5, (inputs, outputs)).astype(np.float32)

    count, classes = features.shape[1], shares.shape[1]
    weights = [start(count, hidden), np.zeros(hidden, np.float32), start(hidden, DIMENSIONS)]
    weights += [start(DIMENSIONS, classes), np.log(shares.mean(axis=0) + 1e-4)]
    sample = features[:: max(len(features) // 20_000, 1)].astype(np.float32)
    metric = Metric(sample.mean(axis=0), 1 / (sample.std(axis=0) + 1e-3), *weights)
    means, squares = ([np.zeros_like(w) for w in weights] for _ in range(2))
    # Drawing anew which inputs to drop would cost more than the step itself.
    kept = (random.random((8 * _BATCH, count)) >= dropout) / np.float32(1 - dropout)
    for step in range(1, steps + 1):
        batch, offset = random.integers(0, len(features), _BATCH), random.integers(7 * _BATCH)
        inputs = metric.standardised(features[batch]) * kept[offset : offset + _BATCH]
        units = np.maximum(inputs @ metric.first + metric.first_bias, 0)
        places = units @ metric.second
        errors = (metric.shares_at(places) - shares[batch]) / _BATCH
        at_places = errors @ metric.last.T
        at_units = (at_places @ metric.second.T) * (units > 0)
        slopes = [inputs.T @ at_units, at_units.sum(axis=0), units.T @ at_places]
        slopes += [places.T @ errors, errors.sum(axis=0)]
        rate = 0.005 * min(step / 20, 1) * (1 - step / (steps + 1))
        for weight, slope, mean, square in zip(weights, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope + 1e-16 - square)
            weight *= 1 - rate * decay * (weight.ndim - 1)
            weight -= rate * (1 - 0.99**step) ** 0.5 * mean / np.sqrt(square)
    return metric
