"""`cbr ontology`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import cbr
from tui.options import AsJson, Base, named_values

if TYPE_CHECKING:
    from cbr.reasoner.ontologies import Concept, Ontologies

app = typer.Typer()
group = typer.Typer(
    help="Compare diagnoses and findings by their meaning.",
    epilog="Example: cbr ontology add clinic.cbr icd9cm.csv --attribute diag_1 diag_2",
    no_args_is_help=True,
)
app.add_typer(group, name="ontology")


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


Columns = Annotated[list[str] | None, typer.Argument(metavar="[COL]...", show_default=False)]
Attributes = Annotated[list[str] | None, _option("COL...", "Its values are concepts.")]
Which = Annotated[str | None, _option("NAME", "Which ontology, if there are several.")]
Codes = Annotated[str | None, _option("STYLE", "dotted or undotted; by default, as most are.")]
System = Annotated[str | None, _option("PREFIX", "What bare codes are, such as ICD10CM.")]
Together = Annotated[
    bool | None,
    typer.Option("--together/--separate", help="One set over the columns; by default if numbered."),
]
Measure = Annotated[
    str | None, _option("NAME", "overlap, wu-palmer, resnik, lin, jiang-conrath or simgic.")
]
Properties = Annotated[
    list[str] | None,
    typer.Option("--property", metavar="NAME=COL", help="The column of a restricted property."),
]


@contextmanager
def _opened(base: Path) -> Iterator["Ontologies"]:
    from cbr.reasoner.ontologies import Ontologies

    with cbr.CaseBase.open(base) as cases:
        yield Ontologies(cases)


def _show_report(report: Any, as_json: bool) -> None:
    from tui.output import show, show_json
    from tui.views.ontology import ontology_view

    if as_json:
        show_json(report.to_dict())
    else:
        show(ontology_view(report))


def _show_concepts(concepts: list["Concept"], as_json: bool, title: str, if_none: str) -> None:
    from tui.output import show, show_json
    from tui.views.ontology import concepts_view

    if as_json:
        show_json([vars(concept) for concept in concepts])
    else:
        show(concepts_view(concepts, title) if concepts else if_none)


@group.command(epilog="Example: cbr ontology add clinic.cbr icd9cm.csv --attribute diag_1 diag_2")
def add(
    base: Base,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="OWL, OBO or code,parent,label.")],
    columns: Columns = None,
    attribute: Attributes = None,
    name: Annotated[str | None, _option("TEXT", "By default the file's; replaces one.")] = None,
    reason: Annotated[bool, typer.Option("--reason", help="Classify it; needs Java.")] = False,
    codes: Codes = None,
    system: System = None,
    together: Together = None,
    measure: Measure = None,
    properties: Properties = None,
    as_json: AsJson = False,
) -> None:
    """Keep an ontology in the base, and bind attributes to it. No import is fetched."""
    from tui.output import progress_bar

    with _opened(base) as ontologies, progress_bar() as progress:
        report = ontologies.add(
            file,
            [*(attribute or ()), *(columns or ())],
            name=name,
            reason=reason,
            progress=progress,
            codes=codes,
            system=system,
            together=together,
            measure=measure,
            properties=named_values(properties),
        )
    _show_report(report, as_json)


@group.command(epilog="Example: cbr ontology bind clinic.cbr diag_1 --measure wu-palmer")
def bind(
    base: Base,
    columns: Columns = None,
    attribute: Attributes = None,
    ontology: Which = None,
    codes: Codes = None,
    system: System = None,
    together: Together = None,
    measure: Measure = None,
    properties: Properties = None,
    as_json: AsJson = False,
) -> None:
    """Bind attributes to an ontology that the base has, or change how they are read."""
    with _opened(base) as ontologies:
        report = ontologies.bind(
            ontology,
            [*(attribute or ()), *(columns or ())],
            codes=codes,
            system=system,
            together=together,
            measure=measure,
            properties=named_values(properties),
        )
    _show_report(report, as_json)


@group.command("map", epilog='Example: cbr ontology map clinic.cbr hdl="HDL cholesterol"')
def map_(
    base: Base,
    meanings: Annotated[list[str], typer.Argument(metavar="COL=CONCEPT...")],
    ontology: Which = None,
) -> None:
    """Say what attributes measure; related ones share a prior in learning. COL= takes it back."""
    from cbr.similarity.bindings import prior_groups
    from tui.output import show

    with _opened(base) as ontologies:
        ontologies.map(named_values(meanings), ontology)
        groups = "; ".join(", ".join(names) for names in prior_groups(ontologies.base.table))
    show(f"These share a prior: {groups}." if groups else "No attributes share a prior yet.")


@group.command("list", epilog="Example: cbr ontology list clinic.cbr --json")
def list_(base: Base, as_json: AsJson = False) -> None:
    """Each ontology, its attributes, and the values that match nothing."""
    from tui.output import show, show_json

    with _opened(base) as ontologies:
        reports = [ontologies.report(name) for name in ontologies.names()]
    if as_json:
        show_json([report.to_dict() for report in reports])
        return
    for report in reports:
        _show_report(report, as_json)
    if not reports:
        show("The base has no ontology. Add one with: cbr ontology add")


@group.command(epilog='Example: cbr ontology find clinic.cbr "heart failure"')
def find(
    base: Base,
    words: Annotated[list[str], typer.Argument(metavar="TEXT")],
    ontology: Which = None,
    as_json: AsJson = False,
) -> None:
    """Look concepts up by a part of their id, label or synonym."""
    with _opened(base) as ontologies:
        found = ontologies.complete(" ".join(words), ontology)
    _show_concepts(found, as_json, "", "No concept has such a name.")


@group.command(epilog="Example: cbr ontology tree clinic.cbr 390-459")
def tree(
    base: Base,
    concept: Annotated[str | None, typer.Argument(metavar="[CONCEPT]")] = None,
    ontology: Which = None,
    as_json: AsJson = False,
) -> None:
    """The concepts directly below one, or else the roots, with their numbers of cases."""
    with _opened(base) as ontologies:
        title = ontologies.concept(concept, ontology).label if concept else ""
        below = ontologies.children(concept, ontology)
    _show_concepts(below, as_json, title, f"Nothing lies below {title}.")


@group.command(epilog="Example: cbr ontology remove clinic.cbr icd9cm")
def remove(base: Base, name: Annotated[str, typer.Argument(metavar="NAME")]) -> None:
    """Remove an ontology and its rules. The cases keep their values."""
    from tui.output import show

    with _opened(base) as ontologies:
        ontologies.remove(name)
    show(f"Removed {name}. Its attributes' values now match only themselves.")
