"""Weka's ARFF. The last attribute is the outcome, as Weka takes it."""

import re
from dataclasses import replace
from pathlib import Path

from casebases import limits
from casebases.errors import CaseBaseError, suggest
from casebases.raw import RawTable
from casebases.readers.options import ReadOptions
from casebases.readers.text import open_text
from casebases.schema import Attribute
from casebases.values import MISSING_SPELLINGS, match_key

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_DECLARATION = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"\s*+((?:{_QUOTED})\s*|[^,]*)(?:,|$)")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*")


def read_arff(path: Path, options: ReadOptions) -> RawTable:
    source = path.name
    declared: dict[str, Attribute] = {}
    nominal: dict[str, list[str]] = {}
    names: list[str] = []
    rows, numbers = [], []
    in_data = False
    for number, whole_line in enumerate(open_text(path), 1):
        limits.check_cell(len(whole_line), f"{source}, row {number}")
        line = _BEFORE_COMMENT.findall(whole_line)[0].strip() if "%" in whole_line else whole_line
        if not (line := line.strip()):
            continue
        try:
            if in_data:
                rows.append(_row(line, names, nominal))
                numbers.append(number)
                limits.check_cells(len(rows), len(names), source)
            elif found := _DECLARATION.fullmatch(line):
                _declare(_unquote(found[1]), found[2], names, declared, nominal)
                limits.check_columns(len(names), source)
            elif line.lower().startswith("@data"):
                in_data = True
            elif not line.lower().startswith("@relation"):
                raise ValueError("expected @relation, @attribute or @data.")
        except CaseBaseError:
            raise
        except ValueError as error:
            raise CaseBaseError(f"{source}, row {number}: {error}") from error
    if not rows or not names:
        raise CaseBaseError(f"{source} holds no cases after @data.")
    declared[names[-1]] = replace(declared.get(names[-1], Attribute(names[-1])), role="outcome")
    return RawTable.from_rows(names, rows, source=source, row_numbers=numbers, declared=declared)


def _declare(
    name: str,
    kind: str,
    names: list[str],
    declared: dict[str, Attribute],
    nominal: dict[str, list[str]],
) -> None:
    if name in names:
        raise ValueError(f"two attributes are named {name!r}.")
    names.append(name)
    if kind.startswith("{"):
        nominal[name] = _cells(kind.strip().removeprefix("{").removesuffix("}").strip()) or [""]
        known = [v for v in nominal[name] if match_key(v) in MISSING_SPELLINGS - {"", "?"}]
        declared[name] = Attribute(name, known=known)
    elif kind.lower().startswith(("numeric", "real", "integer")):
        declared[name] = Attribute(name, "number")
    elif not kind.lower().startswith(("string", "date")):
        raise ValueError(f"{name} has the type {kind!r}, which cannot be read.")


def _row(line: str, names: list[str], nominal: dict[str, list[str]]) -> list[str]:
    if line.startswith("{"):
        # A sparse row leaves out zeros, and a nominal's zero is its first value.
        cells = [nominal.get(name, ["0"])[0] for name in names]
        for place, cell in re.findall(rf"(\d+)\s+({_QUOTED}|[^,}}]+)", line):
            if int(place) >= len(names):
                raise ValueError(f"there is no attribute number {place}.")
            cells[int(place)] = _unquote(cell.strip())
    else:
        cells = _cells(line)
    if len(cells) != len(names):
        raise ValueError(f"it has {len(cells)} values, and {len(names)} are declared.")
    for name, cell in zip(names, cells, strict=True):
        if name in nominal and cell != "?" and cell not in nominal[name]:
            raise ValueError(f"{name}: {cell!r} is not declared. {suggest(cell, nominal[name])}")
    return cells


def _cells(line: str) -> list[str]:
    cells = [_unquote(cell.strip()) for cell in _CELL.findall(line)]
    return cells if line.endswith(",") else cells[:-1]


def _unquote(cell: str) -> str:
    if len(cell) < 2 or cell[0] not in "'\"" or cell[-1] != cell[0]:
        return cell
    escapes = {"n": "\n", "t": "\t", "r": "\r"}
    return re.sub(r"\\(.)", lambda found: escapes.get(found[1], found[1]), cell[1:-1]).strip()
