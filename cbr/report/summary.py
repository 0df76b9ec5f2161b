"""An answer as one page of HTML, with nothing that identifies anyone."""

from pathlib import Path

from jinja2 import Environment, PackageLoader

from casebases.files import new_file
from cbr.reasoner.answer import Answer
from cbr.reuse.wording import headline, outcome_text, percent

#: Dates, free text and media can identify a person, whatever their role.
_SAFE_KINDS = ("number", "ordinal", "category", "set", "concept")
_MOST_CASES, _MOST_DIFFERENCES = 10, 4


def summary_html(answer: Answer) -> str:
    """The cases are numbered by rank; their ids are left out."""
    schema = answer.query.schema
    safe = {a.name: a for a in schema.features if a.kind in _SAFE_KINDS}
    patient = [(a.title, answer.query.shown(a.name, 0), a.unit) for a in safe.values()]
    cases = [
        (case, [share for share in case.differences if share.attribute in safe][:_MOST_DIFFERENCES])
        for case in answer.cases[:_MOST_CASES]
    ]
    outcome = schema[answer.outcome_name] if answer.outcome_name else None
    pages = Environment(loader=PackageLoader("cbr.report"), autoescape=True)
    return pages.get_template("summary.html").render(
        answer=answer,
        prediction=answer.prediction,
        outcome=outcome,
        headline=headline(answer.prediction, outcome) if outcome else None,
        percent=percent,
        outcome_text=outcome_text,
        patient=[entry for entry in patient if entry[1]],
        cases=cases,
        schema=schema,
    )


def save_summary(answer: Answer, path: str | Path, overwrite: bool = False) -> None:
    with new_file(path, overwrite=overwrite) as file:
        file.write_text(summary_html(answer), encoding="utf-8")
