"""The SymPy expressions: against hand calculation, and against the engine."""

import numpy as np
import pytest
import sympy
from sympy import Integral, Matrix, Rational, exp

from jointrisk.errors import InputError
from jointrisk.reference import ReferenceEngine, derive, notation
from jointrisk.reference.closed_forms import (
    END,
    LEVEL,
    LINEAR,
    QUADRATIC,
    SHAPE,
    START,
    closed_forms,
)
from jointrisk.reference.notation import HORIZON, LANDMARK, TIME
from tests.reference.helpers import (
    WEIBULL,
    assert_holds,
    cohort_of,
    link,
    model_with,
    points_of,
)

BEND = {"bend": {"type": "linear_spline", "knots": [1]}}
STEPS = {"type": "piecewise_constant", "breaks": [1], "rates": [1, 0]}
LOG_SPLINE = {
    "type": "log_bspline",
    "knot_vector": [1, 1, 2, 4, 4],
    "degree": 1,
    "coefficients": [-3, -1, -2],
}


def value_of(expression, derivation, **named):
    values = {
        symbol: named[symbol.name] for symbol in expression.free_symbols if symbol.name in named
    }
    return expression.subs(derivation.notation.parameters).subs(values).evalf(25)


def test_given_pieces_are_in_powers_about_their_left_break():
    pieces = {
        "type": "piecewise_polynomial",
        "breaks": [2, 3],
        "coefficients": [[[1, 1], [0, 0, 1], [5, 2]]],
    }
    whole = {"type": "piecewise_polynomial", "breaks": [], "coefficients": [[[1, 3]]]}
    derivation = derive(model_with(bases={"pieces": pieces, "whole": whole}))
    (column,) = derivation.basis("pieces")
    assert [column.subs(TIME, t) for t in (0, 2, Rational(5, 2), 3, 4)] == [
        -1,
        0,
        Rational(1, 4),
        5,
        7,
    ]
    assert derivation.basis("whole") == [1 + 3 * TIME]


def test_a_polynomial_has_a_column_for_each_power():
    derivation = derive(model_with(bases={"p": {"type": "polynomial", "degree": 2, "center": 1}}))
    assert [column.subs(TIME, 4) for column in derivation.basis()] == [3, 9]


def test_a_product_of_natural_splines_multiplies_their_irrational_weights():
    bases = {"ns": {"type": "natural_spline", "knots": [1], "boundary": [0, 3]}}
    derivation = derive(model_with(bases=bases, fixed={"ns:ns": [0, 1, 0, 0]}))
    first, second = derivation.basis()
    at = {TIME: 2, **dict.fromkeys(derivation.notation.effects, 0)}
    assert (derivation.trajectory() - first * second).subs(at).expand() == 0


def test_trajectory_slope_and_integral():
    bases = {"bend": {"type": "linear_spline", "knots": [-1, 1]}}
    derivation = derive(model_with(bases=bases, fixed={"intercept": 5, "bend": [1, 2]}))
    b1, b2 = derivation.notation.effects
    assert derivation.trajectory().subs(TIME, 3) == 13 + b1 + 3 * b2
    assert [derivation.slope().subs(TIME, t) - b2 for t in (-2, 0, 1)] == [0, 1, 3]
    assert derivation.integral().subs(TIME, 3) == 15 + Rational(15, 2) + 4 + 3 * b1 + 9 * b2 / 2


@pytest.mark.parametrize(
    ("kind", "features"),
    [
        ("value", [1, 1, 2, 5]),
        ("slope", [1, 1, 3, 3]),
        ("cumulative", [0, 0, 1.5, 5]),
        ("average", [1, 1, 1.5, 2.5]),
    ],
)
def test_features_before_at_and_after_a_lag(kind, features):
    """m(t) = 1 + t + 2 (t - 1)₊, so it is 1, 2 and 5 at 0, 1 and 2."""
    fixed = {"intercept": 1, "time": 1, "bend": 2}
    hazard = derive(
        model_with(link(kind, 1, lag=2), bases=BEND, fixed=fixed, random=[], covariance=[])
    ).hazard()
    assert [hazard.subs(TIME, t).doit() * 10 for t in (1, 2, 3, 4)] == [
        exp(Rational(f)) for f in features
    ]


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({}, [sympy.nan, -3, -1, -2, sympy.nan]),
        ({"below": "constant", "above": "polynomial"}, [-3, -3, -1, -2, -3]),
        ({"below": "polynomial", "above": "constant"}, [-5, -3, -1, -2, -2]),
    ],
)
def test_log_b_spline_on_and_off_its_span(rules, expected):
    baseline = derive(model_with(baseline=LOG_SPLINE | rules)).baseline_hazard()
    assert [baseline.subs(TIME, t) for t in (0, 1, 2, 4, 6)] == [exp(x) for x in expected]


def test_cumulative_hazard_is_undefined_off_the_span():
    derivation = derive(model_with(baseline=LOG_SPLINE))
    assert derivation.cumulative_hazard(0, 2) is sympy.nan
    assert derivation.cumulative_hazard(1, TIME).args[-1] == (sympy.nan, True)
    assert derivation.cumulative_hazard(1, 5) is sympy.nan
    assert derivation.cumulative_hazard(1, 2).equals((exp(-1) - exp(-3)) / 2)


@pytest.mark.parametrize(
    ("baseline", "association", "closed"),
    [
        (WEIBULL, link("value", 1), [True, True]),
        (WEIBULL, link("cumulative", 1, lag=1), [True, False, False]),
        (WEIBULL | {"shape": 1}, link("cumulative", 1), [True, True]),
        (WEIBULL | {"shape": 1}, link("average", 1), [True, False]),
        (
            {"type": "piecewise_constant", "breaks": [2], "rates": [1, 0]},
            link("average", 1),
            [True, False, True],
        ),
    ],
)
def test_which_pieces_have_closed_forms(baseline, association, closed):
    derivation = derive(model_with(association, baseline=baseline, bases=BEND, fixed={"bend": 1}))
    assert [piece.has_closed_form for piece in derivation.pieces()] == closed
    assert derivation.cumulative_hazard(0, 5).has(Integral) == (not all(closed))


@pytest.mark.parametrize("name", [form.name for form in closed_forms()])
def test_each_closed_form_integrates_its_hazard_where_it_applies(name):
    (form,) = (form for form in closed_forms() if form.name == name)
    grid = [
        {LEVEL: Rational(1, 3), LINEAR: b, QUADRATIC: c, SHAPE: Rational(3, 2), START: 1, END: 2}
        for b in (-2, Rational(-3, 2), 0, 2, 3)
        for c in (-1, 0, 1)
    ]
    for values in grid:
        siblings = [f for f in closed_forms() if f.hazard.has(SHAPE) == form.hazard.has(SHAPE)]
        assert sum(bool(f.condition.subs(values)) for f in siblings) == 1
    values = next(values for values in grid if form.condition.subs(values))
    exact = Integral(form.hazard.subs(values), (TIME, 1, 2)).evalf(20)
    assert abs(form.integral.subs(values).evalf(20) / exact - 1) < 1e-18


@pytest.mark.parametrize(("shape", "expected"), [(1, Rational(1, 10)), (2, Rational(2, 5))])
def test_a_weibull_shape_of_one_is_a_constant_hazard(shape, expected):
    baseline = WEIBULL | {"shape": shape}
    assert derive(model_with(baseline=baseline)).cumulative_hazard(1, 3) == expected


@pytest.mark.parametrize("symbolic", [False, True])
@pytest.mark.parametrize(
    "baseline",
    [
        WEIBULL,
        {"type": "gompertz", "rate": 0.1, "growth": -0.3},
        {"type": "piecewise_constant", "breaks": [1.5], "rates": [0.1, 0.3]},
        LOG_SPLINE | {"below": "constant"},
    ],
    ids=lambda baseline: baseline["type"],
)
def test_the_engine_gives_the_expressions_values(baseline, symbolic):
    links = link("value", 0.7), link("slope", -0.4, by="age")
    model = model_with(*links, baseline=baseline, covariates={"age": {"type": "number"}})
    derivation, engine = derive(model, symbolic), ReferenceEngine(model, 15)
    assert bool(derivation.notation.parameters) == symbolic
    cohort, times, effects = cohort_of(1, age=[2.0]), np.array([2.0]), [[0.5, -0.75], [0.0, 0.25]]
    named = {
        "t": 2,
        "w_1": 2,
        "b_1": Rational(1, 2),
        "b_2": Rational(-3, 4),
        "v_1": 0,
        "v_2": Rational(1, 4),
    }

    def check(computed, *expressions):
        assert_holds(computed, [str(value_of(x, derivation, **named)) for x in expressions], 15)

    first, second = np.array(effects)[:, None]
    hazards = engine.hazards(cohort, first, times)
    check(hazards.baseline_hazard, derivation.baseline_hazard())
    check(hazards.hazard, derivation.hazard())
    check(hazards.survival, derivation.survival(2))
    check(engine.hazard_ratio(cohort, first, second, times), derivation.hazard_ratio())
    for given, form in [("history", "ratio"), ("history", "average"), ("survival", "average")]:
        risk = derivation.risk(effects, [1, 3], given, 1, 2, form)
        check(engine.risk(cohort, times, points_of(effects, [1, 3], given)), risk)
    weights = engine.updated_weights(cohort, points_of(effects, [1, 3], "history"))
    check(weights, *derivation.updated_weights(effects, [1, 3], 1))


def test_posterior_is_that_of_the_textbook():
    derivation = derive(model_with())
    mean, covariance = derivation.posterior([("y", 0, 0.6), ("y", 2.0, 1.5)])
    design, noise = Matrix([[1, 0], [1, 2]]), Rational(4, 25)
    assert covariance == (derivation.prior.inv() + design.T * design / noise).inv()
    assert mean == covariance * design.T * Matrix([Rational(1, 10), Rational(3, 5)]) / noise


def test_posterior_risk_is_a_ratio_of_integrals():
    derivation = derive(
        model_with(link("value", 1), random="intercept", covariance=[[1]], fixed={})
    )
    (b,) = derivation.notation.effects
    density = exp(-(b**2) / 2)
    risk = derivation.posterior_risk(1, 2).replace(sympy.Function("p")(b), density)
    finite = risk.replace(Integral, lambda f, _: Integral(f, (b, -10, 10)))
    engine = ReferenceEngine(derivation.model, 10)
    assert_holds(engine.risk(cohort_of(1), np.array([2.0]), None), [str(finite.evalf(15))], 10)


@pytest.mark.parametrize(
    "baseline",
    [WEIBULL, {"type": "gompertz", "rate": 1, "growth": -1}, LOG_SPLINE, STEPS],
    ids=lambda baseline: baseline["type"],
)
def test_a_symbol_assumes_all_that_the_format_does_and_no_more(baseline):
    arm = {"arm": {"type": "category", "levels": ["a", "b", "c"]}}
    model = model_with(link("value", [1, 2], by="arm"), baseline=baseline, covariates=arm)
    meanings = derive(model, symbolic=True).notation.meanings
    for symbol in meanings:
        letter = symbol.name.partition("_")[0]
        assert symbol.is_real
        assert bool(symbol.is_nonnegative) == (letter in ("lambda", "k", "sigma"))
        assert bool(symbol.is_positive) == (symbol.is_nonnegative is True and baseline != STEPS) | (
            letter == "sigma"
        )
    assert [t.is_nonnegative for t in (notation.LANDMARK, notation.HORIZON)] == [True, True]
    assert (notation.TIME.is_real, notation.TIME.is_nonnegative) == (True, None)
    by_name = {symbol.name: text for symbol, text in meanings.items()}
    assert [by_name[name] for name in ("b_2", "w_2", "alpha_2", "d_2")] == [
        "random effect 2",
        "column 2 of arm",
        "death, value of y: arm, column 2",
        "covariance of b_2 and b_1",
    ]
    numbered = [
        text for text in meanings.values() if text.startswith("baseline") and text[-1].isdigit()
    ]
    assert [text[-1] for text in numbered] == list("123"[: len(numbered)])


def test_symbols_have_meanings_and_latex():
    derivation = derive(model_with(random=[], covariance=[]), symbolic=True)
    meanings = {str(symbol): text for symbol, text in derivation.notation.meanings.items()}
    assert meanings["beta_2"] == "y: time, column 1"
    assert derivation.latex(derivation.trajectory()) == r"\beta_{1} + \beta_{2} t"
    risk = value_of(derivation.posterior_risk(), derivation, **{LANDMARK.name: 1, HORIZON.name: 20})
    assert risk == (1 - exp(-2)).evalf(25)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda d: d.trajectory("yy"), "unknown marker 'yy'; did you mean 'y'"),
        (lambda d: d.basis(), "name the basis; none is defined"),
        (lambda d: d.risk([[0, 0]], [1], "survived"), "did you mean 'survival'"),
        (lambda d: d.risk([[0, 0]], [1], "history", form="rato"), "did you mean 'ratio'"),
    ],
)
def test_a_wrong_name_is_refused(ask, message):
    with pytest.raises(InputError, match=message):
        ask(derive(model_with()))
