"""The events' risks and survival from them all sum to one, on generated models."""

from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jointrisk
from jointrisk.validation.generated.ranges import TAME, widened
from jointrisk.validation.generated.strategies import scenarios_within
from tests.properties.layers import ask
from tests.properties.test_against_reference import quick

COMPETING = replace(widened(TAME), competing_events=st.integers(1, 2), refinement_odds=2)
EPS = np.finfo(float).eps


def end_of(scenario):
    return float(Decimal(repr(scenario.landmark)) + Decimal(repr(scenario.horizons[0])))


def total(frame):
    """Return the sum of the values, and its error with that of summing floats."""
    value, error = float(frame.value.sum()), float(frame.error.sum())
    assert error < 1e-8 * max(1, value)
    return value, error + 4 * EPS * max(1, value)


def any_event(scenario, landmark, horizon, **options):
    window = {"landmark": landmark, "horizon": horizon}
    return total(ask(scenario, jointrisk.predict, window, **options))


@pytest.mark.parametrize("engine", [{}, {"engine": "reference", "digits": 12}], ids=str)
@settings(quick, max_examples=12)
@given(scenarios_within(COMPETING, 2, ()))
def test_at_a_known_b(engine, scenario):
    known = {"effects": scenario.points[0][1:], **engine}
    risk, error = any_event(scenario, scenario.landmark, scenario.horizons[0], **known)
    (before, early), (after, late) = (
        total(ask(scenario, jointrisk.layers, {"times": time, "quantities": "H"}, **known))
        for time in (scenario.landmark, end_of(scenario))
    )
    survival = np.exp(before - after)
    assert abs(risk + survival - 1) <= error + survival * np.expm1(early + late)


@settings(quick, max_examples=12)
@given(scenarios_within(COMPETING, 2, ()))
def test_over_the_posterior_what_the_risks_leave_is_a_survival_function(scenario):
    """To survive two windows is to survive the first and then, from its end, the second."""
    known = replace(scenario, visits=[v for v in scenario.visits if v[0] <= scenario.landmark])
    start, length = known.landmark, known.horizons[0]
    windows = (start, length), (end_of(known), length), (start, 2 * length)
    (first, second, both), errors = zip(*(any_event(known, *w) for w in windows), strict=True)
    assert abs((1 - first) * (1 - second) - (1 - both)) <= sum(errors)
