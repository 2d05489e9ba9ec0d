"""Competing events, against closed forms and plain quadrature."""

import mpmath
import numpy as np
import pytest
from flint import arb, fmpq
from sympy import Integral

from jointrisk.errors import InputError
from jointrisk.reference import ReferenceEngine, derive
from jointrisk.reference import outer_rule as outer
from jointrisk.reference.balls import OutOfReach, exponentials
from jointrisk.reference.known_effects import incidences
from jointrisk.reference.outer_rule import OuterPanel, outer_rule
from jointrisk.reference.posterior_risk import Risks
from tests.reference.helpers import (
    VISITS,
    WEIBULL,
    assert_holds,
    cohort_of,
    competing,
    constant,
    entries,
    link,
    model_with,
    points_of,
    segment_of,
    survivors_of,
    to_mpf,
    vector,
)

ONE = {"random": "intercept", "covariance": [[1]], "fixed": {}}
KNOWN = points_of([[0, 0]], [1], "survival")
RIVALS = [segment_of([-1, 1], [0.5, 0.1], end=2), segment_of([0, -0.5], [-1, 0], end=2, event=1)]


def total_at(segments, x, t):
    """Return each hazard of RIVALS at a complex time, and their integral from 0."""
    a, b = (
        [to_mpf(s.coefficients[j, 0] + s.coefficients[j, 1] * x) for s in segments] for j in (0, 1)
    )
    hazards = [mpmath.exp(level + slope * t) for level, slope in zip(a, b, strict=True)]
    return hazards, sum(
        (h - mpmath.exp(c)) / slope for h, c, slope in zip(hazards, a, b, strict=True)
    )


@pytest.mark.parametrize(("first", "second"), [(0.1, 0.3), (1e-50, 0.2), (500, 1e-3)])
def test_constant_hazards_share_the_risk_in_proportion(first, second):
    model = competing(model_with(baseline=constant(first)), constant(second))
    rates, horizons = [mpmath.mpf(repr(rate)) for rate in (first, second)], [2, 0, 1e-9]
    truths = [
        [rate / sum(rates) * -mpmath.expm1(-sum(rates) * mpmath.mpf(repr(h))) for h in horizons]
        for rate in rates
    ]
    assert_holds(
        ReferenceEngine(model, 18).risk(cohort_of(1), np.array(horizons), KNOWN), truths, 18
    )


@pytest.mark.parametrize("landmark", [0, 1e-6, 1])
def test_two_weibull_powers(landmark):
    model = competing(model_with(baseline=WEIBULL | {"shape": 0.5}), WEIBULL | {"shape": 2})
    s = mpmath.mpf(repr(landmark))

    def incidence(hazard):
        def in_root_time(u):
            return hazard(u) * mpmath.exp((s**0.5 + s**2 - u - u**4) / 20) / 20

        return mpmath.quad(in_root_time, [s**0.5, (s + 3) ** 0.5])

    risks = ReferenceEngine(model, 12).risk(cohort_of(landmark), np.array([3.0]), KNOWN)
    assert_holds(risks, [incidence(lambda u: 1), incidence(lambda u: 4 * u**3)], 12)


def test_an_event_that_cannot_happen_yet_has_a_risk_of_exactly_zero():
    late = {"type": "piecewise_constant", "breaks": [2, 3], "rates": [0, 1, 0]}
    engine = ReferenceEngine(competing(model_with(link("value", 1), **ONE), late), 8)
    for points in (None, points_of([[0]], [1], "history")):
        _, _, _, before, during, after = entries(
            engine.risk(cohort_of(1), np.arange(1.0, 4), points)
        )
        assert before == (0, 0, "ok")
        assert 0.4 < during[0] == after[0] < 0.6


def test_the_posterior_counts_survival_from_every_event():
    model = competing(model_with(link("value", 1), **ONE), constant(0.3), link("value", -0.5))
    b = np.arange(-12, 12, 0.1)
    hazards = np.array([0.1 * np.exp(b), 0.3 * np.exp(-b / 2)])
    total = hazards.sum(axis=0)
    weights = np.exp(-(b**2) / 2 - sum((y - b) ** 2 for _, y in VISITS) / 0.32 - 2 * total)
    engine, cohort = ReferenceEngine(model, 9), cohort_of(2, visits=VISITS)
    risks = np.average(hazards / total * -np.expm1(-3 * total), axis=1, weights=weights)
    assert_holds(engine.risk(cohort, np.array([3.0]), None), risks, 9)
    assert_holds(engine.posterior(cohort, "survival").mean, [np.average(b, weights=weights)], 9)
    layers = engine.hazards(cohort, np.zeros((1, 1)), np.array([1.0, 2.0]))
    assert layers.cumulative_hazard.value.astype(float).tolist() == [[[0.1, 0.2], [0.3, 0.6]]]
    assert_holds(layers.survival, np.exp([-0.4, -0.8]), 9)


@pytest.mark.parametrize("bits", [3, 12, 40])
def test_a_coarse_rule_holds_the_incidences_throughout_its_box(bits):
    stops = outer_rule([RIVALS], vector(4), bits)
    for x in (-4, 0, 4):
        sums = (r.weights @ exponentials(r.slopes[:, 0] * x) for s in stops for r in s.rules)
        for event, ball in enumerate(incidences(stops, sums, 1, 2)):

            def density(t, x=x, event=event):
                hazards, cumulative = total_at(RIVALS, x, t)
                return hazards[event] * mpmath.exp(-cumulative)

            assert ball.contains(arb(mpmath.quad(density, [0, 0.25, 1, 2])))
            assert ball.rad() < 2.0 ** (8 - bits)


@pytest.mark.parametrize(("start", "end"), [(0, 0.5), (0.25, 0.5), (1, 1.5), (1.25, 2)])
@pytest.mark.parametrize("ellipse", [1.25, 2, 4])
def test_growth_bounds_survival_on_the_ellipse(start, end, ellipse):
    rows = [([-1, 1], [0.5, 0.1]), ([0, -0.5], [-1, 0])]
    panel = OuterPanel([segment_of(*r, start=start, end=end) for r in rows], fmpq(0), vector(4))
    turns = [ellipse * root for root in mpmath.unitroots(24)]
    times = [(start + end) / 2 + (end - start) / 4 * (w + 1 / w) for w in turns]
    largest = max(-total_at(RIVALS, x, t)[1].real for x in (-4, 0, 4) for t in times)
    assert largest <= to_mpf(panel.log_growth(arb(ellipse)))


def test_growth_is_the_one_in_the_proof():
    def growth(slope, origin, ellipse=2):
        panel = OuterPanel([segment_of([0], [slope], start=10, end=12)], origin, vector())
        return float(panel.log_growth(arb(ellipse)))

    # The half-axes are 1.25 and 0.75. From 3.75 back, the path's angle is 0.209.
    assert growth(1.81, fmpq(0)) == 0 < growth(1.82, fmpq(0))
    assert growth(0.5, fmpq(10)) == pytest.approx(np.exp(0.5 * 12.25))
    # From 1.3 back it is 1.127.
    assert growth(0.59, fmpq(97, 10)) == 0 < growth(0.6, fmpq(97, 10))


def test_a_panels_cumulative_hazard_is_bounded_from_both_sides():
    segments = [
        segment_of([1, 1], [2, 0], end=0.25, shape=0.5, rate=3),
        segment_of([0, 0], end=0.25),
    ]
    bounds = OuterPanel(segments, fmpq(0), vector(2)).integral_range()
    assert list(map(float, bounds)) == pytest.approx(1.5 * np.exp([-1, 3.5]) + 0.25)


def test_survival_beside_a_node_is_widened_by_the_hazard_between(monkeypatch):
    panel = OuterPanel([segment_of([0], end=8, rate=3)], fmpq(-99), vector())
    monkeypatch.setattr(outer, "gauss_legendre", lambda *_: ([arb(0.5, 2**-10)], None))
    ((time, slack, _),) = panel.gauss_nodes(1, arb(16))
    assert (time, float(slack)) == (6, pytest.approx(4 / (1 - 1 / 16) / 16**2 + 3 * 4 * 2**-10))


def test_nodes_are_spared_where_nobody_survives():
    model = competing(
        model_with(baseline=constant(1e30)), {"type": "gompertz", "rate": 1, "growth": 9}
    )
    assert_holds(ReferenceEngine(model, 20).risk(cohort_of(0), np.ones(1), KNOWN), [1, "1e-30"], 20)
    stops = outer_rule([[segment_of([70]), segment_of([0], [9], event=1)]], vector(), 60)
    assert len(stops) < 250


def test_the_envelope_allows_for_an_incidence_above_one_off_the_real_line():
    model = competing(model_with(link("value", 1), **ONE), constant(0.1), link("value", -1))
    flat, _ = Risks(survivors_of(model, cohort_of(0), 1), 2).envelopes
    assert [float(envelope.scale) for envelope in flat] == pytest.approx([1 / np.cos(1.56)] * 2)


def test_too_many_nodes_are_refused():
    rules = sum(len(stop.rules) for stop in outer_rule([RIVALS], vector(1), 10))
    assert outer_rule([RIVALS], vector(1), 10, most_rules=rules)
    with pytest.raises(OutOfReach):
        outer_rule([RIVALS], vector(1), 10, most_rules=rules - 1)


def test_many_bits_lower_the_limit_on_nodes():
    with pytest.raises(OutOfReach):
        outer_rule([RIVALS], vector(0), 5000)


def test_the_derived_incidence_is_the_engines():
    model = competing(model_with(link("value", 0.5), baseline=WEIBULL, **ONE), constant(0.3))
    derivation, points = derive(model), [[-1.0], [0.5]]
    risks = [derivation.risk(points, [1, 3], "history", 1, 2, event=e) for e in derivation.events]
    assert all(risk.has(Integral) for risk in risks)
    found = ReferenceEngine(model, 8).risk(
        cohort_of(1), np.array([2.0]), points_of(points, [1, 3], "history")
    )
    assert_holds(found, [str(risk.evalf(13)) for risk in risks], 8)
    with pytest.raises(InputError, match="name the event"):
        derivation.conditional_risk()
    with pytest.raises(InputError, match="ratio form is for one event"):
        derivation.risk(points, [1, 3], "history", form="ratio")
