"""The stated errors cover the rounding of the data, however it falls."""

from dataclasses import replace

import mpmath
import numpy as np
import pytest

from jointrisk.numeric import NumericEngine
from jointrisk.validation.generated.scenario import Scenario
from tests.numeric.helpers import exactly
from tests.numeric.test_pins import SCENARIOS
from tests.properties.layers import ask, questions
from tests.properties.long_run import digest
from tests.reference.helpers import (
    WEIBULL,
    cohort_of,
    competing,
    constant,
    link,
    model_with,
    points_of,
)


def rounded_badly(scenario, half_ulp, direction):
    """Move the measurements, covariates and points by all that rounding could."""

    def moved(number):
        return number if isinstance(number, str) else number + abs(number) * half_ulp * direction()

    def visit(time, marker, value):
        return [time, marker, moved(value) if scenario.model.marker(marker).sigma else value]

    return replace(
        scenario,
        visits=[visit(*each) for each in scenario.visits],
        covariates={name: moved(value) for name, value in scenario.covariates.items()},
        points=[list(map(moved, point)) for point in scenario.points],
    )


@pytest.mark.parametrize("fields", SCENARIOS[::2], ids=digest)
def test_a_result_moves_by_less_than_its_stated_error(fields, coarse_eps):
    scenario, random = Scenario(**fields), np.random.default_rng(0)
    directions = (lambda: 1, lambda: random.choice([-1, 1]))
    others = [rounded_badly(scenario, coarse_eps / 2, direction) for direction in directions]
    for name, question in questions(scenario).items():
        found = ask(scenario, *question, rtol=1e-9)
        for other in others:
            change = (ask(other, *questions(other)[name], rtol=1e-9).value - found.value).abs()
            assert not (change > found.error).any(), name


def assert_held(found, truth):
    assert abs(exactly(found.value.flat[-1]) - truth) <= found.error.flat[-1] < 0.01 * truth


def test_the_roundings_of_many_covariates_may_line_up():
    values = dict(
        zip("abcdef", [1.066685, 1.070062, 1.014387, 1.000161, 1.040971, 1.05271], strict=True)
    )
    model = model_with(
        link("value", -1.07),
        baseline=constant(1),
        covariates={name: {"type": "number"} for name in values},
        fixed={},
        random=":".join(values),
        covariance=[[1]],
    )
    cohort = cohort_of(0, **{name: [value] for name, value in values.items()})
    found = NumericEngine(model).risk(cohort, np.ones(1), points_of([[68.60102]], [1], "survival"))
    assert_held(found, mpmath.exp(mpmath.fprod(map(exactly, [-1.07, 68.60102, *values.values()]))))


def test_a_plug_in_risk_carries_all_the_error_of_the_mean():
    marker = {"name": "y", "sigma": 1, "fixed": {"x": 1.03}, "random": "intercept"}
    death = {"name": "death", "baseline": constant(1e-3), "coefficients": {"x": -1.03}}
    model = model_with(
        covariance=[[1]],
        covariates={"x": {"type": "number"}},
        markers=[marker],
        events=[death | {"associations": [link("value", 1)]}],
    )
    cohort = cohort_of(0, visits=[(0, 1068.0095)], x=[1037.255])
    found = NumericEngine(model).plug_in_risk(cohort, np.ones(1), None, "mean", "history")
    mean = (exactly(1068.0095) - exactly(1.03) * exactly(1037.255)) / 2
    assert_held(found, -mpmath.expm1(-mpmath.exp(mean) / 1000))


def cancelling(pieces, baseline):
    """Where the piece is 1, the log hazard has x + b more."""
    step = {"type": "piecewise_polynomial", "breaks": [1], "coefficients": [pieces]}
    return model_with(
        link("value", 1),
        baseline=baseline,
        bases={"step": step},
        covariates={"x": {"type": "number"}},
        fixed={"step:x": 1},
        random="step",
        covariance=[[1]],
    )


CANCELLED = cohort_of(0, x=[134217728.1]), points_of([[-134217728.3]], [1], "survival")


def test_the_errors_of_many_slight_panels_add_up():
    numeric, (cohort, known) = NumericEngine(cancelling([[0], [1]], constant(1e-3))), CANCELLED
    found = numeric.risk(cohort, np.linspace(1, 2, 2001), known)
    assert_held(found, -mpmath.expm1(-(1 + mpmath.exp(exactly(-0.2))) / 1000))


def test_a_rivals_early_error_is_not_excused_by_its_later_hazard():
    steps = {"type": "piecewise_constant", "breaks": [1]}
    model = cancelling([[1], [0]], steps | {"rates": [3e-4, 1]})
    numeric = NumericEngine(competing(model, steps | {"rates": [1e-5, 0]}))
    cohort, known = CANCELLED
    both = exactly(3e-4) * mpmath.exp(exactly(-0.2)) + exactly(1e-5)
    truth = exactly(1e-5) / both * -mpmath.expm1(-both)
    assert_held(numeric.risk(cohort, np.array([2.0]), known), truth)


def test_a_time_below_the_normal_floats_has_few_digits():
    numeric = NumericEngine(model_with(baseline=WEIBULL | {"shape": 0.5}))
    found = numeric.hazards(cohort_of(0), np.zeros((1, 2)), np.array([1e-320]))
    root = mpmath.sqrt(exactly(1e-320))
    assert_held(found.hazard, 1 / root / 40)
    assert_held(found.cumulative_hazard, root / 20)
