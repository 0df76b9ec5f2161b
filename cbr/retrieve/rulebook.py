"""The rules that a base keeps: some narrow retrieval, and some say which cases can be valid."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from casebases.items import Item, Resources
from casebases.store import Store
from cbr.similarity.bindings import RULES


@dataclass(frozen=True, kw_only=True)
class Rule:
    name: str = ""
    #: A filter on the patient in question; empty for every patient.
    when: str = ""
    active: bool = True
    #: The ontology that states it; empty for an expert's own.
    source: str = ""

    def _what(self) -> str:
        raise NotImplementedError

    @property
    def description(self) -> str:
        return f"when {self.when}: {self._what()}" if self.when else self._what()

    @property
    def filters(self) -> list[str]:
        texts = (vars(self).get(part) for part in ("when", "where", "condition"))
        return [text for text in texts if text]

    @property
    def kind(self) -> str:
        return next(kind for kind, form in _KINDS.items() if type(self) is form)

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, **vars(self)}


@dataclass(frozen=True)
class SameClass(Rule):
    """Cases share with the query one of the classes directly `under` a concept, or else a root."""

    attribute: str
    under: str = ""

    def _what(self) -> str:
        return f"the same class of {self.attribute}" + f" under {self.under}" * bool(self.under)


@dataclass(frozen=True)
class SameBand(Rule):
    """Cases lie in the query's band. Each of the `edges` is the lowest value of a band."""

    attribute: str
    edges: list[str]

    def _what(self) -> str:
        return f"the same band of {self.attribute}, split at {', '.join(map(str, self.edges))}"


@dataclass(frozen=True)
class SameValue(Rule):
    attribute: str

    def _what(self) -> str:
        return f"the same {self.attribute}"


@dataclass(frozen=True)
class Only(Rule):
    """Cases pass a filter."""

    where: str

    def _what(self) -> str:
        return f"only cases with {self.where}"


@dataclass(frozen=True)
class Disjoint(Rule):
    """No case has two of these concepts: in `attributes`, or else in all that are bound."""

    concepts: list[str]
    ontology: str = ""
    attributes: list[str] = field(default_factory=list)

    def _what(self) -> str:
        within = f" in {', '.join(self.attributes)}" if self.attributes else ""
        return f"at most one of {', '.join(self.concepts)}{within}"


@dataclass(frozen=True)
class Require(Rule):
    """No case fails a filter. One that an unknown value leaves open has not failed."""

    condition: str

    def _what(self) -> str:
        return f"it must be that {self.condition}"


_KINDS: dict[str, type[Rule]] = {
    "same class": SameClass,
    "same band": SameBand,
    "same value": SameValue,
    "only": Only,
    "disjoint": Disjoint,
    "require": Require,
}
VALIDITY_RULES = (Disjoint, Require)


def load_rules(resources: Resources) -> list[Rule]:
    stored = resources.item(*RULES)
    listed = [dict(rule) for rule in stored.meta["rules"]] if stored else []
    return [_KINDS[rule.pop("kind")](**rule) for rule in listed]


def save_rules(store: Store, rules: Iterable[Rule]) -> None:
    store.put(*RULES, Item({"rules": [rule.to_dict() for rule in rules]}))
