"""A model: all that is fitted for one outcome, as versioned data."""

from dataclasses import dataclass, field, replace
from typing import Any

from casebases.items import Item
from casebases.store import Store
from casebases.table import Table
from cbr.retrieve.index import Index
from cbr.reuse.learned import Learned
from cbr.similarity.scales import Scale

MODELS = "models"
_SCALE = "scale:"


@dataclass(frozen=True)
class Model:
    #: Empty in a base without an outcome.
    outcome: str
    scales: dict[str, Scale]
    #: A feature that is not listed weighs 1.
    weights: dict[str, float] = field(default_factory=dict)
    version: int = 0
    #: The revision of the base that it was fitted to.
    revision: int = 0
    #: None until `cbr learn` has run: the answer is then a weighted vote.
    learned: Learned | None = None
    #: How it was learned and how well it does: settings, cross-validated scores, notes.
    record: dict[str, Any] = field(default_factory=dict)

    @property
    def calibrated(self) -> bool:
        return self.learned is not None

    def index(self, table: Table) -> Index:
        return Index(table, self.weights, self.scales)

    def to_item(self) -> Item:
        meta = {n: value for n, value in vars(self).items() if n not in ("scales", "learned")}
        arrays = {_SCALE + name: scale.to_array() for name, scale in self.scales.items()}
        return Item(meta, arrays | (self.learned.to_arrays() if self.learned else {}))

    @classmethod
    def from_item(cls, item: Item) -> "Model":
        scaled = [name for name in item.arrays if name.startswith(_SCALE)]
        scales = {n.removeprefix(_SCALE): Scale.from_array(item.arrays[n]) for n in scaled}
        learned = Learned.from_arrays(item.arrays) if len(scaled) < len(item.arrays) else None
        return cls(scales=scales, learned=learned, **item.meta)


def stored_versions(store: Store, outcome: str) -> list[dict[str, Any]]:
    """The JSON of an outcome's versions. The last is the one in use."""
    listed = [meta for meta in store.listing(MODELS).values() if meta["outcome"] == outcome]
    return sorted(listed, key=lambda meta: meta["version"])


def save_model(store: Store, model: Model) -> Model:
    """Store a model as its outcome's next version, which is then the one in use."""
    with store.change("model") as change:
        last = max([model.version, *(m["version"] for m in stored_versions(store, model.outcome))])
        model = replace(model, version=last + 1, revision=model.revision or change.revision)
        store.put(MODELS, f"{model.outcome}/{model.version}", model.to_item())
    return model


def load_model(store: Store, outcome: str, version: int | None = None) -> Model:
    """The version in use, or another. A missing one is an empty model, of version 0."""
    if version is None:
        version = max((meta["version"] for meta in stored_versions(store, outcome)), default=0)
    item = store.item(MODELS, f"{outcome}/{version}")
    return Model.from_item(item) if item else Model(outcome, {})
