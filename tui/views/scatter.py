"""A scatter plot with its fitted curve, in characters."""

from typing import TYPE_CHECKING, Any

import numpy as np
from rich.console import Group, RenderableType
from rich.text import Text

from cbr.stats.sheet import number
from tui.output import plain

if TYPE_CHECKING:
    from cbr.stats.fits import Regression

#: From no case to the most in one cell; then the curve.
_MARKS, _CURVE = " .:oO", "*"


def _cells(values: Any, over: Any, count: int) -> Any:
    return np.rint((values - over.min()) / (np.ptp(over) or 1) * (count - 1)).astype(int)


def scatter_view(fit: "Regression", width: int = 80, height: int = 16) -> RenderableType:
    scatter = fit.scatter
    top, bottom = number(scatter.y.max()), number(scatter.y.min())
    margin = max(len(top), len(bottom))
    width = max(min(width, 100) - margin - 2, 20)
    counts = np.zeros((height, width))
    np.add.at(
        counts, (_cells(scatter.y, scatter.y, height), _cells(scatter.x, scatter.x, width)), 1
    )
    shades = np.ceil(np.log1p(counts) / np.log1p(max(counts.max(), 15)) * (len(_MARKS) - 1))
    marks = np.array(list(_MARKS))[shades.astype(int)]
    across = np.linspace(scatter.x.min(), scatter.x.max(), width)
    rows = _cells(np.interp(across, scatter.curve_x, scatter.curve_y), scatter.y, height)
    inside = (rows >= 0) & (rows < height)
    marks[rows[inside], np.flatnonzero(inside)] = _CURVE
    labels = [top, *[""] * (height - 2), bottom]
    lines = [
        Text(f"{y:>{margin}} │{''.join(row)}") for y, row in zip(labels, marks[::-1], strict=True)
    ]
    for line in lines:
        line.highlight_words([_CURVE], "bold cyan")
    left, right = number(scatter.x.min()), number(scatter.x.max())
    return Group(
        plain(
            f"{scatter.y_label} against {scatter.x_label}; {_CURVE} is the {fit.model} fit", "bold"
        ),
        *lines,
        Text(f"{'':>{margin}} └{'─' * width}"),
        Text(f"{'':>{margin}}  {left}{right:>{width - len(left)}}"),
    )
