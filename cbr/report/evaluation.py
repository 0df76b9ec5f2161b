"""An evaluation as files: one self-contained page, JSON, or tables."""

import json
from pathlib import Path
from typing import Any

import tomli_w

from casebases.export import write_table
from casebases.files import new_file
from casebases.raw import RawTable
from cbr.evaluation import sheets, sweep_sheets
from cbr.evaluation.results import Evaluation
from cbr.evaluation.variants import BASELINE
from cbr.stats.sheet import Sheet


def evaluation_html(evaluation: Evaluation) -> str:
    from cbr.report import evaluation_plots as plots
    from cbr.report.figures import page, styled
    from cbr.report.tripod import CHECKLIST

    methods = [r for label, r in evaluation.compared.items() if label != BASELINE and r.confusion]
    with styled():
        sections: dict[str, list[Any]] = {
            "Results": [
                sheets.headline_sheet(evaluation),
                *plots.headline_plots(evaluation),
                *sheets.figure_sheets(evaluation),
                *plots.curve_plots(evaluation),
                sheets.comparison_sheet(evaluation),
            ],
            "Patients": sheets.cohort_sheets(evaluation),
            "Errors": [
                sheets.quality_sheet(evaluation),
                *(sheets.confusion_sheet(evaluation, result) for result in methods),
            ],
            "Subgroups": sheets.subgroup_sheets(evaluation),
            "Sweeps and training": [
                *sweep_sheets.sweep_sheets(evaluation),
                *plots.sweep_plots(evaluation),
            ],
            "Attributes": [
                *sweep_sheets.sensitivity_sheets(evaluation),
                *plots.attribute_plots(evaluation),
                *sweep_sheets.response_sheets(evaluation),
            ],
            "Checklist": [CHECKLIST],
        }
    settings = [
        [label, ", ".join(f"{key} = {value}" for key, value in result.settings.items())]
        for label, result in evaluation.compared.items()
    ]
    attributes = {
        a["name"]: {k: v for k, v in a.items() if k != "name"} for a in evaluation.attributes
    }
    return page(
        "evaluation.html",
        title=evaluation.experiment.title or f"Predicting {evaluation.outcome}",
        simulated=evaluation.simulated,
        evaluation=evaluation,
        sections={
            name: shown
            for name, parts in sections.items()
            if (shown := [part for part in parts if not isinstance(part, Sheet) or part.rows])
        },
        settings=Sheet("Settings of the methods", ["Method", "Settings"], settings),
        schema=tomli_w.dumps({"attributes": attributes}),
    )


def save_report(evaluation: Evaluation, path: str | Path, overwrite: bool = False) -> None:
    """By the name's ending: the page (.html), everything (.json), or a table of the figures."""
    ending = Path(path).suffix.lower()
    if ending in (".html", ".htm", ".json"):
        with new_file(path, overwrite) as file:
            as_json = ending == ".json"
            text = json.dumps(evaluation.to_dict()) if as_json else evaluation_html(evaluation)
            file.write_text(text, encoding="utf-8")
        return
    records = []
    for label, result in evaluation.methods.items():
        record: dict[str, Any] = {"method": label, "beats_majority": result.beats_majority}
        for name, figure in result.figures.items():
            ends = {"": "value", "_low": "low", "_high": "high"}
            record |= {name + end: figure and getattr(figure, key) for end, key in ends.items()}
        records.append(record)
    table = RawTable.from_records(records)
    write_table(table, path, overwrite=overwrite, numbers=list(table.columns)[2:])


def save_predictions(evaluation: Evaluation, path: str | Path, overwrite: bool = False) -> None:
    """A row for each case tested: its fold, its outcome, and what each method made of it."""
    tested, classes = evaluation.tested, evaluation.classes
    truth = [classes[label] for label in tested.truth] if classes else tested.truth.tolist()
    columns = {"case": tested.ids, "fold": (tested.folds + 1).tolist(), "observed": truth}
    for label, result in evaluation.compared.items():
        if classes:
            columns[label] = [classes[best] for best in result.predicted.argmax(axis=1)]
            shares = zip(classes, result.predicted.T.tolist(), strict=True)
            columns |= {f"{label} P({name})": values for name, values in shares}
        else:
            columns[label] = result.predicted.tolist()
    numbers = [name for name, values in columns.items() if not isinstance(values[0], str)]
    rows = list(zip(*(map(str, values) for values in columns.values()), strict=True))
    write_table(RawTable.from_rows(list(columns), rows), path, overwrite=overwrite, numbers=numbers)
