"""Columns of cells that remember where they came from, and their reading as numbers or labels."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from jointrisk.cohort import Floats, Indices
from jointrisk.errors import InputError, InputWarning
from jointrisk.tables.cells import IS_MISSING, Cells, fits, is_text, pa, pc
from jointrisk.tables.ids import doubt_about_ids, fault_in_ids, nearest_id, respelt
from jointrisk.tables.labels import as_seen, coded, level_fault, level_finder
from jointrisk.tables.layout import Layout
from jointrisk.tables.numerals import (
    FAILED,
    TRUTH,
    as_number,
    looks_like_a_date,
    parsed,
    plainly_spelt,
    widened,
)
from jointrisk.tables.source import TableFile

_MANY_ROWS = 500_000
_INFINITE = "{} is not a finite number"


@dataclass(frozen=True)
class Table:
    """The columns of a layout. A file's cells stay text, so their printed digits can be counted."""

    source: str
    file: TableFile
    layout: Layout
    header: Sequence[str]
    """Every column's name, the ignored ones too."""
    positions: Mapping[str, int]
    """Where each of the columns is in the header."""
    cells: dict[str, Cells]
    place: Callable[[int], str]
    """Says where a row is, in the user's terms: "line 7" of a file, "row 5" of a frame."""
    decimal: str = "."

    @property
    def columns(self) -> Mapping[str, NDArray[Any]]:
        """The cells as NumPy arrays, made on demand. Numbers that are text are spelt like -1.5."""
        return _Arrays(self)

    def fail(self, row: int | np.integer[Any], column: str, cause: str) -> NoReturn:
        own = self.header[self.positions[column]]
        name = column if own.casefold() == column.casefold() else own
        raise InputError(f"{self.source}: {self.place(int(row))}, column {name!r}: {cause}")

    def refuse(self, wrong: NDArray[np.bool_], column: str, cause: str) -> None:
        """Fail at the first wrong row, if any. "{}" in the cause stands for its cell."""
        if len(wrong) and wrong[row := wrong.argmax()]:
            self.fail(row, column, cause.replace("{}", self.quoted(row, column), 1))

    def quoted(self, row: int | np.integer[Any], column: str) -> str:
        cell = self.cells[column][int(row)]
        return f"{cell.as_py()!r:.60}" if is_text(self.cells[column]) else str(cell)

    def numbers(self, column: str, *, logical: bool = False) -> Floats:
        """Return the nearest float64 to each cell, and NaN where the cell is missing.

        With `logical`, true and false in any case are 1 and 0.
        """
        values = self._values(column, logical)
        self.refuse(np.isinf(values), column, _INFINITE)
        return values

    def complete_numbers(self, column: str, *, logical: bool = False) -> Floats:
        values = self._values(column, logical)
        if np.count_nonzero(np.isfinite(values)) < len(values):
            self.refuse(np.isinf(values), column, _INFINITE)
            self.refuse(np.isnan(values), column, IS_MISSING)
        return values

    def times(self, column: str, *, complete: bool = True) -> Floats:
        times = self.complete_numbers(column) if complete else self.numbers(column)
        self.refuse(times < 0, column, "{} is negative; time starts at 0")
        return times

    def computed_numbers(self, column: str) -> Floats:
        """Return another program's results. A failed calculation is one, and reads as NaN."""
        cells = self.cells[column]
        if is_text(cells):
            cells = pc.if_else(fits(cells, FAILED), "", cells)
        values = replace(self, cells={column: cells})._values(column, logical=False)
        return np.where(np.isinf(values), np.nan, values)

    def labels(self, column: str) -> tuple[Indices, list[str]]:
        """Return each row's code, and the distinct labels in order of first appearance."""
        cells = self.cells[column]
        if not is_text(cells) and cells.dtype.kind == "f":
            too_long = np.abs(cells) >= 2.0 ** (np.finfo(cells.dtype).nmant + 1)
            self.refuse(too_long, column, "{} has lost digits as a float; read it as text")
        return coded(cells)

    def ids(self, column: str = "id") -> tuple[Indices, NDArray[np.object_]]:
        """Return each row's patient, and the ids in order of first appearance."""
        codes, ids = self.labels(column)
        # Numbers can be missing, but cannot go wrong in the ways that text can.
        if "" in ids:
            self.refuse(codes == ids.index(""), column, IS_MISSING)
        if is_text(self.cells[column]):
            if fault := fault_in_ids(ids):
                self.refuse(codes == ids.index(fault[0]), column, fault[1])
            if doubt := doubt_about_ids(ids):
                warnings.warn(f"{self.source}: {doubt}", InputWarning, stacklevel=2)
        return codes, np.array(ids, dtype=object)

    def positions_among(
        self, codes: Indices, ids: Iterable[str], others: Iterable[str], source: str
    ) -> Indices:
        """Return where each of this table's ids is among those of another table."""
        known = {as_seen(id_): position for position, id_ in enumerate(others)}
        ids = list(map(as_seen, ids))
        positions = np.array([known.get(id_, -1) for id_ in ids], dtype=np.intp)
        if (positions < 0).any():
            positions = np.array([known.get(id_, -1) for id_ in respelt(ids, known)], dtype=np.intp)
        if (absent := positions < 0).any():
            hint = nearest_id(ids[absent.argmax()], known)
            self.refuse(absent[codes], "id", f"patient {{}} is not in {source}{hint}")
        return positions

    def levels(self, column: str, levels: Sequence[str]) -> Indices:
        """Return the position of each cell among the levels."""
        codes, labels = self.labels(column)
        levels = [level.strip() for level in levels]
        find = level_finder(self.cells[column], levels)
        positions = []
        for code, label in enumerate(labels):
            if len(found := find(label)) != 1:
                self.fail((codes == code).argmax(), column, level_fault(label, levels, found))
            positions += found
        return np.array(positions, dtype=np.intp)[codes]

    def release(self, column: str) -> None:
        """Give back the memory of a long column that will not be read or quoted again."""
        if len(self.cells[column]) > _MANY_ROWS:
            del self.cells[column]
            pa.default_memory_pool().release_unused()

    def _values(self, column: str, logical: bool) -> Floats:
        cells = self.cells[column]
        values = self._parsed(column, logical) if is_text(cells) else widened(cells)
        values = values + 0.0  # -0.0 would tie with 0.0 in a sort and yet have other bits
        for code in self.file.missing:
            values[values == as_number(str(code).replace(",", "."))] = np.nan
        return values

    def _parsed(self, column: str, logical: bool) -> Floats:
        text, missing = self.cells[column], list(map(str, self.file.missing))
        values, wrong = parsed(text, self.decimal, missing)
        if wrong is not None and logical:
            word = pc.ascii_lower(text)
            for truth, digit in TRUTH.items():
                text = pc.if_else(pc.equal(word, truth), digit, text)
            values, wrong = parsed(text, self.decimal, missing)
        if wrong is not None:
            cause = self._number_fault(text[wrong].as_py(), self.header[self.positions[column]])
            self.fail(wrong, column, f"{self.quoted(wrong, column)} {cause}")
        return values

    def _number_fault(self, cell: str, title: str) -> str:
        if looks_like_a_date(cell):
            return (
                "looks like a date; give a number, such as the time since the patient's time 0, or "
                "restore the number that a spreadsheet took for a date"
            )
        if set(cell) in ({"*"}, {"#"}) and len(cell) > 2:
            return "stands for a number too wide for its format; widen that, and save it again"
        if cell == title:
            return "is not a number; remove the repeated header"
        if np.isinf(as_number(cell)):
            return "is not a finite number"
        example = f"-1234{self.decimal}5"
        if len(cell) > 12 or any(map(str.isdigit, cell)):
            return f"is not a number; write it like {example}, and a missing measurement as NA"
        option = self.file.option("missing", cell)
        return f"is not a number such as {example}; if it marks a missing one, give {option}"


class _Arrays(Mapping[str, NDArray[Any]]):
    def __init__(self, table: Table) -> None:
        self.table = table

    def __getitem__(self, column: str) -> NDArray[Any]:
        cells = self.table.cells[column]
        if not is_text(cells):
            return np.asarray(cells)
        if self.table.layout.is_number(column):
            cells = plainly_spelt(cells, self.table.decimal)
        return np.array(cells.to_pylist(), dtype=np.dtypes.StringDType())

    def __contains__(self, column: object) -> bool:
        return column in self.table.cells

    def __iter__(self) -> Iterator[str]:
        return iter(self.table.cells)

    def __len__(self) -> int:
        return len(self.table.cells)
