"""A description of a whole case base."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from casebases.outcomes import STATUSES, outcomes_of
from cbr.ingest.importing import ColumnReport, column_reports
from cbr.reasoner.casebase import CaseBase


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
        columns = [
            c.attribute.to_dict() | {"completeness": c.completeness, "checks": c.checks}
            for c in self.columns
        ]
        return vars(self) | {"columns": columns}


def summarise(base: CaseBase) -> Summary:
    table, counts = base.table, {}
    for attribute in table.schema.with_role("outcome"):
        outcomes = outcomes_of(table, attribute)
        statuses = Counter(f"({STATUSES[status]})" for status in outcomes.status.tolist())
        classes: Counter[str] = Counter()
        if outcomes.classes:
            del statuses["(known)"]
            classes.update(outcomes.classes[int(v)] for v in outcomes.values[outcomes.counted])
        counts[attribute.name] = dict(classes.most_common()) | statuses
    patients = len(np.unique(table.groups))
    simulated = table.schema.simulated
    return Summary(
        len(table), patients, base.store.revision, simulated, column_reports(table), counts
    )
