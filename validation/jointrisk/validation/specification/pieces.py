"""Formulas that go piece by piece in time."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from sympy import Add, And, Basic, Expr, Mul, Piecewise, Poly, Rational, S, Symbol, exp, log

from jointrisk.model import LogBSpline
from jointrisk.reference import Derivation
from jointrisk.reference.hazard import HazardPiece
from jointrisk.reference.notation import TIME, exact
from jointrisk.validation.specification.records import KEPT_DIGITS

Span = tuple[Expr, Expr]
Pieces = Sequence[tuple[HazardPiece, Span]]
Constants = Mapping[Symbol, Expr]


def hazard_pieces(derivation: Derivation, event: str) -> Pieces:
    """Return the pieces on which the baseline is defined, each with its start and end."""
    baseline = next(each.baseline for each in derivation.model.events if each.name == event)
    first, last = S.Zero, S.Infinity
    if isinstance(baseline, LogBSpline):
        first = first if baseline.below else exact(baseline.span[0])
        last = last if baseline.above else exact(baseline.span[1])
    cut = ((p, (max(p.start, first), min(p.end, last))) for p in derivation.pieces(event))
    return [(piece, (start, end)) for piece, (start, end) in cut if start < end]


def cases_in_time(values: Sequence[Expr], spans: Sequence[Span]) -> Expr:
    def during(start: Expr, end: Expr) -> Basic:
        return And(TIME >= start, TIME < end)  # noqa: SIM300 (the printers look for t on the left)

    cases = ((value, during(*span)) for value, span in zip(values, spans, strict=True))
    return Piecewise(*cases, evaluate=False)


def by_piece(breaks: Sequence[Rational], pieces: Sequence[Expr], constants: Constants) -> Expr:
    """Join pieces. A polynomial is in powers of t less its start, which rounding harms least."""
    if not breaks:
        return pieces[0]
    starts = [S.Zero, *(at for at in breaks if at > 0)]
    from_zero = zip(starts, pieces[-len(starts) :], strict=True)
    local = [_around(at, piece, constants) for at, piece in from_zero]
    return cases_in_time(local, list(pairwise([*starts, S.Infinity]))) if local[1:] else local[0]


def _around(origin: Rational, piece: Expr, constants: Constants) -> Expr:
    if not piece.has(TIME):
        return evaluated(piece, constants)
    coefficients = Poly(piece, TIME, field=True).shift(origin).all_coeffs()[::-1]
    terms = []
    for power, coefficient in enumerate(evaluated(each, constants) for each in coefficients):
        step = (TIME - origin) ** power
        plain = coefficient in (0, 1) or not power
        terms.append(coefficient * step if plain else Mul(coefficient, step, evaluate=False))
    return Add(*terms)


def evaluated(value: Expr, constants: Constants) -> Expr:
    used = value.free_symbols & constants.keys()
    known = value.xreplace({symbol: constants[symbol].evalf(KEPT_DIGITS) for symbol in used})
    return known.evalf(KEPT_DIGITS) if known.has(log, exp) else known
