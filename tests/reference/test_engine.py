"""The engine's contract at its edges: empty and singular models, limits and global state."""

import mpmath
import numpy as np
import pytest
from flint import arb, ctx

from jointrisk.cohort import Points
from jointrisk.engine import OK
from jointrisk.reference import ReferenceEngine, cubature, known_effects, posterior_risk
from jointrisk.reference.balls import OutOfReach
from jointrisk.reference.digits import OVER_PRECISION_LIMIT, OVER_WORK_LIMIT
from tests.reference.helpers import (
    CONSTANT,
    VISITS,
    assert_has_digits,
    assert_holds,
    assert_overlap,
    cohort_of,
    entries,
    link,
    model_with,
    points_of,
)

VALUE = link("value", 1)
MODEL = model_with(VALUE)
ONE = np.array([1.0])


@pytest.mark.parametrize(
    "random",
    [{"random": [], "covariance": []}, {"covariance": [[0, 0], [0, 0]]}],
    ids=["none", "zero"],
)
def test_without_variance_the_risk_is_gompertz(random):
    engine, cohort = ReferenceEngine(model_with(VALUE, **random), 20), cohort_of(2, visits=VISITS)
    risk = -mpmath.expm1((mpmath.exp("0.9") - mpmath.exp("1.1")) / 2)
    assert_holds(engine.risk(cohort, np.array([1.0, 0.0]), None), [risk, 0], 20)
    assert_holds(engine.plug_in_risk(cohort, ONE, None, "mean", "survival"), [risk], 20)
    size, covariance = engine.model.effect_count, engine.posterior(cohort, "survival").covariance
    assert covariance.value.tolist() == [[[0] * size] * size]


def test_a_singular_covariance_equals_the_smaller_model():
    line = {"line": {"type": "piecewise_polynomial", "breaks": [], "coefficients": [[[1, 0.2]]]}}
    singular = model_with(VALUE, covariance=[[1, 0.2], [0.2, 0.04]])
    smaller = model_with(VALUE, bases=line, random="line", covariance=[[1]])
    one, other = (
        ReferenceEngine(m).risk(cohort_of(2, visits=VISITS), ONE, None) for m in (singular, smaller)
    )
    assert_has_digits(one, 30)
    assert_overlap(one, other)


def test_axes_that_the_hazard_ignores_cost_nothing():
    knots = {"bends": {"type": "linear_spline", "knots": list(range(4, 12))}}
    wide = model_with(VALUE, bases=knots, random=["intercept", "bends"], covariance=np.eye(9) + 1)
    narrow = model_with(VALUE, random="intercept", covariance=[[2]])
    one, other = (
        ReferenceEngine(m, 40, 1e7).risk(cohort_of(2, visits=VISITS), ONE, None)
        for m in (wide, narrow)
    )
    assert_has_digits(one, 40)
    assert_overlap(one, other)


def test_survival_leaves_an_independent_effect_exactly_alone():
    baseline = {"type": "piecewise_constant", "breaks": [0.5], "rates": [1, 2]}
    model = model_with(link("slope", 1), baseline=baseline, covariance=[[3, 0], [0, 1]])
    posterior = ReferenceEngine(model, 12).posterior(cohort_of(1), "survival")
    for part in vars(posterior).values():
        assert_has_digits(part, 12)
        assert [error == 0 for error in part.error.flat] == [True] * (part.error.size - 1) + [False]
    assert posterior.covariance.value[0, 0].tolist() == [3, 0]


def test_a_hazard_that_ignores_b_cancels_however_large():
    model = model_with(
        link("cumulative", 1, lag=1),
        baseline={"type": "piecewise_constant", "breaks": [1], "rates": [1e300, 0.1]},
    )
    calm = model_with(link("cumulative", 1, lag=1))
    one, other = (ReferenceEngine(m, 12).risk(cohort_of(2), ONE, None) for m in (model, calm))
    assert entries(one) == entries(other)


def test_a_huge_hazard_that_barely_depends_on_b():
    model = model_with(link("value", 1e-20), baseline=CONSTANT | {"rate": 1e15})
    engine = ReferenceEngine(model, 10)
    assert_holds(engine.risk(cohort_of(2), np.array([1e-15]), None), [-mpmath.expm1(-1)], 10)
    assert_holds(engine.posterior(cohort_of(2), "survival").mean, ["-2.12e-5", "-2e-6"], 10)


def test_a_zero_rate_adds_no_risk():
    baseline = {"type": "piecewise_constant", "breaks": [3, 4, 5], "rates": [0, 1, 0, 1]}
    engine = ReferenceEngine(model_with(VALUE, baseline=baseline), 10)
    risks = entries(engine.risk(cohort_of(2), np.array([0, 1, 2, 3, 4.0]), None))
    assert risks[0] == risks[1] == (0, 0, OK)
    assert 0 < risks[2][0] == risks[3][0] < risks[4][0]
    assert entries(engine.risk(cohort_of(2), ONE, None)) == [(0, 0, OK)]


def test_each_patient_has_their_own_landmark_covariates_and_points():
    model = model_with(link("value", 0.5, by="age"), covariates={"age": {"type": "number"}})
    engine = ReferenceEngine(model, 8)
    cohort = cohort_of(0, 2, 0.5, visits=[*VISITS, (0.5, 0.7)], age=[1.0])
    cohort.covariates["age"][:, 0] = [1, 2, 3]
    effects = np.arange(10).reshape(5, 2) / 10
    points = Points(np.array([0, 1, 1, 2, 2]), np.arange(1.0, 6), effects, "history")
    horizons = np.array([2.0, 1.0, 2.0])
    for ask in (
        lambda c, p, b: engine.risk(c, horizons, None),
        lambda c, p, b: engine.risk(c, horizons, p),
        lambda c, p, b: engine.updated_weights(c, p),
        lambda c, p, b: engine.plug_in_risk(c, horizons, None, "mode", "history"),
        lambda c, p, b: engine.posterior(c, "survival").covariance,
        lambda c, p, b: engine.posterior(c, "history").mode,
        lambda c, p, b: engine.trajectories(c, b, horizons).value,
        lambda c, p, b: engine.hazards(c, b, horizons).survival,
        lambda c, p, b: engine.hazard_ratio(c, b, -b, horizons),
    ):
        alone = [
            ask(cohort.part(i, i + 1), points.part(i, i + 1), effects[i : i + 1]) for i in range(3)
        ]
        together = ask(cohort, points, effects[:3])
        assert together.value.tolist() == np.concatenate([one.value for one in alone]).tolist()
        assert len({str(one.value) for one in alone}) == 3


def test_plug_in_given_the_history_is_the_risk_at_the_gaussian_mean():
    engine, cohort = ReferenceEngine(MODEL, 10), cohort_of(2, visits=[(0, 1.66)])
    assert engine.posterior(cohort, "history").mode.value.astype(float).tolist() == [[1, 0.06]]
    at_mean = engine.risk(cohort, ONE, points_of([[1, 0.06]], [1], "survival"))
    for at in ("mean", "mode"):
        assert entries(engine.plug_in_risk(cohort, ONE, None, at, "history")) == entries(at_mean)


def questions(engine):
    cohort = cohort_of(2)
    return [
        engine.risk(cohort, np.array([1.0, 1.1]), None),
        engine.posterior(cohort, "survival").covariance,
        engine.plug_in_risk(cohort, ONE, None, "mean", "survival"),
    ]


def test_past_the_work_limit_the_enclosures_are_wider_but_hold():
    truths = questions(ReferenceEngine(MODEL, 20))
    for answer, truth in zip(questions(ReferenceEngine(MODEL, 20, 5e5)), truths, strict=True):
        assert set(answer.status.flat) == {OVER_WORK_LIMIT}
        assert all(1e-18 < error < 1e-5 for error in answer.error.flat)
        assert_overlap(answer, truth)


@pytest.mark.parametrize(
    "engine",
    [
        ReferenceEngine(MODEL, 20, 100),
        ReferenceEngine(model_with(VALUE, covariance=[[1e300, 0], [0, 1]])),
    ],
    ids=["no work allowed", "huge variance"],
)
def test_with_nothing_within_reach_nothing_is_claimed(engine):
    risk, covariance, plug_in = questions(engine)
    for value, error, status in entries(risk) + entries(plug_in):
        assert (value, error >= 0.5, status) == (0.5, True, OVER_WORK_LIMIT)
    assert {tuple(map(str, entry)) for entry in entries(covariance)} == {
        ("NaN", "Infinity", OVER_WORK_LIMIT)
    }


def test_a_probability_out_of_reach_still_lies_between_0_and_1(monkeypatch):
    def give_up(*_):
        raise OutOfReach

    monkeypatch.setattr(known_effects, "cumulative_hazards", give_up)
    engine, points = ReferenceEngine(MODEL), points_of([[0, 0], [1, 0]], [1, 1], "history")
    survival = engine.hazards(cohort_of(1), np.zeros((1, 2)), ONE).survival
    for computed in (survival, engine.updated_weights(cohort_of(1), points)):
        assert set(computed.value.flat) == {0.5}


@pytest.mark.parametrize(
    "centre",
    [
        (None, "mode", "survival"),
        (None, "mean", "history"),
        (points_of([[0, 0], [1, 0]], [1, 1], "history"), "mean", "history"),
    ],
)
def test_a_plug_in_risk_that_falls_short_is_tried_again(centre, monkeypatch):
    asked, risks = [], known_effects.averaged_risks

    def blurred_at_first(*arguments):
        asked.append(arguments[-1])
        return [risk + arb(0, 1e-4 * (len(asked) == 1)) for risk in risks(*arguments)]

    monkeypatch.setattr(known_effects, "averaged_risks", blurred_at_first)
    assert_has_digits(ReferenceEngine(MODEL, 8).plug_in_risk(cohort_of(1), ONE, *centre), 8)
    assert len(asked) == 2


def test_memory_is_limited_too(monkeypatch):
    monkeypatch.setattr(cubature, "MAX_TABLE_BYTES", 3e5)
    ((_, error, status),) = entries(ReferenceEngine(MODEL, 20).risk(cohort_of(2), ONE, None))
    assert (1e-18 < error < 1e-4, status) == (True, OVER_WORK_LIMIT)


def test_a_horizon_out_of_reach_spares_the_others():
    engine, horizons = ReferenceEngine(MODEL, 8, 2e6), np.array([1, 2, 3, 1e9, 1e200])
    risks = engine.risk(cohort_of(2), horizons, None)
    assert risks.status.ravel().tolist() == [OK] * 3 + [OVER_WORK_LIMIT] * 2
    assert (
        risks.value[..., :3].tolist()
        == engine.risk(cohort_of(2), horizons[:3], None).value.tolist()
    )


def test_horizons_on_a_second_grid_keep_their_own_values(monkeypatch):
    engine, horizons = ReferenceEngine(MODEL, 6), np.arange(1.0, 5)
    together, plan = engine.risk(cohort_of(2), horizons, None), posterior_risk._plan

    def two_at_most(*arguments):
        made = plan(*arguments)
        return made if len(arguments[-1]) <= 2 else made._replace(cubature=None)

    monkeypatch.setattr(posterior_risk, "_plan", two_at_most)
    assert engine.risk(cohort_of(2), horizons, None).value.tolist() == together.value.tolist()


def test_a_mean_that_is_zero_by_symmetry_is_enclosed_but_not_called_exact():
    centred = {"centred": {"type": "polynomial", "degree": 1, "center": 1}}
    model = model_with(VALUE, bases=centred, fixed={}, random="centred", covariance=[[1]])
    ((value, error, status),) = entries(
        ReferenceEngine(model, 5).posterior(cohort_of(2), "survival").mean
    )
    assert abs(value) <= error < 1e-30
    assert status == OVER_PRECISION_LIMIT


def test_global_precision_is_left_as_found(monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    with mpmath.workprec(20), ctx.workprec(10):
        for answer in questions(ReferenceEngine(MODEL, 8)):
            assert_has_digits(answer, 8)
        monkeypatch.setattr(cubature, "Grid", interrupt)
        with pytest.raises(KeyboardInterrupt):
            questions(ReferenceEngine(MODEL, 8))
        assert (mpmath.mp.prec, ctx.prec) == (20, 10)
