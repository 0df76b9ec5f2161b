"""A classifier's quality, and its prediction sets."""

from rich.console import Group, RenderableType

from cbr.evaluation.conformal import Conformal
from cbr.evaluation.proportions import Measured
from cbr.evaluation.quality import Quality
from tui.output import grid, plain

_MOST_CLASSES = 20
_CURVE_ROWS = 5


def _with_interval(figure: Measured | None) -> str:
    return f"{figure.value:.3f} ({figure.low:.3f} to {figure.high:.3f})" if figure else "-"


def _with_error(figure: Measured | None) -> str:
    return f"{figure.value:.3f} ±{figure.standard_error:.3f}" if figure else "-"


def quality_view(quality: Quality, method: str = "") -> RenderableType:
    figures = {
        "Coverage": (quality.coverage, "cases given a label"),
        "Correctness": (quality.correctness, "right, of those"),
        "Kappa": (quality.kappa, "agreement beyond chance"),
        "Bias": (quality.bias, f"labels in excess; Stuart-Maxwell p = {quality.bias_p:.2g}"),
        "Dispersion": (quality.dispersion, "how evenly errors are spread"),
    }
    overall = [
        (name, _with_interval(figure), f"{figure.standard_error:.3f}", meaning)
        for name, (figure, meaning) in figures.items()
        if figure
    ]
    largest = sorted(quality.classes.items(), key=lambda pair: -pair[1].cases)[:_MOST_CLASSES]
    headings = ["Class", "Cases", "Coverage", "Correct", "Predictive", "Kappa", "Bias"]
    headings += ["Dispersion"] * bool(quality.dispersion)
    classes = [
        [name, f"{one.cases:,}", *map(_with_error, list(vars(one).values())[1:])][: len(headings)]
        for name, one in largest
    ]
    shown = f"The {len(largest)} largest classes" if largest[_MOST_CLASSES - 1 :] else "By class"
    parts: list[RenderableType] = [
        grid(
            ("Figure", f"Value ({quality.level:.0%} interval)", "SE", "Meaning"),
            overall,
            f"Quality of {method or 'the classifier'}",
        ),
        "",
        grid(headings, classes, f"{shown}, ± one standard error"),
    ]
    if len(quality.curve) > 1:
        points = quality.curve[:: -max(len(quality.curve) // _CURVE_ROWS, 1)]
        rows = [
            (f"{p.probability:.2f}", f"{p.coverage:.0%}", f"{p.correctness:.1%}") for p in points
        ]
        headings = ["Least probability", "Coverage", "Correctness"]
        parts += ["", grid(headings, rows, "Answering only the surer cases")]
    return Group(*parts)


def conformal_view(conformal: Conformal, method: str = "") -> RenderableType:
    rows = [
        (name, f"{conformal.thresholds[name]:.3f}", _with_interval(coverage))
        for name, coverage in conformal.class_coverage.items()
        if coverage
    ]
    return Group(
        grid(
            ("Class", "In the set from", "Held when true (95% interval)"),
            [*rows[:_MOST_CLASSES], ("All", "", _with_interval(conformal.coverage))],
            f"{conformal.level * 100:g}% prediction sets{f' of {method}' if method else ''}",
        ),
        plain(
            f"A set holds {conformal.mean_size:.2f} classes on average; {conformal.single:.0%} "
            f"hold just one, and {conformal.empty:.0%} none."
        ),
    )
