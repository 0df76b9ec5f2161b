"""A description of a whole case base."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from cbr.ingest.importing import ColumnReport, column_reports
from cbr.reasoner.casebase import CaseBase
from cbr.retrieve.outcomes import STATUSES, outcomes_of


@dataclass(frozen=True)
class Summary:
    cases: int
    patients: int
    revision: int
    simulated: bool
    columns: list[ColumnReport]
    #: For each outcome, the cases in each class, and those that do not count by their status.
    outcomes: dict[str, dict[str, int]]

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"columns": [column.to_dict() for column in self.columns]}


def summarise(base: CaseBase) -> Summary:
    table, counts = base.table, {}
    for attribute in table.schema.with_role("outcome"):
        outcomes = outcomes_of(table, attribute)
        statuses = Counter(f"({STATUSES[status]})" for status in outcomes.status.tolist())
        classes: Counter[str] = Counter()
        if outcomes.classes:
            del statuses["(known)"]
            found = outcomes.values[outcomes.counted].astype(int)
            for place, count in enumerate(np.bincount(found).tolist()):
                name = outcomes.classes[place]
                classes[attribute.value_labels.get(name, name)] += count
        counts[attribute.name] = dict((+classes).most_common()) | statuses
    patients = len(np.unique(table.groups))
    simulated = table.schema.simulated
    return Summary(
        len(table), patients, base.store.revision, simulated, column_reports(table), counts
    )
