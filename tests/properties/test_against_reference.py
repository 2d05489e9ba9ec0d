"""Every layer of the numeric engine against the reference, on generated models: the quick profile.

`python -m tests.properties.long_run` is the long one.
"""

import pytest
from hypothesis import HealthCheck, Phase, given, settings, target

from jointrisk.validation.generated.scenario import Scenario
from jointrisk.validation.generated.strategies import scenarios
from tests.properties.promises import TIGHT, examine
from tests.reference.helpers import CASES

QUICK_SPREAD = {2: 4.0, 3: 0.7, 4: 0.2}

# Shrinking would take minutes; the long profile does it on request.
quick = settings(
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate, Phase.target],
)


def check(scenario, **options):
    outcome = examine(scenario, **options)
    assert outcome.rows[TIGHT]
    assert outcome.broken() == []
    return outcome.strain()


def kept(folder):
    paths = sorted((CASES / folder).glob("*.json"))
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem)


@settings(quick, max_examples=30)
@given(scenarios())
def test_generated_models(scenario):
    target(check(scenario, most_spread=QUICK_SPREAD))


@settings(quick, max_examples=15)
@given(scenarios(most_effects=2, wild=True))
def test_generated_models_beyond_the_domain(scenario):
    target(check(scenario, most_spread=QUICK_SPREAD))


@settings(quick, max_examples=8)
@given(scenarios(most_effects=1, wide=True))
def test_generated_models_with_competing_events_or_counts(scenario):
    target(check(scenario, most_spread={1: 3.0}))


@settings(quick, max_examples=12)
@given(scenarios(most_effects=2, refined=True))
def test_generated_models_with_windows_strata_or_log_time(scenario):
    target(check(scenario, most_spread=QUICK_SPREAD))


@kept("shrunk")
def test_a_case_that_once_failed(path):
    check(Scenario.read(path))


@pytest.mark.slow
@kept("worst")
def test_a_worst_case_of_the_accuracy_table(path):
    check(Scenario.read(path))
