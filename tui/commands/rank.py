"""`cbr rank` and `cbr maintain`."""

from dataclasses import asdict
from typing import Annotated

import typer

import cbr
from tui.options import AsJson, Base, Outcome, named_values

app = typer.Typer()


def _costs(pairs: list[str] | None) -> dict[str, float]:
    from casebases.values import read_number

    costs = {}
    for name, text in named_values(pairs).items():
        if (cost := read_number(text.strip())) is None:
            raise cbr.CaseBaseError(f"The cost of {name} must be a number, not {text!r}.")
        costs[name] = cost
    return costs


@app.command(epilog="Example: cbr rank stroke.cbr --search forward --cost RCT=120 --budget 100")
def rank(
    base: Base,
    method: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="infogain, relieff or fssmc.")
    ] = None,
    search: Annotated[
        str | None, typer.Option(metavar="NAME", help="forward, backward or branch-and-bound.")
    ] = None,
    size: Annotated[int | None, typer.Option(metavar="N", help="How many to choose.")] = None,
    score: Annotated[
        str | None, typer.Option(metavar="NAME", help="A search's aim: neighbours or separation.")
    ] = None,
    cost: Annotated[
        list[str] | None, typer.Option(metavar="NAME=COST", help="Others are free.")
    ] = None,
    budget: Annotated[float | None, typer.Option(help="The most that they may cost.")] = None,
    outcome: Outcome = None,
    as_json: AsJson = False,
) -> None:
    """Rank the attributes by what they tell of the outcome, or choose the best subset."""
    from cbr.reasoner.curation import rank_attributes, select_attributes
    from tui.output import progress_bar, show, show_json
    from tui.views.ranking import ranking_view, selection_view

    if all(option is None for option in (search, size, score, cost, budget)):
        with cbr.Reasoner.open(base) as reasoner, progress_bar() as progress:
            ranking = rank_attributes(reasoner, method or (), outcome=outcome, progress=progress)
        return show_json(ranking.to_dict()) if as_json else show(ranking_view(ranking))
    if method:
        raise cbr.CaseBaseError(
            "--method ranks each attribute; give it without a search's options."
        )
    search = (search or "forward").casefold()
    with cbr.Reasoner.open(base) as reasoner, progress_bar() as progress:
        selection = select_attributes(
            reasoner,
            search,
            size,
            score=score,
            costs=_costs(cost),
            budget=budget,
            outcome=outcome,
            progress=progress,
        )
    return (
        show_json(asdict(selection)) if as_json else show(selection_view(selection, search, score))
    )


@app.command(epilog="Example: cbr maintain stroke.cbr -k 7")
def maintain(
    base: Base,
    k: Annotated[int, typer.Option("-k", metavar="N", help="How many neighbours judge.")] = 5,
    every: Annotated[bool, typer.Option("--all", help="Examine every case; slow.")] = False,
    outcome: Outcome = None,
    as_json: AsJson = False,
) -> None:
    """List duplicate, contradicted and redundant cases. Nothing is removed."""
    from cbr.learn.maintenance import MOST_CASES
    from cbr.reasoner.curation import doubtful_cases
    from tui.output import progress_bar, show, show_json
    from tui.views.ranking import upkeep_view

    with cbr.Reasoner.open(base) as reasoner, progress_bar() as progress:
        samples = None if every else MOST_CASES
        found = doubtful_cases(reasoner, k, outcome=outcome, samples=samples, progress=progress)
    return show_json(found.to_dict()) if as_json else show(upkeep_view(found))
