"""A network's decision boundaries along one input, by piecewise Taylor polynomials."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.explain.variants import Floats
from cbr.reuse.methods.network import Network

#: The largest fourth derivative of each activation.
FOURTH_DERIVATIVE = {"tanh": 4.09, "logistic": 0.128}
_MOST_PIECES = 4096
_MOST_ENTRIES = 1_000_000


class Crossings(NamedTuple):
    """Where cases' labels change along one attribute, in order of case and then of value."""

    #: Each case's label at the low end of the range.
    first: NDArray[np.int64]
    cases: NDArray[np.int64]
    values: Floats
    before: NDArray[np.int64]
    after: NDArray[np.int64]


def is_smooth(network: Network) -> bool:
    """Whether it has the one smooth hidden layer that the expansion needs."""
    return len(network.weights) == 2 and network.activation in FOURTH_DERIVATIVE


def _terms(activation: str, inputs: Floats) -> list[Floats]:
    """The activation's Taylor coefficients, of degree 0 to 3."""
    scale = 1.0 if activation == "tanh" else 0.5  # logistic(z) = (1 + tanh(z / 2)) / 2
    value = np.tanh(scale * inputs)
    slope = 1 - value**2
    terms = [value, slope, -value * slope, slope * (value**2 - 1 / 3)]
    terms = [term * scale ** (degree + 1) for degree, term in enumerate(terms)]
    return [terms[0] + 1 - scale, *terms[1:]]


def network_crossings(
    network: Network, inputs: Floats, column: int, low: float, high: float, tolerance: float = 1e-3
) -> Crossings:
    """For each row of `inputs`, where the winning class changes as one input runs low to high."""
    (into, out), (hidden_bias, out_bias) = network.weights, network.biases
    along = into[column]
    offsets = inputs @ into + hidden_bias - np.outer(inputs[:, column], along)

    def expansion(cases: Any, at: Floats, degrees: int) -> list[Floats]:
        """Each class's output around `at`: its coefficients, [..., class]."""
        terms = _terms(network.activation, offsets[cases] + at[..., None] * along)[:degrees]
        found = [term * along**degree @ out for degree, term in enumerate(terms)]
        return [found[0] + out_bias, *found[1:]]

    # The error bound is the same for every case, so all share one set of halvings.
    bound = FOURTH_DERIVATIVE[network.activation] * np.ptp(out, axis=1) @ along**4 / 24
    pieces, half = 1, (high - low) / 2
    while bound * half**4 > tolerance and pieces < _MOST_PIECES:
        pieces, half = pieces * 2, half / 2
    middles, slack = low + half * (2 * np.arange(pieces) + 1), 2 * bound * half**4 + 1e-12

    guesses = [np.empty((4, 0))]
    step = max(_MOST_ENTRIES // (pieces * max(out.shape)), 1)
    for some in np.split(np.arange(len(inputs)), range(step, len(inputs), step)):
        terms = expansion(some[:, None], middles, 4)
        cubics = np.stack([term * half**degree for degree, term in enumerate(terms)], axis=-1)
        for pair in combinations(range(out.shape[1]), 2):
            gap = cubics[:, :, pair[0]] - cubics[:, :, pair[1]]
            case, piece = np.nonzero(np.abs(gap[..., 0]) <= np.abs(gap[..., 1:]).sum(-1) + slack)
            which, roots = _cubic_roots(gap[case, piece])
            at = middles[piece[which]] + half * roots
            guesses.append(np.array(np.broadcast_arrays(some[case[which]], *pair, at)))
    *indexes, values = np.hstack(guesses)
    cases, one, other = (index.astype(np.int64) for index in indexes)

    each = np.arange(len(cases))
    for _ in range(12):  # Newton's method, on the network itself.
        gap, slope = (term[each, one] - term[each, other] for term in expansion(cases, values, 2))
        values = values - np.clip(gap / np.where(slope == 0, 1, slope), -half, half)

    nudge = (high - low) * 1e-7
    order = np.lexsort((values, cases))
    cases, values = cases[order], values[order]
    before, after = (expansion(cases, values + s * nudge, 1)[0].argmax(axis=1) for s in (-1, 1))
    kept = np.flatnonzero((before != after) & (low < values) & (values < high))
    is_new = np.diff(values[kept], prepend=-np.inf) > 2 * nudge
    kept = kept[is_new | (np.diff(cases[kept], prepend=-1) > 0)]
    first = expansion(slice(None), np.array([low]), 1)[0].argmax(axis=1)
    return Crossings(first, cases[kept], values[kept], before[kept], after[kept])


def _cubic_roots(cubics: Floats) -> tuple[NDArray[np.int64], Floats]:
    """Which of the cubics, lowest degree first, have roots in or near -1 to 1, and those roots."""
    least = 1e-9 * np.abs(cubics).max(axis=1, initial=1e-200)
    leading = np.where(np.abs(cubics[:, 3]) < least, least, cubics[:, 3])
    companions = np.tile(np.eye(3, k=-1), (len(cubics), 1, 1))
    companions[:, :, 2] = -cubics[:, :3] / leading[:, None]
    roots = np.linalg.eigvals(companions)
    near = (np.abs(roots.real) < 1.2) & (np.abs(roots.imag) < 0.5)
    # Where the cubic just misses zero, the network may cross twice: start from either side.
    return np.nonzero(near)[0], (roots.real + roots.imag)[near]
