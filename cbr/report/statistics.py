"""Statistics as a page, or a regression as a picture."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from casebases.errors import CaseBaseError
from casebases.files import new_file
from cbr.report.figures import Plot, finished, line_styles, page, panel, short, styled
from cbr.stats.correlating import Correlation
from cbr.stats.describing import Completeness
from cbr.stats.fits import Regression

_MOST_POINTS, _MOST_BARS = 3000, 40


def _scatter(fits: list[Regression]) -> Any:
    """The cases, and each fit's curve."""
    first = fits[0].scatter
    axes, step = panel(first.x_label, first.y_label), len(first.x) // _MOST_POINTS + 1
    axes.figure.set_size_inches(7, 4)
    axes.plot(first.x[::step], first.y[::step], ".", color="#777777", alpha=0.35, rasterized=True)
    labels = [f"{fit.model}, {'pseudo-' * fit.is_binary}r² {fit.r2:.3f}" for fit in fits]
    for fit, style in zip(fits, line_styles(labels).values(), strict=True):
        axes.plot(fit.scatter.curve_x, fit.scatter.curve_y, **style, linewidth=2)
    return axes


def _plots(result: Any) -> Iterator[Plot]:
    if isinstance(result, Completeness):
        sites = sorted(result.sites, key=lambda site: result.sites[site]["overall"])[:_MOST_BARS]
        axes = panel("Values recorded (%)", result.by, 0.9 + 0.2 * len(sites))
        shares = [100 * result.sites[site]["overall"] for site in sites]
        axes.barh(range(len(sites)), shares, color="#0072B2", tick_label=list(map(short, sites)))
        axes.set(xlim=(0, 100), ylim=(len(sites) - 0.5, -0.5))
        yield finished(axes, f"Completeness by {result.by}, the lowest first.")
    elif isinstance(result, Correlation) and len(result.names) <= _MOST_BARS:
        axes, names = panel("", ""), list(map(short, result.names))
        axes.figure.set_size_inches(3.5 + 0.15 * len(names), 2.7 + 0.15 * len(names))
        cells = axes.imshow(np.array(result.matrix, np.float64), cmap="RdBu_r", vmin=-1, vmax=1)
        axes.set_xticks(range(len(names)), names, rotation=90)
        axes.set_yticks(range(len(names)), names)
        axes.figure.colorbar(cells)
        yield finished(axes, f"{result.method.title()}'s correlation.")


def save_statistics(
    results: Sequence[Any], path: str | Path, overwrite: bool = False, about: Any = None
) -> None:
    """Any results as a page (.html), or regressions as a scatter plot (.png, .svg or .pdf).

    `about` is the `Statistics` that they came from, for its revision and its filter.
    """
    ending = Path(path).suffix.lower()
    fits = [result for result in results if isinstance(result, Regression)]
    simulated = bool(about and about.table.schema.simulated)
    if ending not in (".html", ".htm", ".png", ".svg", ".pdf"):
        raise CaseBaseError(f"{path} must end in .html, or for a plot in .png, .svg or .pdf.")
    with new_file(path, overwrite) as file, styled():
        if ending in (".html", ".htm"):
            parts = [part for result in results for part in (*result.sheets(), *_plots(result))]
            if fits:
                parts.append(
                    finished(_scatter(fits), "The cases, or a sample of them, and the fit.")
                )
            values = {"simulated": simulated, "about": about, "parts": parts}
            file.write_text(page("statistics.html", title="Statistics", **values), encoding="utf-8")
        elif fits:
            axes = _scatter(fits)
            axes.set_title("Simulated data" if simulated else "")
            axes.figure.legend(loc="outside right upper")
            axes.figure.savefig(file, dpi=150)
        else:
            raise CaseBaseError("A scatter plot needs a regression: give --regress and --on.")
