"""Draws for the tests, and the model of each, written out without the code under test."""

from copy import deepcopy

import numpy as np
import pandas as pd
import pytest

from jointrisk import load_model
from jointrisk.draws import parameters_of

few_draws = pytest.mark.filterwarnings("ignore:.*too narrow")
some_parameters = pytest.mark.filterwarnings("ignore:.*without a column")


def draws_around(description, count, spread=0.1, seed=1):
    rng = np.random.default_rng(seed)
    parameters = parameters_of(load_model(description))
    factors = np.exp(spread * rng.normal(size=(count, len(parameters))))
    return pd.DataFrame(factors * list(parameters.values()), columns=list(parameters))


def each_description(description, draws):
    for row in draws.to_dict("records"):
        own = deepcopy(description)
        for pointer, value in row.items():
            steps = [int(step) if step.isdigit() else step for step in pointer.split("/")[1:]]
            _put(own, steps, value)
            if steps[0] == "random_covariance":
                _put(own, [steps[0], steps[2], steps[1]], value)
        yield own


def _put(node, steps, value):
    if len(steps) == 1 or (len(steps) == 2 and isinstance(node[steps[0]], int | float)):
        node[steps[0]] = value
    else:
        _put(node[steps[0]], steps[1:], value)
