"""The top of a delimited file: its delimiter, its header and any title above that."""

import csv
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jointrisk.errors import InputError
from jointrisk.tables.layout import Layout
from jointrisk.tables.numerals import as_number
from jointrisk.tables.source import TableFile

DELIMITERS = (",", ";", "\t", "|")
MAX_TITLE_LINES = 100


class Header(NamedTuple):
    line: int
    """From 1."""
    delimiter: str
    names: list[str]


def find_header(path: str, top: Sequence[str], file: TableFile, layout: Layout) -> Header:
    """Return the first line, and its delimiter, that names the most of the columns wanted."""
    choices = (
        Header(at + 1, mark, _split(line, mark))
        for at, line in enumerate(top)
        if line.strip()
        for mark in [each for each in DELIMITERS if each in line] or DELIMITERS[:1]
    )
    best, most = None, -1
    for choice in choices:
        found = list(map(bool, layout.matches(choice.names, file).values()))
        if sum(found) > most:
            best, most = choice, sum(found)
        if all(found) and not layout.more_numbers:
            break
    if best is None:
        raise InputError(f"{path}: is empty")
    if not most:
        needed = [name for name in layout.names if name not in layout.optional] or layout.names
        wanted = ", ".join(repr(file.own_names(name)[0]) for name in needed[:12])
        raise InputError(
            f"{path}: line {best.line}: expected a header with the columns {wanted}, separated "
            f"by commas, semicolons or tabs, not {top[best.line - 1].strip()!r:.60}; if they have "
            f"other names, say so as in {file.option('column', f'{needed[0]}=NAME')}"
        )
    return best


def check_titles(path: str, top: Sequence[str], header: Header) -> None:
    """Sorting a file can move its header down; the rows above it must not pass for a title."""
    width = len(header.names)
    for at, line in enumerate(top[: header.line - 1]):
        cells = _split(line, header.delimiter)
        numeric = any(np.isfinite(as_number(cell.replace(",", "."))) for cell in cells)
        if numeric and len(cells) == width and sum(map(bool, cells)) >= min(width, 2):
            raise InputError(
                f"{path}: line {at + 1}: looks like data, but is above the header on line "
                f"{header.line}; move the header to the top"
            )


def _split(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], skipinitialspace=True, delimiter=delimiter))
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]
