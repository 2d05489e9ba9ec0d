"""Expressions turned into functions of rationals and balls."""

import pytest
from flint import arb, ctx, fmpq
from sympy import Symbol, exp, log

from jointrisk.reference.compiler import compiled
from tests.reference.helpers import vector

X = Symbol("x")


def test_one_minus_an_exponential_keeps_a_tiny_values_digits():
    with ctx.workprec(53):
        assert compiled(1 - exp(-X))({X: arb(2) ** -500}).rel_accuracy_bits() > 50
        assert float(compiled(2 - exp(X))({X: arb(1)})) == pytest.approx(-0.718281828459045)
        assert float(compiled(1 + exp(X))({X: arb(1)})) == pytest.approx(3.718281828459045)


def test_rationals_stay_rational_unless_a_power_is_huge():
    assert compiled(-2 * X**-3 - X)({X: fmpq(1, 2)}) == fmpq(-33, 2)
    for power in (5000, -5000):
        assert isinstance(compiled(X**power)({X: fmpq(1, 3)}), arb)


def test_arrays_of_balls():
    values = compiled(log(1 + X) - X / (1 + X))({X: vector(0, 1)})
    assert values.astype(float) == pytest.approx([0, 0.193147180559945])
