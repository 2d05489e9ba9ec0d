"""A frame of results in each output format, a slice of rows at a time."""

import re
from collections.abc import Callable, Iterator
from json import dumps
from typing import TextIO

import pandas as pd

from jointrisk.tables.cells import pa, pc
from jointrisk.tables.spelling import Strings, is_words, numbers, rounded_up, widths, words
from jointrisk.text import guard_formula, printable

ROWS_AT_ONCE = 100_000
NOT_FINITE = ("nan", "inf", "-inf")
# Where a spreadsheet splits at semicolons or tabs, what follows one could start a formula.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')

Spelling = Callable[[pd.Series], Strings]


def write_aligned(results: pd.DataFrame, stream: TextIO) -> None:
    def number(column: pd.Series) -> Strings:
        return rounded_up(column) if column.name == "error" else numbers(column)

    header = [pa.array([printable(name)]) for name in results.columns]
    parts = [header, *_parts(results, lambda column: words(column, printable), number)]
    most = [max(widths(part[at]).max() for part in parts) for at in range(len(header))]
    for *padded, last in parts:
        pieces = []
        for texts, width in zip(padded, most, strict=False):
            pieces += [texts, pc.binary_repeat(" ", width + 2 - widths(texts))]
        lines = pc.ascii_rtrim(pc.binary_join_element_wise(*pieces, last, ""), " ")
        stream.write(_joined([lines, "\n"]))


def write_csv(results: pd.DataFrame, stream: TextIO) -> None:
    on_terminal = stream.isatty()

    def cell(text: str) -> str:
        if text.isalnum():
            return text
        text = printable(guard_formula(text)) if on_terminal else guard_formula(text)
        return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text

    stream.write(",".join(map(cell, results.columns)) + "\n")
    for part in _parts(results, lambda column: words(column, cell), numbers):
        stream.write(_joined([pc.binary_join_element_wise(*part, ","), "\n"]))


def write_json(results: pd.DataFrame, stream: TextIO) -> None:
    # The json module cannot write a Decimal's digits as a number.
    def number(column: pd.Series) -> Strings:
        texts = numbers(column)
        return pc.if_else(pc.is_in(texts, pa.array(NOT_FINITE)), "null", texts)

    keys = [(", " if at else ",\n  {") + dumps(name) + ": " for at, name in enumerate(results)]
    stream.write("[")
    for index, part in enumerate(_parts(results, lambda c: words(c, dumps, "null"), number)):
        pieces = [piece for pair in zip(keys, part, strict=True) for piece in pair]
        stream.write(_joined([*pieces, "}"]).removeprefix("" if index else ","))
    stream.write("\n]\n")


def write_parquet(results: pd.DataFrame, stream: TextIO) -> None:
    from pyarrow import parquet  # type: ignore[import-untyped, unused-ignore]

    # No number type of Parquet holds all the reference's digits, so they go as text.
    columns = {
        name: numbers(column) if column.dtype == object and not is_words(column) else column
        for name, column in results.items()
    }
    parquet.write_table(pa.table(columns), stream.buffer)


def _parts(results: pd.DataFrame, text: Spelling, number: Spelling) -> Iterator[list[Strings]]:
    columns = [(column, text if is_words(column) else number) for _, column in results.items()]
    for start in range(0, len(results), ROWS_AT_ONCE):
        yield [spell(column.iloc[start : start + ROWS_AT_ONCE]) for column, spell in columns]


def _joined(pieces: list[Strings | str]) -> str:
    """Join each row's pieces, and then the rows."""
    rows = pc.binary_join_element_wise(*pieces, "")
    return str(pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "")[0].as_py())
