"""One way in for every kind of table."""

import os
from typing import TypeGuard

import pandas as pd

from jointrisk.errors import OptionError
from jointrisk.tables.delimited import read_delimited
from jointrisk.tables.frames import read_frame
from jointrisk.tables.table import Layout, Table

TableSource = pd.DataFrame | str | os.PathLike[str]


def is_table(source: object) -> TypeGuard[TableSource]:
    return isinstance(source, pd.DataFrame | str | os.PathLike)


def read_table(source: TableSource, layout: Layout, argument: str) -> Table:
    """Read the layout's columns. Messages call a file by its path and a frame by `argument`."""
    if not is_table(source):
        raise OptionError(argument, f"is a {type(source).__name__}; give a data frame or a path")
    if isinstance(source, pd.DataFrame):
        return read_frame(source, layout, argument)
    return read_delimited(os.fspath(source), layout)
