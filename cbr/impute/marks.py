"""The columns that mark imputed cells in a written file."""

from collections.abc import Sequence

from casebases.errors import CaseBaseError
from casebases.raw import RawTable
from casebases.schema import Schema
from casebases.values import match_key

#: `NAME_imputed` says of each cell in NAME whether it was recorded or filled.
MARK = "imputed"
RECORDED, FILLED, UNRELIABLE = "no", "yes", "unreliable"


def refuse_imputed(raws: Sequence[RawTable], schema: Schema) -> None:
    """Keep filled cells out of a column that holds, or is about to hold, unmarked records."""
    layouts = [set(map(match_key, names)) for names in (schema.names, *(r.columns for r in raws))]
    for raw in raws:
        for mark, column in raw.columns.items():
            name, _, end = match_key(mark).rpartition("_")
            if (
                end == MARK
                and name in map(match_key, raw.columns)
                and {FILLED, UNRELIABLE} & set(map(match_key, column.texts))
                and any(name in names and match_key(mark) not in names for names in layouts)
            ):
                raise CaseBaseError(
                    f"{raw.source or 'The table'} holds imputed values, marked in {mark}, and they "
                    "would count as recorded. Import it into a base of its own, or empty those "
                    f"cells and remove the columns that end in _{MARK}. Queries need no imputation."
                )
