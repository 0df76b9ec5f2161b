"""Writing the cases to a file."""

import csv
import os
from pathlib import Path

from casebases.errors import CaseBaseError
from casebases.snapshot import read_raw
from casebases.store import Store
from casebases.values import MEMBER_JOIN, read_number


def export_cases(
    store: Store, path: str | Path, *, identifiers: bool = False, overwrite: bool = False
) -> int:
    """Write each cell as it was written, and give the number of cases."""
    with store.reading():
        raw = read_raw(store)
        names = [a.name for a in store.schema if identifiers or a.role != "identifier"]
    if Path(path).exists() and (not overwrite or Path(path).samefile(store.path)):
        raise CaseBaseError(f"{path} exists already. Choose another name, or use --overwrite.")
    descriptor = os.open(path, os.O_CREAT | os.O_TRUNC | os.O_WRONLY, 0o600)
    with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if str(path).endswith(".tsv") else ",")
        writer.writerows([_as_text(cell) for cell in row] for row in [names, *raw.rows(names)])
    return len(raw)


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running the cell as a formula."""
    cell = cell.replace(MEMBER_JOIN, ";")
    is_formula = len(cell) > 1 and cell[0] in "=+-@\t\r" and read_number(cell) is None
    return f"'{cell}" if is_formula else cell
