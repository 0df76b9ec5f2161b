"""`cbr query`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import cbr
from tui.options import AsJson, Base, Outcome, Values, named_values

app = typer.Typer()


@app.command(epilog='Example: cbr query stroke.cbr AGE=71 SEX=F -k 5 --where "RSBP > 140"')
def query(
    base: Base,
    values: Values = None,
    case: Annotated[str | None, typer.Option(metavar="ID", help="Ask for a stored case.")] = None,
    file: Annotated[Path | None, typer.Option(metavar="CASES", help="Ask for each row.")] = None,
    k: Annotated[int, typer.Option("-k", metavar="N", help="How many cases to show.")] = 10,
    where: Annotated[str | None, typer.Option(metavar="EXPR", help="Only these cases.")] = None,
    outcome: Outcome = None,
    reuse: Annotated[
        str, typer.Option(metavar="NAME", help="Predict by another method, such as logit or c45.")
    ] = "cbr",
    on_retrieved: Annotated[
        bool, typer.Option("--on-retrieved", help="Fit that method on the k cases alone.")
    ] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Say what decides it, and if it survives noise.")
    ] = False,
    own_cluster: Annotated[
        bool, typer.Option("--own-cluster", help="Only cases of the patient's cluster.")
    ] = False,
    as_json: AsJson = False,
    brief: Annotated[
        bool, typer.Option("--brief", help="JSON without shares and steps; quicker.")
    ] = False,
) -> None:
    """Find the most similar cases, and what happened to them."""
    from tui.output import console, show, show_json
    from tui.views.answer import answer_view

    if file and (values or case):
        raise cbr.CaseBaseError("Give --file alone, without --case or NAME=VALUE.")
    fit_on = "retrieved" if on_retrieved else "base"
    options: dict[str, Any] = {"where": where, "outcome": outcome, "reuse": reuse, "fit_on": fit_on}
    options |= {"explain": explain, "own_cluster": own_cluster}
    with cbr.Reasoner.open(base) as reasoner:
        if file:
            answers = reasoner.query_many(file, k, **options)
        else:
            given = named_values(values)
            answers = iter([reasoner.query(given, k, case=case, **options)])
        for number, answer in enumerate(answers, 1):
            if as_json or brief:
                show_json(answer.to_dict(brief))
            else:
                show(
                    *(["", f"Query {number}"] if file else []), answer_view(answer, console().width)
                )
