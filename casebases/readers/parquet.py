"""Parquet."""

from pathlib import Path
from typing import Any

import numpy as np

from casebases import limits
from casebases.errors import require_extra
from casebases.raw import RawColumn, RawTable
from casebases.readers.header import column_names
from casebases.readers.options import ReadOptions
from casebases.readers.records import flattened, table_of
from casebases.readers.text import reading_as
from casebases.values import to_text


def read_parquet(path: Path, options: ReadOptions) -> RawTable:
    arrow, parquet = (require_extra(m, "formats") for m in ("pyarrow", "pyarrow.parquet"))
    with reading_as("Parquet", path.name), path.open("rb") as stream:
        about = parquet.read_metadata(stream)
        limits.check_cells(about.num_rows, about.num_columns, path.name)
        size = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
        # A run of equal values takes no room in the file, but a byte each at least in memory.
        size = max(size, about.num_rows * about.num_columns)
        limits.check_size(size, path.stat().st_size, path.name)
        texts = [f.name for f in about.schema.to_arrow_schema() if "string" in str(f.type)[:12]]
        table = parquet.ParquetFile(stream, read_dictionary=texts).read()
        names = column_names(table.column_names, path.name, options.number_duplicates)
        columns: dict[str, RawColumn] = {}
        described: dict[str, dict[str, Any]] = {}
        for name, values in zip(names, table.columns, strict=True):
            if arrow.types.is_nested(values.type):
                records = (flattened({name: value}, path.name) for value in values.to_pylist())
                columns |= table_of(records, path.name).columns
            elif not name.startswith("__index_level_"):
                columns[name] = _column(arrow, values.combine_chunks())
                if getattr(values.type, "ordered", False):
                    described[name] = {"kind": "ordinal", "levels": columns[name].texts[:-1]}
    return RawTable(columns, path.name, described=described)


def _column(arrow: Any, values: Any) -> RawColumn:
    encoded = values.cast("string") if arrow.types.is_null(values.type) else values
    encoded = encoded.dictionary_encode()
    distinct = encoded.dictionary
    if arrow.types.is_floating(distinct.type) or arrow.types.is_binary(distinct.type):
        distinct = distinct.cast("string")  # So that a 32-bit 7.2 is not 7.199999809.
    texts = [*map(to_text, distinct.to_pylist()), ""]
    codes = encoded.indices.cast("int32").fill_null(len(texts) - 1).to_numpy()
    return RawColumn(texts, codes.astype(np.int32))
