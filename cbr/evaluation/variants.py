"""The rows of an evaluation: each method, and each point of a sweep."""

from dataclasses import dataclass, replace
from typing import Any

from casebases.errors import CaseBaseError, suggest
from cbr.evaluation.case_method import method_for, settings_of
from cbr.evaluation.experiment import Experiment
from cbr.learn.ranking.choosing import METHODS as RANKERS
from cbr.reuse.methods.registry import VOTES, is_built_in, method_names, parse_name

BASELINE = "majority"
_MOST_VARIANTS = 500


@dataclass(frozen=True)
class Variant:
    label: str
    reuse: Any
    #: For a point of a sweep: the method that it varies, in what, and to which value.
    varies: str = ""
    setting: str = ""
    value: Any = None
    #: When set, `value` is how many of this ranking's best attributes are kept.
    ranker: str = ""

    @property
    def is_built_in(self) -> bool:
        return isinstance(self.reuse, str) and is_built_in(parse_name(self.reuse)[0])


def variants_of(experiment: Experiment, features: int, is_number: bool) -> list[Variant]:
    """The methods, the baseline, and then the sweeps. A bad name or setting is refused here."""
    methods = _methods(experiment.methods, is_number)
    if experiment.sweep and not any(
        key.replace("-", "_") in _settings(method) for method in methods for key in experiment.sweep
    ):
        methods.append(Variant("mlp", "mlp"))
    swept = [
        point
        for key, values in experiment.sweep.items()
        for point in _swept(methods, key.replace("-", "_"), values)
    ]
    swept += _selections(methods, experiment, features)
    variants = list({v.label: v for v in [*methods, Variant(BASELINE, BASELINE), *swept]}.values())
    if len(variants) > _MOST_VARIANTS:
        raise CaseBaseError(f"That is {len(variants)} methods; the most is {_MOST_VARIANTS}.")
    for variant in variants:
        method_for(variant.reuse).check_outcome(is_number)
    return variants


def _methods(given: list[Any] | dict[str, Any], is_number: bool) -> list[Variant]:
    if isinstance(given, dict):
        if given.get(BASELINE, BASELINE) != BASELINE:
            raise CaseBaseError(f"{BASELINE!r} is the baseline's label. Choose another.")
        return [Variant(label, reuse) for label, reuse in given.items() if label != BASELINE]
    methods: dict[str, Any] = {}
    for reuse in given:
        if not isinstance(reuse, str):
            label = name = type(reuse).__name__
            while label in methods:
                label = f"{name} {len(methods) + 1}"
            methods[label] = reuse
        elif reuse.strip().lower() == "all":
            able = [n for n in method_names(installed=False) if _suits(n, is_number)]
            methods |= {name: name for name in able}
        else:
            name, settings = parse_name(reuse)
            label = _written(name, settings)
            methods[label] = label
    return [Variant(label, reuse) for label, reuse in methods.items() if label != BASELINE]


def _suits(name: str, is_number: bool) -> bool:
    if name in VOTES:  # Each would learn the weights again.
        return False
    return method_for(name).predicts_numbers if is_number else name != "linear"


def _written(name: str, settings: dict[str, Any]) -> str:
    return f"{name}:{','.join(f'{k}={v}' for k, v in settings.items())}" if settings else name


def _settings(method: Variant) -> list[str]:
    return list(settings_of(method_for(method.reuse))) if method.is_built_in else []


def _swept(methods: list[Variant], key: str, values: list[Any]) -> list[Variant]:
    having = [method for method in methods if key in _settings(method)]
    if not having:
        known = dict.fromkeys(name for method in methods for name in _settings(method))
        raise CaseBaseError(f"No method of this run has a setting {key!r}. {suggest(key, known)}")
    points = []
    for method in having:
        name, settings = parse_name(method.reuse)
        for value in values:
            reuse = _written(name, settings | {key: value})
            points.append(
                Variant(f"{method.label} ({key}={value})", reuse, method.label, key, value)
            )
    return points


def _selections(methods: list[Variant], experiment: Experiment, features: int) -> list[Variant]:
    sizes = {
        min(top if isinstance(top, int) else max(round(top * features + 1e-9), 1), features)
        for top in experiment.top
    }
    rankers = [ranker.casefold() for ranker in experiment.rankers]
    for ranker in set(rankers) - set(RANKERS):
        raise CaseBaseError(f"There is no ranker {ranker!r}. {suggest(ranker, RANKERS)}")
    return [
        replace(
            method,
            label=f"{method.label} (top {size} by {ranker})",
            varies=method.label,
            setting=f"top attributes by {ranker}",
            value=size,
            ranker=ranker,
        )
        for ranker in rankers
        for size in sorted(sizes)
        for method in methods
    ]
