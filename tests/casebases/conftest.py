from itertools import count

import pytest

import cbr


@pytest.fixture
def table_of(tmp_path):
    """Import text, bytes or a file into a new base, and give its table."""
    numbers = count()

    def load(content, ending=".csv", **settings):
        source = content
        if isinstance(content, str | bytes):
            source = tmp_path / f"cases{ending}"
            source.write_bytes(content.encode() if isinstance(content, str) else content)
        base = tmp_path / f"{next(numbers)}.cbr"
        cbr.import_cases(base, source, **settings)
        with cbr.CaseBase.open(base) as cases:
            return cases.table

    return load


@pytest.fixture
def values():
    """A table's values as text: one column's, or every column's by name."""

    def listed(table, name=None):
        if name is None:
            return {name: listed(table, name) for name in table.schema.names}
        return [table.text(name, position) for position in range(len(table))]

    return listed
