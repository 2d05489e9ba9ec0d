"""pandas data frames."""

import numpy as np
import pandas as pd

from jointrisk.errors import InputError
from jointrisk.tables.layout import Layout
from jointrisk.tables.source import TableFile
from jointrisk.tables.table import TEXT, Cells, Table, spelt


def read_frame(frame: pd.DataFrame, file: TableFile, layout: Layout, source: str) -> Table:
    header = [str(name).strip() for name in frame.columns]
    positions = layout.positions(header, file, source)
    columns = {
        name: _cells(frame[frame.columns[at]], f"{source}: column {name!r}")
        for name, at in positions.items()
    }
    rows = np.arange(len(frame))
    # A spreadsheet's empty rows arrive as rows of NaN; one column tells whether to look for them.
    if pd.isna(first := next(iter(columns.values()))).any() or (first == "").any():
        rows = rows[frame.notna().any(axis="columns").to_numpy()]
        columns = {name: cells[rows] for name, cells in columns.items()}
    if not len(rows):
        raise InputError(f"{source}: has no rows")
    return Table(
        source, header, columns, lambda row: f"row {frame.index[rows[row]]}", positions, file
    )


def _cells(column: pd.Series, place: str) -> Cells:
    if column.dtype.kind in "mM":
        raise InputError(
            f"{place}: holds dates or durations; give numbers in the model's unit of time"
        )
    values = column.to_numpy()
    if values.dtype.kind in "biuf":
        return values
    missing = pd.isna(values)
    cells = ["" if gap else spelt(cell) for cell, gap in zip(values, missing, strict=True)]
    return np.array(cells, dtype=TEXT)
