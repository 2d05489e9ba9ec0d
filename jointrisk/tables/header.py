"""The top of a delimited file: its delimiter, its header and any title above that."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from jointrisk.errors import InputError
from jointrisk.tables.kinds import swap_advice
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
    row_names: bool = False
    """Whether the first of the names is not in the file, but stands for R's row names."""


def find_header(path: str, top: Sequence[str], file: TableFile, layout: Layout) -> Header:
    """Return the first line, and its delimiter, that names the most of the columns wanted."""
    choices = (
        Header(at + 1, mark, _split(line, mark))
        for at, line in enumerate(top)
        if line.strip()
        for mark in [each for each in DELIMITERS if each in line] or DELIMITERS[:1]
    )
    best, count = _best(choices, file, layout)
    if not best.line:
        raise InputError(f"{path}: is empty")
    # Spaces come last, as titles and names hold them too. In aligned text, cells would shift.
    spaced = Header(best.line, " ", _split(top[best.line - 1], " "))
    if len(best.names) == 1 < len(spaced.names) and all(spaced.names[1:]):
        by_spaces = _best([spaced], file, layout)
        best, count = by_spaces if by_spaces[1] >= count else (best, count)
    if not count:
        cause = swap_advice(best.names, layout.kind) or _expected(top[best.line - 1], file, layout)
        raise InputError(f"{path}: line {best.line}: {cause}")
    return best._replace(names=["", *best.names], row_names=True) if _by_r(top, best) else best


def _best(choices: Iterable[Header], file: TableFile, layout: Layout) -> tuple[Header, int]:
    best, most = Header(0, "", []), -1
    for choice in choices:
        found = list(map(bool, layout.matches(choice.names, file).values()))
        if sum(found) > most:
            best, most = choice, sum(found)
        if all(found) and not layout.more_numbers:
            break
    return best, most


def _expected(line: str, file: TableFile, layout: Layout) -> str:
    needed = [name for name in layout.names if name not in layout.optional]
    shown = needed[:12] or [*layout.numbers, *layout.labels][:2]
    wanted = ", ".join(repr(file.own_names(name)[0]) for name in shown)
    return (
        f"expected a header with {'the columns' if needed else 'columns such as'} {wanted}, "
        f"separated by commas, semicolons or tabs, not {line.strip()!r:.60}; if they have other "
        f"names, say so as in {file.option('column', f'{shown[0]}=NAME')}"
    )


def _by_r(top: Sequence[str], header: Header) -> bool:
    """R's write.table starts each row with its number, in quotes, and gives those no name."""
    names, first_row = [*top[header.line - 1 :], ""][:2]
    if not names.startswith('"') or not re.match(r'"\d+"', first_row):
        return False
    cells = _split(first_row, header.delimiter)
    # A delimiter at the end of each row adds a cell too.
    return len(cells) == len(header.names) + 1 and bool(cells[-1])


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


def rows_of(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> Any:
    """Return a reader of the csv module. Between two spaces that delimit is an empty cell."""
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=strict)


def _split(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(rows_of([line], delimiter))
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]
