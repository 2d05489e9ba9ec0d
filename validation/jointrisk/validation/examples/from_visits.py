"""Our own example of a prediction from a patient's visits, through the posterior of b."""

from collections.abc import Callable
from functools import cache

import numpy as np

from jointrisk.engine import Engine
from jointrisk.validation.examples.independent import Real, compared, integral, mp, real
from jointrisk.validation.examples.readings import Reading, read
from jointrisk.validation.examples.running import Example, patients
from jointrisk.validation.models import one_marker_model
from jointrisk.validation.records import NumberResult

RATE, ALPHA, SIGMA, LANDMARK, HORIZON = 0.04, 0.7, 0.4, 1, 2
INTERCEPT, SLOPE = 1.0, 0.2
COVARIANCE = ((0.5, 0.05), (0.05, 0.25))
VISITS = ((0.0, 1.1), (0.5, 1.2), (1.0, 1.7))

_REACH = 14
"""Standard deviations to integrate over; the normal tails beyond hold less than 1e-43."""


def _layers(engine: Engine) -> dict[str, Reading]:
    patient, horizons = patients(1, LANDMARK, VISITS), np.array([HORIZON], dtype=float)
    history, survival = engine.posterior(patient, "history"), engine.posterior(patient, "survival")
    return {
        "mean-intercept": read(history.mean, 0, 0),
        "mean-slope": read(history.mean, 0, 1),
        "variance-intercept": read(history.covariance, 0, 0, 0),
        "covariance": read(history.covariance, 0, 0, 1),
        "variance-slope": read(history.covariance, 0, 1, 1),
        "updated-mean-slope": read(survival.mean, 0, 1),
        "risk": read(engine.risk(patient, horizons, None), 0, 0, 0),
        "plug-in": read(engine.plug_in_risk(patient, horizons, None, "mean", "survival"), 0, 0, 0),
    }


def _by_quadrature() -> dict[str, tuple[str, Real]]:
    """The hazard depends on b1 alone, so each average is one integral over its normal marginal."""
    design = mp.matrix([[1, real(time)] for time, _ in VISITS]) / real(SIGMA)
    residuals = mp.matrix([real(y) - real(INTERCEPT) - real(SLOPE) * real(t) for t, y in VISITS])
    prior = mp.matrix([[real(entry) for entry in row] for row in COVARIANCE])
    covariance = (prior**-1 + design.T * design) ** -1
    mean = covariance * design.T * residuals / real(SIGMA)
    spread = mp.sqrt(covariance[1, 1])

    def hazard(b1: Real) -> Real:
        return real(RATE) * mp.exp(real(ALPHA) * (real(SLOPE) + b1))

    def risk(b1: Real) -> Real:
        return 1 - mp.exp(-HORIZON * hazard(b1))

    @cache
    def surviving(b1: Real) -> Real:
        return mp.npdf(b1, mean[1], spread) * mp.exp(-LANDMARK * hazard(b1))

    def among_survivors(function: Callable[[Real], Real]) -> Real:
        points = [mean[1] + spread * z for z in mp.linspace(-_REACH, _REACH, 9)]
        return integral(lambda b1: function(b1) * surviving(b1), points) / integral(
            surviving, points
        )

    updated = among_survivors(lambda b1: b1)
    return {
        "mean-intercept": ("mean of b0 given the visits", mean[0]),
        "mean-slope": ("mean of b1 given the visits", mean[1]),
        "variance-intercept": ("variance of b0", covariance[0, 0]),
        "covariance": ("covariance of b0 and b1", covariance[0, 1]),
        "variance-slope": ("variance of b1", covariance[1, 1]),
        "updated-mean-slope": ("updated mean of b1", updated),
        "risk": ("risk", among_survivors(risk)),
        "plug-in": ("plug-in at the updated mean", risk(updated)),
    }


def _numbers(prefix: str) -> list[NumberResult]:
    model = one_marker_model(
        ["intercept", "time"],
        {"slope": ALPHA},
        {"type": "constant", "rate": RATE},
        fixed={"intercept": INTERCEPT, "time": SLOPE},
        covariance=COVARIANCE,
        sigma=SIGMA,
    )
    return compared(prefix, model, _layers, _by_quadrature())


EXAMPLE = Example(
    "from-visits",
    "ours",
    "A prediction from three visits",
    f"m = {INTERCEPT} + b0 + ({SLOPE} + b1) t; D = {COVARIANCE}; σ = {SIGMA}; h = {RATE} "
    f"exp({ALPHA} m') a year; visits (t, y) = {', '.join(map(str, VISITS))}; landmark {LANDMARK}, "
    f"horizon {HORIZON}.",
    _numbers,
)
