"""From balls to decimals: raise the precision until the digits are certain, then round once."""

import math
from collections.abc import Callable, Iterable
from decimal import ROUND_UP, Context, Decimal, Inexact
from typing import NamedTuple

from flint import arb, ctx, fmpq

from jointrisk.engine import OK
from jointrisk.reference.balls import ANY_PROBABILITY, Imprecise, Number, OutOfReach

MAX_EXPONENT = 999_000
"""Values stay inside the range of Python's default decimal context."""

GUARD_BITS = 128
ATTEMPTS = 8

OVER_WORK_LIMIT = "over the reference's work limit; ask for fewer digits or a shorter time"
OVER_PRECISION_LIMIT = "not resolved at the reference's highest precision; it may be exactly 0"
OUT_OF_RANGE = f"outside the range of a decimal, 1e-{MAX_EXPONENT} to 1e{MAX_EXPONENT}"


class Rounded(NamedTuple):
    value: Decimal
    error: Decimal
    status: str


def rounded(number: Number, digits: int, excuse: str) -> Rounded:
    """Round to the digits, or to fewer, with the excuse as status, if the ball is too wide."""
    if isinstance(number, fmpq):
        context = Context(prec=digits, traps=[])
        quotient = context.divide(int(number.p), int(number.q))
        if not context.flags[Inexact]:
            return Rounded(quotient, Decimal(0), OK)
    ball = arb(number)
    if ball == 0 or ball == arb.pos_inf():
        return Rounded(Decimal(float(ball)), Decimal(0), OK)
    largest = arb(10) ** MAX_EXPONENT
    if ball.abs_upper() * largest < 1:
        return Rounded(Decimal(0), Decimal(f"1e-{MAX_EXPONENT}"), OUT_OF_RANGE)
    if not ball.abs_upper() < largest:
        status = OUT_OF_RANGE if ball.abs_lower() > largest else excuse
        return Rounded(Decimal("NaN"), Decimal("Infinity"), status)
    middle, radius, exponent = map(int, ball.mid_rad_10exp(digits + 5))
    certain = _length(middle) - _length(radius) + 1
    value = Context(prec=max(1, min(digits, certain)), traps=[]).create_decimal(middle)
    error = Context(prec=2, rounding=ROUND_UP).create_decimal(abs(int(value) - middle) + radius)
    reached = certain >= digits and int(error) * 10**digits <= 10 ** _length(middle)
    return Rounded(_scaled(value, exponent), _scaled(error, exponent), OK if reached else excuse)


def _length(integer: int) -> int:
    return Decimal(integer).adjusted() + 1


def _scaled(number: Decimal, power: int) -> Decimal:
    sign, figures, exponent = number.as_tuple()
    return Decimal((sign, figures, int(exponent) + power))


def to_digits(
    compute: Callable[[int], Iterable[Number]],
    count: int,
    digits: int,
    *,
    attempts: int = ATTEMPTS,
    probability: bool = False,
) -> list[Rounded]:
    """Call compute(bits) with more and more bits until its `count` values have their digits.

    What it yields before it raises `OutOfReach` is kept, and it is not called again.
    """
    best: list[Number] = [ANY_PROBABILITY if probability else arb.nan()] * count
    bits = goal = math.ceil(digits * math.log2(10)) + 2
    excuse = OVER_PRECISION_LIMIT
    for _ in range(attempts):
        # A whole number of limbs costs no more, and lets cached quadrature nodes serve again.
        with ctx.workprec((bits + GUARD_BITS) // 64 * 64):
            try:
                for index, number in enumerate(compute(bits)):
                    best[index] = min(best[index], number, key=_radius)
            except Imprecise:
                pass
            except OutOfReach:
                excuse = OVER_WORK_LIMIT
            results = [rounded(number, digits, excuse) for number in best]
        short = [arb(x) for x, row in zip(best, results, strict=True) if row.status == excuse]
        if not short or excuse == OVER_WORK_LIMIT:
            break
        correct = min(ball.rel_accuracy_bits() for ball in short)
        bits += goal - correct + 8 if correct > 4 else min(bits + 16, 1024)
    return results


def _radius(number: Number) -> arb:
    if isinstance(number, fmpq) or number == arb.pos_inf():
        return arb(0)
    return number.rad() if number.is_finite() else arb.pos_inf()
