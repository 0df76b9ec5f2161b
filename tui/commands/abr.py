"""`cbr abr`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import cbr
from tui.options import AsJson, Base, Overwrite, named_values

app = typer.Typer()
abr = typer.Typer(help="Auditory brainstem responses.", no_args_is_help=True)
app.add_typer(abr, name="abr")

Case = Annotated[str, typer.Argument(metavar="ID", help="The case.")]
Column = Annotated[str | None, typer.Option(metavar="COL", help="Which column of recordings.")]
Plot = Annotated[Path | None, typer.Option(metavar="FILE", help="Draw to a PNG, SVG or PDF file.")]
Preset = Annotated[str | None, typer.Option(metavar="NAME", help="human or rodent.")]
Rate = Annotated[float | None, typer.Option(metavar="HZ", help="Samples a second, if unstated.")]
Unit = Annotated[str | None, typer.Option(help="Such as V, uV or 0.01uV, if unstated.")]
Methods = Annotated[
    list[str] | None, typer.Option("--method", metavar="NAME", help="By default mlp, c45 and knn.")
]
_LABELS = "A table of file, subject, level_db and present, or a base with corrected calls."
_CALLS = {"present": True, "absent": False, "inconclusive": None}


def _report(
    analyses: list[Any],
    as_json: bool,
    plot: Path | None = None,
    overwrite: bool = False,
    opinions: list[Any] | None = None,
) -> None:
    from tui.output import console, show, show_json
    from tui.views.abr import analysis_view, opinions_view

    if plot:
        from cbr.report.abr import save_abr_plot

        save_abr_plot(analyses, plot, overwrite)
    pairs = list(zip(analyses, opinions or [None] * len(analyses), strict=True))
    if as_json:
        show_json({"series": [a.to_dict() | ({"trained": o} if o else {}) for a, o in pairs]})
        return
    for analysis, opinion in pairs:
        show(analysis_view(analysis, console().width), "")
        if opinion:
            show(opinions_view(analysis, opinion), "")


def _list(entries: list[Any], as_json: bool) -> None:
    from tui.output import show, show_json
    from tui.views.abr import series_view

    if as_json:
        show_json({"series": [asdict(entry) for entry in entries]})
    else:
        show(series_view(entries))


@abr.command(epilog="Example: cbr abr analyse exports/*.TXT --plot abr.png")
def analyse(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files or folders.")],
    preset: Preset = None,
    rate: Rate = None,
    unit: Unit = None,
    start: Annotated[
        float | None, typer.Option(metavar="MS", help="The first sample's time, if unstated.")
    ] = None,
    level: Annotated[
        float | None, typer.Option(metavar="DB", help="The level, if unstated.")
    ] = None,
    reference: Annotated[str | None, typer.Option(help="nHL or SPL, if unstated.")] = None,
    alpha: Annotated[float, typer.Option(help="The rate of false detections.")] = 0.01,
    train: Annotated[
        Path | None, typer.Option(metavar="LABELS", help=f"Add trained models' votes. {_LABELS}")
    ] = None,
    methods: Methods = None,
    plot: Plot = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Find each level's response, the waves and the threshold."""
    from cbr.abr.files import analyse_abr
    from tui.output import progress_bar

    stated: dict[str, Any] = {"preset": preset, "rate_hz": rate, "unit": unit, "start_ms": start}
    opinions = None
    with progress_bar() as progress:
        analyses = analyse_abr(
            files, alpha=alpha, progress=progress, level_db=level, reference=reference, **stated
        )
        if train:
            from cbr.abr.labelled import METHODS, LabelledLevels

            labelled = LabelledLevels.read(train, progress, **stated)
            opinions = labelled.opinions(analyses, methods or METHODS)
    _report(analyses, as_json, plot, overwrite, opinions)


@abr.command("list", epilog="Example: cbr abr list clinic.cbr")
def list_series(base: Base, as_json: AsJson = False) -> None:
    """List the series in a case base."""
    from cbr.abr.stored import Recordings

    with cbr.CaseBase.open(base) as opened:
        _list(Recordings(opened).listing(), as_json)


@abr.command("show", epilog="Example: cbr abr show clinic.cbr 17 --plot abr.png")
def show_series(
    base: Base,
    case: Case,
    column: Column = None,
    plot: Plot = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Analyse a case's series, with the corrections made to it."""
    from cbr.abr.stored import Recordings

    with cbr.CaseBase.open(base) as opened:
        _report([Recordings(opened).analyse(case, column)], as_json, plot, overwrite)


@abr.command(epilog="Example: cbr abr correct clinic.cbr 17 --level 30 --call present --peak V=7.9")
def correct(
    base: Base,
    case: Case,
    level: Annotated[float | None, typer.Option(metavar="DB", help="Which level.")] = None,
    call: Annotated[str | None, typer.Option(help="present, absent or inconclusive.")] = None,
    peak: Annotated[
        list[str] | None, typer.Option(metavar="WAVE=MS", help="Move a wave; V=none removes it.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the latest one.")] = False,
    column: Column = None,
    as_json: AsJson = False,
) -> None:
    """Change a call or move a peak, and keep the correction."""
    from cbr.abr.readers.fields import number
    from cbr.abr.stored import Recordings

    if call is not None and call not in _CALLS:
        raise cbr.CaseBaseError(f"--call is present, absent or inconclusive, not {call!r}.")
    edits: list[dict[str, Any]] = [{"level_db": level, "present": _CALLS[call]}] if call else []
    for wave, text in named_values(peak).items():
        latency = None if text.casefold() == "none" else number(text, f"Wave {wave}")
        edits.append({"level_db": level, "wave": wave.upper(), "latency_ms": latency})
    if undo == bool(edits):
        raise cbr.CaseBaseError("Give --call or --peak, or else --undo.")
    with cbr.CaseBase.open(base) as opened:
        _report([Recordings(opened).correct(case, edits, column, undo=undo)], as_json)


@abr.command(epilog="Example: cbr abr similar clinic.cbr export.xml --measure dtw")
def similar(
    base: Base,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="A file or folder.")] = None,
    case: Annotated[str | None, typer.Option(metavar="ID", help="Ask for a stored case.")] = None,
    k: Annotated[int, typer.Option("-k", metavar="N", help="How many to show.")] = 10,
    measure: Annotated[str | None, typer.Option(help="features, correlation or dtw.")] = None,
    column: Column = None,
    as_json: AsJson = False,
) -> None:
    """Find past recordings like this one. To match on the record too, use: cbr query"""
    from cbr.abr.stored import Recordings

    with cbr.CaseBase.open(base) as opened:
        found = Recordings(opened).similar(case, k, file=file, measure=measure, attribute=column)
    _list(found, as_json)


@abr.command("train", epilog="Example: cbr abr train labels.csv --method mlp --method c45")
def train_models(
    labels: Annotated[Path, typer.Argument(metavar="LABELS", help=_LABELS)],
    methods: Methods = None,
    preset: Preset = None,
    rate: Rate = None,
    unit: Unit = None,
    as_json: AsJson = False,
) -> None:
    """Train on readers' calls, and test on people left out. Use them with: analyse --train"""
    from cbr.abr.labelled import METHODS, LabelledLevels
    from tui.output import progress_bar, show, show_json
    from tui.views.abr import scores_view

    with progress_bar() as progress:
        labelled = LabelledLevels.read(labels, progress, preset=preset, rate_hz=rate, unit=unit)
        scores = labelled.compare(methods or METHODS)
    levels, people = len(labelled.calls), int(labelled.people.max()) + 1
    if as_json:
        found = {name: asdict(score) for name, score in scores.items()}
        show_json({"levels": levels, "people": people, "methods": found})
    else:
        show(
            f"{levels} levels of {people} people, each tested without their own.",
            scores_view(scores),
        )
