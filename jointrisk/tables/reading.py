"""One way in for every kind of table."""

import io
import os
from dataclasses import replace
from pathlib import Path

import pandas as pd

from jointrisk.errors import InputError
from jointrisk.tables.decimal_marks import decimal_mark
from jointrisk.tables.delimited import read_delimited
from jointrisk.tables.frames import read_frame
from jointrisk.tables.layout import Layout
from jointrisk.tables.parquet import read_parquet
from jointrisk.tables.source import TableFile, TableSource, as_table_file
from jointrisk.tables.table import Table

MAX_FILE_BYTES = 20_000_000_000
NOT_READ = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], "a workbook"),
    **dict.fromkeys([".sas7bdat", ".xpt"], "a SAS data set"),
    **dict.fromkeys([".rds", ".rda", ".rdata"], "an R data file"),
    **dict.fromkeys([".gz", ".bz2", ".xz", ".zip"], "compressed"),
    **dict.fromkeys([".feather", ".arrow"], "an Arrow file"),
    ".dta": "a Stata data set",
    ".sav": "an SPSS data set",
}


def read_table(source: TableSource, layout: Layout, argument: str) -> Table:
    """Read the layout's columns. Messages call a file by its path and a frame by `argument`."""
    file = as_table_file(source, argument)
    name = argument if isinstance(file.source, pd.DataFrame) else os.fspath(file.source)
    layout.check_renamed(file, name)
    if isinstance(file.source, pd.DataFrame):
        table = read_frame(file.source, file, layout, name)
    else:
        table = _read_file(name, file, layout)
    decimal = decimal_mark(table)
    return table if decimal == table.decimal else replace(table, decimal=decimal)


def _read_file(path: str, file: TableFile, layout: Layout) -> Table:
    suffix = Path(path).suffix.lower()
    if suffix in (".toml", ".json"):
        raise InputError(
            f"{path}: is named like a model file, where a table is expected; if the two are "
            "swapped, put the model first, or else save the table as CSV or Parquet"
        )
    try:
        with open(path, "rb") as stream:
            if os.fstat(stream.fileno()).st_size > MAX_FILE_BYTES:
                raise InputError(f"{path}: is larger than the limit of {MAX_FILE_BYTES:,} bytes")
            if suffix == ".parquet" or stream.peek(5).startswith(b"PAR1\x15"):
                return read_parquet(path, stream, file, layout)
            with io.TextIOWrapper(stream, encoding=file.encoding, newline="") as text:
                return read_delimited(path, text, file, layout)
    except IsADirectoryError:
        raise InputError(f"{path}: cannot be read: is a folder; save it as one file") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except MemoryError:
        raise InputError(f"{path}: does not fit in memory; split it by patient") from None
    except UnicodeError:
        if suffix in NOT_READ:
            raise InputError(f"{path}: is {NOT_READ[suffix]}; save it as CSV or Parquet") from None
        raise InputError(
            f"{path}: is not {file.encoding.upper()} text; save it as CSV in UTF-8, or name its "
            f"encoding: {file.option('encoding', 'cp1252')} for Excel's plain CSV in western "
            "languages, utf-16 for its Unicode text"
        ) from None
