"""An ABR analysis in words and tables."""

from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.table import Table

from tui.output import grid, plain
from tui.views.traces import traces_view

if TYPE_CHECKING:
    from cbr.abr.labelled import Score
    from cbr.abr.results import Analysis, Level
    from cbr.abr.stored import StoredSeries

_STYLES = {True: "green", False: "", None: "yellow"}


def heading_view(analysis: "Analysis") -> Group:
    names = [Path(source).name for source in analysis.sources]
    files = "".join(names[:1]) + (f" and {len(names) - 1} more" if len(names) > 1 else "")
    facts = [files, str(analysis.conditions), f"{analysis.preset.name} preset"]
    return Group(
        plain("; ".join(filter(None, facts))),
        plain(f"Threshold: {analysis.threshold_text}", "bold"),
        *(plain(note, "yellow") for note in analysis.notes),
    )


def _chance(p_value: float) -> str:
    return "<0.0001" if p_value < 1e-4 else f"{p_value:.2g}"


def _figure(value: float | None) -> str:
    return "" if value is None or value != value else f"{value:.2f}"


def _decibels(level: "Level") -> str:
    return "?" if level.level_db is None else f"{level.level_db:g}"


def levels_view(analysis: "Analysis") -> Table:
    rows = [
        [
            _decibels(level),
            plain(level.word, _STYLES[level.present]),
            _chance(level.evidence.p_value),
            f"{level.noise_uv * 1000:.0f}",
            _figure(level.features["half_correlation"]),
            _figure(level.features["wavelet_ratio"]),
            level.call.reason,
        ]
        for level in analysis.levels
    ]
    return grid(["dB", "Call", "p", "Noise nV", "Halves r", "D4 ratio", "Why"], rows)


def waves_view(analysis: "Analysis") -> RenderableType:
    levels = [level for level in analysis.levels if level.peaks]
    if not levels:
        return plain("No wave is marked.", "dim")
    waves = [w for w in ("I", "II", "III", "IV", "V") if any(w in x.peaks for x in levels)]
    spans = [s for s in ("I-III", "III-V", "I-V") if any(s in x.intervals_ms for x in levels)]
    rows = []
    for level in levels:
        peaks = {
            wave: f"{p.latency_ms:.2f}{'*' * p.corrected} ({p.amplitude_uv:.2f})"
            for wave, p in level.peaks.items()
        }
        intervals = [_figure(level.intervals_ms.get(span)) for span in spans]
        rows.append([_decibels(level), *(peaks.get(wave, "") for wave in waves), *intervals])
    return grid(["dB", *waves, *spans], rows, "Latency in ms (µV to the next trough)")


def analysis_view(analysis: "Analysis", width: int) -> Group:
    noise = " or ".join(dict.fromkeys(level.noise_from for level in analysis.levels))
    baseline = " or ".join(dict.fromkeys(level.baseline_from for level in analysis.levels))
    height = 1 + max(3 * len(analysis.levels), 8)
    return Group(
        heading_view(analysis),
        "",
        traces_view(analysis, min(width, 110), height),
        "",
        levels_view(analysis),
        plain(f"Noise is from the {noise}; the D4 ratio's baseline is the {baseline}.", "dim"),
        "",
        waves_view(analysis),
    )


def series_view(entries: list["StoredSeries"], title: str = "") -> RenderableType:
    if not entries:
        return plain("There is no recording to list.")
    is_ranked = entries[0].similarity is not None
    rows = [
        [
            e.case_id,
            _figure(e.similarity) if is_ranked else e.attribute,
            e.threshold + " (corrected)" * e.corrected,
            e.conditions,
        ]
        for e in entries
    ]
    return grid(
        ["Case", "Similarity" if is_ranked else "Column", "Threshold", "Recording"], rows, title
    )


def opinions_view(analysis: "Analysis", opinions: dict[str, list[float]]) -> Table:
    rows = [
        [_decibels(level), level.word, *(f"{chances[place]:.0%}" for chances in opinions.values())]
        for place, level in enumerate(analysis.levels)
    ]
    return grid(["dB", "Call above", *opinions], rows, "Trained models' vote for a response")


def scores_view(scores: dict[str, "Score"]) -> Table:
    rows = [[name, *(f"{share:.0%}" for share in vars(s).values())] for name, s in scores.items()]
    return grid(["Method", "Accuracy", "Sensitivity", "Specificity"], rows)
