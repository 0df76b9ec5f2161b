"""What experts know about similarity, as learning takes it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from casebases.errors import CaseBaseError
from casebases.items import Item
from casebases.schema import Attribute, Schema
from casebases.store import Store
from casebases.table import Table
from cbr.cluster.constraints import load_links
from cbr.learn.limits import Limits
from cbr.similarity.bindings import prior_groups

KNOWLEDGE, FEEDBACK, NOTES = "knowledge", "feedback", "notes"
_WEIGHTS = "weights"


class Judgement(NamedTuple):
    """An expert's word that a case is, or is not, like a query."""

    #: The rows of the case, and then of any stored case that the query was or belongs to.
    rows: tuple[int, ...]
    similar: bool
    confidence: float = 1.0
    #: A typed query's values. Without them, the query is the case in the second row.
    values: Mapping[str, str] | None = None


@dataclass(frozen=True)
class Knowledge:
    #: The least and greatest weight of an attribute, where the heaviest weighs 1.
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    #: Pairs of attributes, of which the first matters more.
    orders: tuple[tuple[str, str], ...] = ()
    #: A case's row, and an attribute that a note on it mentions.
    mentions: tuple[tuple[int, str], ...] = ()
    #: From feedback on retrieved cases, and from must-links and cannot-links.
    judgements: tuple[Judgement, ...] = ()
    #: Attributes that an ontology relates, whose weights are drawn together.
    families: tuple[tuple[str, ...], ...] = ()

    def without(self, rows: Iterable[int]) -> "Knowledge":
        """Without whatever touches these cases, such as a fold's test patients."""
        gone = set(map(int, rows))
        return replace(
            self,
            mentions=tuple(mention for mention in self.mentions if mention[0] not in gone),
            judgements=tuple(j for j in self.judgements if gone.isdisjoint(j.rows)),
        )

    @property
    def unused(self) -> list[str]:
        """The attributes whose weight is fixed at 0."""
        return [name for name, (_, high) in self.bounds.items() if high == 0]

    def checked(self, schema: Schema) -> "Knowledge":
        """With the schema's spelling of each name. Contradictions are refused."""
        bounds = {_feature(schema, name): limits for name, limits in self.bounds.items()}
        orders = [(_feature(schema, a), _feature(schema, b)) for a, b in self.orders]
        for name, (low, high) in bounds.items():
            if not 0 <= low <= high <= 1:
                raise CaseBaseError(
                    f"{name}: weights go from 0 to 1, the lower limit first, not {low:g}..{high:g}."
                )
        names = [attribute.name for attribute in schema.features]
        Limits(names, bounds, orders)
        checked = replace(self, bounds=bounds, orders=tuple(dict.fromkeys(orders)))
        if names and len(checked.unused) == len(names):
            raise CaseBaseError("At least one feature needs a weight above 0.")
        return checked


def _feature(schema: Schema, name: str) -> str:
    attribute = schema[name]
    if attribute.role != "feature":
        raise CaseBaseError(f"{attribute.name} has no weight: its role is {attribute.role}.")
    return attribute.name


def stated_knowledge(store: Store) -> Knowledge:
    """The limits and orderings, for the attributes that are still features."""
    stated = (store.item(KNOWLEDGE, _WEIGHTS) or Item({"bounds": {}, "orders": []})).meta
    features = {attribute.name for attribute in store.schema.features}
    return Knowledge(
        {name: (low, high) for name, (low, high) in stated["bounds"].items() if name in features},
        tuple((a, b) for a, b in stated["orders"] if {a, b} <= features),
    )


def save_knowledge(store: Store, knowledge: Knowledge) -> None:
    """Keep its limits and orderings, in place of those stated before."""
    knowledge = knowledge.checked(store.schema)
    store.put(KNOWLEDGE, _WEIGHTS, Item({"bounds": knowledge.bounds, "orders": knowledge.orders}))


def load_knowledge(store: Store, table: Table, outcome: str | None = None) -> Knowledge:
    """All that the base holds about the table's cases. It applies to every outcome alike."""
    links = load_links(store, table)
    ends = zip(table.rows[links.first].tolist(), table.rows[links.second].tolist(), strict=True)
    judgements = list(map(Judgement, ends, links.must.tolist(), links.confidence.tolist()))
    for meta in store.listing(FEEDBACK).values():
        judgements.append(Judgement(tuple(meta["rows"]), meta["similar"], 1.0, meta["values"]))
    patterns = {a.name: _naming(a) for a in table.schema.features}
    mentions = {
        (note["row"], name)
        for note in store.listing(NOTES).values()
        for name, pattern in patterns.items()
        if pattern.search(note["text"])
    }
    return replace(
        stated_knowledge(store),
        mentions=tuple(sorted(mentions)),
        judgements=tuple(judgements),
        families=tuple(map(tuple, prior_groups(table))),
    )


def _naming(attribute: Attribute) -> re.Pattern[str]:
    """Finds an attribute's name or label as whole words. One or two letters must match in case."""
    ways = []
    for name in {attribute.name, attribute.title}:
        words = r"[\s_-]+".join(map(re.escape, re.split(r"[\s_-]+", name)))
        ways.append(f"(?i:{words})" if len(name) > 2 else words)
    return re.compile(rf"(?<!\w)(?:{'|'.join(ways)})(?!\w)")
