"""The recurrent auto-associator, and REM, which is EM with one in place of the regression."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from casebases.errors import CaseBaseError
from cbr.impute.filled import Filled, Floats, sampled
from cbr.impute.normal import Normal, gap_batches

#: From this radius on, noise in the known values may be magnified threefold in the gaps.
POOR_RADIUS = 0.9
_MOST_RECURRENCES = 500
_MOST_TRAINING_CASES = 10_000


@dataclass(frozen=True)
class AutoAssociator:
    """A network that reproduces cases through a narrow hidden layer."""

    mean: Floats
    #: [column, hidden] and [hidden, column].
    encoder: Floats
    decoder: Floats
    #: The biases of a network with tanh hidden units; None in a linear one.
    biases: tuple[Floats, Floats] | None = None

    @classmethod
    def linear(cls, normal: Normal, hidden: int | None = None) -> "AutoAssociator":
        """The best linear network: it spans the leading principal directions."""
        directions = np.linalg.eigh(normal.covariance)[1][:, ::-1][
            :, : hidden_units(normal, hidden)
        ]
        return cls(normal.mean, directions, directions.T)

    def outputs(self, values: Floats) -> Floats:
        if self.biases is None:
            return self.mean + (values - self.mean) @ self.encoder @ self.decoder
        return self.mean + self._activity(values) @ self.decoder + self.biases[1]

    def _activity(self, values: Floats) -> Floats:
        assert self.biases is not None
        return np.asarray(np.tanh((values - self.mean) @ self.encoder + self.biases[0]))

    def _loop(self, missing: Any) -> Floats:
        """[row, hidden, hidden]: how hidden activity feeds back through the gaps."""
        return np.asarray(
            np.einsum("hd,nd,dg->nhg", self.decoder, missing, self.encoder, optimize=True)
        )

    def radius(self, missing: Any, filled: Floats) -> Floats:
        """The spectral radius of each row's recurrence. Below 1, its limit is unique."""
        loop = self._loop(missing)
        if self.biases is None:
            return np.asarray(np.linalg.eigvalsh(loop)[:, -1])
        slopes = 1 - self._activity(filled) ** 2
        return np.asarray(np.abs(np.linalg.eigvals(loop * slopes[:, None, :])).max(axis=1))

    def gains(self, missing: Any) -> Floats:
        """[row, hidden, hidden]: the linear recurrence summed to its limit."""
        sizes, directions = np.linalg.eigh(np.eye(len(self.decoder)) - self._loop(missing))
        inverse = np.divide(1, sizes, np.zeros(sizes.shape), where=sizes > 1e-10)
        return np.asarray((directions * inverse[:, None, :]) @ directions.swapaxes(1, 2))

    def recur(self, values: Floats) -> tuple[Floats, Any]:
        """Feed the outputs back into the gaps. Gives the result, and the rows still moving."""
        missing = np.isnan(values)
        filled, moving = np.where(missing, self.mean, values), np.array(missing.any(axis=1))
        for _ in range(_MOST_RECURRENCES):
            before = filled[moving]
            filled[moving] = np.where(missing[moving], self.outputs(before), before)
            moving[moving] = np.abs(filled[moving] - before).max(axis=1) > 1e-9
            if not moving.any():
                break
        return filled, moving

    def fill(self, values: Floats) -> Filled:
        missing = np.isnan(values)
        if self.biases is None:
            activity = (np.nan_to_num(values - self.mean) @ self.encoder)[:, None, :]
            limit = self.mean + (activity @ self.gains(missing))[:, 0] @ self.decoder
            filled, moving = np.where(missing, limit, values), False
        else:
            filled, moving = self.recur(values)
        too_few = (~missing).sum(axis=1) < len(self.decoder)
        return Filled(filled, poor=moving | too_few | (self.radius(missing, filled) >= POOR_RADIUS))


def hidden_units(normal: Normal, hidden: int | None) -> int:
    """By default, one for each direction with clearly more than the mean variance."""
    width = len(normal.mean)
    if width < 2 or not (hidden is None or 1 <= hidden < width):
        raise CaseBaseError(
            f"An auto-associator needs at least 1 hidden unit, and fewer than its {width} "
            "numeric columns."
        )
    sizes = np.linalg.eigvalsh(normal.covariance)
    return hidden or max(int((sizes > 1.25 * sizes.mean()).sum()), 1)


def train_auto_associator(
    values: Floats, hidden: int | None = None, activation: str = "linear", seed: int = 0
) -> AutoAssociator:
    """Train on the complete rows."""
    if activation not in ("linear", "tanh"):
        raise CaseBaseError(f"activation must be 'linear' or 'tanh', not {activation!r}.")
    complete = values[~np.isnan(values).any(axis=1)]
    if len(complete) <= values.shape[1]:
        raise CaseBaseError(
            f"An auto-associator learns from complete cases, and {len(complete)} are too few for "
            f"{values.shape[1]} columns. REM learns from incomplete ones too."
        )
    normal = Normal.of(complete)
    if activation == "linear":
        return AutoAssociator.linear(normal, hidden)
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    centred = complete[sampled(len(complete), _MOST_TRAINING_CASES, seed)] - normal.mean
    network = MLPRegressor(
        hidden_layer_sizes=hidden_units(normal, hidden),
        activation="tanh",
        solver="lbfgs",
        alpha=0.1,
        max_iter=300,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(centred, centred)
    encoder, decoder = network.coefs_
    return AutoAssociator(normal.mean, encoder, decoder, tuple(network.intercepts_))


def fit_rem(
    values: Floats, hidden: int | None = None, omit_poor: bool = True, steps: int = 100
) -> tuple[Normal, AutoAssociator]:
    """The mean and covariance by REM, and their network. Poor patterns may be left out."""
    normal, batches = Normal.pairwise(values), gap_batches(values)
    hidden, missing = hidden_units(normal, hidden), np.isnan(values)
    kept = np.ones(len(values), np.bool_)
    for _ in range(steps):
        network = AutoAssociator.linear(normal, hidden)
        filled = network.fill(values)
        if omit_poor and filled.poor is not None:
            # A pattern once left out stays out, or the fit could swing between two states.
            kept &= ~filled.poor
        if kept.sum() < 2:
            raise CaseBaseError(
                f"With {hidden} hidden units, REM predicts nearly every pattern of gaps poorly. "
                "Use fewer, or another method."
            )
        lost = np.zeros(normal.covariance.shape)
        for batch in batches:
            first = np.unique(batch.pattern_of, return_index=True)[1]
            counts = np.bincount(batch.pattern_of, kept[batch.rows])
            lost += _lost_scatter(network, normal.covariance, missing[batch.rows[first]], counts)
        normal, before = Normal.of(filled.values[kept], lost), normal
        if normal.change_from(before) < 1e-4:
            break
    return normal, AutoAssociator.linear(normal, hidden)


def _lost_scatter(network: AutoAssociator, covariance: Floats, missing: Any, counts: Any) -> Any:
    """The sum over patterns of Σ − AΣAᵀ, where A maps a complete case to its filled form."""
    through = network.encoder @ network.gains(missing) @ network.decoder
    maps = np.where(missing[:, :, None], through, np.eye(len(covariance))) * ~missing[:, None, :]
    return np.tensordot(counts, covariance - maps @ covariance @ maps.swapaxes(1, 2), 1)
