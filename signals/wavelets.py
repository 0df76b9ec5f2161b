"""The discrete wavelet transform, batched along any axis.

Signals are taken as periodic, so each step halves the length and the transform is orthogonal. An
odd length first repeats its last sample. This is PyWavelets' `periodization` mode.
"""

from functools import cache, lru_cache
from math import comb
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from signals.errors import SignalError

WAVELETS = ("haar", *(f"db{moments}" for moments in range(1, 11)))


@cache
def filters(wavelet: str) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The low-pass and high-pass decomposition filters."""
    if wavelet not in WAVELETS:
        raise SignalError(f"wavelet must be haar or db1 to db10, not {wavelet!r}.")
    moments = 1 if wavelet == "haar" else int(wavelet[2:])
    # Daubechies' factorisation: each root in y = (2 - z - 1/z) / 4 gives one z inside the circle.
    roots = np.roots([comb(moments - 1 + k, k) for k in reversed(range(moments))])
    zeros = [min(np.roots([1, 4 * y - 2, 1]), key=abs) for y in roots]
    low = np.real(np.poly([*zeros, *[-1] * moments]))[::-1]
    low = low * np.sqrt(2) / low.sum()
    return low, -low[::-1] * (-1.0) ** np.arange(len(low))


def dwt(
    values: ArrayLike, wavelet: str = "db4", axis: int = -1
) -> tuple[NDArray[Any], NDArray[Any]]:
    """One step: the approximation and the detail. float32 stays float32.

    >>> dwt([1, 1, 4, 2], "haar")[1].round(3)
    array([0.   , 1.414])
    """
    signal = np.asarray(values)
    if signal.dtype != np.float32:
        signal = signal.astype(np.float64, copy=False)
    size = signal.shape[axis]
    if not size:
        raise SignalError("A wavelet transform needs at least one sample.")
    low, high = (taps[::-1].astype(signal.dtype) for taps in filters(wavelet))
    even, reach = size + size % 2, len(low) // 2 - 1
    if reach or even != size:
        wrapped = np.minimum(np.arange(-reach, even + reach) % even, size - 1)
        signal = signal.take(wrapped, axis)
    signal = np.moveaxis(signal, axis, 0)
    approximation, detail = low[0] * signal[:even:2], high[0] * signal[:even:2]
    for tap in range(1, len(low)):
        samples = signal[tap : tap + even : 2]
        approximation += low[tap] * samples
        detail += high[tap] * samples
    return np.moveaxis(approximation, 0, axis), np.moveaxis(detail, 0, axis)


def wavedec(
    values: ArrayLike, wavelet: str = "db4", level: int = 4, axis: int = -1
) -> list[NDArray[Any]]:
    """The last approximation, then the details from the coarsest to the finest."""
    if level < 1:
        raise SignalError(f"level must be 1 or more, not {level}.")
    approximation, details = np.asarray(values), []
    for _ in range(level):
        approximation, detail = dwt(approximation, wavelet, axis)
        details.append(detail)
    return [approximation, *reversed(details)]


@lru_cache(maxsize=32)
def detail_matrix(size: int, wavelet: str = "db4", level: int = 4) -> NDArray[np.float64]:
    """[sample, coefficient]: `traces @ matrix` is one level's detail, without the steps between."""
    return np.ascontiguousarray(wavedec(np.eye(size), wavelet, level)[1])
