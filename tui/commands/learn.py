"""`cbr learn`, and the commands for its versions, experts' knowledge and leaks."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import cbr
from tui.options import AsJson, Base, Outcome, Values, named_values

if TYPE_CHECKING:
    from cbr.reasoner.learning import Teacher

app = typer.Typer()


def _many(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False)


Confirm = Annotated[list[str] | None, _many("COL", "It is known in time; also FIRST..LAST.")]


@contextmanager
def _teacher(base: Path, outcome: str | None = None) -> Iterator["Teacher"]:
    from cbr.reasoner.learning import Teacher

    with cbr.CaseBase.open(base) as opened:
        yield Teacher(opened, outcome)


@app.command(epilog="Example: cbr learn stroke.cbr --generations 40")
def learn(
    base: Base,
    outcome: Outcome = None,
    generations: Annotated[int, typer.Option(metavar="N", help="At most so many.")] = 20,
    population: Annotated[int, typer.Option(metavar="N", help="Sets of weights in each.")] = 32,
    fitness: Annotated[str, typer.Option(help="loss, or errors (misclassifications).")] = "loss",
    weights: Annotated[
        str, typer.Option(help="genetic, gradient, relieff, infogain or equal.")
    ] = "genetic",
    adapt: Annotated[bool, typer.Option(help="Correct for how a patient differs.")] = True,
    seed: Annotated[int, typer.Option(metavar="N", min=0)] = 0,
    confirm: Confirm = None,
    as_json: AsJson = False,
) -> None:
    """Learn what makes patients similar, and calibrate the predictions."""
    from cbr.learn.settings import Settings
    from tui.output import progress_bar, show, show_json, warn
    from tui.views.learning import version_view

    settings = Settings(weights, adapt, fitness, generations, population)  # type: ignore[arg-type]
    with _teacher(base, outcome) as teacher:
        if confirm:
            teacher.confirm(confirm)
        try:
            with progress_bar() as progress:
                version = teacher.learn(settings, seed=seed, progress=progress)
        except KeyboardInterrupt:
            warn(f"Stopped. Model {teacher.versions()[-1].version} is in use.")
            raise typer.Exit(130) from None
    show_json(version.to_dict()) if as_json else show(version_view(version))


@app.command(epilog="Example: cbr models stroke.cbr --restore 2")
def models(
    base: Base,
    restore: Annotated[int | None, typer.Option(metavar="N", help="Use it again.")] = None,
    outcome: Outcome = None,
    as_json: AsJson = False,
) -> None:
    """List the model versions with their cross-validated scores, or restore one."""
    from tui.output import show, show_json
    from tui.views.learning import versions_view

    with _teacher(base, outcome) as teacher:
        if restore is not None:
            teacher.restore(restore)
        versions = teacher.versions()
    show_json([v.to_dict() for v in versions]) if as_json else show(versions_view(versions))


@app.command(epilog='Example: cbr weights stroke.cbr AGE=1 SEX=0..0.2 --order "RCONSC>RSBP"')
def weights(
    base: Base,
    limits: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME=WEIGHT | NAME=LOW..HIGH]...")
    ] = None,
    order: Annotated[list[str] | None, _many("A>B", "A matters more than B.")] = None,
    clear: Annotated[list[str] | None, _many("COL", "Forget what was said of it.")] = None,
    outcome: Outcome = None,
    as_json: AsJson = False,
) -> None:
    """Show the weights, and fix, limit or order them for the next learning. The heaviest is 1."""
    from tui.output import show, show_json
    from tui.views.learning import knowledge_view

    bounds = {name: _limits(name, text) for name, text in named_values(limits).items()}
    orders = [pair for text in order or [] for pair in _ordered(text)]
    with _teacher(base, outcome) as teacher:
        if bounds or orders or clear:
            teacher.advise(bounds, orders, clear or [])
        known, in_use = teacher.knowledge(), teacher.versions()[-1].weights
        in_use = {a.name: in_use.get(a.name, 1.0) for a in teacher.base.schema.features}
    if as_json:
        show_json({"weights": in_use, "bounds": known.bounds, "orders": known.orders})
    else:
        show(knowledge_view(in_use, known))


def _limits(name: str, text: str) -> tuple[float, float]:
    low, dots, high = text.partition("..")
    try:
        return (float(low or 0), float(high or 1)) if dots else (float(text), float(text))
    except ValueError:
        raise cbr.CaseBaseError(f"{name}: {text!r} is neither a weight nor LOW..HIGH.") from None


def _ordered(text: str) -> list[tuple[str, str]]:
    names = [name.strip() for name in text.split(">")]
    if len(names) < 2:
        raise cbr.CaseBaseError(f'{text!r} is not of the form "A>B". Put it in quotes.')
    return list(pairwise(names))


@app.command(epilog="Example: cbr feedback stroke.cbr --case 17 --similar 204 --not-similar 88")
def feedback(
    base: Base,
    values: Values = None,
    case: Annotated[str | None, typer.Option(metavar="ID", help="The query was a case.")] = None,
    similar: Annotated[list[str] | None, _many("ID", "This case is like the query.")] = None,
    not_similar: Annotated[list[str] | None, _many("ID", "This case is not.")] = None,
    withdraw: Annotated[list[str] | None, _many("ID", "Forget what was said of it.")] = None,
) -> None:
    """Say which retrieved cases were like the query. The next learning takes it in."""
    from tui.output import show

    given = {True: similar, False: not_similar, None: withdraw}
    said = [(other, verdict) for verdict, others in given.items() for other in others or []]
    if bool(values) == bool(case) or not said:
        raise cbr.CaseBaseError(
            "Give the query, as NAME=VALUE or as --case ID, and --similar ID or --not-similar ID."
        )
    if both := set(similar or []) & set(not_similar or []):
        raise cbr.CaseBaseError(f"Case {min(both)} cannot be both similar and not.")
    with _teacher(base) as teacher, teacher.store.change("feedback"):
        for other, verdict in said:
            teacher.feedback(case or named_values(values), other, verdict)
    show("Noted. It takes effect with the next: cbr learn")


@app.command(epilog="Example: cbr leaks stroke.cbr --later DASP14..NCB14 --confirm COUNTRY")
def leaks(
    base: Base,
    later: Annotated[list[str] | None, _many("COL", "Recorded later; also FIRST..LAST.")] = None,
    confirm: Confirm = None,
    unconfirm: Annotated[list[str] | None, _many("COL", "Withdraw a confirmation.")] = None,
    outcome: Outcome = None,
    as_json: AsJson = False,
) -> None:
    """List the columns that give the outcome away; mark them as later, or confirm them."""
    from tui.output import progress_bar, show, show_json
    from tui.views.learning import leaks_view

    with _teacher(base, outcome) as teacher, progress_bar() as progress:
        if later or confirm or unconfirm:
            with teacher.store.change("leaks"):
                teacher.confirm(confirm or [])
                teacher.confirm(unconfirm or [], known=False)
                if later:
                    teacher.mark_later(later)
        found, confirmed = teacher.leaks(progress), teacher.confirmed()
    if as_json:
        show_json({"leaks": [vars(leak) for leak in found], "confirmed": confirmed})
    else:
        show(leaks_view(found, confirmed))
