"""Windows, linear ends and splines in log time, against plain quadrature of their definitions."""

from itertools import pairwise

import mpmath
import numpy as np
import pytest
from flint import arb, arb_poly
from mpmath import mpf
from scipy.integrate import quad_vec

from jointrisk.reference import ReferenceEngine, derive
from jointrisk.reference.notation import TIME
from jointrisk.reference.time_rule import LogPanel, Panel, time_rule
from tests.reference.helpers import (
    VISITS,
    assert_holds,
    assert_overlap,
    cohort_of,
    competing,
    constant,
    link,
    model_with,
    points_of,
    segment_of,
    to_mpf,
    vector,
)

EFFECTS = np.array([[0.25, -0.125]])
TINY = 1.49e-8


def exact(number):
    return mpf(repr(number))


def spline(knots, degree, coefficients, below="constant", above="constant", scale="log_time"):
    return {"type": "log_bspline", "knot_vector": knots} | {
        "degree": degree,
        "coefficients": coefficients,
        "below": below,
        "above": above,
        "scale": scale,
    }


def clamped(first, *inner, last, degree=3):
    return [*[first] * (degree + 1), *inner, *[last] * (degree + 1)]


WAVY = [-3.0, -2.5, -3.25, -1.5, -2.0, -2.25]
SPLINES = {
    "from 1.49e-8": spline(clamped(TINY, 0.8, 2, last=3), 3, WAVY, "linear", "linear"),
    "held": spline(clamped(TINY, 0.8, 2, last=3), 3, WAVY),
    "a rising power": spline(clamped(1.5, 2, 2, last=3), 3, WAVY, "linear", "polynomial"),
    "a falling power": spline(clamped(1, 2, last=3, degree=2), 2, [-2, -2.2, -1.5, -3], "linear"),
    "a flat start": spline(clamped(0.5, last=3, degree=2), 2, [-2, -2, -1], "linear", "linear"),
    "steep at the end": spline([0.5, 0.5, 2, 3, 3], 1, [-2, -3, -5], "linear", "linear"),
    "not clamped": spline([0.1, 0.2, 0.4, 1, 3, 5, 9], 2, WAVY[:4], above="linear"),
    "knots in proportion": spline(
        [0.2925, 0.585, 1.17, 2.34, 4.68, 5, 6], 2, [-6.426259703388578, -2.644884878234599, -2, -1]
    ),
    "steps": spline([0.5, 1, 3], 0, [-2, -1], "linear", "linear"),
    "linear ends": spline(clamped(0.5, 1, 2, last=3), 3, WAVY, "linear", "linear", "time"),
    "not clamped, in time": spline([-1, 0, 1, 2, 3, 4, 6], 2, WAVY[:4], "linear", "linear", "time"),
}


def log_baseline(description):
    scale = mpmath.log if description["scale"] == "log_time" else mpf
    knots, degree = [scale(exact(k)) for k in description["knot_vector"]], description["degree"]
    first, last = knots[degree], knots[-degree - 1]

    def on_piece(at, x):
        def basis(j, order):
            if not order:
                return int(knots[j] <= at < knots[j + 1])
            left, right = knots[j + order] - knots[j], knots[j + order + 1] - knots[j + 1]
            rising = left and (x - knots[j]) / left * basis(j, order - 1)
            return rising + (right and (knots[j + order + 1] - x) / right * basis(j + 1, order - 1))

        return sum(exact(c) * basis(j, degree) for j, c in enumerate(description["coefficients"]))

    def beyond(at, end, rule):
        if rule == "polynomial":
            return lambda x: on_piece(at, x)
        level, slope = on_piece(at, end), mpmath.diff(lambda x: on_piece(at, x), end)
        return lambda x: level + slope * (x - end) * (rule == "linear")

    below = beyond(first, first, description["below"])
    above = beyond(last - 1e-9, last, description["above"])
    return lambda t: (
        below(x) if (x := scale(t)) < first else above(x) if x >= last else on_piece(x, x)
    )


def integral(function, end, breaks):
    """In log time, which takes away any power of t at 0."""
    cuts = [mpmath.log(at) for at in sorted({exact(at) for at in (end, *breaks) if 0 < at <= end})]
    return mpmath.quad(lambda s: function(mpmath.exp(s)) * mpmath.exp(s), [-mpmath.inf, *cuts])


@pytest.mark.parametrize("description", SPLINES.values(), ids=SPLINES)
def test_a_spline_baseline_and_its_integral_are_as_defined(description):
    model, times = model_with(link("value", 0.5), baseline=description), [1e-9, 0.3, 2, 3, 4.5]
    found = ReferenceEngine(model, 14).hazards(cohort_of(0), EFFECTS, np.array(times))
    log_h0 = log_baseline(description)
    assert_holds(found.baseline_hazard, [mpmath.exp(log_h0(exact(t))) for t in times], 14)

    def hazard(t):
        return mpmath.exp(log_h0(t) + (mpf("0.75") + mpf("0.075") * t) / 2)

    assert_holds(found.hazard, [hazard(exact(t)) for t in times], 14)
    found = ReferenceEngine(model, 14).hazards(cohort_of(0), EFFECTS, np.array([4.5]))
    with mpmath.workdps(20):
        assert_holds(
            found.cumulative_hazard, [integral(hazard, 4.5, description["knot_vector"])], 14
        )


@pytest.mark.parametrize(
    ("name", "value"), [("from 1.49e-8", 0), ("a falling power", np.inf), ("held", np.exp(-3))]
)
def test_the_baseline_at_time_zero_is_its_limit(name, value):
    engine = ReferenceEngine(model_with(baseline=SPLINES[name]), 16)
    found = engine.hazards(cohort_of(0), EFFECTS, np.zeros(1)).baseline_hazard
    assert float(found.value.item()) == pytest.approx(value, rel=1e-14)


def test_the_symbolic_hazard_in_log_time_is_the_same():
    description = SPLINES["from 1.49e-8"]
    formulas = derive(model_with(baseline=description), symbolic=True)
    numbers = formulas.notation.parameters | formulas.notation.constants
    for time in (1e-9, 0.5, 2.5, 4.0):
        value = formulas.baseline_hazard().subs(TIME, time).xreplace(numbers)
        assert float(value) == pytest.approx(float(mpmath.exp(log_baseline(description)(time))))


@pytest.mark.parametrize("kind", ["cumulative", "average"])
@pytest.mark.parametrize(("lag", "window"), [(0, 0.5), (0.3, 1.75), (1, 1e-9), (0, 100)])
def test_a_window_is_as_defined(kind, lag, window):
    model = model_with(
        link(kind, 0.5, lag=lag, window=window),
        bases={"late": {"type": "linear_spline", "knots": [1]}},
        fixed={"intercept": 0.5, "time": 0.2, "late": -0.75},
    )

    def area(x):
        return mpf("0.75") * x + mpf("0.075") * x**2 / 2 - mpf("0.75") * max(x - 1, 0) ** 2 / 2

    def hazard(t):
        x = max(t - exact(lag), 0)
        within = area(x) - area(max(x - exact(window), 0))
        if kind == "average":
            within = within / min(x, exact(window)) if x else mpf("0.75")
        return mpmath.exp(within / 2) / 10

    times = [0, 0.3, 0.5, 1.2, 2.0000000005, 2.05, 4]
    found = ReferenceEngine(model, 15).hazards(cohort_of(0), EFFECTS, np.array(times))
    assert_holds(found.hazard, [hazard(exact(t)) for t in times], 15)
    breaks = {exact(lag) + at + more for at in (0, 1) for more in (0, exact(window))}
    cuts = [sorted({0, exact(t), *(at for at in breaks if at < t)}) for t in times]
    assert_holds(found.cumulative_hazard, [mpmath.quad(hazard, at) for at in cuts], 15)


def test_a_prediction_with_all_of_them_is_the_plain_double_integral():
    description = SPLINES["from 1.49e-8"]
    model = model_with(
        link("average", 0.8, window=0.75), baseline=description, covariance=0.09, random="time"
    )
    found = ReferenceEngine(model, 9).risk(cohort_of(1.5, visits=VISITS), np.array([2.0]), None)
    slopes, log_h0 = np.linspace(-3, 3, 121), log_baseline(description)

    def in_log_time(s):
        t = np.exp(s)
        mean = 0.5 + (0.2 + slopes) * (t + max(t - 0.75, 0)) / 2
        return np.exp(s + float(log_h0(t)) + 0.8 * mean)

    def over(*times):
        return sum(
            quad_vec(in_log_time, *ends, epsrel=1e-13)[0] for ends in pairwise(np.log(times))
        )

    density = np.exp(
        -(slopes**2) / 0.18 - (0.4 - slopes) ** 2 / 0.32 - over(1e-30, TINY, 0.75, 0.8, 1.5)
    )
    assert_holds(found, [density @ -np.expm1(-over(1.5, 2, 3, 3.5)) / density.sum()], 9, 12)


@pytest.mark.parametrize("name", ["from 1.49e-8", "a falling power"])
def test_an_incidence_in_log_time_is_the_plain_integral(name):
    """With a constant rival, the event's incidence and the rival's follow from one H."""
    description, point = SPLINES[name], points_of(EFFECTS, [1], "survival")
    model = model_with(baseline=description)
    both = ReferenceEngine(competing(model, constant(0.5)), 10)
    found = both.risk(cohort_of(0), np.array([0.7]), point)
    nodes, weights = np.polynomial.legendre.leggauss(60)
    root = (nodes + 1) / 2
    times = 0.7 * root**6
    alone = ReferenceEngine(model, 15).hazards(cohort_of(0), EFFECTS, np.append(times, 0.7))
    alive = alone.survival.value.astype(float).ravel() * np.exp(-0.5 * np.append(times, 0.7))
    rival = 0.5 * (weights * 2.1 * root**5) @ alive[:-1]
    assert_holds(found, [1 - alive[-1] - rival, rival], 10, 12)


def test_an_irrational_power_keeps_many_digits():
    model = model_with(link("cumulative", 0.5), baseline=SPLINES["a falling power"])
    few, many = (
        ReferenceEngine(model, digits).hazards(cohort_of(0), EFFECTS, np.array([2.5])).survival
        for digits in (20, 100)
    )
    assert many.status.item() == "ok"
    assert_overlap(few, many)


def bent(start, end):
    segment = segment_of([0.5, 0.25], [-0.25, 0.5], start=start, end=end)
    return type(segment)(**vars(segment) | {"bend": arb_poly([0, 0.5, 0.125, 0.015625])})


@pytest.mark.parametrize(("kind", "start"), [(Panel, 0.5), (LogPanel, 0.01), (LogPanel, 1e-4)])
@pytest.mark.parametrize("count", [3, 8, 14])
def test_the_bound_exceeds_the_true_error_of_a_coarse_rule(kind, start, count):
    segment = bent(start, 1.5)
    panel = kind(segment, segment.start, segment.end, vector(1))
    times, weights, bound = panel.rule(count, panel.plan(2 * count)[1])
    for x in (-1, 1):

        def hazard(t, x=x):
            s = mpmath.log(t)
            return mpmath.exp(0.5 - t / 4 + x * (0.25 + t / 2) + s / 2 + s**2 / 8 + s**3 / 64)

        truth = mpmath.quad(hazard, [exact(start), *(t for t in (1e-3, 0.03) if t > start), 1.5])
        total = weights @ np.exp(segment.exponents(times) @ vector(1, x))
        assert 1e-25 < abs(to_mpf(total) / truth - 1) < to_mpf(bound)
        least, most = panel.integral_range()
        assert least < arb(float(truth)) < most


def test_a_first_knot_near_zero_costs_few_nodes():
    assert len(time_rule([bent(TINY, 2)], vector(5), 100).weights) < 200
