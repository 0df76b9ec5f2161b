"""An ABR series as a figure: the stacked traces, and latency against level."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from casebases.errors import CaseBaseError
from casebases.files import new_file
from cbr.abr.results import Analysis
from signals.abr.presets import WAVES

_STYLES = {True: ("black", "-"), False: ("0.5", "-"), None: ("darkorange", "--")}
_MOST_SERIES = 24


def draw_traces(axes: Axes, analysis: Analysis) -> None:
    """On one scale, with the half-averages faint behind."""
    times, levels = analysis.times_ms, analysis.levels
    gap = 0.6 * max(level.evidence.amplitude_uv for level in levels)
    for place, level in enumerate(levels):
        colour, line = _STYLES[level.present]
        for half in () if level.halves is None else level.halves:
            axes.plot(times[analysis.shown], half[analysis.shown] - place * gap, "0.85", lw=0.6)
        trace = level.trace - place * gap
        axes.plot(
            times[analysis.shown], trace[analysis.shown], line, color=colour, lw=1.1, zorder=3
        )
        for wave, peak in level.peaks.items():
            top = (peak.latency_ms, float(np.interp(peak.latency_ms, times, trace)))
            axes.plot(*top, ".", color="tab:blue", ms=4, zorder=4)
            axes.annotate(
                wave + "*" * peak.corrected,
                top,
                (0, 3),
                textcoords="offset points",
                ha="center",
                color="tab:blue",
                size=8,
            )
        if level.level_db is not None and level.level_db == analysis.threshold.level_db:
            axes.axhspan(-(place + 0.5) * gap, -(place - 0.5) * gap, color="tab:green", alpha=0.12)
    names = [f"{analysis.conditions.decibels(x.level_db)}  {x.word}" for x in levels]
    axes.set_yticks(-gap * np.arange(len(levels)), names, size=8)
    bar, end = float(f"{gap:.0e}"), times[analysis.shown][-1] + 0.3
    axes.plot([end, end], [0, bar], "k", lw=2)
    axes.text(end, bar, f"{bar:g} µV", size=8, ha="center", va="bottom")
    axes.set_xlabel("Time (ms)")
    title = f"{analysis.conditions}\nThreshold: {analysis.threshold_text}".strip()
    axes.set_title(title, loc="left", size=10, parse_math=False)


def draw_latencies(axes: Axes, analysis: Analysis) -> None:
    for wave, marker in zip(WAVES, "os^vD", strict=True):
        seen = [x for x in analysis.levels if wave in x.peaks and x.level_db is not None]
        if seen:
            points = np.array([(x.level_db, x.peaks[wave].latency_ms) for x in seen])
            axes.plot(*points.T, marker=marker, ms=4, label=wave)
    if axes.lines:
        axes.legend(title="Wave", frameon=False, reverse=True)
    axes.set_xlabel(f"Level ({analysis.conditions.decibels(0).removeprefix('0 ')})")
    axes.set_ylabel("Latency (ms)")


def abr_figure(analyses: Sequence[Analysis]) -> Figure:
    if not 0 < len(analyses) <= _MOST_SERIES:
        raise CaseBaseError(f"A figure holds 1 to {_MOST_SERIES} series, not {len(analyses)}.")
    heights = [2.5 + 0.35 * min(len(analysis.levels), 30) for analysis in analyses]
    figure = Figure(figsize=(11, sum(heights)), layout="constrained")
    rows = figure.subplots(
        len(analyses), 2, squeeze=False, width_ratios=(2, 1), height_ratios=heights
    )
    for (left, right), analysis in zip(rows, analyses, strict=True):
        draw_traces(left, analysis)
        draw_latencies(right, analysis)
        for axes in (left, right):
            axes.spines[["top", "right"]].set_visible(False)
    return figure


def save_abr_plot(analyses: Sequence[Analysis], path: str | Path, overwrite: bool = False) -> None:
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise CaseBaseError(f"A plot's name ends in .png, .svg or .pdf, unlike {Path(path).name}.")
    with new_file(path, overwrite) as temporary:
        abr_figure(analyses).savefig(temporary, dpi=110)
