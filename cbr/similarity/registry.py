"""Which measures each kind of attribute can use."""

from importlib import import_module
from typing import Any

from casebases.errors import CaseBaseError, suggest
from casebases.schema import Attribute
from casebases.table import Table
from cbr.similarity import categories, numbers, tokens
from cbr.similarity.comparers import Comparer
from cbr.similarity.scales import Scale

_NUMERIC: dict[str, Any] = {**numbers.MEASURES, **categories.MEASURES}
_WORDS: dict[str, Any] = {**categories.MEASURES, **categories.SPELLING_MEASURES, **tokens.MEASURES}
_BUILT_IN = {
    "number": ("robust", _NUMERIC),
    "date": ("robust", _NUMERIC),
    "ordinal": ("linear", _NUMERIC),
    "category": ("equal", _WORDS),
    "set": ("jaccard", _WORDS),
    "text": ("tfidf", _WORDS),
}
#: Loaded only for a base that has the kind. Each module names its `DEFAULT` among its `MEASURES`.
_MODULES = {"concept": "concepts", "image": "images", "waveform": "waveforms"}


def measures_for(kind: str) -> tuple[str, dict[str, Any]]:
    """The name of a kind's default measure, and all its measures by name."""
    if kind in _BUILT_IN:
        return _BUILT_IN[kind]
    module = import_module(f"cbr.similarity.{_MODULES[kind]}")
    return module.DEFAULT, module.MEASURES


def bind(table: Table, attribute: Attribute, scale: Scale | None = None) -> Comparer:
    """The comparer that the schema asks for. Without a scale, one is fitted to the table."""
    default, measures = measures_for(attribute.kind)
    settings = dict(attribute.measure)
    name = str(settings.pop("name", default))
    if name not in measures:
        raise CaseBaseError(
            f"{attribute.name}: a {attribute.kind} has no measure {name!r}. "
            + suggest(name, measures)
        )
    if scale is None and attribute.is_numeric:
        scale = Scale.fit(table[attribute.name].data)
    try:
        comparer: Comparer = measures[name](**settings).bind(table, attribute, scale)
    except (TypeError, ValueError) as error:
        raise CaseBaseError(f"{attribute.name}, measure {name!r}: {error}") from error
    return comparer
