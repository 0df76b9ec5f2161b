"""Which of a sheet's first rows names the columns, and what it names them."""

import re
from collections import Counter
from collections.abc import Sequence

from casebases import limits
from casebases.errors import CaseBaseError
from casebases.numbers import is_unit, plain_number, split_quantity
from casebases.values import DASHES, NO_MEASUREMENT, match_key

#: A row that is not empty: its number in the file, and its cells.
Row = tuple[int, list[str]]


def filled(cells: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def find_header(head: list[Row], source: str) -> int:
    """The header's place among the first rows, below any title or notes."""
    counts = [len(filled(cells)) for _, cells in head]
    widths = Counter(len(cells) for _, cells in head[::-1])
    width = max(widths, key=lambda n: (n > 1 and widths[n] > 1, widths[n]))
    most = max(n for n, (_, cells) in zip(counts, head, strict=True) if len(cells) == width)

    def is_title(place: int) -> bool:
        cells, count = head[place][1], counts[place]
        if width == 1:
            return _is_title_of_one_column(head, place)
        if count >= most:
            is_apart = head[place + 1][0] > head[place][0] + 1
            return len(cells) != width and (is_apart or cells[0][:1] == "#" or ": " in cells[0])
        if count == most - 1 and not cells[0].strip() and len(cells) == width:
            return False  # R and pandas leave the column of row names unnamed.
        is_short = count <= 2 or 2 * count <= most or len(cells) < width
        return is_short or cells[0].startswith("#")

    place = next((p for p in range(len(head) - 1) if not is_title(p)), 0)
    if place and any(plain_number(cell) is not None for cell in filled(head[place][1])):
        if len(head[0][1]) < len(head[place][1]) and place == 1:
            return 0  # The header is too short, which is reported with the row that shows it.
        raise CaseBaseError(
            f"{source}: row {head[0][0]} names too few columns to be the header, and row "
            f"{head[place][0]} holds numbers. Say which row it is with --header-row."
        )
    # Names may be numbers, such as times or years, but then they count up.
    numbers = [n for cell in head[place][1] if (n := plain_number(cell.strip())) is not None]
    if 2 * len(numbers) >= counts[place] and numbers != sorted(set(numbers)):
        raise CaseBaseError(
            f"{source}: row {head[place][0]} holds numbers, not names. Add a header, or take the "
            "row as one with --header-row."
        )
    return place


def _is_title_of_one_column(head: list[Row], place: int) -> bool:
    """A phrase, then a name, then nothing but numbers."""
    words = [n for n, (_, cells) in enumerate(head) if split_quantity(cells[0]) is None]
    is_headed = words == list(range(len(words))) and len(words) < len(head)
    return is_headed and place + 1 < len(words) and " " in head[0][1][0].strip()


def stated_units(cells: list[str]) -> list[str] | None:
    """The units, if this row under the header holds nothing else. A dash stands for none."""
    written = ["" if cell.strip() in DASHES else cell.strip() for cell in cells]
    units = [re.sub(r"^[(\[](.*)[)\]]$", r"\1", cell) for cell in written]
    stated = filled(units)
    if any(split_quantity(unit) and not is_unit(unit) for unit in stated):
        return None
    # A lone letter, such as M or L, is more likely a value.
    known = [unit for unit in stated if is_unit(unit) and (len(unit) > 1 or unit == "%")]
    is_bracketed = all(re.fullmatch(r"[(\[][a-zA-Z ]+[)\]]", cell) for cell in filled(written))
    is_bracketed &= len(cells) > 1
    is_all = known and all(map(is_unit, stated))
    return units if is_all or is_bracketed or 2 <= len(known) >= len(stated) / 2 else None


def is_second_header(rows: list[Row]) -> bool:
    """Whether the first of these rows has words over every column of numbers."""
    first, *rest = (cells for _, cells in rows)
    over_numbers = [
        cell.strip()
        for cell, *below in zip(first, *rest, strict=False)
        if len(found := filled(below)) >= 3 and all(map(split_quantity, found))
    ]
    words = {cell for cell in over_numbers if match_key(cell) not in NO_MEASUREMENT}
    return len(words) >= 2 and not any(cell[:1] in "<>" or cell[0].isdigit() for cell in words)


def column_names(cells: Sequence[str], source: str, number_duplicates: bool = False) -> list[str]:
    limits.check_columns(len(cells), source)
    names, seen = [], Counter[str]()
    for place, cell in enumerate(cells, 1):
        name = " ".join(cell.split()) or f"column {place}"
        while seen[name]:
            if not number_duplicates:
                raise CaseBaseError(
                    f"{source}: two columns are named {name!r}. Rename one, or keep both with "
                    "--number-duplicates."
                )
            seen[name] += 1
            name = f"{name} ({seen[name]})"
        seen[name] += 1
        names.append(name)
    return names
