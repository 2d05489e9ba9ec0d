"""Delimited text files, as R, SAS, Stata and spreadsheets write them.

The csv module does the reading: pandas' reader pads a truncated row with missing values, and does
not say on which line a row was.
"""

import csv
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from jointrisk.errors import InputError
from jointrisk.tables.decimal_marks import with_decimal_points
from jointrisk.tables.layout import Layout
from jointrisk.tables.source import TableFile
from jointrisk.tables.table import TEXT, Cells, Table, as_number

DELIMITERS = (",", ";", "\t")
MAX_TITLE_LINES = 100
ROWS_AT_ONCE = 2_000


def read_delimited(path: str, how: TableFile, layout: Layout) -> Table:
    try:
        with open(path, encoding=how.encoding, newline="") as file:
            return _table(path, file, how, layout)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeError:
        raise InputError(
            f"{path}: is not {how.encoding.upper()} text; save it as CSV in UTF-8, or name its "
            f"encoding, as in {how.option('encoding', 'cp1252')}"
        ) from None


def _table(path: str, file: Iterable[str], how: TableFile, layout: Layout) -> Table:
    top = list(islice(file, MAX_TITLE_LINES + 1))
    top[:1] = [line.removeprefix("\ufeff") for line in top[:1]]
    titles, delimiter = _find_header(path, top, how, layout)
    header = _split(top[titles], delimiter)
    positions = layout.positions(header, how, f"{path}: line {titles + 1}")
    _check_titles(path, top[:titles], delimiter, len(header))

    lines = array("q")
    parts: dict[str, list[Cells]] = {name: [] for name in positions}
    rows = _rows(path, chain(top[titles + 1 :], file), delimiter, len(header), titles + 1)
    while batch := list(islice(rows, ROWS_AT_ONCE)):
        lines.extend(line for line, _ in batch)
        for name, at in positions.items():
            parts[name].append(np.array([row[at].strip() for _, row in batch], dtype=TEXT))
    if not lines:
        raise InputError(f"{path}: has no rows below the header on line {titles + 1}")
    columns = {name: np.concatenate(parts.pop(name)) for name in positions}
    table = Table(path, header, columns, lambda row: f"line {lines[row]}", positions, how)
    return with_decimal_points(table, list(filter(layout.is_number, columns)), delimiter)


def _split(line: str, delimiter: str) -> list[str]:
    cells = next(
        csv.reader([line[: csv.field_size_limit()]], skipinitialspace=True, delimiter=delimiter)
    )
    return [cell.strip() for cell in cells]


def _find_header(path: str, top: Sequence[str], how: TableFile, layout: Layout) -> tuple[int, str]:
    """Return the first line, and its delimiter, that names the most of the columns wanted."""

    def columns_named(choice: tuple[int, str]) -> int:
        return sum(map(bool, layout.matches(_split(top[choice[0]], choice[1]), how).values()))

    choices = [(at, mark) for at, line in enumerate(top) if line.strip() for mark in DELIMITERS]
    if not choices:
        raise InputError(f"{path}: is empty")
    best = max(choices, key=columns_named)
    if not columns_named(best):
        wanted = ", ".join(repr(name) for name in layout.names if name not in layout.optional)
        raise InputError(
            f"{path}: line {best[0] + 1}: expected a header with the columns {wanted}, separated "
            f"by commas, semicolons or tabs, not {top[best[0]].strip()!r:.60}"
        )
    return best


def _check_titles(path: str, titles: Sequence[str], delimiter: str, width: int) -> None:
    """Sorting a file can move its header down; the rows above it must not pass for a title."""
    for at, line in enumerate(titles):
        cells = _split(line, delimiter)
        numeric = any(np.isfinite(as_number(cell.replace(",", "."))) for cell in cells)
        if numeric and len(cells) == width and sum(map(bool, cells)) >= min(width, 2):
            raise InputError(
                f"{path}: line {at + 1}: looks like data, but is above the header on line "
                f"{len(titles) + 1}; move the header to the top"
            )


def _rows(
    path: str, text: Iterable[str], delimiter: str, width: int, header_line: int
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that is not blank, with the line on which it starts."""
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for row in reader:
            next_line = header_line + reader.line_num + 1
            if next_line > line + 1 and _swallows_rows(row, delimiter):
                raise csv.Error("a quoted cell takes in the next row")
            if "".join(row).strip():
                if len(row) != width:
                    raise InputError(f"{path}: line {line}: {_ragged(len(row), width)}")
                yield line, row
            line = next_line
    except csv.Error as error:
        raise InputError(
            f"{path}: line {line}: {error}; look for a stray quote or a truncated file"
        ) from None


def _swallows_rows(row: Sequence[str], delimiter: str) -> bool:
    """Two stray quotes in one column, such as ditto marks, join rows into one that fits."""
    return any(len(cell.splitlines()) > 1 and cell.count(delimiter) >= len(row) - 1 for cell in row)


def _ragged(count: int, width: int) -> str:
    cause = (
        f"column {count + 1} is absent, so the row may be truncated"
        if count < width
        else f"column {width + 1} has no name; look for an unquoted delimiter or for row names"
    )
    return f"has {count} cell{'s' * (count != 1)} where the header has {width}: {cause}"
