"""What must hold before an engine is asked anything."""

from collections.abc import Sequence
from decimal import MAX_PREC, Context, Decimal
from numbers import Real
from typing import TypeVar

import numpy as np

from jointrisk.cohort import Cohort, Floats
from jointrisk.errors import InputError, OptionError, suggestion
from jointrisk.model import LogBSpline, Model, Stratum, as_written, plain_baselines
from jointrisk.model.baselines import Side
from jointrisk.model.strata import place_of, selected
from jointrisk.strata import strata_of

MAX_TIMES = 10_000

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
    if len(times) > MAX_TIMES:
        raise OptionError(option, f"has {len(times):,} values, and the limit is {MAX_TIMES:,}")
    if times.min() < 0:
        raise OptionError(option, f"should not be negative, but is {times.min()}")
    return times


def checked_landmark(landmark: object) -> float | str:
    """Return a time, or the name of a column as it is."""
    if isinstance(landmark, str):
        return landmark
    return float(checked_times("landmark", finite_number("landmark", landmark))[0])


def require_baseline(
    model: Model,
    start: float,
    end: float,
    beyond: float = 0.0,
    source: str = "model",
    stratum: Stratum | None = None,
) -> None:
    """Refuse if a baseline is undefined somewhere from `start` to `end + beyond`.

    The sum is that of the decimals as written, so 0.1 + 0.2 is inside a span that ends at 0.3.
    Without a `stratum`, every stratum's baseline is needed.
    """
    last_needed = Context(prec=MAX_PREC).add(as_written(end), as_written(beyond))
    if not np.isfinite(float(last_needed)):
        raise OptionError("horizon", "ends past the largest time that a float64 holds")
    for index, event in enumerate(model.events):
        own = [selected(event.baseline, stratum)] if stratum else plain_baselines(event.baseline)
        for levels, baseline in own:
            if isinstance(baseline, LogBSpline):
                place = f"{source}: events[{index}].{place_of(levels)}"
                _require_span(place, baseline, as_written(start), last_needed)


def require_baseline_for(
    model: Model, cohort: Cohort, beyond: float, *, from_zero: bool, source: str = "model"
) -> None:
    """Require each patient's own baseline, from 0 or the landmark to `beyond` the landmark."""
    for stratum, patients in strata_of(model, cohort):
        landmarks = cohort.landmark[patients]
        start = 0.0 if from_zero else landmarks.min()
        require_baseline(model, start, landmarks.max(), beyond, source, stratum)


def _require_span(place: str, baseline: LogBSpline, start: Decimal, end: Decimal) -> None:
    first, last = baseline.span
    side: Side
    if baseline.below is None and start < as_written(first):
        needed, where, side = start, f"before its first knot, {first!r}", "below"
    elif baseline.above is None and end > as_written(last):
        needed, where, side = end, f"after its last knot, {last!r}", "above"
    else:
        return
    *others, final = (f'"{rule}"' for rule in baseline.allowed(side))
    rules = f"{', '.join(others)} or {final}" if others else final
    raise InputError(
        f"{place}: is needed at time {needed}, {where}; set `{side}` to {rules} to extend it"
    )
