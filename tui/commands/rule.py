"""`cbr rule`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import cbr
from tui.options import AsJson, Base

if TYPE_CHECKING:
    from cbr.reasoner.rules import Rules

app = typer.Typer()
_EXAMPLE = "Example: cbr rule add clinic.cbr children --same-band age --at 18"
group = typer.Typer(
    help="Standing rules: which cases may be matched, and which can be valid.",
    epilog=_EXAMPLE,
    no_args_is_help=True,
)
app.add_typer(group, name="rule")
Name = Annotated[str, typer.Argument(metavar="NAME", help="The rule's name.")]


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


@contextmanager
def _opened(base: Path) -> Iterator["Rules"]:
    from cbr.reasoner.rules import Rules

    with cbr.CaseBase.open(base) as cases:
        yield Rules(cases)


@group.command(epilog=_EXAMPLE)
def add(
    base: Base,
    name: Name,
    same_class: Annotated[str | None, _option("COL", "Match within the query's class.")] = None,
    under: Annotated[str, _option("CONCEPT", "Its children are the classes; else the roots.")] = "",
    same_band: Annotated[str | None, _option("COL", "Match within the query's band.")] = None,
    at: Annotated[list[str] | None, _option("VALUE", "Where a band starts; repeat it.")] = None,
    same: Annotated[str | None, _option("COL", "Match the query's value exactly.")] = None,
    only: Annotated[str | None, _option("EXPR", "Match only cases that pass this.")] = None,
    require: Annotated[str | None, _option("EXPR", "A case that fails this is invalid.")] = None,
    disjoint: Annotated[list[str] | None, _option("CONCEPT", "No case has two; repeat it.")] = None,
    attribute: Annotated[list[str] | None, _option("COL", "Where --disjoint looks.")] = None,
    when: Annotated[str, _option("EXPR", "Only for patients who pass this.")] = "",
) -> None:
    """Keep a rule that every later query, or every new case, obeys."""
    from cbr.retrieve import rulebook
    from tui.output import show
    from tui.views.ontology import breaches_view

    stated: list[tuple[Any, ...]] = [
        (rulebook.SameClass, same_class, under),
        (rulebook.SameBand, same_band, at or []),
        (rulebook.SameValue, same),
        (rulebook.Only, only),
        (rulebook.Require, require),
        (rulebook.Disjoint, disjoint, "", attribute or []),
    ]
    chosen = [kind(*parts, name=name, when=when) for kind, *parts in stated if parts[0]]
    if len(chosen) != 1:
        raise cbr.CaseBaseError(
            "Give one of --same-class, --same-band, --same, --only, --require and --disjoint."
        )
    if (under and not same_class) or (at and not same_band) or (attribute and not disjoint):
        raise cbr.CaseBaseError(
            "--under goes with --same-class, --at with --same-band, --attribute with --disjoint."
        )
    with _opened(base) as rules:
        breaches = rules.add(chosen[0])
        show(f"Added rule {name}: {rules.all()[-1].description}.", breaches_view(breaches))


@group.command("list", epilog="Example: cbr rule list clinic.cbr")
def list_(base: Base, as_json: AsJson = False) -> None:
    """The experts' rules and the ontologies'."""
    from tui.output import show, show_json
    from tui.views.ontology import rules_view

    with _opened(base) as rules:
        kept = rules.all()
    if as_json:
        show_json([rule.to_dict() for rule in kept])
    else:
        show(rules_view(kept))


@group.command(epilog="Example: cbr rule check clinic.cbr")
def check(base: Base, as_json: AsJson = False) -> None:
    """List the stored cases that break a rule of validity."""
    from tui.output import show, show_json
    from tui.views.ontology import breaches_view

    with _opened(base) as rules:
        breaches = rules.breaches()
    if as_json:
        show_json([vars(breach) for breach in breaches])
    else:
        show(breaches_view(breaches) if breaches else "No case breaks a rule.")


def _switch(base: Path, name: str, active: bool) -> None:
    from tui.output import show

    with _opened(base) as rules:
        rules.switch(name, active)
    show(f"Rule {name} is {'on' if active else 'off'}.")


@group.command(epilog="Example: cbr rule off clinic.cbr children")
def off(base: Base, name: Name) -> None:
    """Keep a rule, but stop applying it."""
    _switch(base, name, active=False)


@group.command(epilog="Example: cbr rule on clinic.cbr children")
def on(base: Base, name: Name) -> None:
    """Apply a rule again."""
    _switch(base, name, active=True)


@group.command(epilog="Example: cbr rule remove clinic.cbr children")
def remove(base: Base, name: Name) -> None:
    """Remove an expert's rule."""
    from tui.output import show

    with _opened(base) as rules:
        rules.remove(name)
    show(f"Removed rule {name}.")
