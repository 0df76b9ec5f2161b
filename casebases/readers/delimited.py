"""CSV and TSV."""

import csv
import io

from casebases.errors import CaseBaseError
from casebases.raw import RawTable


def read_delimited(text: str, source: str) -> RawTable:
    header_line = text.lstrip().partition("\n")[0]
    delimiter = max(",\t;", key=header_line.count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    rows, numbers = [], []
    try:
        for row in reader:
            if any(row):
                rows.append(row)
                numbers.append(reader.line_num)
    except csv.Error as error:
        raise CaseBaseError(f"{source}, row {reader.line_num}: {error}.") from error
    if len(rows) < 2:
        raise CaseBaseError(f"{source} holds no cases: it needs a header and at least one row.")
    names = [name.strip() or f"column {place}" for place, name in enumerate(rows[0], 1)]
    if len(set(names)) < len(names):
        raise CaseBaseError(f"{source}: two columns are named {max(names, key=names.count)!r}.")
    for row, number in zip(rows, numbers, strict=True):
        if len(row) != len(names):
            raise CaseBaseError(
                f"{source}, row {number}: it has {len(row)} values and the header {len(names)}."
            )
    return RawTable.from_rows(names, rows[1:], source=source, row_numbers=numbers[1:])
