"""Statements about every row of the reference's table of closed forms."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import product

from sympy import Expr, S, Symbol, exp, hyperexpand, unpolarify

from jointrisk.reference import closed_forms as table
from jointrisk.reference import formulas
from jointrisk.reference.closed_forms import END, LINEAR, QUADRATIC, START, ClosedForm
from jointrisk.reference.notation import TIME
from jointrisk.validation.symbolic.claims import Claim, Statement, equal
from jointrisk.validation.symbolic.subjects import (
    CONSTANT,
    GOMPERTZ,
    LINE,
    PARABOLA,
    WEIBULL,
    parameters,
    positive,
    symbolic,
)

Case = dict[Symbol, Expr]

_FROM, _VIA, _TO = positive("u", 3)


def _signs(symbol: Symbol) -> tuple[Expr, ...]:
    size = Symbol(f"|{symbol}|", positive=True)
    return size, -size, S.Zero


def _cases(form: ClosedForm) -> Iterator[Case]:
    """Yield each choice of signs for B and C, and of t0 = 0 or t0 > 0, that the row may meet."""
    used = form.integral.free_symbols | form.hazard.free_symbols | form.condition.free_symbols
    choices = {s: _signs(s) for s in (LINEAR, QUADRATIC) if s in used} | {START: (_FROM, S.Zero)}
    for values in product(*choices.values()):
        case = dict(zip(choices, values, strict=True))
        if form.condition.xreplace(case) != S.false:
            yield case


def _between(form: ClosedForm, case: Case, start: Expr, end: Expr) -> Expr:
    return form.integral.xreplace(case | {START: start, END: end})


def _rate_of_change(expression: Expr, time: Symbol) -> Expr:
    # SymPy differentiates 1F1 into a neighbour that it cannot relate to the first.
    return unpolarify(hyperexpand(expression).diff(time))


def _hazard(form: ClosedForm, case: Case) -> Expr:
    return form.hazard.xreplace(case | {TIME: _TO})


def _derivative(form: ClosedForm, wrong: bool) -> Iterator[Claim]:
    for case in _cases(form):
        change = _rate_of_change(_between(form, case, case[START], _TO), _TO)
        yield equal(change, _hazard(form, case) * (_TO if wrong else 1))


def _empty_interval(form: ClosedForm, wrong: bool) -> Iterator[Claim]:
    for case in _cases(form):
        yield equal(_between(form, case, S.Zero if wrong else case[START], case[START]), 0)


def _additive(form: ClosedForm, wrong: bool) -> Iterator[Claim]:
    for case in _cases(form):
        first = _between(form, case, case[START], _VIA)
        second = _between(form, case, case[START] if wrong else _VIA, _TO)
        yield equal(first + second, _between(form, case, case[START], _TO))


def _survival(form: ClosedForm, wrong: bool) -> Iterator[Claim]:
    for case in _cases(form):
        survival = formulas.survival(hyperexpand(_between(form, case, case[START], _TO)))
        yield equal(
            _rate_of_change(survival, _TO) / (1 if wrong else survival), -_hazard(form, case)
        )


def _continued(name: str, case: Case) -> ClosedForm:
    """Return the named row or, at that row's own removable singularity, its limit."""
    (form,) = (row for row in table.closed_forms() if row.name == name)
    if form.limit and case.get(form.limit[0]) == 0:
        return _continued(form.limit[1], case)
    return form


def _limit(form: ClosedForm, coefficient: Symbol, name: str, wrong: bool) -> Iterator[Claim]:
    """Take the limit under the integral, since SymPy's `limit` gets the incomplete gamma wrong.

    H is the integral of h = g exp(coefficient t^n), and the second factor tends to 1 uniformly on
    a bounded interval. So H tends to the integral of g, and the other row must be that.
    """
    power = 2 if coefficient == QUADRATIC else 1
    at_zero = form.hazard.xreplace({coefficient: S.Zero})
    for near in _cases(form):
        case = near | {coefficient: S.Zero}
        target = _continued(name, case)
        limit = _between(target, case, case[START], _TO) * (2 if wrong else 1)
        yield equal(_rate_of_change(limit, _TO), _hazard(form, case))
        yield equal(_between(target, case, case[START], case[START]), 0)
    yield equal(form.hazard, at_zero * exp(coefficient * TIME**power))
    yield from _empty_interval(form, False)
    yield from _derivative(form, False)


def _row_statements(form: ClosedForm) -> Iterator[Statement]:
    prefix = "closed-form." + re.sub(r"\W+", "-", form.name.lower())
    for name, text, twin, claims in (
        ("derivative", "dH/dt = h", "dH/dt = t h", _derivative),
        ("empty-interval", "H(s, s) = 0", "H(0, s) = 0", _empty_interval),
        ("additive", "H(s, u) + H(u, t) = H(s, t)", "H(s, u) + H(s, t) = H(s, t)", _additive),
        ("survival", "S' = -h S", "S' = -h", _survival),
    ):
        yield Statement(f"{prefix}.{name}", text, "", twin, partial(claims, form))
    if form.limit:
        coefficient, target = form.limit
        yield Statement(
            f"{prefix}.limit",
            f"as {coefficient} → 0, H tends to the {target} form",
            "any coefficients, with one step outside SymPy: h converges uniformly, so H converges",
            "H tends to twice that form",
            partial(_limit, form, coefficient, target),
        )


def _in_models(wrong: bool) -> Iterator[Claim]:
    """Follow a model into the table, with random effects that make B and C any real numbers."""
    for random, baseline in ((PARABOLA, CONSTANT), (LINE, GOMPERTZ), (LINE, WEIBULL)):
        model = symbolic(random, ["value"], baseline)
        (alpha,), growth = parameters(model, "alpha"), sum(parameters(model, "g"))
        effects = model.notation.effects[1:]
        cumulative, hazard = model.cumulative_hazard(_FROM, _TO), model.hazard().subs(TIME, _TO)
        for values in product(*(_signs(s) for s in (LINEAR, QUADRATIC)[: len(effects)])):
            case = {b: (value - growth) / alpha for b, value in zip(effects, values, strict=True)}
            change = _rate_of_change(cumulative.xreplace(case), _TO)
            yield equal(change, (model.baseline_hazard() if wrong else hazard).xreplace(case))


def statements() -> Iterator[Statement]:
    for form in table.closed_forms():
        yield from _row_statements(form)
    yield Statement(
        "closed-form.in-models",
        "a model's H picks a form for every sign of B and C, and dH/dt = h",
        "value association; constant baseline with a parabola, Gompertz or Weibull with a line",
        "dH/dt = h0",
        _in_models,
    )
