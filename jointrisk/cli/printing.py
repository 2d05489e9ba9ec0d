"""Results as a table, CSV or JSON. No format rounds a value, so its error holds as printed."""

import csv
import json
from collections.abc import Callable, Iterator
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, Context, Decimal
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from jointrisk.errors import OptionError
from jointrisk.text import guard_formula, printable

if TYPE_CHECKING:
    import pandas as pd

ROWS_AT_ONCE = 10_000
NOT_FINITE = ("nan", "inf", "-inf")
TWO_DIGITS_UP = Context(prec=2, rounding=ROUND_CEILING, Emin=MIN_EMIN, Emax=MAX_EMAX)

Number = float | Decimal


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    PARQUET = "parquet"


def format_of(output: Path | None) -> Format:
    """Return the format that the name of an output file asks for."""
    suffix = output.suffix.lower() if output else ""
    return next((each for each in Format if suffix == f".{each}"), Format.TABLE)


def print_results(results: "pd.DataFrame", format_: Format, stream: TextIO) -> None:
    printers = {
        Format.TABLE: _print_table,
        Format.CSV: _print_csv,
        Format.JSON: _print_json,
        Format.PARQUET: _write_parquet,
    }
    printers[format_](results, stream)


def _in_full(number: Number) -> str:
    if isinstance(number, Decimal) and number.is_finite():
        return str(number).lower()
    return repr(float(number)).removesuffix(".0")


def _rounded_up(error: Number) -> str:
    exact = Decimal(_in_full(error))
    return f"{TWO_DIGITS_UP.plus(exact):.1e}" if exact and exact.is_finite() else _in_full(error)


def _rows(
    results: "pd.DataFrame",
    text: Callable[[str], str],
    number: Callable[[Number], str] = _in_full,
    error: Callable[[Number], str] | None = None,
) -> Iterator[tuple[str, ...]]:
    spellings = [error if error and name == "error" else number for name in results.columns]
    for start in range(0, len(results), ROWS_AT_ONCE):
        part = results.iloc[start : start + ROWS_AT_ONCE]
        columns = [part[name].tolist() for name in part.columns]
        yield from zip(
            *(
                map(text if isinstance(cells[0], str) else spelling, cells)
                for cells, spelling in zip(columns, spellings, strict=True)
            ),
            strict=True,
        )


def _print_table(results: "pd.DataFrame", stream: TextIO) -> None:
    from rich.cells import cell_len

    rows = [tuple(results.columns), *_rows(results, printable, error=_rounded_up)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (c + " " * (width - cell_len(c)) for c, width in zip(row, widths, strict=True))
        stream.write("  ".join(cells).rstrip() + "\n")


def _print_csv(results: "pd.DataFrame", stream: TextIO) -> None:
    def for_terminal(text: str) -> str:
        return printable(guard_formula(text))

    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(results.columns)
    writer.writerows(_rows(results, for_terminal if stream.isatty() else guard_formula))


def _print_json(results: "pd.DataFrame", stream: TextIO) -> None:
    # The json module cannot write a Decimal's digits as a number.
    def number(value: Number) -> str:
        return "null" if (text := _in_full(value)) in NOT_FINITE else text

    keys = [f"{json.dumps(name)}: " for name in results.columns]
    stream.write("[")
    for index, row in enumerate(_rows(results, json.dumps, number)):
        stream.write(f"{',' * bool(index)}\n  {{{', '.join(map(str.__add__, keys, row))}}}")
    stream.write("\n]\n")


def _write_parquet(results: "pd.DataFrame", stream: TextIO) -> None:
    if stream.isatty():
        raise OptionError("format", "parquet is not text; name a file with --output")
    # No type of Parquet holds all the reference's digits, so they go as text.
    exact = [name for name in results.columns if isinstance(results[name].iloc[0], Decimal)]
    spelt = results.assign(**{name: results[name].map(_in_full) for name in exact})
    spelt.to_parquet(stream.buffer, index=False)
