"""`cbr evaluate` and `cbr tree`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

import cbr
from tui.options import AsJson, Base, Outcome, Overwrite, named_values

app = typer.Typer()


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False)


_METHODS = (
    "cbr (the default), vote, weighted-vote, naive-bayes, ib1, knn, c45, c45-discretised, logit, "
    "probit, linear, svm, forest, boosting, perceptron, mlp, rbf or all; with settings as in "
    "mlp:layers=2,dropout=0.2."
)
_SPLITS = "kfold (the default), loo, holdout (70/15/15), column, time or site."
_KNOWN = "By time: how long until an outcome is known, or a column that says when."


@app.command(
    epilog="Example: cbr evaluate stroke.cbr --method all --subgroup SEX --html report.html"
)
def evaluate(
    base: Annotated[
        Path, typer.Argument(metavar="BASE", help="A case base, or an experiment.toml.")
    ],
    method: Annotated[list[str] | None, _option("--method", "NAME", _METHODS)] = None,
    outcome: Outcome = None,
    positive: Annotated[str | None, _option("--positive", "CLASS", "The class to find.")] = None,
    where: Annotated[str | None, _option("--where", "EXPR", "Only these cases.")] = None,
    attribute: Annotated[list[str] | None, _option("--attribute", "COL", "Use only these.")] = None,
    split: Annotated[str | None, _option("--split", "NAME", _SPLITS)] = None,
    by: Annotated[str | None, _option("--by", "COL", "The column to split by.")] = None,
    folds: Annotated[int | None, _option("--folds", "N", "10; above 5,000 cases, 5.")] = None,
    repeats: Annotated[int | None, _option("--repeats", "N", "Repeat with other folds.")] = None,
    cutoff: Annotated[str | None, _option("--cutoff", "TIME", "By time: test from here.")] = None,
    known_after: Annotated[str | None, _option("--known-after", "N|COL", _KNOWN)] = None,
    test: Annotated[Path | None, _option("--test", "FILE", "Test on a second file.")] = None,
    subgroup: Annotated[list[str] | None, _option("--subgroup", "COL", "Results by it.")] = None,
    top: Annotated[str | None, _option("--top", "N,N", "Try the N best attributes.")] = None,
    ranker: Annotated[
        list[str] | None, _option("--ranker", "NAME", "For --top: relieff, infogain or fssmc.")
    ] = None,
    sweep: Annotated[
        list[str] | None, _option("--sweep", "SETTING=A,B", "Try each, as in neurons=16,64.")
    ] = None,
    sensitivity: Annotated[
        bool, typer.Option("--sensitivity", help="Rank what each method relies on.")
    ] = False,
    response: Annotated[
        list[str] | None, _option("--response", "COL", "A response curve over it.")
    ] = None,
    k: Annotated[int | None, _option("-k", "N", "Cases retrieved, for precision at k.")] = None,
    conformal: Annotated[
        float | None, _option("--conformal", "LEVEL", "Of the prediction sets: 0.9.")
    ] = None,
    seed: Annotated[int | None, _option("--seed", "N", "For the folds and the methods.")] = None,
    jobs: Annotated[int | None, _option("--jobs", "N", "Processes; one for each core.")] = None,
    scheduler: Annotated[str | None, _option("--scheduler", "ADDRESS", "Run on Dask.")] = None,
    details: Annotated[bool, typer.Option("--details", help="Each method's errors.")] = False,
    html: Annotated[Path | None, _option("--html", "FILE", "Write the report.")] = None,
    csv: Annotated[Path | None, _option("--csv", "FILE", "Write the figures.")] = None,
    predictions: Annotated[
        Path | None, _option("--predictions", "FILE", "Write each case's predictions.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Compare methods on patients that they were not fitted on."""
    from tui.output import progress_bar, show, show_json, warn
    from tui.views.evaluation import evaluation_view

    _check_outputs(html, csv, predictions, overwrite)
    with progress_bar() as progress:
        found = cbr.evaluate(
            base,
            method,
            outcome=outcome,
            positive=positive,
            where=where,
            attributes=attribute,
            split=split,
            by=by,
            folds=folds,
            repeats=repeats,
            cutoff=cutoff,
            known_after=known_after,
            test=test,
            subgroups=subgroup,
            top=top and top.split(","),
            rankers=ranker,
            sweep={name: values.split(",") for name, values in named_values(sweep).items()} or None,
            sensitivity=sensitivity or None,
            response=response,
            k=k,
            conformal=conformal,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    if found.resumed:
        warn(f"Resumed: {found.resumed:,} fits were kept from an interrupted run.")
    for path in filter(None, (html, csv)):
        cbr.save_report(found, path, overwrite)
    if predictions:
        cbr.save_predictions(found, predictions, overwrite)
    if as_json:
        show_json(found.to_dict())
    else:
        show(evaluation_view(found, details))
        show(*(f"Wrote {path}." for path in (html, csv, predictions) if path))


class _Unused(Exception):
    """Leaves `new_file` before it keeps anything."""


def _check_outputs(html: Path | None, csv: Path | None, more: Path | None, overwrite: bool) -> None:
    """Refuse now what could not be written after the long work."""
    from casebases.files import new_file

    if html and html.suffix.lower() not in (".html", ".htm"):
        raise cbr.CaseBaseError(f"The report's name must end in .html, unlike {html}.")
    for table in filter(None, (csv, more)):
        if table.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
            raise cbr.CaseBaseError(
                f"A table's name must end in .csv, .tsv or .xlsx, unlike {table}."
            )
    if csv and more and csv.resolve() == more.resolve():
        raise cbr.CaseBaseError("Give --csv and --predictions different files.")
    for path in filter(None, (html, csv, more)):
        with suppress(_Unused), new_file(path, overwrite):
            raise _Unused


@app.command(epilog="Example: cbr tree stroke.cbr --method c45:min_cases=50")
def tree(
    base: Base,
    method: Annotated[str, _option("--method", "NAME", "c45 or c45-discretised.")] = "c45",
    outcome: Outcome = None,
    as_json: AsJson = False,
) -> None:
    """Print C4.5's tree of the whole base as rules, the most used first."""
    from tui.output import show, show_json

    rules = cbr.tree_rules(base, method, outcome)
    if as_json:
        show_json({"rules": [vars(rule) for rule in rules]})
    else:
        show(*map(str, rules), "Errors are counted on the training cases; see also: cbr evaluate")
