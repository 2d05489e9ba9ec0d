"""Binary and count markers, against plain sums."""

import mpmath
import numpy as np
import pytest
from flint import arb
from sympy import Rational, exp, log

from jointrisk.reference import ReferenceEngine, derive
from jointrisk.reference.axes import Strip
from jointrisk.reference.moments import Derivatives
from tests.reference.helpers import assert_holds, cohort_of, link, model_with, survivors_of, to_mpf

ONE = {"random": "intercept", "covariance": [[4]]}
HISTORIES = [
    ("bernoulli", [(0, 1), (1, 0), (2, 1)]),
    ("bernoulli", [(t / 4, 1) for t in range(8)]),
    ("poisson", [(0, 0), (2, 0)]),
    ("poisson", [(0, 2), (1, 5)]),
    ("poisson", [(0, 150), (2, 260)]),
]
each_history = pytest.mark.parametrize(("family", "visits"), HISTORIES)


def log_likelihood(family, visits, b, library=np):
    predictors = [(y, 0.5 + 0.2 * t + b) for t, y in visits]
    if family == "poisson":
        return sum(y * eta - library.exp(eta) for y, eta in predictors)
    return sum(y * eta - library.log(1 + library.exp(eta)) for y, eta in predictors)


def cumulative(t, b, library=np):
    return library.exp(0.25 + b / 2) * np.expm1(t / 10)


@each_history
def test_one_effect(family, visits):
    engine = ReferenceEngine(model_with(link("value", 0.5), family=family, **ONE), 8)
    cohort, b = cohort_of(2, visits=visits), np.arange(-20, 20, 0.01)
    for given, survived in [("history", 0), ("survival", 2)]:
        logs = log_likelihood(family, visits, b) - b**2 / 8 - cumulative(survived, b)
        weights, posterior = np.exp(logs - logs.max()), engine.posterior(cohort, given)
        assert_holds(posterior.mean, [np.average(b, weights=weights)], 8)
        assert_holds(posterior.covariance, [float(np.cov(b, aweights=weights, bias=True))], 8)
        assert abs(float(posterior.mode.value.item()) - b[logs.argmax()]) <= 0.005
    risk = np.average(-np.expm1(cumulative(2, b) - cumulative(3, b)), weights=weights)
    assert_holds(engine.risk(cohort, np.ones(1), None), [risk], 8)


@each_history
def test_the_strip_and_the_envelopes_lie_over_the_integrands(family, visits):
    model = model_with(link("value", 0.5), family=family, **ONE)
    survivors = survivors_of(model, cohort_of(2, visits=visits))
    scale, centre = to_mpf(survivors.axes[0, 0]), to_mpf(survivors.peak.point[0])
    strip = Strip(survivors.slopes[0], survivors.peak.stiffness[0].abs_upper())

    def potential(x):
        b = scale * (centre + x)
        return cumulative(2, b, mpmath) - log_likelihood(family, visits, b, mpmath)

    choices = Derivatives(survivors, with_pairs=False).envelopes
    for angle in (0, 0.8, 1.55):
        depth = (angle / strip.slope).mid()
        growth = to_mpf(strip.log_growth(depth).exp())
        for x in np.linspace(-4, 4, 17):
            z = mpmath.mpc(x, to_mpf(depth))
            weight = abs(mpmath.exp(potential(0) - potential(z) - centre * z))
            sizes = [weight, *[weight * abs(mpmath.diff(potential, z))] * 2]
            envelopes = [survivors.envelope(arb(1)), *(choice[0] for choice in choices)]
            for size, e in zip(sizes, envelopes, strict=True):
                assert size <= growth * to_mpf(e.scale * (e.tilts[0] * abs(x)).exp()) * (1 + 1e-12)


def test_a_binary_value_counts_as_a_hazard_of_mass_one_and_half_the_slope():
    model = model_with(family="bernoulli", **ONE)
    survivors = survivors_of(model, cohort_of(2, visits=[(0, 1), (1, 0), (2, 1)]))
    assert (float(survivors.slopes[0]), float(survivors.peak.stiffness[0])) == pytest.approx((1, 3))
    sloping = survivors_of(
        model_with(family="poisson", random="time", covariance=[[1]]),
        cohort_of(4, visits=[(1, 1), (4, 1)]),
    )
    assert float(sloping.slopes[0]) == pytest.approx(4)
    constant = 3 * (2 + 2 / np.cos(1.56))
    assert list(map(float, survivors.counts.gradient_sizes())) == pytest.approx([0, constant])


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        ("bernoulli", 3 - log(1 + exp(3))),
        ("poisson", 3 - exp(3)),
        ("gaussian", Rational(-25, 2)),
    ],
)
def test_the_derived_log_likelihood_of_a_1_where_the_predictor_is_3(family, expected):
    derivation = derive(model_with(family=family, **ONE))
    (b,) = derivation.notation.effects
    assert derivation.log_likelihood("y", 2.5, 1).subs(b, 2) == expected
