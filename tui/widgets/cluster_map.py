"""The cases on a plane, each spot lettered for the cluster that has most of them."""

from string import ascii_uppercase

import numpy as np
from numpy.typing import NDArray
from rich.text import Text
from textual.widget import Widget

from tui.output import plain

# Okabe and Ito's colours, which colour-blind readers can tell apart, on light and on dark.
_COLOURS = ("#e69f00", "#2f9fe0", "#009e73", "#cc79a7", "#d55e00", "#0072b2", "#a0a000")


def _mark(label: int) -> Text:
    if label < 0:
        return Text("·")
    return Text(ascii_uppercase[label % 26], _COLOURS[label % len(_COLOURS)])


class ClusterMap(Widget):
    def __init__(self) -> None:
        super().__init__()
        self.show(np.empty((0, 2)), np.empty(0, np.int64), [])

    def show(
        self, points: NDArray[np.float64], labels: NDArray[np.int64], names: list[str]
    ) -> None:
        self._points, self._labels, self._names = points, labels, names
        self.refresh()

    def render(self) -> Text:
        width, height = self.size.width, self.size.height - 1
        if not len(self._points) or min(width, height) < 2:
            return Text()
        low, high = np.quantile(self._points, [0.002, 0.998], axis=0)
        spots = (self._points - low) / np.maximum(high - low, 1e-9) * [width - 1, height - 1]
        across, down = np.clip(spots.round(), 0, [width - 1, height - 1]).astype(int).T
        counts = np.zeros((height, width, len(self._names) + 1), np.int64)
        np.add.at(counts, (down, across, self._labels + 1), 1)
        lines = [
            Text.assemble(*(_mark(spot.argmax() - 1) if spot.any() else " " for spot in row))
            for row in counts
        ]
        legend = [
            _mark(label) + plain(f" {name}")
            for label, name in enumerate(self._names)
            if name != _mark(label).plain
        ]
        key = Text("  ").join([*legend, Text("· outlier")])
        return Text("\n", no_wrap=True, overflow="crop").join([*lines, key])
