"""A written-out model as frozen data, with its numbers in decimals."""

from dataclasses import dataclass

from sympy import Basic, Eq, Expr, Float, Mul, Piecewise, Pow, Rational, S, Symbol, exp

KEPT_DIGITS = 40
INNER_TIME = Symbol("u", positive=True)
"""The variable of an integral over time."""


@dataclass(frozen=True)
class Formula:
    key: str
    """What it defines: basis, trajectory, measurement, random_effects, baseline, hazard,
    cumulative_hazard, closed_form, survival, risk_at_known_effects, given_history,
    landmark_update or prediction. Several formulas may share a key."""
    caption: str
    equations: tuple[Eq, ...]
    closed_form: bool | None = None
    """Whether it is evaluated without quadrature at all times; None for a definition."""
    number: int = 0


@dataclass(frozen=True)
class Meaning:
    symbol: Symbol
    text: str
    value: Expr | None = None
    """A parameter's fitted value, where the formulas have its symbol."""


@dataclass(frozen=True)
class Specification:
    formulas: tuple[Formula, ...]
    symbols: tuple[Meaning, ...]


def equation(name: Basic, value: Basic) -> Eq:
    return Eq(name, _in_decimals(value), evaluate=False)


def _in_decimals(value: Basic) -> Basic:
    """Turn fractions into decimals, but for the halves of roots."""
    if isinstance(value, Rational):
        return value if value.is_Integer else Float(value, KEPT_DIGITS)
    if not any(not each.is_Integer for each in value.atoms(Rational)):
        return value
    if isinstance(value, Pow) and abs(value.exp) == S.Half:
        return value
    parts = [_in_decimals(each) for each in value.args]
    as_it_is = isinstance(value, Mul | Piecewise | exp)
    return value.func(*parts, **({"evaluate": False} if as_it_is else {}))
