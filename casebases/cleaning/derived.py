"""Finding columns that were calculated from others."""

import numpy as np
from numpy.typing import NDArray

from casebases.table import Column, Table

Floats = NDArray[np.float64]
_SAMPLE, _FEWEST_ROWS, _MOST_BANDS = 2000, 30, 20
#: What rounding may leave unexplained, as a share of the column's spread.
_ROUNDING = 0.02


def derived_columns(table: Table, names: list[str]) -> dict[str, str]:
    """Why each derived one among `names` is so. Of columns that add up, the last is derived."""
    found: dict[str, str] = {}
    some = table.take(np.random.default_rng(0).permutation(len(table))[:_SAMPLE])
    numbers = [name for name in names if table.schema[name].kind in ("number", "date")]
    for name in names:
        for source in numbers:
            is_free = source not in found and _is_band(some[name], some[source].data)
            if is_free and _is_band(table[name], table[source].data):
                found[name] = f"it is a band of {source}"
                break
    earlier: dict[str, Floats] = {}
    for name in (name for name in numbers if name not in found):
        values = some[name].data
        positive = {n: np.log(v) for n, v in earlier.items() if not (v <= 0).any()}
        if sources := _explaining(values, earlier):
            found[name] = f"it is a weighted sum of {', '.join(sources)}"
        elif not (values <= 0).any() and (sources := _explaining(np.log(values), positive)):
            found[name] = f"it is a product of powers of {', '.join(sources)}"
        else:
            earlier[name] = values
    return found


def _is_band(column: Column, source: Floats) -> bool:
    """Whether each of the column's few values covers one stretch of a finer number."""
    both = column.known & ~np.isnan(source)
    if both.sum() < max(_FEWEST_ROWS, 0.99 * column.known.sum()):
        return False
    values, source = column.data[both], source[both]
    counts = np.unique_counts(values).counts
    if len(counts) > min(_MOST_BANDS, len(values) / 10) or len(values) - counts.max() < 5:
        return False
    order = np.argsort(source)
    changes, rises = np.diff(values[order]) != 0, np.diff(source[order]) > 0
    return bool(changes.sum() == len(counts) - 1 < rises.sum() and rises[changes].all())


def _explaining(values: Floats, others: dict[str, Floats]) -> list[str]:
    """The columns of which `values` is a linear function, but for rounding."""
    known = ~np.isnan(values)
    # A calculated value needs its inputs, so they are known nearly wherever it is.
    names = [n for n, v in others.items() if np.isnan(v[known]).sum() <= 0.01 * known.sum()]
    if not names:
        return []
    matrix = np.column_stack([*(others[name] for name in names), values])
    matrix = matrix[~np.isnan(matrix).any(axis=1)]
    if len(matrix) < max(_FEWEST_ROWS, 2 * len(names)) or np.ptp(matrix[:, -1]) == 0:
        return []
    spreads = matrix.std(axis=0)
    matrix = (matrix - matrix.mean(axis=0)) / np.where(spreads > 0, spreads, 1)
    inputs, target = matrix[:, :-1], matrix[:, -1]
    slopes = np.linalg.solve(inputs.T @ inputs + 1e-6 * np.eye(len(names)), inputs.T @ target)
    errors, deviations = np.abs(target - inputs @ slopes), np.abs(target - np.median(target))
    # The medians keep one wild row, which any fit would pass through, from deciding.
    is_close = np.median(errors) <= _ROUNDING * np.median(deviations) + 1e-6
    if not is_close or np.sqrt(np.mean(errors**2)) > _ROUNDING:
        return []
    return [name for name, slope in zip(names, slopes, strict=True) if abs(slope) > _ROUNDING]
