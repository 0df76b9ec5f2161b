"""Reuse methods by name. A name may carry settings: `mlp:layers=2,dropout=0.2`."""

from copy import deepcopy
from dataclasses import fields
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

from casebases.errors import CaseBaseError, suggest
from cbr.reuse.methods.protocol import Method

ENTRY_POINTS = "cbr.methods"
#: The engine's own reuse steps. They rest on what is learned a layer above, so have no entry below.
DEFAULT = "cbr"
#: Each, with whether a case counts by its similarity.
VOTES = {"vote": False, "weighted-vote": True}
#: Loaded on use, as most need scikit-learn.
_BUILT_IN = {
    "majority": "simple.Majority",
    "naive-bayes": "simple.NaiveBayes",
    "ib1": "nearest.Ib1",
    "knn": "nearest.Vote",
    "c45": "c45.C45",
    "c45-discretised": "c45.DiscretisedC45",
    "logit": "linear.Logit",
    "probit": "linear.Probit",
    "linear": "linear.Linear",
    "svm": "svm.Svm",
    "forest": "standard.Forest",
    "boosting": "standard.Boosting",
    "perceptron": "standard.Perceptron",
    "mlp": "mlp.Mlp",
    "rbf": "standard.Rbf",
}


def method_names(installed: bool = True) -> list[str]:
    """The built-in methods, and those that installed packages offer."""
    offered = sorted(entry_points(group=ENTRY_POINTS).names) if installed else []
    return list(dict.fromkeys([DEFAULT, *VOTES, *_BUILT_IN, *offered]))


def parse_name(text: str) -> tuple[str, dict[str, str]]:
    """`mlp:layers=2` as `("mlp", {"layers": "2"})`."""
    name, _, rest = text.partition(":")
    settings = {}
    for pair in filter(None, map(str.strip, rest.split(","))):
        key, sign, value = pair.partition("=")
        if not sign:
            raise CaseBaseError(f"In {text!r}, {pair!r} is not of the form SETTING=VALUE.")
        settings[key.strip().replace("-", "_")] = value.strip()
    name = name.strip()
    return (name.lower() if is_built_in(name.lower()) else name), settings


def is_built_in(name: str) -> bool:
    return name == DEFAULT or name in VOTES or name in _BUILT_IN


def configured(kind: Any, name: str, settings: dict[str, Any]) -> Any:
    """A dataclass, with its settings checked and read from text."""
    from pydantic import ValidationError

    known = [item.name for item in fields(kind)]
    for key in settings.keys() - known:
        raise CaseBaseError(f"{name} has no setting {key!r}. {suggest(key, known)}")
    try:
        return _adapter(kind).validate_python(settings)
    except ValidationError as error:
        first = error.errors()[0]
        cause = "".join(f"{key} = {first['input']}: " for key in first["loc"][:1])
        raise CaseBaseError(f"{name}: {cause}{first['msg'].lower().rstrip('.')}.") from error


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def make_method(reuse: Any, seed: int = 0, **settings: Any) -> Method:
    """An unfitted method from a name, a `Method` or a scikit-learn estimator."""
    if isinstance(reuse, Method):
        return deepcopy(reuse)
    if not isinstance(reuse, str):
        if isinstance(reuse, type) or not (hasattr(reuse, "fit") and hasattr(reuse, "predict")):
            raise CaseBaseError(
                f"{reuse!r} is neither a method's name nor an estimator with fit and predict."
            )
        from cbr.reuse.methods.estimator import PlugIn

        return PlugIn(reuse, seed=seed)
    name, written = parse_name(reuse)
    if name in _BUILT_IN:
        module, kind = _BUILT_IN[name].split(".")
        loaded = getattr(import_module(f"{__package__}.{module}"), kind)
        seeded = {"seed": seed} if hasattr(loaded, "seed") else {}
        method: Method = configured(loaded, name, seeded | written | settings)
        method.name = name
        return method
    if is_built_in(name):
        raise CaseBaseError(f"{name} uses the base's own model. Set that with: cbr learn")
    offered = entry_points(group=ENTRY_POINTS)
    if name not in offered.names:
        raise CaseBaseError(f"There is no method {name!r}. {suggest(name, method_names())}")
    if written or settings:
        raise CaseBaseError(f"{name} comes from another package, and takes no settings.")
    try:
        made = offered[name].load()()
    except Exception as error:
        raise CaseBaseError(f"{name}, of another package, could not be loaded: {error}") from error
    method = make_method(made, seed)
    method.name = name
    return method
