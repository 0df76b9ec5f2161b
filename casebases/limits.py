"""The most that a file may hold. Each is far above what a registry or a record system exports."""

from casebases.errors import CaseBaseError

COLUMNS = 20_000
CELL_CHARACTERS = 1_000_000
LINE_CHARACTERS = 10_000_000
#: One after another.
EMPTY_ROWS = 2_000_000
NESTING = 100
#: A file's size once it is decompressed.
BYTES = 4 << 30
#: Beyond `_ANY_RATIO_BYTES`, how many times its own size a compressed file may grow to.
EXPANSION = 200
_ANY_RATIO_BYTES = 256 << 20
CELLS = 1_000_000_000


def check_columns(count: int, source: str) -> None:
    if count > COLUMNS:
        raise CaseBaseError(f"{source} has more than {COLUMNS:,} columns, which is the limit.")


def check_cell(length: int, place: str) -> None:
    if length > CELL_CHARACTERS:
        raise CaseBaseError(
            f"{place}: a cell has more than {CELL_CHARACTERS:,} characters, which is the limit."
        )


def check_cells(rows: int, columns: int, source: str) -> None:
    check_columns(columns, source)
    if rows * columns > CELLS:
        raise CaseBaseError(f"{source} has more than {CELLS:,} cells, which is the limit.")


def check_size(size: int, packed_size: int, source: str) -> None:
    """Refuse a file that holds, or would decompress to, `size` bytes."""
    most = min(BYTES, max(_ANY_RATIO_BYTES, EXPANSION * packed_size))
    if size > most:
        raise CaseBaseError(
            f"{source} holds more than {most >> 20:,} MiB of data, which is the limit for a file "
            "of its size. Split it, or decompress it first."
        )
