"""The reference's derivations that statements are about, and ways to look into them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from sympy import Expr, Rational, Symbol, symbols
from sympy.core.relational import Relational

from jointrisk.reference import Derivation, derive
from jointrisk.reference.notation import TIME
from jointrisk.validation.models import Fields, one_marker_model

# Every number in these stands in for a symbol.
CONSTANT = {"type": "constant", "rate": 1}
WEIBULL = {"type": "weibull", "rate": 1, "shape": 2}
GOMPERTZ = {"type": "gompertz", "rate": 1, "growth": 1}

LINE = ("intercept", "time")
PARABOLA = (*LINE, "time:time")
ASSOCIATIONS = ("value", "slope", "cumulative", "average")


def symbolic(
    random: Sequence[str], associations: Sequence[str], baseline: Fields = CONSTANT, **more: Any
) -> Derivation:
    """Derive a one-marker model with a symbol for every parameter."""
    model = one_marker_model(random, dict.fromkeys(associations, 1.0), baseline, **more)
    return derive(model, symbolic=True)


def parameters(derivation: Derivation, letter: str) -> list[Symbol]:
    """Return the symbols written with a letter, such as "alpha", in the model's order."""
    return [s for s in derivation.notation.meanings if s.name.rpartition("_")[0] == letter]


def positive(letter: str, count: int) -> list[Symbol]:
    return list(symbols(f"{letter}_1:{count + 1}", positive=True))


def support_points(derivation: Derivation, count: int) -> list[list[Symbol]]:
    effects = derivation.notation.effects
    return [[Symbol(f"{b}_{point + 1}", real=True) for b in effects] for point in range(count)]


def breaks_of(*curves: Expr) -> set[Rational]:
    """Return the times at which any of these functions of t changes its formula."""
    conditions = (condition for curve in curves for condition in curve.atoms(Relational))
    return {side for condition in conditions for side in condition.args if side != TIME}


def piece_at(expression: Expr, time: Rational) -> Expr:
    """Return the formula in t that holds at a time."""
    return expression.xreplace({c: c.subs(TIME, time) for c in expression.atoms(Relational)})


def inner_times(breaks: set[Rational]) -> list[Rational]:
    """Return a time before the first break, one between each two, and one after the last."""
    ends = sorted(breaks)
    middles = [(left + right) / 2 for left, right in pairwise(ends)]
    return [ends[0] - 1, *middles, ends[-1] + 1]
