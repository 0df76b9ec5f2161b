"""What a user can say about a file, where the file itself leaves doubt."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class ReadOptions:
    #: An Excel sheet's name, or its number from 1.
    sheet: str | None = None
    #: The row that names the columns, from 1.
    header_row: int | None = None
    #: Tell columns of one name apart as `age` and `age (2)`.
    number_duplicates: bool = False
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    #: A REDCap data dictionary.
    dictionary: str | Path | None = None
    #: What a case is in FHIR data.
    per: Literal["patient", "encounter"] = "patient"
    #: A query, which makes the source a database.
    sql: str | None = None


DEFAULTS = ReadOptions()
