"""Plots of the imputers' errors, and of a classifier's attributes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from casebases.errors import CaseBaseError
from casebases.files import new_file
from cbr.report.figures import line_styles, short, styled

if TYPE_CHECKING:
    from cbr.explain.assessment import Assessment
    from cbr.explain.pruning import Pruning
    from cbr.impute.compare import Comparison

_MOST_BARS = 15


@contextmanager
def plot_file(
    path: Path | None, overwrite: bool
) -> Iterator[Callable[[Callable[[], Figure]], None]]:
    """Check a plot's name before long work. Gives a function that draws it, if there is a path."""
    if path is None:
        yield lambda draw: None
        return
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise CaseBaseError(f"The plot {path} must be a .png, .svg or .pdf file.")
    with new_file(path, overwrite) as temporary, styled():
        yield lambda draw: draw().savefig(temporary, dpi=130)


def _panels(count: int, simulated: bool) -> tuple[Figure, Any]:
    figure = Figure((5.6 * count, 4.0), layout="constrained")
    if simulated:
        figure.suptitle("Simulated data")
    return figure, figure.subplots(1, count, squeeze=False)[0]


def plot_imputers(comparison: "Comparison") -> Figure:
    """Each method's error against the share of values hidden."""
    figure, (axes,) = _panels(1, comparison.simulated)
    styles = line_styles(comparison.methods)
    has_numbers = any(t.error is not None for ts in comparison.methods.values() for t in ts)
    for (name, trials), marker in zip(comparison.methods.items(), cycle("os^vDPX<>")):
        rows = [
            (t.share, t.error if has_numbers else t.wrong_categories, t.standard_error)
            for t in trials
        ]
        shares, errors, spread = np.array(rows, np.float64).T
        if not np.isnan(errors).all():
            axes.errorbar(shares, errors, np.nan_to_num(spread), marker=marker, **styles[name])
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.set(
        xlabel="Known values hidden",
        ylabel="Root mean square error (standard deviations)" if has_numbers else "Share wrong",
        title=f"{comparison.repeats} repeats on {comparison.cases:,} cases",
    )
    figure.legend(loc="outside right center")
    return figure


def plot_assessment(assessment: "Assessment") -> Figure:
    """The attributes that are hardest to replace, and correctness under pruning."""
    figure, panels = _panels(2 if assessment.pruning else 1, assessment.simulated)
    shown, axes = assessment.attributes[:_MOST_BARS], panels[0]
    places = np.arange(len(shown))
    lost, errors = np.array([(a.replaceability, a.replaceability_error) for a in shown]).T
    axes.barh(places - 0.2, lost, 0.4, xerr=errors, label="Lost if replaced")
    influence = [a.expected_influence for a in shown]
    axes.barh(places + 0.2, influence, 0.4, color="0.75", label="Expected influence")
    axes.set_yticks(places, [short(a.attribute) for a in shown])
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel(f"Share of {assessment.assessed_cases:,} held-out cases")
    axes.legend(loc="lower right")
    if assessment.pruning:
        _draw_pruning(panels[1], assessment.pruning)
    return figure


def _draw_pruning(axes: Any, pruning: "Pruning") -> None:
    kept, held = [step.kept for step in pruning.steps], [step.correctness for step in pruning.steps]
    axes.fill_between(kept, [h.low for h in held], [h.high for h in held], alpha=0.2)
    axes.plot(kept, [h.value for h in held], "o-", label="Held out, with 95% interval")
    axes.plot(kept, [step.training_correctness for step in pruning.steps], "--", label="Training")
    axes.axvline(len(pruning.chosen), color="0.4", linestyle=":", label="Chosen")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="Attributes kept", ylabel="Correctness")
    axes.legend(loc="lower right")
