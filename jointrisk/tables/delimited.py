"""Delimited text files, as R, SAS, Stata and spreadsheets write them.

The csv module defines the reading: it is strict about quotes and says on which line a row was,
where pandas and Arrow do neither. Arrow, which is many times faster, takes those blocks of a long
file in which every line is one ordinary row.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple, TextIO

import numpy as np

from jointrisk.cohort import Indices
from jointrisk.errors import InputError
from jointrisk.tables.cells import Text, fits, has_gaps, pa, pc
from jointrisk.tables.header import MAX_TITLE_LINES, Header, check_titles, find_header, rows_of
from jointrisk.tables.layout import MAX_ROWS, Layout
from jointrisk.tables.source import TableFile
from jointrisk.tables.table import Table

BLOCK = 1_000_000
"""Characters read at once."""
MAX_LINE = 1_000_000


class Block(NamedTuple):
    columns: list[Text]
    lines: Indices
    """On which each row starts."""
    last_line: int


def read_delimited(path: str, stream: TextIO, file: TableFile, layout: Layout) -> Table:
    text = _whole_lines(path, stream).removeprefix("\N{BYTE ORDER MARK}")
    top = list(islice(_lines(text), MAX_TITLE_LINES + 1))
    header = find_header(path, top, file, layout)
    positions = layout.positions(header.names, file, f"{path}: line {header.line}")
    check_titles(path, top, header)

    below = text[sum(map(len, top[: header.line])) :]
    # A reader that accounts for every column is spared those that a spreadsheet left empty.
    named = max(at + 1 for at, name in enumerate(header.names) if name)
    spare = range(named, len(header.names)) if layout.more_numbers else ()
    wanted = [*positions.values(), *spare, *[0] * header.row_names]
    blocks = list(_blocks(path, below, stream, header, wanted))
    lines = np.concatenate([block.lines for block in blocks])
    if not len(lines):
        raise InputError(f"{path}: has no rows below the header on line {header.line}")
    columns = {
        position: pa.chunked_array(
            [chunk for block in blocks for chunk in block.columns[at].chunks], pa.string()
        )
        for at, position in enumerate(wanted)
    }
    # Row names are distinct. Otherwise another column has lost its name, and all would shift.
    if header.row_names and len(columns[0].unique()) < len(lines):
        width = len(header.names)
        raise InputError(f"{path}: line {lines[0]}: {_ragged(width, width - 1)}")
    if spare and not any(pc.max(pc.binary_length(columns[at])).as_py() for at in spare):
        header = header._replace(names=header.names[:named])
    cells = {name: columns[at] for name, at in positions.items()}
    decimal = "," if header.delimiter == ";" else "."
    return Table(
        path, file, layout, header.names, positions, cells, lambda at: f"line {lines[at]}", decimal
    )


def _lines(text: str) -> Iterator[str]:
    return io.StringIO(text, newline="")


def _whole_lines(path: str, stream: TextIO) -> str:
    text = stream.read(BLOCK) + _line(path, stream)
    if "\0" in text:
        raise InputError(
            f"{path}: holds a NUL character, so it is damaged, binary or in UTF-16; save it as CSV "
            "in UTF-8"
        )
    return text


def _line(path: str, stream: TextIO) -> str:
    if len(line := stream.readline(MAX_LINE + 1)) > MAX_LINE:
        raise InputError(f"{path}: has a line longer than the limit of {MAX_LINE:,} characters")
    return line


def _blocks(
    path: str, text: str, stream: TextIO, header: Header, wanted: Sequence[int]
) -> Iterator[Block]:
    line = header.line
    while True:
        # A short file is read before Arrow's reader would have been loaded.
        block = _by_arrow(text, header, wanted, line) if len(text) > BLOCK // 20 else None
        yield (block := block or _by_csv(path, text, stream, header, wanted, line))
        if (line := block.last_line) > MAX_ROWS + header.line:
            raise InputError(f"{path}: has more rows than the limit of {MAX_ROWS:,}")
        if not (text := _whole_lines(path, stream)):
            return


def _by_arrow(text: str, header: Header, wanted: Sequence[int], line: int) -> Block | None:
    """Return None unless the lines are rows of the right width, none blank or oddly quoted."""
    from pyarrow import csv as arrow_csv  # type: ignore[import-untyped, unused-ignore]

    if text.startswith("\N{BYTE ORDER MARK}"):
        return None
    if '"' in text:
        mark = re.escape(header.delimiter)
        cell = rf'([^"\r\n{mark}]*|"([^"\r\n]|"")*")'
        if not fits(pa.chunked_array([[text]]), rf"({cell}[\r\n{mark}])*{cell}")[0]:
            return None
    names = [str(at) for at in range(len(header.names))]
    chosen = [names[at] for at in wanted]
    try:
        rows = arrow_csv.read_csv(
            pa.py_buffer(text.encode()),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=4 * len(text)),
            arrow_csv.ParseOptions(delimiter=header.delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                include_columns=chosen, column_types=dict.fromkeys(chosen, pa.string())
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [pc.utf8_trim_whitespace(column) for column in rows.columns]
    if all(map(has_gaps, columns)):
        return None
    return Block(columns, np.arange(len(rows)) + line + 1, line + len(rows))


def _by_csv(
    path: str, text: str, stream: TextIO, header: Header, wanted: Sequence[int], line: int
) -> Block:
    """Read the rows that start in the text. The last may go on in the stream."""
    own, width = list(_lines(text)), len(header.names)
    more: Iterable[str] = iter(lambda: _line(path, stream), "")
    reader = rows_of(chain(own, more), header.delimiter, strict=True)
    rows, starts, done = [], [], 0
    try:
        while done < len(own):
            row = next(reader)
            if reader.line_num > done + 1 and _swallows_rows(row, header.delimiter):
                raise csv.Error("a quoted cell takes in the next row")
            if "".join(row).strip():
                if len(row) != width:
                    raise InputError(f"{path}: line {line + done + 1}: {_ragged(len(row), width)}")
                rows.append(row)
                starts.append(line + done + 1)
            done = reader.line_num
    except csv.Error as error:
        advice = "look for a stray quote or a truncated file"
        if '\\"' in own[done]:
            advice = "a quote within a cell is doubled, as by R's qmethod = 'double', not escaped"
        raise InputError(f"{path}: line {line + done + 1}: {error}; {advice}") from None
    columns = [pa.chunked_array([[row[at] for row in rows]], pa.string()) for at in wanted]
    return Block(
        list(map(pc.utf8_trim_whitespace, columns)), np.array(starts, np.intp), line + done
    )


def _swallows_rows(row: Sequence[str], delimiter: str) -> bool:
    """Two stray quotes in one column, such as ditto marks, join rows into one that fits."""
    return any(len(cell.splitlines()) > 1 and cell.count(delimiter) >= len(row) - 1 for cell in row)


def _ragged(count: int, width: int) -> str:
    cause = (
        f"column {count + 1} is absent, so the row may be truncated"
        if count < width
        else f"column {width + 1} has no name; look for an unquoted delimiter or for row names, "
        "which R leaves out with row.names = FALSE"
    )
    return f"has {count} cell{'s' * (count != 1)} where the header has {width}: {cause}"
