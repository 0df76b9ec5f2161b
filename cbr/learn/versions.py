"""A base's models: learning the next version, restoring one, and keeping them true to the cases."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from typing import Any

from casebases.errors import CaseBaseError
from casebases.schema import Schema
from casebases.store import Store
from casebases.table import Table
from cbr.progress import Progress, silent
from cbr.retrieve.outcomes import outcomes_of
from cbr.reuse.model import MODELS, Model, load_model, save_model, stored_versions
from cbr.similarity.scales import fit_scales
from cbr.similarity.weights import first_weights

#: An import that brings the cases changed since learning past this share of them learns again.
_STALE = 0.1
#: Settings of an attribute that change how it is shown or checked, not what is learned from it.
_COSMETIC = ("label", "value_labels", "noise", "minimum", "maximum")


@dataclass(frozen=True)
class Version:
    """A stored model, without its arrays."""

    outcome: str
    version: int
    in_use: bool
    weights: dict[str, float]
    #: Cross-validated: auc, log_loss and accuracy, or mae, rmse and r2. Empty unless learned.
    score: dict[str, float | None] = field(default_factory=dict)
    cases: int = 0
    settings: dict[str, Any] = field(default_factory=dict)
    #: How far it leans on the vote, the effects and the combinations.
    lean: dict[str, float] = field(default_factory=dict)
    #: The best fitness in each generation; lower is better.
    curve: list[float] = field(default_factory=list)
    note: str = ""

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


def list_versions(store: Store, outcome: str) -> list[Version]:
    stored, shown = stored_versions(store, outcome), Version.__dataclass_fields__
    return [
        Version(
            *(outcome, meta["version"], meta is stored[-1], meta["weights"]),
            **{name: value for name, value in meta["record"].items() if name in shown},
        )
        for meta in stored
    ]


def signature(schema: Schema, outcome: str) -> str:
    """Changes with anything in the schema that a model for this outcome rests on."""
    used = sorted([schema[outcome], *schema.with_role("feature", "patient")], key=lambda a: a.name)
    stated = [{k: v for k, v in a.to_dict().items() if k not in _COSMETIC} for a in used]
    return hashlib.sha256(json.dumps(stated, sort_keys=True).encode()).hexdigest()[:16]


def keep(store: Store, table: Table, model: Model, note: str = "") -> Version:
    """Store a model that was fitted to this table as the next version."""
    record = model.record | {"signature": signature(table.schema, model.outcome), "note": note}
    save_model(store, replace(model, record=record))
    return list_versions(store, model.outcome)[-1]


def restore_version(store: Store, outcome: str, version: int) -> Version:
    """Put an earlier model back in use, as a new version, so that none is lost."""
    with store.change("restore", outcome=outcome, version=version):
        model = load_model(store, outcome, version)
        if not model.version:
            held = ", ".join(str(meta["version"]) for meta in stored_versions(store, outcome))
            raise CaseBaseError(f"{outcome} has no model version {version}. It has: {held}.")
        if model.learned and model.record["signature"] != signature(store.schema, outcome):
            raise CaseBaseError(
                f"Version {version} was learned under another schema, and may rest on columns "
                "that are no longer features. Learn again with: cbr learn"
            )
        record = model.record | {"note": f"restored from version {version}"}
        save_model(store, replace(model, record=record))
        return list_versions(store, outcome)[-1]


def refit_models(store: Store, table: Table) -> None:
    """Bring each outcome's model up to date, after an import or a change of schema.

    A learned model is learned again if its columns have changed, or more than a few of its cases.
    """
    for outcome in _outcomes(table):
        model = load_model(store, outcome)
        if "settings" not in model.record:
            save_model(store, Model(outcome, fit_scales(table), first_weights(table)))
            continue
        counted = int(outcomes_of(table, table.schema[outcome]).counted.sum())
        changed = max(abs(counted - model.record["cases"]), _changed_since(store, model))
        if model.learned is None or model.record["signature"] != signature(table.schema, outcome):
            _relearn(store, table, model, "learned again after a change of schema")
        elif changed > _STALE * model.record["cases"]:
            _relearn(store, table, model, "learned again after an import")


def _changed_since(store: Store, model: Model) -> int:
    """Counted in the cases themselves, as the change under way is not in the audit trail yet."""
    return int(store.one("SELECT count(*) FROM cases WHERE revision > ?", model.revision))


def refit_after_erase(store: Store, table: Table, progress: Progress = silent) -> None:
    """Remove every version, as each holds traces of the erased cases, and fit the next afresh."""
    in_use = [load_model(store, outcome) for outcome in _outcomes(table)]
    with store.change("model"):
        store.remove(MODELS)
        for model in in_use:
            if "settings" in model.record:
                _relearn(store, table, model, "learned again after an erasure", progress)
            else:
                first = Model(model.outcome, fit_scales(table), first_weights(table))
                save_model(store, replace(first, version=model.version))


def _outcomes(table: Table) -> list[str]:
    return [attribute.name for attribute in table.schema.with_role("outcome")] or [""]


def _relearn(
    store: Store, table: Table, old: Model, note: str, progress: Progress = silent
) -> None:
    """With the old settings. Nobody is there to ask, so columns that may leak are left out."""
    from cbr.learn.fit import fit_model, obstacle
    from cbr.learn.knowledge import load_knowledge
    from cbr.learn.leaks import confirmed_columns, find_leaks
    from cbr.learn.settings import Settings

    outcomes = outcomes_of(table, table.schema[old.outcome])
    suspects = [
        x.column for x in find_leaks(table, outcomes, confirmed_columns(store, old.outcome))
    ]
    knowledge = load_knowledge(store, table)
    knowledge = replace(knowledge, bounds={**knowledge.bounds, **dict.fromkeys(suspects, (0, 0))})
    settings = Settings(**old.record["settings"])
    settings = settings if outcomes.classes else replace(settings, fitness="loss")
    seed = old.record["seed"]
    model = fit_model(table, outcomes, knowledge, seed=seed, progress=progress, settings=settings)
    if model.learned is None:
        note = f"back to a plain vote until it can be learned again. {obstacle(table, outcomes)}"
        model = replace(
            model, record={"settings": old.record["settings"], "seed": seed, "cases": 0}
        )
    if suspects:
        note += f"; left out until cbr leaks settles them: {', '.join(suspects)}"
    keep(store, table, replace(model, version=old.version), note)
