"""What the evaluation's and the statistics' plots and pages share."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

import matplotlib
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

#: Okabe and Ito's colours, which colour-blind readers can tell apart; dashes repeat the signal.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
_DASHES = ["-", "--", "-.", ":"]
GUIDE: dict[str, Any] = {"color": "#888888", "linewidth": 0.9, "linestyle": ":"}
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # A column named "cost $ or $" is text.
    "svg.hashsalt": "cbr",
    "svg.fonttype": "none",
    "font.size": 9,
    "font.family": "sans-serif",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.linewidth": 1.4,
    "lines.markersize": 3.5,
}


@dataclass(frozen=True)
class Plot:
    caption: str
    #: The picture itself, as a `data:` address.
    source: str


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE):
        yield


def panel(x_label: str, y_label: str, height: float = 3.5) -> Any:
    axes = Figure((5.0, height), layout="constrained").add_subplot()
    axes.set(xlabel=short(x_label, 70), ylabel=short(y_label, 50))
    return axes


def short(label: str, most: int = 28) -> str:
    return label if len(label) <= most else f"{label[: most - 1]}…"


def line_styles(labels: Any) -> dict[str, dict[str, Any]]:
    pairs = islice(zip(cycle(_COLOURS), cycle(_DASHES)), len(labels))
    return {
        label: {"color": colour, "linestyle": dash, "label": short(label).lstrip("_")}
        for label, (colour, dash) in zip(labels, pairs, strict=True)
    }


def finished(axes: Any, caption: str) -> Plot:
    if axes.get_legend_handles_labels()[1]:
        axes.figure.legend(loc="outside right upper")
    picture = io.BytesIO()
    axes.figure.savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
    encoded = base64.b64encode(picture.getvalue()).decode()
    return Plot(caption, f"data:image/svg+xml;base64,{encoded}")


def page(template: str, **values: Any) -> str:
    pages = Environment(loader=PackageLoader("cbr.report"), autoescape=True, trim_blocks=True)
    return pages.get_template(template).render(**values)
