"""Competing events, and binary and count markers: closed forms, plain sums and company."""

from dataclasses import replace

import mpmath
import numpy as np
import pytest

from jointrisk.engine import OK
from jointrisk.numeric import NumericEngine
from jointrisk.numeric.counts import narrowing
from jointrisk.numeric.potential import Potential
from jointrisk.numeric.rounding import TOO_STEEP
from jointrisk.reference import ReferenceEngine
from tests.numeric.helpers import assert_right, exactly
from tests.reference.helpers import (
    VISITS,
    WEIBULL,
    cohort_of,
    competing,
    constant,
    link,
    model_with,
    points_of,
)

ONE = {"random": "intercept", "covariance": [[4]], "fixed": {}}
KNOWN = points_of([[0, 0]], [1], "survival")


def averages(log_weight, functions, centre, sd):
    nodes = [centre + sd * mpmath.mpf(j) / 24 for j in range(-12 * 24, 12 * 24)]
    weights = [mpmath.exp(log_weight(b) - log_weight(centre)) for b in nodes]
    return [mpmath.fdot(weights, map(f, nodes)) / mpmath.fsum(weights) for f in functions]


@pytest.mark.parametrize("rates", [(0.1, 0.3, 0.2), (1e-50, 0.2, 1e-9), (1e7, 1e-3, 40)])
def test_constant_hazards_share_the_risk_in_proportion(rates):
    model = model_with(baseline=constant(rates[0]))
    model = competing(competing(model, constant(rates[1])), constant(rates[2]))
    total, horizons = sum(map(exactly, rates)), np.array([2, 0, 1e-9])
    truths = [
        [exactly(rate) / total * -mpmath.expm1(-total * exactly(h)) for h in horizons]
        for rate in rates
    ]
    for points in (KNOWN, None):
        assert_right(NumericEngine(model).risk(cohort_of(0), horizons, points), truths)


@pytest.mark.parametrize("landmark", [0, 1e-6, 1])
def test_two_weibull_powers(landmark):
    model = competing(model_with(baseline=WEIBULL | {"shape": 0.5}), WEIBULL | {"shape": 2})
    s = exactly(landmark)
    truths = [
        mpmath.quad(
            lambda u, k=k: k * u ** (k - 1) * mpmath.exp((s**0.5 + s**2 - u - u**4) / 20) / 20,
            [s**0.5, (s + 3) ** 0.5],
        )
        for k in (1, 4)
    ]
    assert_right(NumericEngine(model).risk(cohort_of(landmark), np.array([3.0]), KNOWN), truths)


def test_a_power_too_near_zero_is_refused():
    model = competing(model_with(baseline=WEIBULL | {"shape": 0.004}), WEIBULL | {"shape": 0.005})
    found = NumericEngine(model).risk(cohort_of(0), np.ones(1), KNOWN)
    assert set(found.status.flat) == {TOO_STEEP}


def test_an_event_that_comes_only_after_nearly_all_have_had_another():
    late = {"type": "piecewise_constant", "breaks": [2], "rates": [0, 1]}
    numeric = NumericEngine(
        competing(model_with(link("value", 0.05), **ONE, baseline=constant(20)), late)
    )

    def risk(b):
        hazard = 20 * mpmath.exp(b / 20)
        return mpmath.exp(-2 * hazard) * -mpmath.expm1(-hazard - 1) / (hazard + 1)

    found = numeric.risk(cohort_of(0), np.array([2.0, 3.0]), None)
    assert (found.value[0, 1, 0], found.error[0, 1, 0]) == (0, 0)
    (truth,) = averages(lambda b: -(b**2) / 8, [risk], -2, 2.5)
    assert abs(found.value[0, 1, 1] - truth) <= found.error[0, 1, 1] < 1e-11 * truth


def test_the_risks_and_survival_sum_to_one():
    bend = {"bases": {"bend": {"type": "linear_spline", "knots": [2.5]}}, "fixed": {"bend": 1}}
    model = model_with(link("average", 1, lag=0.5), baseline=WEIBULL, **bend)
    numeric = NumericEngine(competing(model, constant(0.2), link("slope", -2)))
    b, cohort = np.array([[0.3, -0.1]]), cohort_of(2)
    risks = numeric.risk(cohort, np.array([3.0]), points_of(b, [1], "survival"))
    start, end = numeric.hazards(cohort, b, np.array([2.0, 5.0])).survival.value.flat
    assert risks.value.sum() + end / start == pytest.approx(1, abs=1e-14)


@pytest.mark.parametrize(
    ("family", "values", "centre", "sd"),
    [
        ("bernoulli", [1, 0, 1], 0, 2),
        ("bernoulli", [1] * 30, 4, 2),
        ("poisson", [0, 0], -2, 2),
        ("poisson", [2, 5], 1, 1),
        ("poisson", [20_000, 20_300], 9.91, 0.01),
    ],
)
def test_one_effect(family, values, centre, sd):
    numeric = NumericEngine(model_with(link("value", -0.25), family=family, **ONE), 1e-11)
    cohort = cohort_of(2, visits=[(1, y) for y in values])

    def hazard(b):
        return mpmath.exp(-b / 4) / 10

    def given_history(b):
        psi = mpmath.exp(b) if family == "poisson" else mpmath.log1p(mpmath.exp(b))
        return sum(values) * b - len(values) * psi - b**2 / 8

    risk = averages(
        lambda b: given_history(b) - 2 * hazard(b),
        [lambda b: -mpmath.expm1(-hazard(b))],
        centre,
        sd,
    )
    assert_right(numeric.risk(cohort, np.ones(1), None), risk, 1e-11)
    mean, square = averages(given_history, [lambda b: b, lambda b: b**2], centre, sd)
    found = numeric.posterior(cohort, "history")
    assert_right(found.mean, [mean], 1e-11)
    assert abs(found.covariance.value.item() - square + mean**2) <= found.covariance.error.item()


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("level", [-3, 0, 4, 9])
def test_past_the_narrowed_span_a_weight_is_negligible(level, binary):
    direction = np.random.default_rng(level + 3).normal(size=(1, 3, 2))
    potential = Potential(np.full((1, 3), float(level)), direction, np.zeros((1, 3)), binary)
    tangent = potential.moments()[0][0] @ direction[0]
    span = 8 * narrowing([potential], np.array([8.0]), 2)[0]
    line = np.linspace(-1, 1, 201)
    edge = span * np.vstack(
        [
            np.column_stack(pair)
            for s in (-1, 1)
            for pair in ((line, s + 0 * line), (s + 0 * line, line))
        ]
    )
    many = potential[np.zeros(len(edge), dtype=int)]
    rise = (edge**2).sum(axis=1) / 2 + many.value(edge) - many.value(0 * edge) - edge @ tangent
    assert 32 - 1e-9 <= rise.min() < 100


@pytest.mark.parametrize("family", ["gaussian", "bernoulli", "poisson"])
def test_patients_keep_their_own_results_in_company(family):
    steps = {"type": "piecewise_constant", "breaks": [1, 2.5], "rates": [0.1, 0, 0.05]}
    model = model_with(link("value", 0.5), baseline=WEIBULL, family=family)
    numeric = NumericEngine(competing(model, steps, link("slope", -1)))
    visits = VISITS if family == "gaussian" else [(0.5, 1), (1.5, 0), (2, 1), (3, 1)]
    cohort, horizons = cohort_of(3, 0.25, 1.5, 2, 1.5, visits=visits), np.array([2.0, 0.5])
    together = numeric.risk(cohort, horizons, None)
    assert (together.status == OK).all()
    for row in range(len(cohort)):
        alone = numeric.risk(cohort.part(row, row + 1), horizons, None)
        assert (abs(together.value[row] - alone.value) <= together.error[row] + alone.error).all()


@pytest.mark.parametrize("rtol", [1e-12, 1e-6])
@pytest.mark.parametrize(("rate", "alpha", "early"), [(30, 0.1, 1e-8), (20, 0.2, 1e-3)])
def test_a_small_late_share_of_a_risk_gets_the_nodes_that_it_needs(rate, alpha, early, rtol):
    steps = {"type": "piecewise_constant", "breaks": [1], "rates": [early, 30]}
    model = model_with(link("value", alpha / 2), baseline=constant(rate), **ONE)
    found = NumericEngine(competing(model, steps), rtol).risk(cohort_of(0), np.array([2.0]), None)

    def risk(b):
        other = rate * mpmath.exp(exactly(alpha) * b / 2)
        first, second = (r / (r + other) * -mpmath.expm1(-r - other) for r in (exactly(early), 30))
        return first + mpmath.exp(-exactly(early) - other) * second

    (truth,) = averages(lambda b: -(b**2) / 8, [risk], 0, 2)
    assert abs(found.value[0, 1, 0] - truth) <= found.error[0, 1, 0] <= rtol * truth


def test_a_hazard_that_a_later_peak_dwarfs_still_counts_against_other_events():
    bend = {"type": "linear_spline", "knots": [1, 2]}
    steps = {"type": "piecewise_constant", "breaks": [1, 2, 3], "rates": [40, 1.4e-32, 0, 1.8e-10]}
    model = model_with(
        link("value", 1), baseline=steps, bases={"bend": bend}, fixed={"bend": [80, -80]}
    )
    late = {"type": "piecewise_constant", "breaks": [2], "rates": [0, 1]}
    found = NumericEngine(competing(model, late)).risk(cohort_of(0), np.array([4.0]), KNOWN)
    before = 40 + exactly(1.4e-32) * mpmath.expm1(80) / 80
    truth = mpmath.exp(-before) * -mpmath.expm1(-1)
    assert abs(found.value[0, 1, 0] - truth) <= found.error[0, 1, 0] < 1e-10 * truth


@pytest.mark.parametrize("visits", [1, 20])
def test_the_error_of_a_mode_allows_for_slow_convergence_under_huge_counts(visits):
    model = model_with(
        link("slope", 1),
        family="poisson",
        fixed={"intercept": 19.7},
        covariance=[[1, 0.1], [0.1, 0.5]],
    )
    question = cohort_of(10, visits=[(10, 1e9)] * visits), np.ones(1), None, "mode", "survival"
    found, truth = (
        e.plug_in_risk(*question) for e in (NumericEngine(model), ReferenceEngine(model, 17))
    )
    assert abs(found.value.item() - float(truth.value.item())) <= found.error.item() < 1e-8


@pytest.mark.parametrize("rtol", [0.1, 1e-3])
def test_the_long_tail_that_a_small_count_leaves_is_not_missed(rtol):
    markers = [
        {"name": name, "family": "poisson", "fixed": {"intercept": level}, "random": "intercept"}
        for name, level in (("x", 3), ("y", 0))
    ]
    baseline = {"type": "gompertz", "rate": 5.3e-14, "growth": -10.86}
    model = model_with(
        link("cumulative", -1.37),
        baseline=baseline,
        markers=markers,
        covariance=np.diag([9, 83.96]),
    )
    cohort = cohort_of(0, visits=[(0, 1)])
    cohort.visits["x"] = replace(cohort.visits["y"], value=np.array([100.0]))
    b = np.linspace(-120, 8, 20001)
    weight, growth = np.exp(b - np.exp(b) - b * b / 2 / 83.96), -10.86 - 1.37 * b
    right = weight @ -np.expm1(-5.3e-14 * np.expm1(growth) / growth) / weight.sum()
    assert_right(NumericEngine(model, rtol).risk(cohort, np.ones(1), None), [right], rtol)
