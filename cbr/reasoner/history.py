"""A patient's visits."""

import numpy as np

from casebases.table import Table, natural_key


def visits_of(table: Table, position: int) -> list[int]:
    """The positions of all of this case's patient's records, by time, or else by id."""
    found = np.flatnonzero(table.groups == table.groups[position]).tolist()
    found.sort(key=lambda visit: table.id_ranks[visit])
    if (name := table.schema.name_of("time")) is None:
        return found
    times = table[name]
    if times.is_numeric:
        return sorted(found, key=lambda visit: np.nan_to_num(times.data[visit], nan=np.inf))
    return sorted(found, key=lambda visit: natural_key(table.text(name, visit)))
