"""Keeping text from becoming a formula when a spreadsheet opens a CSV file."""

import re

from casebases.numbers import plain_number

#: A cell that a spreadsheet could run, perhaps guarded already.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@].|[\t\r])", re.DOTALL)
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')


def _needs_guard(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and plain_number(cell) is None


def as_text(cell: str) -> str:
    return f"'{cell}" if _needs_guard(cell) else cell


def from_spreadsheet(cell: str) -> str:
    """Undo `as_text`, and the `="038"` by which others keep a leading zero."""
    if cell.startswith("'") and _needs_guard(cell[1:]):
        return cell[1:]
    return found[1] if (found := _KEPT_AS_TEXT.fullmatch(cell)) else cell
