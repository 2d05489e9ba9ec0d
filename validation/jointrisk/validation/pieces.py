"""Formulas that go piece by piece in time, and the closed forms of a hazard's integral."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

from sympy import (
    Add,
    And,
    Basic,
    Eq,
    Expr,
    Float,
    Integral,
    Mul,
    Or,
    Piecewise,
    Poly,
    Pow,
    Rational,
    S,
    Symbol,
    exp,
    log,
    simplify_logic,
)

from jointrisk.model import LogBSpline
from jointrisk.reference import Derivation
from jointrisk.reference.closed_forms import END, LEVEL, LINEAR, QUADRATIC, SHAPE, START, family
from jointrisk.reference.hazard import HazardPiece
from jointrisk.reference.notation import TIME, exact
from jointrisk.validation.typesetting import EFFECTS, rounded

Span = tuple[Expr, Expr]
Pieces = Sequence[tuple[HazardPiece, Span]]
Constants = Mapping[Symbol, Expr]

_KEPT_DIGITS = 40
_MOST_PIECES_WRITTEN_OUT = 4
_RATE, _U = Symbol("lambda"), Symbol("u", positive=True)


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


def equation(name: Basic, value: Basic) -> Eq:
    return Eq(name, _in_decimals(value), evaluate=False)


def _in_decimals(value: Basic) -> Basic:
    """Turn fractions into decimals, but for the halves of roots."""
    if isinstance(value, Rational):
        return value if value.is_Integer else Float(value, _KEPT_DIGITS)
    if not any(not each.is_Integer for each in value.atoms(Rational)):
        return value
    if isinstance(value, Pow) and abs(value.exp) == S.Half:
        return value
    parts = [_in_decimals(each) for each in value.args]
    as_it_is = isinstance(value, Mul | Piecewise | exp)
    return value.func(*parts, **({"evaluate": False} if as_it_is else {}))


def hazard_pieces(derivation: Derivation, event: str) -> Pieces:
    """Return the pieces on which the baseline is defined, each with its start and end."""
    baseline = next(each.baseline for each in derivation.model.events if each.name == event)
    first, last = S.Zero, S.Infinity
    if isinstance(baseline, LogBSpline):
        first = first if baseline.below else exact(baseline.span[0])
        last = last if baseline.above else exact(baseline.span[1])
    cut = ((p, (max(p.start, first), min(p.end, last))) for p in derivation.pieces(event))
    return [(piece, (start, end)) for piece, (start, end) in cut if start < end]


def _cases(values: Sequence[Expr], spans: Sequence[Span]) -> Expr:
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
    return _cases(local, list(pairwise([*starts, S.Infinity]))) if local[1:] else local[0]


def _around(origin: Rational, piece: Expr, constants: Constants) -> Expr:
    if not piece.has(TIME):
        return _evaluated(piece, constants)
    coefficients = Poly(piece, TIME, field=True).shift(origin).all_coeffs()[::-1]
    terms = []
    for power, coefficient in enumerate(_evaluated(each, constants) for each in coefficients):
        step = (TIME - origin) ** power
        plain = coefficient in (0, 1) or not power
        terms.append(coefficient * step if plain else Mul(coefficient, step, evaluate=False))
    return Add(*terms)


def _evaluated(value: Expr, constants: Constants) -> Expr:
    used = value.free_symbols & constants.keys()
    known = value.xreplace({symbol: constants[symbol].evalf(_KEPT_DIGITS) for symbol in used})
    return known.evalf(_KEPT_DIGITS) if known.has(log, exp) else known


def _in_words(spans: Sequence[Span]) -> str:
    return " and ".join(
        f"from {rounded(start)} " + ("on" if end == S.Infinity else f"to {rounded(end)}")
        for start, end in spans
    )


def _closed_spans(pieces: Pieces) -> list[Span]:
    runs = (list(run) for has, run in groupby(pieces, lambda p: p[0].has_closed_form) if has)
    return [(run[0][1][0], run[-1][1][1]) for run in runs]


def closed_form_formulas(
    event: str,
    hazard: Any,
    cumulative: Any,
    strata: Sequence[tuple[str, Pieces]],
    constants: Constants,
    *,
    written_out: bool,
) -> Iterator[Formula]:
    """Yield an event's cumulative hazard, and its closed forms on the pieces that have one."""
    every = [each for _, pieces in strata for each in pieces]
    closed = [each for each in every if each[0].has_closed_form]
    caption = f"The cumulative hazard of {event}."
    if 0 < len(closed) < len(every):
        where = (
            f"{_in_words(spans)}{stratum and ' where '}{stratum}"
            for stratum, pieces in strata
            if (spans := _closed_spans(pieces))
        )
        caption += f" jointrisk has its closed form only {', and '.join(where)}."
    name = cumulative(START, END, EFFECTS)
    integral = Integral(hazard(_U, EFFECTS), (_U, START, END))
    yield Formula("cumulative_hazard", caption, (equation(name, integral),), closed == every)

    for weibull in (False, True):
        own = [each for each in closed if (each[0].shape != 1) == weibull]
        if not own:
            continue
        shape, cases, absent = _closed_form(own, weibull)
        equations = [equation(hazard(TIME, EFFECTS), _RATE * shape)]
        if written_out and len(own) <= _MOST_PIECES_WRITTEN_OUT:
            equations += _coefficients(own, {*absent, *[SHAPE] * (not weibull)}, constants)
        caption = f"The closed form of that integral for {event}."
        if len(every) > 1:
            caption += (
                " It holds within one piece between knots, where the hazard has this form with "
                "that piece's coefficients; add the pieces up."
            )
        equations.append(Eq(name, cases, evaluate=False))
        yield Formula("closed_form", caption, tuple(equations), True)


def _closed_form(pieces: Pieces, weibull: bool) -> tuple[Expr, Expr, dict[Symbol, Expr]]:
    """Return the hazard, its integral, and the coefficients that are 0 on every piece."""
    general = (LEVEL, LINEAR, QUADRATIC)
    values = [dict(zip(general, piece.quadratic, strict=True)) for piece, _ in pieces]
    absent = {symbol: S.Zero for symbol in general if all(each[symbol] == 0 for each in values)}
    forms = [
        form
        for form in family(weibull)
        if any(form.condition.xreplace(each) != S.false for each in values)
    ]
    conditions = defaultdict(list)
    for form in forms:
        integral = _RATE * _between_ends(form.antiderivative.xreplace(absent))
        conditions[integral].append(form.condition.xreplace(absent))
    # Rows that differ only in how they round come out alike.
    cases = [(value, simplify_logic(Or(*any_))) for value, any_ in conditions.items()]
    widest = max(family(weibull), key=lambda form: len(form.hazard.free_symbols))
    integral = cases[0][0] if len(cases) == 1 else Piecewise(*cases, evaluate=False)
    return widest.hazard.xreplace(absent), integral, absent


def _between_ends(antiderivative: Expr) -> Expr:
    """Return F(end) - F(start), with the factor that they share in front."""
    shared, rest = antiderivative.as_independent(TIME, as_Add=False)
    rise = rest.xreplace({TIME: END}) - rest.xreplace({TIME: START})
    return (-shared) * (-rise) if shared.could_extract_minus_sign() else shared * rise


def _coefficients(pieces: Pieces, left_out: set[Symbol], constants: Constants) -> Iterator[Eq]:
    rows = [(piece.rate, piece.shape, *piece.quadratic) for piece, _ in pieces]
    symbols = (_RATE, SHAPE, LEVEL, LINEAR, QUADRATIC)
    for symbol, column in zip(symbols, zip(*rows, strict=True), strict=True):
        if symbol not in left_out:
            values = [_evaluated(value, constants) for value in column]
            same = len(set(values)) == 1
            yield equation(symbol, values[0] if same else _cases(values, [s for _, s in pieces]))
