"""Plain mpmath, for values that owe nothing to either engine."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

from mpmath import MPContext

from jointrisk.engine import Engine
from jointrisk.model import Model
from jointrisk.validation.examples.readings import Reading
from jointrisk.validation.examples.running import DIGITS, engines, judged
from jointrisk.validation.records import NumberResult

Real = Any
"""An mpmath number."""

mp = MPContext()
mp.dps = DIGITS + 15

_TRUSTED = Decimal(10) ** -(DIGITS + 5)
"""The error allowed to an independent value: an estimate, ten digits above the arithmetic's."""


def real(number: float) -> Real:
    return mp.mpf(repr(number))


def integral(function: Callable[[Real], Real], points: list[Real]) -> Real:
    """Integrate a function that is smooth between the points."""
    value, error = mp.quad(function, points, method="gauss-legendre", error=True)
    if error > abs(value) * mp.mpf(10) ** -(DIGITS + 8):
        raise ArithmeticError("the independent quadrature did not converge")
    return value


def compared(
    prefix: str,
    model: Model,
    layers: Callable[[Engine], Mapping[str, Reading]],
    expected: Mapping[str, tuple[str, Real]],
) -> list[NumberResult]:
    """Judge both engines' layers against the (quantity, value) expected under each name."""
    computed = {source: layers(engine) for source, engine in engines(model).items()}
    results = []
    for name, (quantity, number) in expected.items():
        value = Decimal(mp.nstr(number, DIGITS + 10))
        readings = {source: values[name] for source, values in computed.items()}
        readings["independent"] = Reading(value, _TRUSTED * max(Decimal(1), abs(value)))
        results.append(judged(f"{prefix}.{name}", quantity, readings))
    return results
