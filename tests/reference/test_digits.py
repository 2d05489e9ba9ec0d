"""Rounding a ball to a decimal, and raising the precision until that succeeds."""

import random
from decimal import Decimal
from fractions import Fraction

import pytest
from flint import arb, ctx, fmpq

from jointrisk.engine import OK
from jointrisk.reference.balls import Imprecise, OutOfReach
from jointrisk.reference.digits import (
    OUT_OF_RANGE,
    OVER_PRECISION_LIMIT,
    OVER_WORK_LIMIT,
    rounded,
    to_digits,
)


@pytest.mark.parametrize(
    ("number", "value", "error", "status"),
    [
        (fmpq(1, 10), "0.1", "0", OK),
        (fmpq(0), "0", "0", OK),
        (arb(0), "0", "0", OK),
        (arb.pos_inf(), "Infinity", "0", OK),
        (fmpq(-2, 3), "-0.6667", "0.000034", OK),
        (fmpq(999_996, 100_000), "10.00", "0.000041", OK),
        (arb(1.23412, 0.00085), "1.234", "0.00098", OK),
        (arb(1.23432, 0.00085), "1.234", "0.0012", "why"),
        (arb(1.23412, 0.0201), "1.23", "0.025", "why"),
        (arb(3, 40.1), "3", "41", "why"),
        (arb.nan(), "NaN", "Infinity", "why"),
        (arb(1, "1e2000000"), "NaN", "Infinity", "why"),
        (arb("2e999000"), "NaN", "Infinity", OUT_OF_RANGE),
        (arb("1e-2000000"), "0", "1E-999000", OUT_OF_RANGE),
        (arb("1.23456e-998990"), "1.235E-998990", "4.5E-998994", OK),
    ],
)
def test_rounding(number, value, error, status):
    result = rounded(number, 4, "why")
    assert (str(result.value), result.status) == (value, status)
    # The last figure of an error may be one higher, from the conversion of the radius.
    assert result.error == Decimal(error) or 1 < Decimal(error) / result.error < Decimal("1.03")


def test_the_error_covers_the_whole_ball():
    draw = random.Random(1)
    for _ in range(500):
        middle = draw.uniform(-1, 1) * 10.0 ** draw.randint(-40, 40)
        ball = arb(middle, abs(middle) * 10 ** draw.uniform(-14, 1))
        digits = draw.randint(1, 12)
        value, error, status = rounded(ball, digits, "why")
        distance = abs(Fraction(value) - Fraction(middle)) + Fraction(float(ball.rad()))
        assert distance <= Fraction(error) <= distance * Fraction(12, 10)
        assert status != OK or error <= Decimal(10) ** (value.adjusted() + 1 - digits)


def run(answer, count=1, **options):
    asked = []

    def compute(bits):
        asked.append(bits)
        assert bits + 64 < ctx.prec <= bits + 128
        return answer(bits)

    return to_digits(compute, count, 10, **options), asked


def test_a_shortfall_is_made_up_in_one_step():
    (result,), asked = run(lambda bits: [arb(1.5, 2.0 ** (20 - bits))])
    assert (str(result.value), result.status) == ("1.500000000", OK)
    assert asked[0] == 36
    assert 56 < asked[1] < 70
    assert len(asked) == 2


def test_the_largest_shortfall_sets_the_next_precision():
    results, asked = run(lambda bits: [arb(1.5, 2.0 ** (lost - bits)) for lost in (8, 28)], 2)
    assert ([result.status for result in results], asked) == ([OK, OK], [36, 73])


def test_an_undecided_zero_stops_at_the_precision_limit():
    (result,), asked = run(lambda bits: [arb(1) / 3 - arb(1) / 3])
    assert (result.value, result.status) == (0, OVER_PRECISION_LIMIT)
    assert 0 < result.error < Decimal(2) ** -asked[-1]
    assert asked == [36, 88, 192, 400, 816, 1648, 2672, 3696]


def test_imprecision_is_met_with_more_bits():
    def answer(bits):
        if bits < 100:
            raise Imprecise
        return [fmpq(1)]

    assert run(answer)[0] == [(1, 0, OK)]
    assert run(answer, attempts=2)[0][0].status == OVER_PRECISION_LIMIT


def test_the_best_of_each_value_outlasts_the_work_limit():
    def answer(bits):
        yield fmpq(2)
        yield arb(0.25, 0.001 if bits < 40 else 0.1)
        if bits > 40:
            raise OutOfReach

    (first, second, third), asked = run(answer, 3, probability=True)
    assert len(asked) == 2
    assert first == (2, 0, OK)
    assert second == (Decimal("0.25"), Decimal("0.0011"), OVER_WORK_LIMIT)
    assert third == (Decimal("0.5"), Decimal("0.51"), OVER_WORK_LIMIT)
