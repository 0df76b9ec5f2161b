"""A model: all that is fitted for one outcome, as versioned data."""

from dataclasses import dataclass, field, replace

from casebases.items import Item
from casebases.store import Store
from casebases.table import Table
from cbr.retrieve.index import Index
from cbr.similarity.scales import Scale, fit_scales

MODELS = "models"


@dataclass(frozen=True)
class Model:
    #: Empty in a base without an outcome.
    outcome: str
    scales: dict[str, Scale]
    #: A feature that is not listed weighs 1.
    weights: dict[str, float] = field(default_factory=dict)
    calibrated: bool = False
    version: int = 0
    #: The revision of the base that it was fitted to.
    revision: int = 0

    def index(self, table: Table) -> Index:
        return Index(table, self.weights, self.scales)

    def to_item(self) -> Item:
        meta = {name: value for name, value in vars(self).items() if name != "scales"}
        return Item(meta, {name: scale.to_array() for name, scale in self.scales.items()})

    @classmethod
    def from_item(cls, item: Item) -> "Model":
        return cls(scales={n: Scale.from_array(a) for n, a in item.arrays.items()}, **item.meta)


def save_model(store: Store, model: Model) -> Model:
    """Store a model as its outcome's next version, which is then the one in use."""
    with store.change("model") as change:
        listed = store.listing(MODELS).values()
        version = max((m["version"] for m in listed if m["outcome"] == model.outcome), default=0)
        model = replace(model, version=version + 1, revision=change.revision)
        store.put(MODELS, f"{model.outcome}/{model.version}", model.to_item())
    return model


def load_model(store: Store, outcome: str) -> Model:
    """The version in use."""
    names = [name for name, meta in store.listing(MODELS).items() if meta["outcome"] == outcome]
    item = store.item(MODELS, names[-1]) if names else None
    return Model.from_item(item) if item else Model(outcome, {})


def refit_models(store: Store, table: Table) -> None:
    """Bring each outcome's model up to date, after an import or a change of schema."""
    scales = fit_scales(table)
    for outcome in [a.name for a in table.schema.with_role("outcome")] or [""]:
        save_model(store, Model(outcome, scales))
