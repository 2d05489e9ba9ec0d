"""One way in for every kind of table."""

import os

import pandas as pd

from jointrisk.tables.delimited import read_delimited
from jointrisk.tables.frames import read_frame
from jointrisk.tables.layout import Layout
from jointrisk.tables.source import TableSource, as_table_file
from jointrisk.tables.table import Table


def read_table(source: TableSource, layout: Layout, argument: str) -> Table:
    """Read the layout's columns. Messages call a file by its path and a frame by `argument`."""
    file = as_table_file(source, argument)
    if isinstance(file.source, pd.DataFrame):
        layout.check_renamed(file, argument)
        return read_frame(file.source, file, layout, argument)
    path = os.fspath(file.source)
    layout.check_renamed(file, path)
    return read_delimited(path, file, layout)
