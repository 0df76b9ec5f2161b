"""Assessing the attributes of a classifier, on patients that it was not fitted to."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from casebases.snapshot import load_table
from casebases.table import Table
from casebases.values import show_value
from cbr.evaluation.case_method import method_for
from cbr.evaluation.proportions import Measured, proportion
from cbr.explain.influence import CaseMeasures, Influences
from cbr.explain.pruning import Pruning, prune_backwards
from cbr.explain.ranks import Friedman, friedman, rank_within_cases
from cbr.impute.filled import sampled
from cbr.impute.imputation import opened
from cbr.learn.knowledge import Knowledge, load_knowledge
from cbr.progress import Progress, silent
from cbr.retrieve.outcomes import Outcomes, outcomes_of
from cbr.reuse.methods.mlp import Mlp
from cbr.reuse.methods.protocol import labels_of, patient_folds
from cbr.reuse.methods.registry import DEFAULT, parse_name

MOST_FITTED = 20_000
MOST_PRUNED = 120
_MOST_PRUNING_CASES = 5_000
_FEWEST_PATIENTS = 12


@dataclass(frozen=True)
class AttributeAssessment:
    """Means over the assessed cases."""

    attribute: str
    power: float
    #: Within a case, the attribute with most power has rank 1.
    mean_rank: float
    potential_influence: float
    expected_influence: float
    conditional_influence: float
    #: The correctness lost when it is estimated from the others; low means easily replaced.
    replaceability: float
    replaceability_error: float
    #: The share of cases whose label changes somewhere along it; None unless it is continuous.
    with_boundary: float | None
    #: The median of those boundaries.
    typical_boundary: str | None
    boundaries_by: str


@dataclass(frozen=True)
class Assessment:
    method: str
    outcome: str
    simulated: bool
    fitted_cases: int
    assessed_cases: int
    correctness: Measured
    #: The correctness of always giving the commonest training class.
    majority: float
    #: The hardest to replace first.
    attributes: list[AttributeAssessment]
    friedman: Friedman | None
    pruning: Pruning | None
    #: For each assessed case: its id, and each attribute's power, rank and boundaries.
    cases: list[dict[str, Any]] = field(repr=False)

    def differ(self, one: str, other: str) -> bool:
        """Whether two attributes' ranks differ, by Nemenyi's test."""
        ranks = {attribute.attribute: attribute.mean_rank for attribute in self.attributes}
        gap = abs(ranks[one] - ranks[other])
        return self.friedman is not None and gap > self.friedman.critical_difference

    def to_dict(self, cases: bool = False) -> dict[str, Any]:
        return {name: part for name, part in asdict(self).items() if cases or name != "cases"}


def assess_attributes(
    base: Any,
    method: Any = None,
    *,
    outcome: str | None = None,
    prune: bool = False,
    sample: int = 500,
    seed: int = 0,
    progress: Progress = silent,
) -> Assessment:
    """Fit `method` to two thirds of the patients, and assess it on `sample` of the others.

    `method` is a name or an estimator: by default `cbr`, or with `prune` a network.
    """
    if sample < 2:
        raise CaseBaseError(f"Assess 2 or more cases, not {sample}.")
    with opened(base) as store:
        whole = load_table(store)
        table, outcomes = _counted(whole, outcome)
        is_held = patient_folds(table.groups, 3, seed) == 0
        knowledge = load_knowledge(store, whole, outcomes.name).without(table.rows[is_held])
        title, classifier = _method(method or ("mlp" if prune else DEFAULT), seed, knowledge)
        return _assess(title, classifier, table, outcomes, is_held, prune, sample, seed, progress)


def _assess(
    title: str,
    classifier: Any,
    table: Table,
    outcomes: Outcomes,
    is_held: NDArray[np.bool_],
    prune: bool,
    sample: int,
    seed: int,
    progress: Progress,
) -> Assessment:
    names = sorted(attribute.name for attribute in table.schema.features)
    if prune and not isinstance(classifier, Mlp):
        raise CaseBaseError(f"LMS-pruning needs a network's weights: use mlp, not {title}.")
    if prune and len(names) > MOST_PRUNED:
        raise CaseBaseError(f"Pruning takes up to {MOST_PRUNED} features, not {len(names)}.")

    fitted, truth = _at_most(np.flatnonzero(~is_held), MOST_FITTED, seed), labels_of(outcomes)
    # One record of each patient, as the tests and intervals take cases to be independent.
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(is_held))
    held = np.sort(shuffled[np.unique(table.groups[shuffled], return_index=True)[1]])
    assessed = _at_most(held, sample, seed)
    progress(f"Fitting {title}", 0, len(names))
    classifier.fit(table.take(fitted), outcomes.take(fitted))
    influences = Influences(
        classifier, table.take(fitted), table.take(assessed), truth[assessed], seed
    )
    measures = {}
    for done, name in enumerate(names):
        progress(f"Assessing {name}", done, len(names))
        measures[name] = influences.measure(name)
    ranks = rank_within_cases(np.column_stack([found.power for found in measures.values()]))
    attributes = [_summary(table, n, measures[n], r) for n, r in zip(names, ranks.T, strict=True)]
    attributes.sort(key=lambda one: (-one.replaceability, one.mean_rank))

    pruning = None
    if prune:
        some = _at_most(fitted, _MOST_PRUNING_CASES, seed)
        parts = (table.take(some), truth[some]), (table.take(held), truth[held])
        pruning = prune_backwards(classifier, *parts, progress)
    correctness = proportion((influences.labels == truth[assessed]).sum(), len(assessed))
    assert correctness is not None
    return Assessment(
        method=title,
        outcome=outcomes.name,
        simulated=table.schema.simulated,
        fitted_cases=len(fitted),
        assessed_cases=len(assessed),
        correctness=correctness,
        majority=float((truth[assessed] == np.bincount(truth[fitted]).argmax()).mean()),
        attributes=attributes,
        friedman=friedman(ranks),
        pruning=pruning,
        cases=_by_case(influences.cases, measures, ranks),
    )


def _at_most(positions: NDArray[np.int64], most: int, seed: int) -> NDArray[np.int64]:
    return positions[sampled(len(positions), most, seed)]


def _method(method: Any, seed: int, knowledge: Knowledge) -> tuple[str, Any]:
    if not isinstance(method, str):
        return type(method).__name__, method_for(method, seed)
    name, settings = parse_name(method)
    if name == "mlp" and "activation" not in settings:
        # Smooth units let the boundaries be found from the weights.
        method = f"{method}{',' if ':' in method else ':'}activation=tanh"
    return method, method_for(method, seed, knowledge)


def _counted(table: Table, outcome: str | None) -> tuple[Table, Outcomes]:
    attribute = table.schema.outcome(outcome)
    if attribute is None:
        raise CaseBaseError("The base has no outcome. Name one with: cbr import --outcome COL")
    if attribute.kind == "number":
        raise CaseBaseError(
            f"Assessment is about class labels, and {attribute.name} is a number. "
            "Use `cbr query --explain`, or the sensitivity analysis of `cbr evaluate`."
        )
    outcomes = outcomes_of(table, attribute)
    table, outcomes = table.take(outcomes.counted), outcomes.take(outcomes.counted)
    if len(np.unique(table.groups)) < _FEWEST_PATIENTS or len(np.unique(outcomes.values)) < 2:
        raise CaseBaseError(
            f"Assessment needs {_FEWEST_PATIENTS} or more patients with a known {attribute.name}, "
            "in two or more classes."
        )
    if not table.schema.features:
        raise CaseBaseError("The base has no feature to assess.")
    return table, outcomes


def _summary(table: Table, name: str, found: CaseMeasures, ranks: Any) -> AttributeAssessment:
    share, typical = None, None
    if found.crossings is not None:
        share, attribute = len(np.unique(found.crossings.cases)) / len(ranks), table.schema[name]
        if share:
            middle = float(np.median(found.crossings.values))
            rounded = round(middle) if attribute.kind == "date" else f"{middle:.4g}"
            typical = show_value(attribute, float(rounded))
    means = (found.power, ranks, found.potential, found.expected, found.conditional)
    power, rank, potential, expected, conditional = (float(each.mean()) for each in means)
    lost = found.replaceability
    error = float(lost.std(ddof=1) / len(lost) ** 0.5)
    return AttributeAssessment(
        name,
        power,
        rank,
        potential,
        expected,
        conditional,
        float(lost.mean()),
        error,
        share,
        typical,
        found.found_by,
    )


def _by_case(cases: Table, measures: dict[str, CaseMeasures], ranks: Any) -> list[dict[str, Any]]:
    listed: list[dict[str, Any]] = [
        {
            "id": cases.id(case),
            "power": {name: float(found.power[case]) for name, found in measures.items()},
            "rank": dict(zip(measures, ranks[case].tolist(), strict=True)),
            "boundaries": {},
        }
        for case in range(len(cases))
    ]
    for name, found in measures.items():
        if found.crossings is not None:
            for case, value in zip(found.crossings.cases, found.crossings.values, strict=True):
                listed[case]["boundaries"].setdefault(name, []).append(float(value))
    return listed
