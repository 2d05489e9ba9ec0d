"""What must hold before an engine is asked anything."""

from collections.abc import Sequence
from decimal import MAX_PREC, Context, Decimal
from numbers import Real
from typing import TypeVar

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.errors import InputError, OptionError, suggestion
from jointrisk.model import LogBSpline, Model, as_written

Choice = TypeVar("Choice", bound=str)


def one_of(option: str, value: object, choices: Sequence[Choice]) -> Choice:
    for choice in choices:
        if isinstance(value, str) and value == choice:
            return choice
    raise OptionError(option, f"unknown value {value!r:.60}; {suggestion(str(value), choices)}")


def finite_number(option: str, value: object) -> float:
    # NumPy counts a duration as an integer, and Python a boolean.
    if isinstance(value, bool | np.timedelta64) or not isinstance(value, Real | Decimal):
        raise OptionError(option, f"should be a number, not {value!r:.60}")
    try:
        number = float(value)
    except (OverflowError, ValueError):
        number = np.inf
    if not np.isfinite(number):
        raise OptionError(option, f"should be a finite number, not {number}")
    return number + 0.0


def number_between(option: str, value: object, least: float, most: float) -> float:
    number = finite_number(option, value)
    if not least <= number <= most:
        raise OptionError(option, f"should be from {least} to {most}, not {number}")
    return number


def count_up_to(option: str, value: object, most: int) -> int:
    number = finite_number(option, value)
    if number % 1 or not 1 <= number <= most:
        raise OptionError(option, f"should be a whole number from 1 to {most}, not {value}")
    return int(number)


def finite_numbers(option: str, values: object) -> Floats:
    """Return one number, or a flat sequence of them, as an array."""
    if getattr(getattr(values, "dtype", None), "kind", "") in ("m", "M"):
        raise OptionError(option, "should be numbers, not dates or durations")
    cells = np.atleast_1d(np.asarray(values, dtype=object))
    return np.array([finite_number(option, cell) for cell in cells], dtype=np.float64)


def checked_times(option: str, values: object) -> Floats:
    times = finite_numbers(option, values)
    if not len(times):
        raise OptionError(option, "needs at least one value")
    if times.min() < 0:
        raise OptionError(option, f"should not be negative, but is {times.min()}")
    return times


def checked_landmark(landmark: object) -> float | str:
    """Return a time, or the name of a column as it is."""
    if isinstance(landmark, str):
        return landmark
    return float(checked_times("landmark", finite_number("landmark", landmark))[0])


def require_baseline(
    model: Model, start: float, end: float, beyond: float = 0.0, source: str = "model"
) -> None:
    """Refuse if a baseline is undefined somewhere from `start` to `end + beyond`.

    The sum is that of the decimals as written, so 0.1 + 0.2 is inside a span that ends at 0.3.
    """
    last_needed = Context(prec=MAX_PREC).add(as_written(end), as_written(beyond))
    if not np.isfinite(float(last_needed)):
        raise OptionError("horizon", "ends past the largest time that a float64 holds")
    for index, event in enumerate(model.events):
        if not isinstance(baseline := event.baseline, LogBSpline):
            continue
        first, last = baseline.span
        if baseline.below is None and start < first:
            needed, side, rule = as_written(start), f"before its first knot, {first!r}", "below"
        elif baseline.above is None and last_needed > as_written(last):
            needed, side, rule = last_needed, f"after its last knot, {last!r}", "above"
        else:
            continue
        raise InputError(
            f"{source}: events[{index}].baseline: is needed at time {needed}, {side}; "
            f'set `{rule}` to "constant", "linear" or "polynomial" to extend it'
        )
