"""A reader for each file format; each gives a `RawTable`."""

from pathlib import Path

from casebases.raw import RawTable
from casebases.readers.arff import read_arff
from casebases.readers.delimited import read_delimited
from casebases.readers.text import read_text


def read_table(path: str | Path) -> RawTable:
    """Read a file of cases, in the format that its name shows."""
    path = Path(path)
    is_arff = path.name.lower().removesuffix(".gz").endswith(".arff")
    return (read_arff if is_arff else read_delimited)(read_text(path), path.name)
