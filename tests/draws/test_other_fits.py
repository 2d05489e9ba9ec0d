"""Draws that belong to another fit than the model."""

import pytest

from jointrisk.draws import read_draws
from jointrisk.errors import InputError, InputWarning
from tests.draws.support import draws_around
from tests.shell.support import BASE, MODEL, described


def test_the_same_columns_around_other_estimates_get_a_warning():
    per_decade = described(events__0__coefficients__age=0.1)
    with pytest.warns(InputWarning, match="age/0' is drawn between .* but is 0.01 in the model"):
        read_draws(MODEL, draws_around(per_decade, 20, spread=0.05))


def test_a_parameter_may_be_held_at_another_value(recwarn):
    held = draws_around(BASE, 20).assign(**{"/events/0/coefficients/age/0": 0.1})
    assert len(read_draws(MODEL, held)) == 20
    assert not recwarn


def test_several_unknown_parameters_are_not_taken_for_misspellings():
    other = described(
        events__0__baseline={"type": "piecewise_constant", "breaks": [1, 2], "rates": [1, 2, 3]}
    )
    with pytest.raises(InputError, match="and 2 more are not parameters of the model; check that"):
        read_draws(MODEL, draws_around(other, 3))
