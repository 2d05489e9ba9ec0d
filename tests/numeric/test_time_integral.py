"""Cumulative hazards at a known b, against closed forms."""

import mpmath
import numpy as np
import pytest

from jointrisk.numeric import NumericEngine
from jointrisk.numeric.hazard import log_hazards
from jointrisk.numeric.panels import Panels
from jointrisk.numeric.rounding import TOO_STEEP
from jointrisk.numeric.time_rule import adapt
from jointrisk.numeric.variants import Variants
from tests.numeric.helpers import assert_right, exactly
from tests.reference.helpers import cohort_of, link, model_with, points_of

ZERO = np.zeros((1, 2))


def cumulative(model, *times):
    return NumericEngine(model).hazards(cohort_of(0), ZERO, np.array(times)).cumulative_hazard


def risk_at_zero(model, landmark, *horizons):
    known = points_of(ZERO, [1], "survival")
    return NumericEngine(model).risk(cohort_of(landmark), np.array(horizons), known)


@pytest.mark.parametrize("growth", [-1e4, -40, -1e-9, 3, 25])
def test_gompertz(growth):
    model = model_with(baseline={"type": "gompertz", "rate": 0.5, "growth": growth})
    times = [7, 1e-12, 0.3, 7]
    truths = [mpmath.expm1(exactly(growth) * exactly(t)) / exactly(growth) / 2 for t in times]
    assert_right(cumulative(model, *times), truths)


@pytest.mark.parametrize("landmark", [0, 1e-40, 1e-5, 2])
@pytest.mark.parametrize("shape", [0.01, 0.5, 1.000001, 2, 9.5])
def test_weibull_times_an_exponential(shape, landmark):
    baseline = {"type": "weibull", "shape": shape, "rate": 1e-5}
    model = model_with(link("value", -1), baseline=baseline, fixed={"time": 1})
    k, s = exactly(shape), exactly(landmark)
    truths = [-mpmath.expm1(-k * mpmath.gammainc(k, s, s + h) / 10**5) for h in (1, 30)]
    assert_right(risk_at_zero(model, landmark, 1, 30), truths)


@pytest.mark.parametrize("lag", [0, 0.7])
@pytest.mark.parametrize("knot", [1e-7, 1])
def test_an_average_has_a_pole_just_before_its_second_piece(knot, lag):
    bases = {"bend": {"type": "linear_spline", "knots": [knot]}}
    model = model_with(link("average", 1, lag=lag), fixed={"bend": 2}, bases=bases)
    k, rest = exactly(knot), 3 - exactly(lag)
    later = mpmath.quad(
        lambda t: mpmath.exp((t - k) ** 2 / t),
        [k, *(k * 10**i for i in (1, 3, 5) if knot < 1), rest],
    )
    assert_right(cumulative(model, 3), [(exactly(lag) + k + later) / 10])


def test_a_narrow_peak_is_not_stepped_over():
    bases = {"p": {"type": "polynomial", "degree": 2, "center": 1.2345}}
    model = model_with(link("value", -1), fixed={"p": [0, 2000]}, bases=bases)
    found, truth = cumulative(model, 10), mpmath.sqrt(mpmath.pi / 2000) / 10
    assert abs(found.value.item() - truth) <= found.error.item() < 1e-10 * truth


def test_a_window_ends_exactly_on_a_break():
    baseline = {"type": "piecewise_constant", "breaks": [0.3, 0.5], "rates": [0, 1e9, 0]}
    found = risk_at_zero(model_with(baseline=baseline), 0.1, 0.2, 0.2000000000001, 5)
    assert_right(found, [0, -mpmath.expm1(mpmath.mpf("-1e-4")), 1])


def test_a_lag_moves_a_knot_exactly():
    bases = {"bend": {"type": "linear_spline", "knots": [0.1]}}
    model = model_with(link("slope", 1, lag=0.2), fixed={"bend": 5}, bases=bases)
    hazard = NumericEngine(model).hazards(cohort_of(0), ZERO, np.array([0.3, 0.29999])).hazard
    assert_right(hazard, [mpmath.exp(5) / 10, "0.1"])


def test_a_hazard_that_needs_too_many_panels_is_refused():
    breaks = list(range(199))
    saw = {"type": "piecewise_polynomial", "breaks": breaks, "coefficients": [[[0, 0, -1e4]] * 200]}
    model = model_with(link("value", 1), fixed={"saw": 1}, bases={"saw": saw})
    assert_right(cumulative(model, 3), [mpmath.sqrt(mpmath.pi) / 2000 * 3])
    assert cumulative(model, 199).status.item() == TOO_STEEP
    assert risk_at_zero(model, 1, 198).status.item() == TOO_STEEP


@pytest.mark.parametrize(("target", "most_nodes"), [(1e-3, 4), (1e-8, 8), (1e-13, 10)])
def test_the_order_follows_the_target_and_its_error_is_measured(target, most_nodes):
    model = model_with(baseline={"type": "gompertz", "rate": 1, "growth": 5})
    hazards = log_hazards(Variants([model]))
    panels = Panels.covering(hazards[0], np.ones(1), np.empty(0), past=True)
    ones = np.ones((1, 1))
    time = adapt(hazards, panels, ones[None], ones, target * ones)
    true = abs(np.exp(time.rule.log_masses(ones)).sum() / (mpmath.expm1(5) / 5) - 1)
    assert time.rule.edges.tolist() == [0, most_nodes]
    assert true <= (time.quadrature_error + time.rounding_error).item() <= 3 * true + 1e-14
    assert time.unresolved.item() == 0


@pytest.mark.parametrize("lag", [0, 0.7])
@pytest.mark.parametrize("window", [0.25, 1, 1.5, 10])
@pytest.mark.parametrize("kind", ["cumulative", "average"])
def test_a_window_reaches_back_from_the_lagged_time(kind, window, lag):
    bases = {"bend": {"type": "linear_spline", "knots": [1]}}
    association = link(kind, 0.5, lag=lag, window=window)
    model = model_with(association, fixed={"intercept": 1, "bend": 2}, bases=bases)
    w, delay = exactly(window), exactly(lag)

    def hazard(t):
        x = max(t - delay, 0)
        start = max(x - w, 0)
        area = x - start + max(x - 1, 0) ** 2 - max(start - 1, 0) ** 2
        return mpmath.exp((area if kind == "cumulative" else area / (x - start) if x else 1) / 2)

    cuts = sorted({0, 4, *(delay + x for x in (0, 1, w, 1 + w) if delay + x < 4)})
    assert_right(cumulative(model, 4), [mpmath.quad(hazard, cuts) / 10])


@pytest.mark.parametrize("above", ["constant", "linear", "polynomial"])
@pytest.mark.parametrize("below", ["constant", "linear"])
@pytest.mark.parametrize(("scale", "first"), [("time", 0.5), ("log_time", 0.5), ("log_time", 1e-8)])
def test_a_quadratic_baseline_and_its_extensions(scale, first, below, above):
    baseline = {
        "type": "log_bspline",
        "knot_vector": [first] * 3 + [2] * 3,
        "degree": 2,
        "coefficients": [-1, -1.5, -0.5],
    }
    model = model_with(baseline=baseline | {"scale": scale, "below": below, "above": above})
    to_scale = mpmath.log if scale == "log_time" else mpmath.mpf
    start, terms = exactly(first), {"constant": 0, "linear": 1, "polynomial": 2}

    def hazard(t):
        x = (to_scale(t) - to_scale(start)) / (to_scale(2) - to_scale(start))
        end, order = (0, terms[below]) if x < 0 else (1, terms[above]) if x > 1 else (0, 2)
        taylor = [-1 - end + 1.5 * end**2, -1 + 3 * end, 1.5][: order + 1]
        return mpmath.exp(mpmath.polyval(taylor[::-1], x - end))

    times = [first / 2, 1, 3]
    found = NumericEngine(model).hazards(cohort_of(0), ZERO, np.array(times))
    assert_right(found.hazard, [hazard(exactly(t)) for t in times])
    logs = [[x for x in (start / 4, start, 2) if x < t] + [exactly(t)] for t in times]
    cuts = [[-400, -100, -40, *map(mpmath.log, each)] for each in logs]
    truths = [mpmath.quad(lambda u: hazard(mpmath.exp(u)) * mpmath.exp(u), c) for c in cuts]
    assert_right(found.cumulative_hazard, truths)


@pytest.mark.parametrize(
    ("powers", "rtol", "right"),
    [
        ((-39, 17.69, -2), 1e-1, "0.1419708742637674"),
        ((-39, 17.694, -2), 1e-3, "0.1442738772998104"),
        ((-76.8, 35.04704, -4), 1e-4, "0.08964901818553912"),
        ((-20, 8.893442, -1), 1e-5, "0.1423446398100042"),
        ((-90, 38.04180890199598, -4), 1e-12, "0.1400589446508996"),
    ],
)
def test_two_orders_that_agree_on_a_peak_by_accident_are_not_believed(powers, rtol, right):
    """The right values are the reference's."""
    marker = {"name": "y", "sigma": 1, "random": "intercept"}
    marker["fixed"] = dict(zip(["intercept", "time", "time:time"], powers, strict=True))
    model = model_with(link("value", 1), markers=[marker], covariance=[[0.25]])
    cohort = cohort_of(0, visits=[(0, powers[0])])
    assert_right(NumericEngine(model, rtol).risk(cohort, np.array([10.0]), None), [right], rtol)
