"""Carrying out an experiment on a base."""

from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from platform import python_version

import numpy as np

from casebases.errors import CaseBaseError
from casebases.store import Store
from casebases.table import Table
from cbr.evaluation.checkpoints import Checkpoints
from cbr.evaluation.cohort import counted_cases, describe_cohort
from cbr.evaluation.experiment import Experiment
from cbr.evaluation.folds import Fold
from cbr.evaluation.latest import data_revision
from cbr.evaluation.probing import response_grid
from cbr.evaluation.results import Evaluation, MethodResult, Subgroup, Tested
from cbr.evaluation.runner import Runner
from cbr.evaluation.scoring import Scorer
from cbr.evaluation.second_file import against_outsiders, with_outsiders
from cbr.evaluation.splits import check_scheme, plan_folds
from cbr.evaluation.study import Study, detached, keeping
from cbr.evaluation.tasks import Arrays, FitTask, RankTask
from cbr.evaluation.variants import BASELINE, Variant, variants_of
from cbr.ingest.importing import as_raw, folder_of
from cbr.learn.knowledge import load_knowledge
from cbr.learn.leaks import check_leaks
from cbr.progress import Progress
from cbr.retrieve.filters import select
from cbr.retrieve.outcomes import Outcomes, outcomes_of
from cbr.reuse.methods.protocol import labels_of
from cbr.stats.groups import groups_by, is_reportable, positive_class

_LIBRARIES = ("clinical-cbr", "numpy", "numba", "scipy", "scikit-learn", "deap")


def run_experiment(
    store: Store,
    base: Table,
    experiment: Experiment,
    progress: Progress,
    jobs: int | None,
    scheduler: str | None,
    resume_folder: Path | None,
) -> Evaluation:
    check_scheme(experiment)
    revision, outcome = data_revision(store), base.schema.outcome(experiment.outcome)
    if outcome is None:
        raise CaseBaseError("The base has no outcome to predict. Name one with: cbr schema")
    table, notes = _with_features(base, experiment), list[str]()
    if (test := experiment.test) is not None:
        table, notes = with_outsiders(table, as_raw(test), folder_of(test), outcome.name)
    passing = select(table, experiment.where) if experiment.where else np.ones(len(table), np.bool_)
    table, outcomes, flow = counted_cases(
        table, outcomes_of(table, outcome), passing, experiment.where
    )
    positive = positive_class(outcomes, outcome, experiment.positive)
    variants = variants_of(experiment, len(table.schema.features), not outcomes.classes)
    if test is None:
        plan = plan_folds(table, outcomes, experiment)
    else:
        plan = against_outsiders(table, Path(test).name if isinstance(test, str) else "a table")
    cohort, dropped = describe_cohort(table, outcomes, flow, plan)
    groups = {table.schema[name].name: groups_by(table, name) for name in experiment.subgroups}
    if experiment.split == "site" and is_reportable(site := table.schema[str(experiment.by)]):
        groups[site.name] = groups_by(table, site.name, codes=True)

    alone = detached(table)
    study = Study(
        alone,
        outcomes,
        load_knowledge(store, base, outcome.name),
        experiment.seed,
        experiment.k,
        experiment.sensitivity,
        {base.schema[name].name: response_grid(alone, name) for name in experiment.response},
        sum(len(fold.test) for fold in plan.folds),
    )
    _check_leaks(store, table, outcomes, progress)
    checkpoints = Checkpoints(resume_folder, study, revision, _versions())
    runner = Runner(study, checkpoints, progress, jobs, scheduler)
    rankings = _rank(runner, plan.folds, variants)
    parts = _fit(runner, plan.folds, variants, rankings)

    scorer, results = Scorer(study, plan.folds, positive), {}
    for done, variant in enumerate(sorted(variants, key=lambda v: v.label != BASELINE)):
        progress("Scoring", done, len(variants))
        results[variant.label] = scorer.result(variant, parts[variant.label], experiment.conformal)
    compared = {v.label: results[v.label] for v in variants if not v.varies}
    tested = scorer.tested
    evaluation = Evaluation(
        experiment=experiment,
        outcome=outcome.name,
        classes=outcomes.classes,
        positive=None if positive is None else outcomes.classes[positive],
        validation=plan.description,
        methods={variant.label: results[variant.label] for variant in variants},
        comparisons=scorer.comparisons(list(compared)),
        subgroups=[
            _subgroup(scorer, compared, column, value, members[tested])
            for column, values in groups.items()
            for value, members in values.items()
            if members[tested].any()
        ],
        rankings={ranker: _mean_ranks(found) for ranker, found in rankings.items()},
        cohort=cohort,
        tested=Tested(
            table.rows[tested],
            _ids(table, tested),
            scorer.folds,
            labels_of(outcomes)[tested],
        ),
        notes=notes + plan.notes + dropped + scorer.notes,
        revision=revision,
        simulated=base.schema.simulated,
        resamples=scorer.times.shape[1] - 1,
        versions=_versions(),
        attributes=[attribute.to_dict() for attribute in (*table.schema.features, outcome)],
        ranking_seconds={
            ranker: float(np.mean([part["seconds"] for part in found]))
            for ranker, found in rankings.items()
        },
        resumed=checkpoints.resumed,
    )
    checkpoints.clear()
    return evaluation


def _with_features(table: Table, experiment: Experiment) -> Table:
    """The features asked for, without the columns that steer the split."""
    schema = table.schema
    chosen = [schema[name] for name in experiment.attributes] or schema.features
    for attribute in chosen:
        if attribute.role != "feature":
            raise CaseBaseError(f"{attribute.name} is no feature: its role is {attribute.role}.")
    steering = [schema[experiment.by]] if experiment.by else []
    if isinstance(experiment.known_after, str) and (found := schema.find(experiment.known_after)):
        steering.append(found)
    if not (names := [attribute.name for attribute in chosen if attribute not in steering]):
        raise CaseBaseError("The base has no feature to predict from.")
    return keeping(table, names)


def _check_leaks(store: Store, table: Table, outcomes: Outcomes, progress: Progress) -> None:
    inside = table.rows > 0
    check_leaks(store, table.take(inside), outcomes.take(inside), progress)


def _rank(runner: Runner, folds: list[Fold], variants: list[Variant]) -> dict[str, list[Arrays]]:
    rankers = list(dict.fromkeys(variant.ranker for variant in variants if variant.ranker))
    found = runner("Ranking", [RankTask(fold, ranker) for fold in folds for ranker in rankers])
    return {ranker: found[place :: len(rankers)] for place, ranker in enumerate(rankers)}


def _fit(
    runner: Runner, folds: list[Fold], variants: list[Variant], rankings: dict[str, list[Arrays]]
) -> dict[str, list[Arrays]]:
    def kept(variant: Variant, fold: int) -> list[str]:
        return list(rankings[variant.ranker][fold]["order"][: variant.value].tolist())

    tasks = [
        FitTask(fold, number, variant, kept(variant, number) if variant.ranker else [])
        for number, fold in enumerate(folds)
        for variant in variants
    ]
    found = runner("Fitting", tasks)
    return {variant.label: found[place :: len(variants)] for place, variant in enumerate(variants)}


def _subgroup(
    scorer: Scorer, results: dict[str, MethodResult], column: str, value: str, among: np.ndarray
) -> Subgroup:
    positions = scorer.tested[among]
    cases, positive = np.unique(positions), scorer.positive
    events = None if positive is None else int(sum(scorer.study.outcomes.values[cases] == positive))
    folds = scorer.folds[among]
    figures = {
        n: scorer.figures(n, positions, folds, r.predicted[among]) for n, r in results.items()
    }
    return Subgroup(column, value, len(cases), events, figures)


def _mean_ranks(folds: list[Arrays]) -> dict[str, float]:
    names = np.sort(folds[0]["order"])
    ranks = np.mean([np.argsort(fold["order"]) + 1 for fold in folds], axis=0)
    return {str(names[at]): float(ranks[at]) for at in np.argsort(ranks, kind="stable")}


def _ids(table: Table, positions: np.ndarray) -> list[str]:
    """Each case's id, or its row where the id would identify a patient or there is none."""
    name = table.schema.name_of("id")
    if name is None or table.schema[name].is_private:
        return list(map(str, np.abs(table.rows[positions]).tolist()))
    return list(np.array([*table[name].levels, ""], object)[table[name].data[positions]])


def _versions() -> dict[str, str]:
    found = {"python": python_version()}
    for name in _LIBRARIES:
        try:
            found[name] = version(name)
        except PackageNotFoundError:
            found[name] = "not installed as a package"
    return found
