"""Decimal commas, accepted only where they cannot be thousands separators."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from jointrisk.tables.table import Table, as_number

MARK_NAMES = {".": "point", ",": "comma"}


def with_decimal_points(table: Table, numbers: Sequence[str], delimiter: str) -> Table:
    """Return the table with decimal points in its number columns.

    A file has one decimal mark. Semicolons imply a comma, and other delimiters a point; the other
    mark is believed once some number shows that it does not separate thousands.
    """
    usual, other = (",", ".") if delimiter == ";" else (".", ",")
    first_usual = next(_marked(table, numbers, usual), None)
    first_other = next(_marked(table, numbers, other), None)
    if first_other and first_usual:
        table.fail(
            *first_other,
            f"{table.quoted(*first_other)} has a {MARK_NAMES[other]}, but "
            f"{table.quoted(*first_usual)} on {table.place(first_usual[0])} has a decimal "
            f"{MARK_NAMES[usual]}; use one decimal mark and no thousands separators",
        )
    thousands = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
    if first_other and all(
        thousands.fullmatch(table.columns[name][row])
        for row, name in _marked(table, numbers, other)
    ):
        table.fail(
            *first_other,
            f"the {MARK_NAMES[other]} in {table.quoted(*first_other)} may mark decimals or "
            "thousands; save the file with commas between cells and plain numbers such as 1234.5",
        )
    if not (first_usual if usual == "," else first_other):
        return table
    pointed = {name: np.strings.replace(table.columns[name], ",", ".") for name in numbers}
    return replace(table, columns={**table.columns, **pointed})


def _marked(table: Table, numbers: Sequence[str], mark: str) -> Iterator[tuple[int, str]]:
    """Yield the row and column of each cell that is a number if the mark is a decimal mark."""
    for name in numbers:
        cells = table.columns[name]
        for row in np.flatnonzero(np.strings.find(cells, mark) >= 0):
            if np.isfinite(as_number(cells[row].replace(",", "."))):
                yield int(row), name
