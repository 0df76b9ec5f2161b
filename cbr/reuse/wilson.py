"""Wilson's interval for a proportion."""

import numpy as np
from numpy.typing import NDArray

Z = 1.959964


def wilson(shares: NDArray[np.float64], cases: float, z: float = Z) -> NDArray[np.float64]:
    """[2, share]: the interval of shares seen among so many cases; by default at 95%."""
    reach = z * np.sqrt(shares * (1 - shares) / cases + (z / cases) ** 2 / 4)
    bounds = (shares + z**2 / (2 * cases) + np.array([-reach, reach])) / (1 + z**2 / cases)
    return np.array([np.clip(bounds[0], 0, shares), np.clip(bounds[1], shares, 1)])
