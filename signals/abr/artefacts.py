"""Signals that are locked to the stimulus, and so pass any test, yet are no response."""

import numpy as np

from signals.abr.waveform import Floats

_LEAST_SPAN_DB = 15
#: Above this, a real response can be near its ceiling and so stop growing.
_QUIET_DB = 30


def _likeness(traces: Floats) -> tuple[Floats, Floats]:
    """Each trace's correlation with the first, and its size relative to the first."""
    sizes = np.linalg.norm(traces, axis=1) + 1e-30
    return traces @ traces[0] / (sizes * sizes[0]), sizes / sizes[0]


def follows_the_stimulus(traces: Floats, levels_db: Floats) -> bool:
    """Whether the loudest levels have one shape and grow decibel for decibel, as leakage from the
    earphone and the cochlear microphonic do. A nerve's response grows more slowly, and moves."""
    reach = np.flatnonzero(levels_db <= levels_db[0] - _LEAST_SPAN_DB)
    if not len(reach):
        return False
    correlations, sizes = _likeness(traces[: reach[0] + 1])
    growth = -20 * np.log10(sizes[-1]) / (levels_db[0] - levels_db[reach[0]])
    return bool(correlations.min() > 0.97 and growth > 0.85)


def background_levels(traces: Floats, levels_db: Floats) -> int:
    """How many of the quietest levels show one and the same trace, which no sound can be causing.

    0 unless they are three or more and span a range over which a response would have changed.
    """
    correlations, sizes = _likeness(traces[::-1])
    count = int(np.cumprod((correlations > 0.8) & (np.abs(np.log(sizes)) < 0.3)).sum())
    is_wide = levels_db[-count] - levels_db[-1] >= _LEAST_SPAN_DB
    # A response that has stopped growing still comes sooner at a louder level.
    lag = np.correlate(traces[-1], traces[-count], "full").argmax() - (traces.shape[1] - 1)
    return count if count >= 3 and is_wide and lag <= 1 and levels_db[-1] <= _QUIET_DB else 0
