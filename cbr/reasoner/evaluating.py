"""Comparing methods on a case base."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tomli_w

from casebases.cleaning.recipe import clean
from casebases.errors import CaseBaseError
from casebases.schema import Schema
from cbr.evaluation.checkpoints import SUFFIX
from cbr.evaluation.experiment import Data, Experiment
from cbr.evaluation.latest import keep_summary
from cbr.evaluation.results import Evaluation
from cbr.evaluation.run import run_experiment
from cbr.ingest.importing import as_raw, import_cases
from cbr.learn.leaks import LeakError, confirm_columns
from cbr.progress import Progress, silent
from cbr.reasoner.casebase import CaseBase
from cbr.reasoner.statistics import opened
from cbr.retrieve.outcomes import outcomes_of
from cbr.reuse.methods.c45 import C45, Rule
from cbr.reuse.methods.registry import make_method


def evaluate(
    base: str | Path | CaseBase | Experiment,
    methods: Any = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Evaluation:
    """Judge methods on patients that they were not fitted on, beside the majority baseline.

    `base` is a case base, an `Experiment`, or the path of either. `methods` holds names, "all" or
    estimators. `settings` are those of an `Experiment`, and replace those in its file. Folds run in
    `jobs` processes, or on the Dask cluster at `scheduler`; a run that is interrupted resumes.
    """
    if jobs is not None and jobs < 1:
        raise CaseBaseError(f"jobs must be 1 or more, not {jobs}.")
    path = None
    if isinstance(base, Experiment):
        experiment = base
    else:
        path = base.store.path if isinstance(base, CaseBase) else Path(base)
        is_file = path.suffix.lower() == ".toml"
        experiment = Experiment.read(path) if is_file else Experiment(base=str(path))
    experiment = experiment.changed(methods=methods, **settings)
    if (experiment.base is None) == (experiment.data is None):
        raise CaseBaseError('An experiment needs either base = "FILE.cbr" or a [data] table.')
    beside = experiment.base or path
    resume_folder = Path(f"{beside}{SUFFIX}") if beside else None
    if experiment.data:
        with _imported(experiment.data, progress) as (cases, log):
            found = run_experiment(
                cases.store, cases.table, experiment, progress, jobs, scheduler, resume_folder
            )
        return replace(found, notes=log + found.notes)
    with opened(base if isinstance(base, CaseBase) else str(experiment.base)) as cases:
        found = run_experiment(
            cases.store, cases.table, experiment, progress, jobs, scheduler, resume_folder
        )
        keep_summary(cases.store, found)
    return found


@contextmanager
def _imported(data: Data, progress: Progress) -> Iterator[tuple[CaseBase, list[str]]]:
    """The file as a base that lasts for the run, and what cleaning did."""
    roles = data.model_dump(include={"outcome", "id", "patient", "time", "ignore", "later"})
    source, log = data.file, list[str]()
    if data.clean:
        keep = [*data.outcome, *filter(None, (data.id, data.patient, data.time))]
        cleaned = clean(as_raw(source), data.clean, keep)
        source, log = cleaned.table, cleaned.log  # type: ignore[assignment]
    with TemporaryDirectory() as folder:
        path, marked = Path(folder) / "experiment.cbr", Schema(simulated=data.simulated)
        import_cases(path, source, **roles, schema=marked, progress=progress)
        with CaseBase.open(path) as cases:
            if data.attributes:
                cases.set_schema(tomli_w.dumps({"attributes": data.attributes}))
            for outcome in cases.schema.with_role("outcome") if data.confirm else ():
                confirm_columns(cases.store, outcome.name, data.confirm)
            try:
                yield cases, log
            except LeakError as error:
                found = str(error).partition("\nMark each")[0]
                remedy = "Under [data], list each in later = [...], or if known in time in confirm."
                raise LeakError(f"{found}\n{remedy}", error.columns) from error


def tree_rules(
    base: str | Path | CaseBase, method: str = "c45", outcome: str | None = None
) -> list[Rule]:
    """The rules of C4.5 fitted on the whole base."""
    if not isinstance(tree := make_method(method), C45):
        raise CaseBaseError(f"{method} makes no rules. Choose c45 or c45-discretised.")
    with opened(base) as cases:
        if (attribute := cases.schema.outcome(outcome)) is None:
            raise CaseBaseError("The base has no outcome to predict. Name one with: cbr schema")
        return tree.fit(cases.table, outcomes_of(cases.table, attribute)).rules()
