"""Decimal commas, accepted only where they cannot be thousands separators."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from jointrisk.tables.source import MARK_NAMES
from jointrisk.tables.table import Table, as_number

THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")


def with_decimal_points(table: Table, numbers: Sequence[str], delimiter: str) -> Table:
    """Return the table with decimal points in its number columns.

    A file has one decimal mark. Semicolons imply a comma, and other delimiters a point; the other
    mark is believed once some number shows that it does not separate thousands.
    """
    if table.file.decimal:
        return _as_told(table, numbers, table.file.decimal)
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
    if first_other and all(
        THOUSANDS.fullmatch(table.columns[name][row])
        for row, name in _marked(table, numbers, other)
    ):
        table.fail(
            *first_other,
            f"the {MARK_NAMES[other]} in {table.quoted(*first_other)} may mark decimals or "
            f"thousands; say which mark is decimal, as in {table.file.option('decimal', other)}",
        )
    if not (first_usual if usual == "," else first_other):
        return table
    pointed = {name: np.strings.replace(table.columns[name], ",", ".") for name in numbers}
    return replace(table, columns={**table.columns, **pointed})


def _as_told(table: Table, numbers: Sequence[str], decimal: str) -> Table:
    other = "," if decimal == "." else "."
    grouped = re.compile(rf"[-+−]?[1-9]\d{{0,2}}(\{other}\d{{3}})+(\{decimal}\d*)?")
    columns = dict(table.columns)
    for name in numbers:
        cells = columns[name].copy()
        for row in np.flatnonzero((np.strings.find(cells, other) >= 0) & (cells != ".")):
            if grouped.fullmatch(cells[row]):
                cells[row] = cells[row].replace(other, "")
            elif np.isfinite(as_number(cells[row].replace(",", "."))):
                told = table.file.option("decimal", decimal)
                table.fail(row, name, f"{table.quoted(row, name)} does not fit {told}")
        columns[name] = np.strings.replace(cells, ",", ".")
    return replace(table, columns=columns)


def _marked(table: Table, numbers: Sequence[str], mark: str) -> Iterator[tuple[int, str]]:
    """Yield the row and column of each cell that is a number if the mark is a decimal mark."""
    for name in numbers:
        cells = table.columns[name]
        for row in np.flatnonzero(np.strings.find(cells, mark) >= 0):
            if np.isfinite(as_number(cells[row].replace(",", "."))):
                yield int(row), name
