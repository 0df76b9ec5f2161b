"""Waveforms as rows of numbers."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from signals.abr import features
from signals.abr.waveform import Floats, Waveform
from signals.errors import SignalError
from signals.wavelets import wavedec


class WaveletFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """For each trace, the mean absolute and RMS coefficient in each wavelet band.

    `X` is [trace, sample], or a list of `Waveform`s, of which the 12.8 ms after the stimulus are
    taken at 20 kHz. If the first `before` samples of an array precede the stimulus, the bands are
    those of the rest, and two columns are added: the D4 ratio and the power ratio of before to
    after, at `rate_hz`. Nothing is fitted.

    >>> WaveletFeatures(before=256).fit_transform(np.random.default_rng(0).random((3, 512))).shape
    (3, 12)
    """

    def __init__(
        self, wavelet: str = "db4", level: int = 4, before: int = 0, rate_hz: float = 20_000
    ) -> None:
        self.wavelet = wavelet
        self.level = level
        self.before = before
        self.rate_hz = rate_hz

    def _traces(self, X: Any, reset: bool) -> Floats:
        if isinstance(X, list | tuple) and X and isinstance(X[0], Waveform):
            if self.before:
                raise SignalError("A Waveform knows its own time zero; leave `before` at 0.")
            X = [_after_stimulus(waveform) for waveform in X]
        traces: Floats = validate_data(self, X, reset=reset, dtype=np.float64)
        if not 0 <= self.before < traces.shape[1]:
            raise SignalError(f"before must be 0 to {traces.shape[1] - 1}, not {self.before}.")
        return traces

    def fit(self, X: Any, y: Any = None) -> Self:
        self._traces(X, reset=True)
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        before, after = np.hsplit(self._traces(X, reset=False), [self.before])
        columns = []
        for band in wavedec(after, self.wavelet, self.level):
            columns += [np.abs(band).mean(axis=1), np.sqrt((band**2).mean(axis=1))]
        if self.before:
            columns.append(features.wavelet_ratio(before, after, self.rate_hz, self.wavelet))
            columns.append(features.power_ratio(before, after))
        return np.column_stack(columns)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        bands = [f"A{self.level}", *(f"D{level}" for level in range(self.level, 0, -1))]
        names = [f"{band}_{size}" for band in bands for size in ("mean_abs", "rms")]
        return np.array(names + ["wavelet_ratio", "power_ratio"] * bool(self.before), dtype=object)


def _after_stimulus(waveform: Waveform) -> Floats:
    """A shorter recording is mirrored at its end, which keeps each band's power."""
    after = waveform.microvolts[waveform.times_ms > -1e-9]
    samples = features.at_wavelet_rate(after, waveform.rate_hz)
    return np.pad(samples, (0, features.WAVELET_SAMPLES - len(samples)), "reflect")
