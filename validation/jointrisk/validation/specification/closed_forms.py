"""An event's cumulative hazard, and its closed forms."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from sympy import Eq, Expr, Integral, Or, Piecewise, S, Symbol, simplify_logic

from jointrisk.reference.closed_forms import END, LEVEL, LINEAR, QUADRATIC, SHAPE, START, family
from jointrisk.reference.notation import TIME
from jointrisk.validation.specification.pieces import (
    Constants,
    Pieces,
    Span,
    cases_in_time,
    evaluated,
)
from jointrisk.validation.specification.records import INNER_TIME, Formula, equation
from jointrisk.validation.typesetting import EFFECTS, rounded

_MOST_PIECES_WRITTEN_OUT = 4
_RATE = Symbol("lambda")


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
    integral = Integral(hazard(INNER_TIME, EFFECTS), (INNER_TIME, START, END))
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
            values = [evaluated(value, constants) for value in column]
            same = len(set(values)) == 1
            yield equation(
                symbol, values[0] if same else cases_in_time(values, [s for _, s in pieces])
            )
