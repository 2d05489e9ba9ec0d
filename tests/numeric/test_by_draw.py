"""Draws that are prepared as one give what each gives on its own."""

import numpy as np
import pytest

from jointrisk.draws.parameters import changed, changes_at, parameters_of, spellings
from jointrisk.engine import OK
from jointrisk.numeric import NumericEngine, engine
from jointrisk.numeric.variants import Variants
from jointrisk.reference import ReferenceEngine
from tests.reference.helpers import CONSTANT, WEIBULL, cohort_of, competing, link, model_with

HORIZONS = np.array([2, 0, 0.5])
SPLINE = {
    "type": "log_bspline",
    "knot_vector": [0.1] * 3 + [1.5] + [3] * 3,
    "degree": 2,
    "coefficients": [-3, -2, -2.5, -1],
    "below": "linear",
    "above": "constant",
}
BASELINES = {
    "constant": CONSTANT,
    "gompertz": {"type": "gompertz", "rate": 0.05, "growth": 0.2},
    "weibull": WEIBULL,
    "weibull around 1": WEIBULL | {"shape": 1},
    "weibull, steep at 0": WEIBULL | {"shape": 0.25},
    "piecewise": {"type": "piecewise_constant", "breaks": [1, 2], "rates": [0.1, 0, 0.2]},
    "spline": SPLINE,
    "log time": SPLINE | {"scale": "log_time", "below": "constant"},
}


def rich_model(baseline, **more):
    return model_with(
        link("value", 0.5, by="age"),
        link("slope", 0.8, lag=0.3),
        link("average", -0.3, window=1),
        baseline=baseline,
        covariates={"age": {"type": "number"}},
        bases={"bend": {"type": "linear_spline", "knots": [0.7]}},
        fixed={"intercept": 0.5, "time:age": 0.2, "bend": -0.1},
        **more,
    )


def drawn(model, count=5, only=""):
    random = np.random.default_rng(0)
    values = {name: value for name, value in parameters_of(model).items() if only in name}
    changes = changes_at([spellings(model)[name] for name in values])
    factors = np.exp(0.2 * random.normal(size=(count, len(values))))
    return [changed(model, changes, row) for row in (factors * list(values.values())).tolist()]


def patients(visits=((0, 0.0), (1, 1.0))):
    cohort = cohort_of(0, 1.2, 2, visits=visits, age=[1.0])
    cohort.covariates["age"][:, 0] = [0.8, 1.1, -0.4]
    return cohort


@pytest.fixture
def sets(monkeypatch):
    """How many models each preparation had."""
    sizes, prepare = [], engine.log_hazards
    monkeypatch.setattr(engine, "log_hazards", lambda v: sizes.append(len(v.models)) or prepare(v))
    return sizes


def assert_as_alone(draws, cohort, rtol):
    together = NumericEngine(draws[0], rtol).risk_by_draw(draws, cohort, HORIZONS)
    assert (together.status == OK).all()
    for index, draw in enumerate(draws):
        alone = NumericEngine(draw).risk(cohort, HORIZONS, None)
        off = np.abs(together.value[:, index] - alone.value)
        assert (off <= together.error[:, index] + alone.error).all()


@pytest.mark.parametrize("rtol", [1e-4, 1e-12])
@pytest.mark.parametrize("name", BASELINES)
def test_every_parameter_may_vary(name, rtol, sets):
    draws = drawn(rich_model(BASELINES[name]))
    NumericEngine(draws[0], rtol).risk_by_draw(draws, patients(), HORIZONS)
    assert sum(sets) == len(draws), "no draw needed a second try"
    assert max(sets) > 1 or name == "log time"
    assert_as_alone(draws, patients(), rtol)


@pytest.mark.parametrize("only", ["shape", "sigma", "covariance/0/0", "alpha", "fixed/bend"])
def test_the_rest_may_stay_fixed(only):
    assert_as_alone(drawn(rich_model(WEIBULL), only=only), patients(), 1e-12)


@pytest.mark.parametrize("family", ["gaussian", "bernoulli", "poisson"])
def test_competing_events_and_counts(family):
    model = competing(rich_model(WEIBULL, family=family), CONSTANT, link("value", -0.4))
    assert_as_alone(drawn(model, 3), patients(), 1e-6)


def test_covariances_of_different_ranks():
    covariances = [[[0, 0], [0, 0.04]], [[1, 0.06], [0.06, 0.04]], [[0, 0], [0, 0]]]
    assert_as_alone([rich_model(CONSTANT, covariance=c) for c in covariances], patients(), 1e-12)


def test_varying_shapes_against_the_reference():
    draws, cohort = drawn(model_with(link("value", 1), baseline=WEIBULL), 3), cohort_of(1)
    together = NumericEngine(draws[0]).risk_by_draw(draws, cohort, np.ones(1))
    exact = [ReferenceEngine(each, 17).risk(cohort, np.ones(1), None).value for each in draws]
    off = np.abs(together.value.ravel() - np.ravel(exact).astype(float))
    assert (off <= together.error.ravel()).all()


def test_a_draw_whose_terms_cancel_is_computed_again_on_its_own(sets):
    def cancelling(size):
        return model_with(link("value", size), link("value", 1 - size))

    draws = [cancelling(2), cancelling(1e6)]
    together = NumericEngine(draws[0]).risk_by_draw(draws, cohort_of(1), np.ones(1))
    assert sets == [2, 1]
    assert (together.status == OK).all()
    assert abs(np.diff(together.value.ravel())) <= together.error.sum()


def test_the_least_shape_may_be_exactly_one(sets):
    draws = [model_with(link("value", 1), baseline=WEIBULL | {"shape": k}) for k in (1, 1.3)]
    NumericEngine(draws[0]).risk_by_draw(draws, cohort_of(1), HORIZONS)
    assert sets == [2]
    assert_as_alone(draws, cohort_of(1), 1e-12)


def test_the_size_of_a_varying_power_covers_it_at_small_times():
    draws = [model_with(baseline=WEIBULL | {"shape": k}) for k in (1.2, 1.3)]
    (hazard,) = engine.log_hazards(Variants(draws))
    at = np.zeros(1, dtype=int), np.array([[1e-9, 0.5, 20]])
    assert (np.abs(hazard.functions(*at)) <= hazard.sizes(*at)).all()
