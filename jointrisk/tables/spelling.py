"""Columns of results as text. A number reads back as the same float, or the same decimal."""

from collections.abc import Callable
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, Context, Decimal
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from jointrisk.tables.cells import pa, pc

_TWO_DIGITS_UP = Context(prec=2, rounding=ROUND_CEILING, Emin=MIN_EMIN, Emax=MAX_EMAX)
_ORDINARY = (1e-300, 1e300)

Strings = Any
"""An Arrow array of strings."""


def in_full(number: object) -> str:
    if isinstance(number, Decimal):
        return str(number).lower() if number.is_finite() else repr(float(number))
    if isinstance(number, float | np.floating):
        return repr(float(number)).removesuffix(".0")
    return "nan" if number is None or number is pd.NA else str(number).lower()


def is_words(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column) in ("string", "categorical")


def words(column: pd.Series, spell: Callable[[str], str], absent: str = "") -> Strings:
    """Spell each distinct text once."""
    codes, distinct = column.factorize()
    spelt = [*(spell(str(text)) for text in distinct.tolist()), absent]
    return pa.array(spelt, pa.string()).take(codes % len(spelt))


def numbers(column: pd.Series) -> Strings:
    if column.dtype == np.float64:
        # Arrow prints the shortest decimal that reads back, as repr does.
        return pa.array(column.to_numpy()).cast(pa.string())
    return pa.array(list(map(in_full, column.tolist())), pa.string())


def rounded_up(errors: pd.Series) -> Strings:
    """Return the least number of two digits that is no less than each error as printed in full."""
    if errors.dtype != np.float64:
        return pa.array(list(map(_one_rounded_up, errors.tolist())), pa.string())
    values = errors.to_numpy()
    ordinary = (values > _ORDINARY[0]) & (values < _ORDINARY[1])
    powers = np.unique(np.floor(np.log10(values[ordinary]))).astype(int)
    near = np.unique([powers - 1, powers, powers + 1]).tolist()
    steps = [text for power in near for text in _two_digits(power)]
    # Floats are in the order of the shortest decimals that print them.
    at = np.searchsorted(np.array(steps, dtype=np.float64), values)
    rest, at[~ordinary] = np.unique(values[~ordinary], return_inverse=True)
    at[~ordinary] += len(steps)
    return pa.array([*steps, *map(_one_rounded_up, rest.tolist())], pa.string()).take(at)


@cache
def _two_digits(power: int) -> list[str]:
    return [f"{digits // 10}.{digits % 10}e{power:+d}" for digits in range(10, 100)]


def _one_rounded_up(error: object) -> str:
    exact = Decimal(in_full(error))
    return f"{_TWO_DIGITS_UP.plus(exact):.1e}" if exact and exact.is_finite() else in_full(error)


def widths(texts: Strings) -> Any:
    """Return how many cells of a terminal each text takes."""
    if pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        return pc.binary_length(texts).to_numpy()
    from rich.cells import cell_len

    return np.array(list(map(cell_len, texts.to_pylist())), np.int32)
