"""Columns of cells that remember where they came from, and their reading as numbers or labels."""

import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from jointrisk.cohort import Floats, Indices
from jointrisk.errors import InputError, InputWarning, suggestion
from jointrisk.tables.source import TableFile

MISSING = ("", "NA", ".")
IS_MISSING = "is missing; every row needs a value here"
TEXT = np.dtypes.StringDType()

Cells = NDArray[Any]
"""Text without outer spaces or, from a data frame, numbers."""


@dataclass(frozen=True)
class Table:
    """The columns of a layout. A file's cells stay text, so their printed digits can be counted."""

    source: str
    header: Sequence[str]
    """Every column's name, the ignored ones too."""
    columns: Mapping[str, Cells]
    place: Callable[[int], str]
    """Says where a row is, in the user's terms: "line 7" of a file, "row 5" of a frame."""
    positions: Mapping[str, int]
    """Where each of the columns is in the header."""
    file: TableFile

    def fail(self, row: int | np.integer[Any], column: str, cause: str) -> NoReturn:
        own = self.header[self.positions[column]]
        name = column if own.casefold() == column.casefold() else own
        raise InputError(f"{self.source}: {self.place(int(row))}, column {name!r}: {cause}")

    def refuse(self, wrong: NDArray[np.bool_], column: str, cause: str) -> None:
        """Fail at the first wrong row, if any. "{}" in the cause stands for its cell."""
        if wrong.any():
            row = int(wrong.argmax())
            self.fail(row, column, cause.replace("{}", self.quoted(row, column), 1))

    def quoted(self, row: int | np.integer[Any], column: str) -> str:
        return f"{self.columns[column].item(int(row))!r:.60}"

    def numbers(self, column: str, *, logical: bool = False) -> Floats:
        """Return the nearest float64 to each cell, and NaN where the cell is missing.

        With `logical`, true and false in any case are 1 and 0.
        """
        cells = self.columns[column]
        if logical and cells.dtype.kind == "T":
            word = np.strings.lower(cells)
            cells = np.where(word == "true", "1", np.where(word == "false", "0", cells))
        values = (
            self._parsed(column, cells) if cells.dtype.kind == "T" else cells.astype(np.float64)
        )
        for code in self.file.missing:
            values[values == as_number(str(code).replace(",", "."))] = np.nan
        self.refuse(np.isinf(values), column, "{} is not a finite number")
        return values + 0.0  # -0.0 would tie with 0.0 in a sort and yet have other bits

    def complete_numbers(self, column: str) -> Floats:
        values = self.numbers(column)
        self.refuse(np.isnan(values), column, IS_MISSING)
        return values

    def labels(self, column: str) -> tuple[Indices, list[str]]:
        """Return each row's code, and the distinct labels in order of first appearance."""
        cells = self.columns[column]
        if cells.dtype.kind == "f":
            too_long = np.abs(cells) >= 2.0 ** (np.finfo(cells.dtype).nmant + 1)
            self.refuse(too_long, column, "{} has lost digits as a float; read it as text")
        texts = cells if cells.dtype.kind == "T" else map(spelt, cells)
        seen: dict[str, int] = {}
        codes = np.fromiter((seen.setdefault(c, len(seen)) for c in texts), np.intp, len(cells))
        return codes, list(seen)

    def ids(self, column: str = "id") -> tuple[Indices, NDArray[np.object_]]:
        """Return each row's patient, and the ids in order of first appearance."""
        codes, ids = self.labels(column)
        for code, id_ in enumerate(ids):
            if not id_:
                self.refuse(codes == code, column, IS_MISSING)
            if "\n" in id_ or "\r" in id_:
                self.refuse(codes == code, column, "{} holds a line break; look for a stray quote")
        if doubt := _doubt_about(ids):
            warnings.warn(f"{self.source}: {doubt}", InputWarning, stacklevel=2)
        return codes, np.array(ids, dtype=object)

    def positions_among(
        self, codes: Indices, ids: Iterable[str], others: Iterable[str], source: str
    ) -> Indices:
        """Return where each of this table's ids is among those of another table."""
        known = {id_: position for position, id_ in enumerate(others)}
        positions = np.array([known.get(id_, -1) for id_ in ids], dtype=np.intp)
        cause = f"patient {{}} is not in {source}; ids are text, so 7 and 007 differ"
        self.refuse(positions[codes] < 0, "id", cause)
        return positions

    def levels(self, column: str, levels: Sequence[str]) -> Indices:
        """Return the position of each cell among the levels."""
        codes, labels = self.labels(column)
        levels = [level.strip() for level in levels]
        kind = self.columns[column].dtype.kind
        positions = []
        for code, label in enumerate(labels):
            found = [at for at, level in enumerate(levels) if _is_level(label, level, kind)]
            if len(found) != 1:
                self.fail((codes == code).argmax(), column, _level_fault(label, levels, found))
            positions += found
        return np.array(positions, dtype=np.intp)[codes]

    def _parsed(self, column: str, cells: Cells) -> Floats:
        present = np.logical_and.reduce([cells != mark for mark in (*MISSING, *self.file.missing)])
        values = np.full(len(cells), np.nan)
        try:
            np.copyto(values, cells, casting="unsafe", where=present)
        except ValueError:
            values[:] = [as_number(cell) for cell in cells]
        # Python reads 1_000 and nan as numbers; a table does not.
        wrong = present & (np.isnan(values) | (np.strings.find(cells, "_") >= 0))
        if wrong.any():
            self.refuse(wrong, column, _number_fault(cells[wrong.argmax()]))
        return values


def spelt(cell: object) -> str:
    """Return a frame's cell as text: a whole number without a decimal point, NaN as nothing."""
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else str(cell + 0.0).removesuffix(".0")
    return str(cell).strip()


def as_number(text: str) -> float:
    """Return the number that the text spells, or NaN."""
    try:
        return float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan


def _doubt_about(ids: Sequence[str]) -> str | None:
    """Any text is an id, but some is more likely an accident of editing or joining files."""
    if ids[-1].casefold() in ("total", "totals", "grand total", "sum"):
        return f"{ids[-1]!r} is read as a patient; if it is a row of totals, remove it"
    distinct = set(ids)
    for id_ in ids:
        if (twin := normalize("NFC", id_).removesuffix(".0")) != id_ and twin in distinct:
            return f"the ids {twin!a} and {id_!a} are read as two patients"
    return None


def _is_level(label: str, level: str, kind: str) -> bool:
    """Text matches as typed. A frame's numbers and booleans have lost their spelling."""
    if kind == "T":
        return label == level
    if kind == "b":
        return level.casefold() in (label.casefold(), str(int(label == "True")))
    return as_number(label) == as_number(level)


def _level_fault(label: str, levels: Sequence[str], found: Sequence[int]) -> str:
    if found:
        return f"{label} may be {levels[found[0]]!r} or {levels[found[1]]!r}; read it as text"
    if label in MISSING:
        return IS_MISSING
    return f"unknown level {label!r:.60}; {suggestion(label, levels)}"


def _number_fault(cell: str) -> str:
    if re.match(r"\d{1,4}[-/. ]?(\d{1,2}|[A-Za-z]{3})[-/. ]\d{1,4}|\d\d[A-Za-z]{3}\d\d", cell):
        return "{} looks like a date; give a number, such as the time since the patient's time 0"
    return "{} is not a number; write it like -1234.5, and a missing measurement as NA"
