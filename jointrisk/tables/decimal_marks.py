"""Which mark is decimal: believed only where it cannot be a separator of thousands."""

from collections.abc import Sequence
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from jointrisk.tables.cells import fits, is_text, may_hold, pc
from jointrisk.tables.numerals import DOUBTFUL, OTHER_MARK, grouped, ungrouped
from jointrisk.tables.source import MARK_NAMES
from jointrisk.tables.table import Table


class Cell(NamedTuple):
    row: int
    column: str


class Signs(NamedTuple):
    """What a table shows about one mark."""

    decimal: Cell | None
    """The first number that can be read only if this mark is decimal: 0.5 or 1,234.5."""
    doubtful: list[Cell]
    """In each column, the first number such as 1.234."""
    grouping: set[str]
    """The columns in which the mark surely separates thousands."""


def decimal_mark(table: Table) -> str:
    """Return the table's one decimal mark.

    The table comes with the usual mark for its delimiter. The other is believed once a number shows
    it, or when the user says so.
    """
    columns = [
        n for n, cells in table.cells.items() if is_text(cells) and table.layout.is_number(n)
    ]
    told = table.file.decimal
    usual = told or table.decimal
    other = OTHER_MARK[usual]
    if not any(may_hold(table.cells[name], other) for name in columns):
        return usual
    signs = {mark: _signs(table, columns, mark) for mark in MARK_NAMES}
    against = signs[other].decimal
    if told:
        if against:
            option = table.file.option("decimal", told)
            table.fail(*against, f"{table.quoted(*against)} does not fit {option}")
        return told
    mark = other if against else usual
    rival = signs[OTHER_MARK[mark]]
    if against and rival.decimal:
        _fail_mixed(table, against, rival.decimal, usual, "use one decimal mark")
    for cell in rival.doubtful:
        if cell.column not in rival.grouping:
            _fail_doubtful(table, cell, signs[mark], mark)
    return mark


def _signs(table: Table, columns: Sequence[str], mark: str) -> Signs:
    decimal, doubtful, grouping = None, [], set()
    for name in columns:
        text = table.cells[name]
        if not may_hold(text, mark + OTHER_MARK[mark]):
            continue
        either = fits(text, DOUBTFUL)
        has_mark = pc.match_substring(text, mark).to_numpy()
        if not decimal:
            has_any = has_mark | pc.match_substring(text, OTHER_MARK[mark]).to_numpy()
            number = fits(text, f"{ungrouped(mark)}|{grouped(mark)}")
            decimal = _first(has_any & number & ~either, name)
        if cell := _first(has_mark & either, name):
            doubtful.append(cell)
            if (has_mark & ~either & fits(text, grouped(OTHER_MARK[mark]))).any():
                grouping.add(name)
    return Signs(decimal, doubtful, grouping)


def _first(found: NDArray[np.bool_], column: str) -> Cell | None:
    return Cell(int(found.argmax()), column) if found.any() else None


def _fail_mixed(table: Table, cell: Cell, witness: Cell, mark: str, advice: str) -> NoReturn:
    table.fail(
        *cell,
        f"{table.quoted(*cell)} has a {MARK_NAMES[OTHER_MARK[mark]]}, but {table.quoted(*witness)} "
        f"on {table.place(witness.row)} has a decimal {MARK_NAMES[mark]}; {advice}",
    )


def _fail_doubtful(table: Table, cell: Cell, signs: Signs, mark: str) -> NoReturn:
    other = OTHER_MARK[mark]
    as_thousands, as_decimals = (table.file.option("decimal", each) for each in (mark, other))
    if signs.decimal:
        advice = f"use one decimal mark or, if it separates thousands, give {as_thousands}"
        _fail_mixed(table, cell, signs.decimal, mark, advice)
    table.fail(
        *cell,
        f"the {MARK_NAMES[other]} in {table.quoted(*cell)} may mark decimals or thousands; give "
        f"{as_decimals} for decimals, or {as_thousands} for thousands",
    )
