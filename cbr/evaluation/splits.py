"""The folds that an experiment asks for."""

import warnings
from importlib.metadata import entry_points
from typing import Any

import numpy as np

from casebases.errors import CaseBaseError, suggest
from casebases.table import Table
from casebases.values import match_key
from cbr.evaluation import folds
from cbr.evaluation.experiment import Experiment
from cbr.evaluation.folds import Fold, Plan, Validator
from cbr.evaluation.split_by_time import by_time
from cbr.retrieve.outcomes import Outcomes
from cbr.reuse.methods.protocol import labels_of, patient_folds

ENTRY_POINTS = "cbr.validators"
#: Each scheme, with the settings that it takes.
SCHEMES = {
    "kfold": ("folds", "repeats"),
    "loo": (),
    "holdout": ("repeats",),
    "column": ("by",),
    "site": ("by", "folds"),
    "time": ("by", "cutoff", "known_after"),
}
_PARTS = {
    "train": ("train", "training", "t", "development", "derivation"),
    "validation": ("validation", "validate", "valid", "val", "v", "evaluation", "eval", "e"),
    "test": ("test", "testing", "holdout", "prediction", "predict", "p"),
}
#: Beyond this many, sites are held out several at a time.
_MOST_SITES = 20


def check_scheme(experiment: Experiment) -> None:
    """Refuse a setting that the scheme would ignore."""
    scheme = experiment.split
    if experiment.test is not None and scheme != "kfold":
        raise CaseBaseError("Give either a file to test on or a split, not both.")
    if isinstance(scheme, str) and scheme not in SCHEMES:
        offered = entry_points(group=ENTRY_POINTS).names
        if scheme not in offered:
            choices = ", ".join([*SCHEMES, *sorted(offered)])
            raise CaseBaseError(f"There is no split {scheme!r}. Choose from: {choices}.")
    is_named = isinstance(scheme, str) and experiment.test is None
    for name in ("folds", "repeats", "by", "cutoff", "known_after"):
        is_given = getattr(experiment, name) != Experiment.model_fields[name].default
        if is_given and not (is_named and name in SCHEMES.get(scheme, ())):
            takers = " or ".join(other for other, names in SCHEMES.items() if name in names)
            raise CaseBaseError(f"{name.replace('_', '-')} goes only with the split {takers}.")
    if scheme in ("column", "site") and not experiment.by:
        raise CaseBaseError(f"A split by {scheme} needs its column: give --by COL.")


def plan_folds(table: Table, outcomes: Outcomes, experiment: Experiment) -> Plan:
    """Every case of `table` counts."""
    scheme, groups, seed = experiment.split, table.groups, experiment.seed
    if len(np.unique(groups)) < 2:
        raise CaseBaseError(f"Evaluation needs two or more patients with a known {outcomes.name}.")
    if not isinstance(scheme, str):
        return _by_validator(scheme, table, outcomes)
    match scheme:
        case "kfold":
            return folds.k_fold(groups, outcomes, experiment.folds, experiment.repeats, seed)
        case "loo":
            return folds.leave_one_out(groups)
        case "holdout":
            return folds.holdout(groups, outcomes, experiment.repeats, seed)
        case "time":
            return by_time(table, outcomes, experiment)
        case "column":
            return _by_marks(table, str(experiment.by))
        case "site":
            return _by_value(table, str(experiment.by), experiment.folds, seed)
    return _by_validator(entry_points(group=ENTRY_POINTS)[scheme].load()(), table, outcomes)


def _by_marks(table: Table, name: str) -> Plan:
    column = table[name].compacted()
    part_of = {word: part for part, words in _PARTS.items() for word in words}
    parts = [part_of.get(match_key(level), "") for level in column.levels]
    if not any(parts):
        return _by_value(table, name, len(np.unique(column.data[column.known])), 0)
    if not all(parts):
        odd = column.levels[parts.index("")]
        hint = suggest(odd, _PARTS)
        raise CaseBaseError(f"{name} = {odd!r} does not name a part of the split. {hint}")
    marks = np.array([*parts, ""])[column.data]
    train, validation, test = (np.flatnonzero(marks == part) for part in _PARTS)
    if len(test):
        # Methods are chosen on the validation part, so it must not hold a test patient either.
        validation = validation[~np.isin(table.groups[validation], table.groups[test])]
    else:
        test, validation = validation, test
    return Plan([Fold(test, train, validation)], f"the parts marked in {name}")


def _by_value(table: Table, name: str, count: int | None, seed: int) -> Plan:
    column = table[name]
    known = np.flatnonzero(column.known)
    values = len(np.unique(column.data[known]))
    if values < 2:
        raise CaseBaseError(f"{name} needs two or more values to split by.")
    count = min(count or (values if values <= _MOST_SITES else 10), values)
    if count > folds.MOST_LEFT_OUT:
        raise CaseBaseError(f"{name} has {values:,} values, too many to mark folds.")
    hand = patient_folds(column.data[known], count, seed)
    held = "each in turn" if count == values else f"in {count} folds"
    return Plan(
        [Fold(known[hand == fold], known) for fold in range(count)],
        f"holding out the {values:,} values of {name}, {held}",
    )


def _by_validator(validator: Validator, table: Table, outcomes: Outcomes) -> Plan:
    if not hasattr(validator, "split"):
        raise CaseBaseError(f"{validator!r} is neither a split's name nor has a split method.")
    from casebases.frames import to_frame

    features: Any = to_frame(table, [attribute.name for attribute in table.schema.features])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        try:
            pairs = list(validator.split(features, labels_of(outcomes), table.groups))
        except ValueError as error:
            raise CaseBaseError(f"{type(validator).__name__} could not split: {error}") from error
    everyone = np.arange(len(table))
    made = [Fold(everyone[test], everyone[train]) for train, test in pairs]
    return Plan(made, f"the {len(made)} folds of {type(validator).__name__}")
