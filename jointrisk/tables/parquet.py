"""Parquet files."""

from typing import Any

import numpy as np

from jointrisk.errors import InputError
from jointrisk.tables.cells import from_arrow, has_gaps, pa, pc
from jointrisk.tables.layout import MAX_ROWS, Layout
from jointrisk.tables.source import TableFile
from jointrisk.tables.table import Table


def read_parquet(path: str, stream: Any, file: TableFile, layout: Layout) -> Table:
    # Imported here, as it adds a tenth to the time that a small prediction takes.
    from pyarrow import parquet  # type: ignore[import-untyped, unused-ignore]

    try:
        whole = stream if stream.seekable() else pa.BufferReader(stream.read())
        return _table(
            path, parquet.ParquetFile(whole, page_checksum_verification=True), file, layout
        )
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, OverflowError, UnicodeError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path}: cannot be read as Parquet; is it whole? {cause:.200}") from None


def _table(path: str, content: Any, file: TableFile, layout: Layout) -> Table:
    if (count := content.metadata.num_rows) > MAX_ROWS:
        raise InputError(f"{path}: has {count:,} rows, and the limit is {MAX_ROWS:,}")
    names = content.schema_arrow.names
    counted = _counted_index(content)
    names += counted
    header = [name.strip() for name in names]
    positions = layout.positions(header, file, path)
    read = content.read([names[at] for at in positions.values()], use_threads=False)
    for name, numbers in counted.items():
        read = read.append_column(name, pa.array(numbers, pa.int64()))

    def columns() -> dict[str, Any]:
        cells = {}
        for name, at in positions.items():
            try:
                cells[name] = from_arrow(read[names[at]])
            except ValueError as error:
                raise InputError(f"{path}: column {header[at]!r}: {error}") from None
        return cells

    cells, rows = columns(), np.arange(count)
    if count and has_gaps(next(iter(cells.values()), np.empty(0))):
        # Rows that are null throughout are a spreadsheet's empty ones.
        blank = np.ones(count, np.bool_)
        for column in content.read(use_threads=False).columns:
            blank &= pc.is_null(column, nan_is_null=True).to_numpy()
        read, rows = read.filter(~blank), np.flatnonzero(~blank)
        cells = columns()
    if not len(rows):
        raise InputError(f"{path}: has no rows")
    return Table(path, file, layout, header, positions, cells, lambda row: f"row {rows[row] + 1}")


def _counted_index(content: Any) -> dict[str, range]:
    """pandas saves a named index such as 1, 2, 3 as a note, without a column."""
    schema = content.schema_arrow
    try:
        (index,) = schema.pandas_metadata["index_columns"]
        name, numbers = index["name"], range(index["start"], index["stop"], index["step"])
        fits = len(numbers) == content.metadata.num_rows
    except (KeyError, TypeError, ValueError, OverflowError):
        return {}
    return {name: numbers} if fits and isinstance(name, str) and name not in schema.names else {}
