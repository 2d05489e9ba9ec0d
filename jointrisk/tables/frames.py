"""pandas data frames."""

from typing import Any

import numpy as np
import pandas as pd

from jointrisk.errors import InputError
from jointrisk.tables.cells import DATES, Cells, from_arrow, has_gaps, spelt, text_of
from jointrisk.tables.layout import Layout
from jointrisk.tables.source import TableFile
from jointrisk.tables.table import Table


def read_frame(frame: pd.DataFrame, file: TableFile, layout: Layout, source: str) -> Table:
    index = frame.index
    if in_index := [name for name in index.names if name is not None and name not in frame]:
        wanted = layout.matches(list(map(str, in_index)), file).values()
        frame = frame.reset_index([in_index[at] for found in wanted for at in found])
    header = [str(name).strip() for name in np.asarray(frame.columns.values)]
    positions = layout.positions(header, file, source)
    cells = _columns(frame, positions, source)
    # A spreadsheet's empty rows arrive as rows of NaN; one column tells whether to look for them.
    if has_gaps(next(iter(cells.values()), np.empty(0))):
        filled = frame.notna().any(axis="columns").to_numpy()
        cells, index = _columns(frame[filled], positions, source), index[filled]
    if not len(index):
        raise InputError(f"{source}: has no rows")
    return Table(source, file, layout, header, positions, cells, lambda row: f"row {index[row]}")


def _columns(frame: pd.DataFrame, positions: dict[str, int], source: str) -> dict[str, Cells]:
    cells = {}
    for name, at in positions.items():
        try:
            cells[name] = _cells(frame.iloc[:, at].values)
        except ValueError as error:
            raise InputError(f"{source}: column {frame.columns[at]!r}: {error}") from None
    return cells


def _cells(column: Any) -> Cells:
    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
        return column
    if isinstance(column, pd.arrays.ArrowExtensionArray):
        return from_arrow(column.__arrow_array__())
    if isinstance(column, pd.Categorical) and column.categories.dtype.kind == "O":
        # The code of a gap is -1.
        return text_of([*map(spelt, column.categories), ""]).take(
            column.codes.astype(np.intp) % (len(column.categories) + 1)
        )
    whole = column.dtype.kind in "iu"
    values = column.to_numpy(object) if whole and column.isna().any() else np.asarray(column)
    if "M" in (column.dtype.kind.upper(), values.dtype.kind.upper()):
        raise ValueError(DATES)
    if values.dtype.kind in "biuf":
        return values
    if pd.api.types.infer_dtype(values, skipna=False) == "string":
        return text_of(values.tolist())
    gaps = pd.isna(values)
    return text_of(["" if gap else spelt(cell) for cell, gap in zip(values, gaps, strict=True)])
