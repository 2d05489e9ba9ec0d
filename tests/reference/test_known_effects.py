"""Every layer at a known b or over points, against mpmath."""

from decimal import Decimal

import mpmath
import numpy as np
import pytest
from flint import arb, fmpq

from jointrisk.reference import ReferenceEngine, derive, known_effects
from jointrisk.reference.digits import OUT_OF_RANGE
from tests.reference.helpers import (
    CONSTANT,
    WEIBULL,
    assert_has_digits,
    assert_holds,
    assert_overlap,
    cohort_of,
    entries,
    link,
    model_with,
    points_of,
)

SQUARE = {"square": {"type": "polynomial", "degree": 2}}
SLOPES = [[0, -0.2], [0, 0.3], [0, 0.8]]
SLOPE_MODEL = model_with(link("slope", 0.7), baseline=CONSTANT | {"rate": 0.04}, fixed={})


def polynomial_hazard(shape):
    """The log hazard is b1 + b2 t + b3 t², beside the Weibull power."""
    baseline = {"type": "weibull", "shape": shape, "rate": 1}
    random = ["intercept", "square"] if shape == 1 else ["intercept", "time"]
    unit = np.eye(3 if shape == 1 else 2)
    return model_with(
        link("value", 1), baseline=baseline, bases=SQUARE, fixed={}, random=random, covariance=unit
    )


@pytest.mark.parametrize(
    ("shape", "effects", "start", "horizon"),
    [
        (1, [-3, 0, 0], 1, 2),
        (1, [-3, 0.5, 0], 1, 2),
        (1, [-3, 1e-200, 0], 1, 1e-100),
        (1, [-3, -0.5, 0.2], 0, 3),
        (1, [-3, 0.5, 1e-90], 1, 2),
        (1, [-3, 0.5, -1e-90], 1, 2),
        (1, [-3, -0.5, -1e-90], 1, 2),
        (1, [-3, 2, -0.5], 1, 3),
        (1, [-3, 1, -0.5], 1, 3),
        (0.05, [-3, 0], 0, 2),
        (2, [-3, 0], 1, 2),
        (0.05, [-3, 0.5], 1e-12, 2),
        (2.5, [-3, -1e-200], 1, 2),
        (2.5, [5000, -5], 1001, 2),
    ],
)
def test_closed_forms_and_the_time_rule_agree_with_mpmath(
    shape, effects, start, horizon, monkeypatch
):
    def risk():
        engine, known = (
            ReferenceEngine(polynomial_hazard(shape), 20),
            points_of([effects], [1], "survival"),
        )
        return engine.risk(cohort_of(start), np.array([horizon]), known)

    k, s, width, *b = (mpmath.mpf(repr(x)) for x in (shape, start, horizon, *effects))
    if k < 1:
        hazard = mpmath.quad(
            lambda u: mpmath.exp(mpmath.polyval(b[::-1], u ** (1 / k))), [s**k, (s + width) ** k]
        )
    else:
        hazard = width * mpmath.quad(
            lambda x: (
                k * (s + x * width) ** (k - 1) * mpmath.exp(mpmath.polyval(b[::-1], s + x * width))
            ),
            [0, 1],
        )
    # Arb's erfc gives no digits at an inexact argument of 1e44, so there the time rule steps in.
    far_tail = shape == 1 and -1e-50 < effects[2] < 0
    for switched_off in ("time_rule", "closed_form")[far_tail:]:
        with monkeypatch.context() as patch:
            patch.setattr(known_effects, switched_off, lambda *_: None)
            assert_holds(risk(), [-mpmath.expm1(-hazard)], 20)


def test_no_closed_form_is_chosen_on_an_undecided_sign():
    derivation = derive(polynomial_hazard(1))
    values = dict(zip(derivation.notation.effects, [fmpq(0), fmpq(1), arb(0, 1e-50)], strict=True))
    assert known_effects.closed_form(derivation.pieces()[0], fmpq(0), fmpq(1), values, 10) is None


@pytest.mark.parametrize(("column", "radius"), [(1, 1e-8), (2, 1e-11)])
def test_no_closed_form_is_tried_where_a_wide_coefficient_has_a_long_time_to_act(column, radius):
    derivation = derive(polynomial_hazard(1))
    effects = [fmpq(0), fmpq(-1), fmpq(-1, 10**6)]
    effects[column] += arb(0, radius)
    values = dict(zip(derivation.notation.effects, effects, strict=True))
    (piece,) = derivation.pieces()
    assert known_effects.closed_form(piece, fmpq(0), fmpq(1000), values, -(10**9)) is None
    assert known_effects.closed_form(piece, fmpq(0), fmpq(10), values, -(10**9)) is not None


def test_exact_values_are_exact():
    engine = ReferenceEngine(model_with(link("value", 1), baseline=WEIBULL | {"shape": 0.5}))
    cohort, effects, times = cohort_of(1), np.array([[-0.2, -0.3]]), np.array([3.0, 0.0])

    def exactly(computed):
        return [
            str(value) if error == 0 and status == "ok" else None
            for value, error, status in entries(computed)
        ]

    assert [exactly(x) for x in vars(engine.trajectories(cohort, effects, times)).values()] == [
        ["0", "0.3"],
        ["-0.1", "-0.1"],
        ["0.45", "0"],
    ]
    at_zero = [exactly(x)[1] for x in vars(engine.hazards(cohort, effects, times)).values()]
    assert at_zero == ["Infinity", "Infinity", "0", "1"]
    assert exactly(engine.hazard_ratio(cohort, effects, effects, times)) == ["1", "1"]
    rising = ReferenceEngine(model_with(baseline=WEIBULL | {"shape": 3})).hazards(
        cohort, effects, times
    )
    assert exactly(rising.hazard) == ["1.35", "0"]


def test_a_break_belongs_to_the_piece_on_its_right():
    baseline = {"type": "piecewise_constant", "breaks": [-1, 1, 2], "rates": [9, 0.5, 0, 2]}
    bend = {"bend": {"type": "linear_spline", "knots": [1]}}
    engine = ReferenceEngine(model_with(baseline=baseline, bases=bend, fixed={"bend": 3}))
    question = cohort_of(0), np.zeros((1, 2)), np.array([2, 0, 1, 3, 1.0])
    hazards = engine.hazards(*question)
    assert hazards.hazard.value.tolist() == [[[2, 0.5, 0, 2, 0]]]
    assert hazards.cumulative_hazard.value.tolist() == [[[0.5, 0, 0.5, 2.5, 0.5]]]
    assert engine.trajectories(*question).slope.value.tolist() == [[[3, 0, 3, 3, 3]]]


def test_the_three_slopes():
    engine, cohort, horizon = ReferenceEngine(SLOPE_MODEL, 22), cohort_of(1), np.array([2.0])
    before, after = (points_of(SLOPES, [2, 5, 3], given) for given in ("history", "survival"))
    assert_holds(engine.risk(cohort, horizon, after), ["0.09963376897458093721621782745"], 22)
    assert_holds(engine.risk(cohort, horizon, before), ["0.09934690095440840775484139025"], 22)
    for points in (before, after):
        at_mean = engine.plug_in_risk(cohort, horizon, points, "mean", points.given)
        assert_holds(at_mean, ["0.09715979833965756140499337944"], 22)

    def hazard(slope):
        return mpmath.exp(7 * slope / 10) / 25

    slopes = [mpmath.mpf(tenths) / 10 for tenths in (-2, 3, 8)]
    masses = np.array([w * mpmath.exp(-hazard(b)) for w, b in zip([2, 5, 3], slopes, strict=True)])
    weights = masses / masses.sum()
    assert_holds(engine.updated_weights(cohort, before), weights, 22)
    assert_holds(engine.updated_weights(cohort, after), ["0.2", "0.5", "0.3"], 22)
    at_updated_mean = engine.plug_in_risk(cohort, horizon, before, "mean", "survival")
    assert_holds(at_updated_mean, [-mpmath.expm1(-2 * hazard(weights @ slopes))], 22)


def test_a_huge_hazard_leaves_the_least_of_the_weighted_points():
    points = points_of([[0, 3e5], [0, 1e5], [0, 0]], [1, 1, 0], "history")
    weights = ReferenceEngine(SLOPE_MODEL, 10).updated_weights(cohort_of(1), points)
    assert weights.value.tolist() == [0, 1, 0]
    assert weights.status.tolist() == [OUT_OF_RANGE, "ok", "ok"]


def test_points_given_survival_need_no_hazard_before_the_landmark(monkeypatch):
    monkeypatch.setattr(known_effects, "updated_weights", None)
    span = {"type": "log_bspline", "knot_vector": [1, 3], "degree": 0, "coefficients": [-1]}
    engine = ReferenceEngine(model_with(baseline=span), 10)
    risk = engine.risk(cohort_of(1), np.array([2.0]), points_of(SLOPES, [1, 0, 1], "survival"))
    assert_holds(risk, [-mpmath.expm1(-2 / mpmath.e)], 10)


def test_many_digits_and_a_survival_far_below_float64():
    model = model_with(link("cumulative", 1), baseline=WEIBULL | {"rate": 1e4})
    question = cohort_of(0), np.zeros((1, 2)), np.array([2.0])
    fine, coarse = (ReferenceEngine(model, d).hazards(*question).survival for d in (200, 20))
    assert_has_digits(fine, 200)
    assert_overlap(fine, coarse)
    assert 0 < fine.value.item() < Decimal("1e-20000")
