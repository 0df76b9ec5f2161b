"""What a worker needs to fit any fold, and nothing that names a patient."""

from dataclasses import dataclass, replace

import numpy as np

from casebases.items import HeldItems
from casebases.schema import MEDIA_KINDS, Attribute, Schema
from casebases.table import Column, Table
from cbr.ingest.media import FEATURES
from cbr.learn.knowledge import Knowledge
from cbr.retrieve.outcomes import Outcomes
from cbr.similarity.bindings import held_ontologies

_PATIENT = "(patient)"


@dataclass(frozen=True)
class Study:
    """Every case of `table` counts."""

    table: Table
    outcomes: Outcomes
    knowledge: Knowledge
    seed: int
    k: int
    sensitivity: bool
    #: The values that each response curve is drawn at, as a column of that attribute.
    grids: dict[str, Column]
    #: How many predictions each method makes over all folds.
    predictions: int


def detached(table: Table) -> Table:
    """The features alone, with patients numbered, and with the items that they refer to in memory.

    It can be sent to another process, and no method can find an outcome in it.
    """
    features = table.schema.features
    patients, numbers = np.unique_inverse(table.groups)
    columns = {attribute.name: table[attribute.name].compacted() for attribute in features}
    columns[_PATIENT] = Column(numbers.astype(np.int32), list(map(str, range(len(patients)))))
    schema = Schema((*features, Attribute(_PATIENT, role="patient")), table.schema.simulated)
    held = held_ontologies(replace(table, schema=schema))
    for attribute in features:
        for key in columns[attribute.name].levels if attribute.kind in MEDIA_KINDS else ():
            if item := table.resources.item(FEATURES, key):
                held[FEATURES, key] = item
    return Table(schema, columns, table.rows, HeldItems(None, held))


def keeping(table: Table, names: list[str]) -> Table:
    """With only these among its features."""
    kept = {table.schema[name].name for name in names}
    attributes = tuple(
        replace(a, role="ignored") if a.role == "feature" and a.name not in kept else a
        for a in table.schema
    )
    return replace(table, schema=replace(table.schema, attributes=attributes))
