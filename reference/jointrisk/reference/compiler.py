"""Turns a SymPy expression into a function of exact rationals and balls.

Symbols may also stand for arrays of balls under arithmetic, exp and log, or for polynomials
under arithmetic, and matrix symbols for flint's matrices. A condition that the balls cannot
decide counts as false.
"""

import operator
from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from typing import Any

import numpy as np
import sympy
from flint import arb, fmpq, fmpq_mat
from sympy import Basic

from jointrisk.reference.balls import Number, balls

Values = Mapping[Basic, Any]
Compiled = Callable[[Values], Any]


@lru_cache(maxsize=4096)
def compiled(expression: Basic) -> Compiled:
    if expression.is_Rational:
        number = fraction(expression)
        return lambda values: number
    if expression.is_symbol:
        return operator.itemgetter(expression)
    operation, arguments = _operation(expression)
    parts = [compiled(argument) for argument in arguments]
    return lambda values: operation(*(part(values) for part in parts))


def fraction(number: sympy.Rational) -> fmpq:
    return fmpq(number.p, number.q)


def _operation(expression: Basic) -> tuple[Callable[..., Any], tuple[Basic, ...]]:
    match expression:
        case sympy.Add(args=(1, rest)) if isinstance(-rest, sympy.exp):
            # Subtracting from 1 would erase a small risk.
            return lambda x: -_elementwise(arb.expm1, 0, x), (-rest).args
        case sympy.Mul(args=(-1, rest)):
            return operator.neg, (rest,)
        case sympy.hyper():
            (a,), (b,), z = expression.args
            return lambda a, b, z: arb(z).hypgeom_1f1(arb(a), arb(b)), (a, b, z)
    return _OPERATIONS[type(expression)], expression.args


def _elementwise(function: Callable[[arb], arb], at_zero: int, x: Any) -> Any:
    if isinstance(x, np.ndarray):
        return balls(map(function, x))
    return fmpq(at_zero) if x == 0 else function(arb(x))


def _power(base: Any, exponent: Number) -> Any:
    if not isinstance(base, np.ndarray) and base == 0:
        return fmpq(0) if exponent > 0 else arb.pos_inf() if exponent < 0 else arb.nan()
    # A huge power of a rational number would fill the memory.
    if isinstance(exponent, fmpq) and exponent.q == 1 and abs(exponent) < 1000:
        return base ** int(exponent)
    return arb(base) ** exponent


def _identity(size: int) -> fmpq_mat:
    return fmpq_mat(size, size, [int(i == j) for i in range(size) for j in range(size)])


def _sum(*terms: Any) -> Any:
    return reduce(operator.add, terms)


def _product(*factors: Any) -> Any:
    return reduce(operator.mul, factors)


_OPERATIONS: dict[type, Callable[..., Any]] = {
    sympy.Add: _sum,
    sympy.Mul: _product,
    sympy.Pow: _power,
    sympy.exp: lambda x: _elementwise(arb.exp, 1, x),
    sympy.log: lambda x: arb(x).log() if isinstance(x, fmpq) else np.log(x),
    sympy.erfc: lambda x: arb(x).erfc(),
    sympy.erfi: lambda x: arb(x).erfi(),
    sympy.uppergamma: lambda shape, x: arb(x).gamma_upper(arb(shape)),
    type(sympy.pi): arb.pi,
    type(sympy.E): arb.const_e,
    sympy.And: lambda *conditions: all(conditions),
    sympy.Eq: operator.eq,
    sympy.Ne: operator.ne,
    sympy.Lt: operator.lt,
    sympy.Le: operator.le,
    sympy.Gt: operator.gt,
    sympy.Ge: operator.ge,
    sympy.MatAdd: _sum,
    sympy.MatMul: _product,
    sympy.Inverse: lambda matrix, _: matrix.inv(),
    sympy.Transpose: lambda matrix: matrix.transpose(),
    sympy.Identity: _identity,
}
