"""Similarity of ABR series: by their findings, by shifted correlation, or by time warping."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from casebases.items import Item
from casebases.schema import Attribute
from casebases.table import Table
from cbr.compiled import kernel
from cbr.similarity.comparers import Floats, LookupComparer
from cbr.similarity.scales import Scale

#: A series' findings: the difference that counts as wholly unlike, and the weight. They are fixed,
#: so that nothing is fitted to the cases.
PROFILE = {
    "threshold": (50.0, 4.0),
    "response": (1.0, 1.0),
    "size": (2.5, 1.0),
    "wave I": (1.0, 0.33),
    "wave III": (1.0, 0.33),
    "wave V": (1.0, 0.33),
    "latency I": (1.5, 0.5),
    "latency III": (1.5, 0.5),
    "latency V": (2.0, 2.0),
    "interval I-V": (1.2, 1.0),
}
_SPANS, _WEIGHTS = np.array(list(PROFILE.values())).T
STEP_MS = 0.1
#: The times at which a series' loudest response is kept.
TRACE_MS = np.arange(160) * STEP_MS


def _item(table: Table, key: str) -> Item:
    item = table.resources.item("features", key)
    if item is None:
        raise CaseBaseError(f"The recording {key!r} is not in the case base. Import its file.")
    return item


def _unit_length(traces: Any) -> Floats:
    traces = np.asarray(traces, np.float64)
    scaled: Floats = traces / np.maximum(np.linalg.norm(traces, axis=-1, keepdims=True), 1e-30)
    return scaled


class _WaveformComparer(LookupComparer):
    @cached_property
    def items(self) -> list[Item]:
        return [_item(self.table, key) for key in self.column.levels]

    @cached_property
    def traces(self) -> Floats:
        return _unit_length([item.arrays["trace"] for item in self.items])

    @cached_property
    def presets(self) -> NDArray[np.str_]:
        return np.array([item.meta["preset"] for item in self.items])

    @cached_property
    def references(self) -> NDArray[np.str_]:
        return np.array([item.meta["reference"] for item in self.items])

    def asked(self, queries: Table, query: int) -> Item:
        return _item(queries, queries.text(self.attribute.name, query))

    @abstractmethod
    def compare(self, asked: Item) -> Floats: ...

    def similarities(self, queries: Table, query: int) -> Floats:
        asked = self.asked(queries, query)
        return np.where(self.presets == asked.meta["preset"], np.clip(self.compare(asked), 0, 1), 0)

    def explain(self, queries: Table, query: int, position: int) -> str:
        code = self.column.data[position]
        if code < 0 or not queries[self.attribute.name].known[query]:
            return ""
        asked, stored = self.asked(queries, query).meta, self.items[code].meta
        if asked["reference"] != stored["reference"]:
            return f"thresholds not compared: dB {asked['reference']} and dB {stored['reference']}"
        ours, theirs = (meta["threshold"].partition(" (")[0] for meta in (asked, stored))
        return f"threshold {ours} and {theirs}"

    def vectors(self, table: Table) -> Floats:
        names, codes = np.unique(self.references, return_inverse=True)
        usual = names[np.bincount(codes, self.column.counts).argmax()]
        column = table[self.attribute.name]
        rows = np.full((len(column.levels) + 1, len(PROFILE)), np.nan)
        for code in np.flatnonzero(column.counts).tolist():
            item = _item(table, column.levels[code])
            rows[code] = item.arrays["profile"] / _SPANS
            if item.meta["reference"] != usual:
                rows[code, 0] = np.nan
        return rows.take(column.data, axis=0)


class _ByFindings(_WaveformComparer):
    @cached_property
    def profiles(self) -> Floats:
        return np.array([item.arrays["profile"] for item in self.items])

    def compare(self, asked: Item) -> Floats:
        profile = asked.arrays["profile"]
        costs = np.minimum(np.abs(self.profiles - profile) / _SPANS, 1)
        costs[self.references != asked.meta["reference"], 0] = np.nan
        # What the query lacks is left out; what a stored series lacks is half unlike.
        weights = _WEIGHTS * ~np.isnan(profile)
        if not weights.any():
            return np.full(len(costs), 0.5)
        similarities: Floats = 1 - np.nan_to_num(costs, nan=0.5) @ weights / weights.sum()
        return similarities


class _ByCorrelation(_WaveformComparer):
    def __init__(self, table: Table, attribute: Attribute, reach: int) -> None:
        super().__init__(table, attribute)
        self.reach = reach

    def compare(self, asked: Item) -> Floats:
        padded = np.pad(_unit_length(asked.arrays["trace"]), self.reach)
        best: Floats = (self.traces @ sliding_window_view(padded, len(TRACE_MS)).T).max(axis=1)
        return best


class _ByWarping(_ByCorrelation):
    """Traces have unit length, so that without warping this is their correlation."""

    bounded = True

    def compare(self, asked: Item) -> Floats:
        trace = _unit_length(asked.arrays["trace"])
        # Keogh's bound: each sample must meet the query somewhere within the band.
        band = sliding_window_view(np.pad(trace, self.reach, "edge"), 2 * self.reach + 1)
        outside = self.traces - np.clip(self.traces, band.min(axis=1), band.max(axis=1))
        bounds: Floats = 1 - (outside**2).sum(axis=1) / 2
        return bounds

    def refine(self, queries: Table, query: int, codes: NDArray[np.int32]) -> Floats:
        asked = self.asked(queries, query)
        costs = warped_costs(_unit_length(asked.arrays["trace"]), self.traces[codes], self.reach)
        return np.where(
            self.presets[codes] == asked.meta["preset"], np.clip(1 - costs / 2, 0, 1), 0
        )


@kernel
def warped_costs(query: Floats, traces: Floats, reach: int) -> Floats:
    """The least summed squared difference along a path within `reach` samples of the diagonal."""
    size, costs = len(query), np.empty(len(traces))
    above, row = np.empty(size + 2), np.empty(size + 2)
    for place in range(len(traces)):
        for j in range(size + 2):
            above[j] = np.inf
        above[0] = 0.0
        for i in range(size):
            first, stop = max(i - reach, 0), min(i + reach + 1, size)
            row[first] = row[stop + 1] = np.inf
            for j in range(first, stop):
                step = query[i] - traces[place, j]
                row[j + 1] = step * step + min(above[j], above[j + 1], row[j])
            above, row = row, above
        costs[place] = above[size]
    return costs


def _reach(milliseconds: float) -> int:
    if not 0 <= milliseconds <= 5:
        raise ValueError(f"the shift must be 0 to 5 ms, not {milliseconds}.")
    return round(milliseconds / STEP_MS)


@dataclass(frozen=True)
class Findings:
    """Threshold, waves, latencies and size."""

    def bind(self, table: Table, attribute: Attribute, scale: Scale | None) -> LookupComparer:
        return _ByFindings(table, attribute)


@dataclass(frozen=True)
class ShiftedCorrelation:
    shift_ms: float = 1.0

    def bind(self, table: Table, attribute: Attribute, scale: Scale | None) -> LookupComparer:
        return _ByCorrelation(table, attribute, _reach(self.shift_ms))


@dataclass(frozen=True)
class TimeWarping:
    band_ms: float = 0.5

    def bind(self, table: Table, attribute: Attribute, scale: Scale | None) -> LookupComparer:
        return _ByWarping(table, attribute, _reach(self.band_ms))


DEFAULT = "features"
MEASURES = {"features": Findings, "correlation": ShiftedCorrelation, "dtw": TimeWarping}
