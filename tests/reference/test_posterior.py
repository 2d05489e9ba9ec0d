"""Averages over the posterior of b, against plain quadrature."""

from dataclasses import replace

import mpmath
import numpy as np
import pytest
from flint import arb

from jointrisk.reference import ReferenceEngine
from jointrisk.reference.cubature import Cubature, rough_sizes
from jointrisk.reference.moments import Derivatives
from jointrisk.reference.posterior_risk import Risks
from tests.reference.helpers import (
    VISITS,
    WEIBULL,
    assert_has_digits,
    assert_holds,
    assert_overlap,
    cohort_of,
    link,
    model_with,
    survivors_of,
    to_mpf,
    vector,
)

HORIZONS = np.array([1e-9, 2.0])


def one_effect(rate, alpha):
    """h = rate exp(alpha b), with b standard normal."""
    baseline = {"type": "constant", "rate": rate}
    return model_with(
        link("value", alpha), baseline=baseline, fixed={}, random="intercept", covariance=[[1]]
    )


class OneEffect:
    """Its posterior at landmark 1, by a fine trapezoid rule about the mode."""

    def __init__(self, rate, alpha):
        self.rate, self.alpha = mpmath.mpf(repr(rate)), mpmath.mpf(repr(alpha))
        self.mode = -mpmath.lambertw(self.rate * self.alpha**2) / self.alpha
        self.nodes = [self.mode + mpmath.mpf(j) / 64 for j in range(-23 * 64, 23 * 64)]
        self.weights = [mpmath.exp(-(b**2) / 2 - self.hazard(b)) for b in self.nodes]

    def hazard(self, b):
        return self.rate * mpmath.exp(self.alpha * b)

    def risks(self, b):
        return [-mpmath.expm1(-mpmath.mpf(repr(h)) * self.hazard(b)) for h in HORIZONS.tolist()]

    def average(self, values):
        return mpmath.fdot(self.weights, values) / mpmath.fsum(self.weights)


@pytest.mark.parametrize(
    ("rate", "alpha"), [(0.3, 1), (1e-200, 10), (0.1, -10), (1e-25, 9), (1e30, 1), (2000, 0.01)]
)
def test_one_effect(rate, alpha):
    exact = OneEffect(rate, alpha)
    engine, cohort = ReferenceEngine(one_effect(rate, alpha), 15), cohort_of(1)
    risks = [exact.average(values) for values in zip(*map(exact.risks, exact.nodes), strict=True)]
    assert_holds(engine.risk(cohort, HORIZONS, None), risks, 15)
    # Integrating by parts keeps the digits of a mean as small as 1e-177.
    tiny = -exact.alpha * exact.average(map(exact.hazard, exact.nodes))
    mean = tiny if rate < 1e-9 else exact.average(exact.nodes)
    posterior = engine.posterior(cohort, "survival")
    assert_holds(posterior.mean, [mean], 15)
    assert_holds(posterior.mode, [exact.mode], 15)
    assert_holds(posterior.covariance, [exact.average((b - mean) ** 2 for b in exact.nodes)], 15)
    for at, centre in [("mean", mean), ("mode", exact.mode)]:
        assert_holds(
            engine.plug_in_risk(cohort, HORIZONS, None, at, "survival"), exact.risks(centre), 15
        )


def test_two_effects_against_a_grid_in_float64():
    engine = ReferenceEngine(model_with(link("value", 0.9), link("slope", 2)), 9)
    cohort = cohort_of(2, visits=VISITS)
    b1, b2 = b = np.mgrid[-6:6:0.04, -2.0001:2:0.02].reshape(2, -1)
    prior = np.einsum("in,ij,jn->n", b, np.linalg.inv([[1, 0.06], [0.06, 0.04]]), b)
    misfit = sum((y - 0.5 - b1 - (0.2 + b2) * t) ** 2 for t, y in VISITS) / 0.16

    def cumulative(t):
        growth = 0.9 * (0.2 + b2)
        return 0.1 * np.exp(0.9 * (0.5 + b1) + 2 * (0.2 + b2)) * np.expm1(growth * t) / growth

    for given, survived in [("history", 0), ("survival", 2)]:
        weights = np.exp(-(prior + misfit) / 2 - cumulative(survived))
        posterior = engine.posterior(cohort, given)
        assert_holds(posterior.mean, np.average(b, axis=1, weights=weights), 9)
        assert_holds(posterior.covariance, np.cov(b, aweights=weights, bias=True), 9)
    risk = np.average(-np.expm1(cumulative(2) - cumulative(5)), weights=weights)
    assert_holds(engine.risk(cohort, np.array([3.0]), None), [risk], 9)


@pytest.mark.slow
def test_nested_mpmath_quadrature_where_time_has_no_closed_form():
    baseline = WEIBULL | {"shape": 0.5}
    model = model_with(
        link("cumulative", 0.5), baseline=baseline, random="intercept", covariance=[[1]]
    )

    def survival(end):
        def given(b):
            def in_root_time(u):
                return mpmath.exp(((b + 0.5) * u**2 + u**4 / 10) / 2) / 20

            return mpmath.npdf(b) * mpmath.exp(-mpmath.quad(in_root_time, [0, mpmath.sqrt(end)]))

        return mpmath.quad(given, mpmath.linspace(-12, 12, 9))

    risk = ReferenceEngine(model, 20).risk(cohort_of(1), np.array([2.0]), None)
    assert_holds(risk, [1 - survival(3) / survival(1)], 20)


@pytest.mark.parametrize("shape", [0.05, 2.5])
def test_enclosures_at_different_precisions_overlap(shape):
    bases = {"bend": {"type": "linear_spline", "knots": [0.001, 1]}}
    links = link("average", 1, lag=0.25), link("slope", -1)
    model = model_with(
        *links, baseline=WEIBULL | {"shape": shape}, bases=bases, fixed={"bend": [1, -1]}
    )
    cohort = cohort_of(1e-12, 1.5, visits=VISITS)
    answers = []
    for digits in (18, 1, 3, 8):
        engine = ReferenceEngine(model, digits)
        answers.append(
            [
                engine.risk(cohort, HORIZONS, None),
                *vars(engine.posterior(cohort, "survival")).values(),
            ]
        )
        for answer, finest in zip(answers[-1], answers[0], strict=True):
            assert_has_digits(answer, digits)
            assert_overlap(answer, finest)


def test_a_hundred_digits_at_rank_one():
    model, cohort = model_with(link("slope", 1), baseline=WEIBULL), cohort_of(2)
    fine, coarse = (ReferenceEngine(model, d).risk(cohort, HORIZONS, None) for d in (100, 90))
    assert_has_digits(fine, 100)
    assert_overlap(fine, coarse)


@pytest.mark.parametrize(("rate", "alpha"), [(0.5, 1), (1e-6, 2), (40, -0.125)])
def test_every_envelope_lies_over_its_integrand(rate, alpha):
    survivors = survivors_of(one_effect(rate, alpha), cohort_of(1), 1e-3, 4)
    slope, centre = to_mpf(survivors.axes[0, 0]) * alpha, to_mpf(survivors.peak.point[0])
    level = rate * mpmath.exp(slope * centre)
    risks, derivatives = Risks(survivors), Derivatives(survivors, with_pairs=True)
    assert risks.slopes[0] >= abs(alpha)
    choices = [*risks.envelopes, *derivatives.envelopes]
    closest = np.zeros((4, 2))
    for angle in (0, 0.8, 1.55):
        for x in np.linspace(-12, 12, 97) / abs(alpha):
            z = mpmath.mpc(x, angle / alpha)
            hazard = level * mpmath.exp(slope * z)
            weight = mpmath.exp(level - hazard - centre * z) * mpmath.cos(angle) ** level
            values = [[mpmath.expm1(-h * hazard) for h in (1e-3, 4)]] * 2
            values += [[slope * hazard, z * slope * hazard]] * 2
            for i, j in np.ndindex(closest.shape):
                bound = choices[i][j].scale * (choices[i][j].tilts[0] * abs(x)).exp()
                closest[i, j] = max(closest[i, j], abs(weight * values[i][j]) / to_mpf(bound))
    assert closest.max() <= 1
    assert closest[1, 0] > 0.9 < closest[3, 0]


def test_the_envelopes_of_the_moments_are_those_in_the_proof():
    survivors = survivors_of(model_with(link("value", 0.5), link("slope", 1)), cohort_of(2))
    (strong, weak), hazard = survivors.slopes.astype(float), float(survivors.peak.hazard)
    assert strong > 0.25 > weak
    flat, tilted = Derivatives(survivors, with_pairs=True).envelopes
    factors = np.array([strong, weak, 2, 8 * weak, 8 * strong])
    more = np.array([[0, 0], [0, 0], [0, weak], [0.25, 0], [0.25, 0]])
    for envelopes, scale, tilts in [
        (flat, (2 + hazard) / np.cos(1.56), more),
        (tilted, hazard, more + np.array([strong, weak])),
    ]:
        assert [float(e.scale) for e in envelopes] == pytest.approx(scale * factors, rel=1e-5)
        assert np.array([e.tilts for e in envelopes], dtype=float) == pytest.approx(tilts, abs=1e-4)
        assert (envelopes[0].tilts >= survivors.envelope(arb(1)).tilts).all()


def test_an_envelopes_tilt_is_the_gradients_plus_its_own():
    survivors = survivors_of(one_effect(0.3, 1), cohort_of(1))
    survivors.peak = replace(survivors.peak, gradient=vector(-2))
    assert float(survivors.envelope(arb(1), vector(3)).tilts[0]) == pytest.approx(5)


def test_a_coarse_grid_is_widened_by_its_error():
    exact = OneEffect(0.3, 1)
    truth = exact.average(exact.risks(b)[1] for b in exact.nodes)
    risks = Risks(survivors_of(one_effect(0.3, 1), cohort_of(1), 2))
    # A size far too large makes the grid coarse and leaves the time rule fine.
    cubature = Cubature(risks, vector(1), 40, 1e9)
    cubature._layout = Cubature(risks, vector(1), 6, 1e9)._layout
    (average,) = cubature.averages()
    error = abs(to_mpf(average) - truth)
    assert 1e-9 < error < to_mpf(average.rad()) < 2**-6


def test_sizes_are_measured_only_when_the_guess_may_be_far_too_small():
    mild = Risks(survivors_of(one_effect(1e-30, 1), cohort_of(1), 1))
    assert rough_sizes(mild, vector(1e-33), 1e9)[0] == 1e-33
    strong = Risks(survivors_of(one_effect(1e-40, 8), cohort_of(1), 1))
    size = rough_sizes(strong, vector(1e-40), 1e9)[0]
    assert 0.1 < float(size) / (1e-40 * np.exp(32)) < 1
    assert rough_sizes(strong, vector(1e-40), 10)[0] == 1e-40
