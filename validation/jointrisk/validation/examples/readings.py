"""Decimal values that carry their error and status through a little arithmetic."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from itertools import combinations

from jointrisk.engine import OK, Computed
from jointrisk.validation.records import Value

ARITHMETIC = Context(prec=80)
"""The examples run in this context, whose rounding is far below any error that they carry."""


@dataclass(frozen=True)
class Reading:
    value: Decimal
    error: Decimal = Decimal(0)
    status: str = OK

    def __add__(self, other: "Reading") -> "Reading":
        return self._with(other, self.value + other.value, self.error + other.error)

    def __neg__(self) -> "Reading":
        return Reading(-self.value, self.error, self.status)

    def __sub__(self, other: "Reading") -> "Reading":
        return self + -other

    def __mul__(self, other: "Reading") -> "Reading":
        error = abs(self.value) * other.error + (abs(other.value) + other.error) * self.error
        return self._with(other, self.value * other.value, error)

    def __truediv__(self, other: "Reading") -> "Reading":
        value = self.value / other.value
        error = (self.error + abs(value) * other.error) / (abs(other.value) - other.error)
        return self._with(other, value, error)

    def exp(self) -> "Reading":
        value = self.value.exp()
        return Reading(value, value * (self.error.exp() - 1), self.status)

    def log(self) -> "Reading":
        return Reading(self.value.ln(), self.error / (self.value - self.error), self.status)

    def agrees_with(self, other: "Reading") -> bool:
        difference = self - other
        return abs(difference.value) <= difference.error

    def _with(self, other: "Reading", value: Decimal, error: Decimal) -> "Reading":
        return Reading(value, error, other.status if self.status == OK else self.status)


def read(computed: Computed, *index: int) -> Reading:
    """Take one entry as it prints, which is what its error refers to."""
    value, error = (Decimal(str(array[index])) for array in (computed.value, computed.error))
    status = str(computed.status[index])
    if not (value.is_finite() and error.is_finite()):
        raise ArithmeticError(f"the engine returned {value} ± {error} with the status {status!r}")
    return Reading(value, error, status)


def disagreements(readings: Mapping[str, Reading], widest: Mapping[str, Decimal]) -> list[str]:
    """Say what is wrong with several sources' readings of one quantity.

    `widest` caps each source's error, so that a useless one cannot make everything agree.
    """
    problems = [f"{source}: {r.status}" for source, r in readings.items() if r.status != OK]
    for source, reading in readings.items():
        if not 0 <= reading.error <= widest[source] * max(Decimal(1), abs(reading.value)):
            problems.append(f"{source}: the stated error, {reading.error:.1e}, is not as asked")
    for (one, first), (other, second) in combinations(readings.items(), 2):
        if not first.agrees_with(second):
            gap = first - second
            problems.append(
                f"{one} and {other} differ by {abs(gap.value):.1e}, "
                f"but their errors allow {gap.error:.1e}"
            )
    return problems


def total(readings: Sequence[Reading]) -> Reading:
    return sum(readings[1:], readings[0])


def recorded(source: str, reading: Reading) -> Value:
    return Value(source, str(reading.value), str(reading.error), reading.status)


def reread(value: Value) -> Reading:
    return Reading(Decimal(value.value), Decimal(value.error), value.status)
