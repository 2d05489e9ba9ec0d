"""The mean and the quantiles of the risks over draws, with the numerical error carried along.

Each rises with every draw's risk, so the draws' lower and upper limits give its own.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import (
    MAX_EMAX,
    MIN_EMIN,
    ROUND_CEILING,
    ROUND_FLOOR,
    ROUND_HALF_EVEN,
    Context,
    Decimal,
    localcontext,
)
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jointrisk.cohort import Floats
from jointrisk.engine import OK, Computed, all_ok
from jointrisk.model import as_written

GUARD_DIGITS = 2
"""The reference gives each draw this many more digits, so that the mean keeps those asked for."""

_EPS = float(np.finfo(np.float64).eps)
_ROUNDING = "rtol not reached: averaging the draws adds its own rounding; use a larger rtol"

Statistic = Callable[[NDArray[Any]], NDArray[Any]]
"""From (draw, cell) to (cell,), in the arithmetic of the values."""
Judged = tuple[NDArray[Any], NDArray[Any], NDArray[np.bool_]]
"""Values, their errors, and whether they have the accuracy asked for."""


@dataclass(frozen=True)
class Summary:
    mean: Computed
    """Its status speaks for the ends of the interval too."""
    lower: NDArray[Any]
    upper: NDArray[Any]
    sd: Floats


def summarised(each: Computed, accuracy: float, places: Sequence[str], level: float) -> Summary:
    """Summarise the first axis, whose draws are at `places` in their table.

    The interval leaves (1 - level) / 2 of them on either side. `accuracy` is rtol for floats, and
    digits for Decimals.
    """
    tail = (1 - as_written(level)) / 2
    value, error, reached = _judged(_mean, each, accuracy)
    lower, upper = (_judged(_quantile(share), each, accuracy) for share in (tail, 1 - tail))
    status = _status(each, reached & lower[2] & upper[2], places)
    sd = each.value.astype(np.float64).std(axis=0, ddof=min(1, len(places) - 1))
    return Summary(Computed(value, error, status, each.kind), lower[0], upper[0], sd)


def _mean(values: NDArray[Any]) -> NDArray[Any]:
    # Exactly rounded or sorted, so that the order of the draws changes no digit.
    if values.dtype == object:
        return np.asarray(np.sort(values, axis=0).sum(axis=0) / len(values))
    return np.array([math.fsum(cell) / len(cell) for cell in values.T.tolist()])


def _quantile(share: Decimal) -> Statistic:
    """Interpolate between neighbouring draws, as R and NumPy do by default."""

    def quantile(values: NDArray[Any]) -> NDArray[Any]:
        with localcontext(prec=400):
            below, past = divmod(share * (len(values) - 1), 1)
            left, right = np.array([1 - past, past], dtype=values.dtype)
        ordered = np.sort(values, axis=0)
        if not past:
            return np.asarray(ordered[int(below)])
        return np.asarray(left * ordered[int(below)] + right * ordered[int(below) + 1])

    return quantile


def _judged(statistic: Statistic, each: Computed, accuracy: float) -> Judged:
    value, error = (array.reshape(len(array), -1) for array in (each.value, each.error))
    of_kind = _of_decimals if value.dtype == object else _of_floats
    found, off, reached = (
        array.reshape(each.value.shape[1:]) for array in of_kind(statistic, value, error, accuracy)
    )
    return found, off, reached


def _of_floats(
    statistic: Statistic, value: NDArray[Any], error: NDArray[Any], rtol: float
) -> Judged:
    known = np.isfinite(error).all(axis=0)
    value, error = np.where(known, value, 0), np.where(known, error, 0)
    found = statistic(value)
    if statistic is _mean:
        carried = _mean(error)
    else:
        carried = np.maximum(statistic(value + error) - found, found - statistic(value - error))
    off = np.where(known, carried + 1.5 * _EPS * found, np.inf)
    return np.where(known, found, np.nan), off, off <= rtol * found


def _of_decimals(
    statistic: Statistic, value: NDArray[Any], error: NDArray[Any], digits: float
) -> Judged:
    """Every step rounds outwards, so the error stays a bound. A risk lies in [0, 1]."""
    known, precision = error < 1, int(digits) + 20
    value, error = (np.where(known, each, np.array(Decimal("0.5"))) for each in (value, error))
    with localcontext(_context(precision, ROUND_FLOOR)):
        least = statistic(value - error)
    with localcontext(_context(precision, ROUND_CEILING)):
        most = statistic(value + error)
    cells = [_rounded(*ends, int(digits)) for ends in zip(least, most, strict=True)]
    found, off, reached = np.array(cells, dtype=object).T
    return found, off, reached.astype(bool)


def _rounded(least: Decimal, most: Decimal, digits: int) -> tuple[Decimal, Decimal, bool]:
    """Keep the digits asked for or, where the ends are far apart, those that mean something."""
    near, upward = _context(digits + 20, ROUND_HALF_EVEN), _context(2, ROUND_CEILING)
    middle, width = near.divide(near.add(least, most), 2), upward.subtract(most, least)
    certain = middle.adjusted() - width.adjusted() + 1 if width else digits
    value = _context(max(1, min(digits, certain)), ROUND_HALF_EVEN).plus(middle)
    error = max(upward.subtract(value, least), upward.subtract(most, value))
    if not error:
        return value, Decimal(0), True
    return value, error, bool(value) and error <= near.scaleb(1, value.adjusted() + 1 - digits)


def _context(precision: int, rounding: str) -> Context:
    return Context(precision, rounding, MIN_EMIN, MAX_EMAX)


def _status(each: Computed, reached: NDArray[np.bool_], places: Sequence[str]) -> NDArray[Any]:
    """Blame the least accurate of the draws that fell short."""
    status = all_ok(reached.shape)
    for cell in np.argwhere(~reached):
        causes, errors = each.status[:, *cell], each.error[:, *cell]
        if len(short := np.flatnonzero(causes != OK)):
            worst = short[errors[short].argmax()]
            status[*cell] = f"the draw on {places[worst]}: {causes[worst]}"
        else:
            status[*cell] = _ROUNDING
    return status
