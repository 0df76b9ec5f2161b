"""An ABR series as stacked traces, drawn in Braille dots."""

from typing import TYPE_CHECKING

import numpy as np
from rich.text import Text

if TYPE_CHECKING:
    from cbr.abr.results import Analysis, Level

#: [row, column]: the bit of each dot in a Braille cell.
_DOTS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])
_STYLES = {True: "", False: "dim", None: "yellow"}
_SIGNS = {True: "+", False: "-", None: "?"}
_LEFT, _RIGHT, _FEWEST_ROWS, _MOST_ROWS = 8, 10, 2, 10


def _strip(
    analysis: "Analysis", level: "Level", width: int, rows: int, wave: str | None
) -> list[Text]:
    times = analysis.times_ms[analysis.shown]
    values = np.interp(np.linspace(times[0], times[-1], 2 * width), analysis.times_ms, level.trace)
    # Each trace fills its strip, unless that would make noise look like a response.
    span = max(float(np.ptp(values)), (6 if level.present else 14) * level.noise_uv, 1e-9)
    middle = (values.max() + values.min()) / 2
    heights = np.rint((0.5 - (values - middle) / span) * (4 * rows - 1)).astype(int)
    previous = np.r_[heights[0], heights[:-1]]
    previous += np.sign(heights - previous)
    lines = np.arange(4 * rows)[:, None]
    dots = (lines >= np.minimum(heights, previous)) & (lines <= np.maximum(heights, previous))
    codes = np.einsum("rycx,yx->rc", dots.reshape(rows, 4, width, 2), _DOTS)
    cells = [
        [(chr(0x2800 + c) if c else " ", _STYLES[level.present]) for c in row] for row in codes
    ]
    for name, peak in level.peaks.items():
        place = round((peak.latency_ms - times[0]) / (times[-1] - times[0]) * (2 * width - 1))
        if 0 <= place < 2 * width:
            label = name + "*" * peak.corrected
            row, first = max(heights[place] - 2, 0) // 4, max(place // 2 - (len(name) - 1) // 2, 0)
            for column, letter in enumerate(label[: width - first], first):
                cells[row][column] = letter, "bold reverse" if name == wave else "bold cyan"
    return [Text.assemble(*row) for row in cells]


def _axis(analysis: "Analysis", width: int) -> Text:
    times = analysis.times_ms[analysis.shown]
    per_ms, line = (width - 0.5) / (times[-1] - times[0]), ""
    for tick in range(max(int(np.ceil(times[0])), 0), int(times[-1]) + 1, int(np.ceil(5 / per_ms))):
        line = line.ljust(int((tick - times[0]) * per_ms), "─") + str(tick)
    return Text(" " * _LEFT + line.ljust(width, "─")[:width] + " ms", "dim")


def traces_view(
    analysis: "Analysis",
    width: int,
    height: int,
    selected: int | None = None,
    wave: str | None = None,
) -> Text:
    """At most `width` by `height` cells. `selected` indexes the levels, and `wave` is one of its
    waves. Levels that do not fit are left out, keeping the selected one, or else the threshold."""
    levels, threshold = analysis.levels, analysis.threshold.level_db
    inner = max(width - _LEFT - _RIGHT, 8)
    rows = min(max((height - 1) // len(levels), _FEWEST_ROWS), _MOST_ROWS)
    count = min(max((height - 1) // rows, 1), len(levels))
    at_threshold = [
        at for at, x in enumerate(levels) if threshold is not None and x.level_db == threshold
    ]
    centre = selected if selected is not None else (at_threshold or [0])[0]
    first = min(max(centre - count // 2, 0), len(levels) - count)
    lines = []
    for place, level in enumerate(levels[first : first + count], first):
        is_chosen = place == selected
        name = "" if level.level_db is None else f"{level.level_db:g}"
        left = [f"{'▸' if is_chosen else ' '}{name:>4} {_SIGNS[level.present]} "]
        right = [f" {level.evidence.amplitude_uv:.2f} µV", " threshold" * (place in at_threshold)]
        has_more = place == first > 0 or place == first + count - 1 < len(levels) - 1
        left.append(f"   {'↑' if place == first else '↓'}" * has_more)
        strip = _strip(analysis, level, inner, rows, wave if is_chosen else None)
        for row, drawn in enumerate(strip):
            before, after = (side[row] if row < 2 else "" for side in (left, right))
            lines.append(
                Text.assemble(
                    (
                        before.ljust(_LEFT)[:_LEFT],
                        "bold reverse" if is_chosen and not row else "bold",
                    ),
                    drawn,
                    (after[:_RIGHT], "bold green" if row else "dim"),
                )
            )
    return Text("\n", no_wrap=True, overflow="crop").join([*lines, _axis(analysis, inner)])
