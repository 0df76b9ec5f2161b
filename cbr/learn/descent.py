"""Gradient descent, with a budget in steps."""

from collections.abc import Callable, Sequence
from typing import Any

from scipy import optimize

from cbr.retrieve.scan import Floats


def descend(
    objective: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    steps: int,
    bounds: Sequence[tuple[float | None, float | None]] | None = None,
    tolerance: float = 1e-6,
) -> Floats:
    """The lowest point that L-BFGS finds. `objective` gives a value and its gradient."""
    options: Any = {"maxiter": steps, "ftol": tolerance}
    found: Floats = optimize.minimize(
        objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    ).x
    return found
