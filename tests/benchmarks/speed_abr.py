"""The wavelet ratio of 100,000 traces, beside PyWavelets on the whole array."""

import numpy as np
import pywt

from signals.abr.features import wavelet_ratio
from tests.benchmarks.harness import best_seconds, report


def with_pywavelets(windows):
    """Only the steps that D4 needs."""
    for _ in range(4):
        windows, details = pywt.dwt(windows, "db4", "periodization")
    before, after = np.abs(details).sum(axis=-1)
    return before / after


if __name__ == "__main__":
    windows = np.random.default_rng(0).normal(size=(2, 100_000, 256))
    np.testing.assert_allclose(wavelet_ratio(*windows), with_pywavelets(windows))
    ours, theirs = (
        best_seconds(lambda: wavelet_ratio(*windows)),
        best_seconds(lambda: with_pywavelets(windows)),
    )
    report("Wavelet ratio of 100,000 ABR traces", ours, "PyWavelets", theirs)
