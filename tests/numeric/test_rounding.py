"""The stated errors cover the rounding of the data, however it falls."""

from dataclasses import replace

import numpy as np
import pytest

from jointrisk.validation.generated.scenario import Scenario
from tests.numeric.test_pins import SCENARIOS
from tests.properties.layers import ask, questions
from tests.properties.long_run import digest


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
