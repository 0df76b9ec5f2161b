"""The rows of a SQL query. The database is read, never written."""

from pathlib import Path
from typing import Any

from casebases.errors import CaseBaseError, require_extra
from casebases.raw import RawTable
from casebases.readers.header import column_names
from casebases.readers.options import ReadOptions
from casebases.readers.text import reading_as
from casebases.values import to_text


def read_sql(database: str, options: ReadOptions) -> RawTable:
    """`database` is a SQLAlchemy address, or the path of a SQLite file."""
    alchemy = require_extra("sqlalchemy", "formats")
    source = "the query's result"
    with reading_as("rows", "the database"):
        engine = alchemy.create_engine(_address(alchemy, database), poolclass=alchemy.NullPool)
        # Nothing is committed, and leaving the connection rolls back.
        with engine.connect() as connection:
            if engine.name in ("postgresql", "mysql", "mariadb", "oracle"):
                connection.exec_driver_sql("SET TRANSACTION READ ONLY")
            result = connection.execution_options(no_parameters=True).exec_driver_sql(options.sql)
            names = column_names(list(result.keys()), source, options.number_duplicates)
            raw = RawTable.from_rows(names, [[*map(to_text, r)] for r in result], source=source)
    if not len(raw):
        raise CaseBaseError("The query gave no rows.")
    return raw


def _address(alchemy: Any, database: str) -> Any:
    if "://" in database:
        address = alchemy.make_url(database)
        if address.get_backend_name() != "sqlite":
            return address
        database = address.database or ""
    if not Path(database).is_file():
        raise CaseBaseError(f"There is no database at {database}.")
    uri = Path(database).resolve().as_uri()
    return alchemy.URL.create("sqlite", database=uri, query={"mode": "ro", "uri": "true"})
