"""The grid over the random effects, on hazards made up to strain it: no time integral."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import brentq

from jointrisk.numeric import averaging, grid_blocks, grid_plan, grid_sums
from jointrisk.numeric.averaging import average_moments, average_risks
from jointrisk.numeric.mode import find_mode
from jointrisk.numeric.potential import Potential
from jointrisk.numeric.survivors import Survivors

NODES = 2
"""Time nodes in the past and in each of two windows."""


def made_up(rows, rank, strongest, past_levels=(-30, -8, -3, -1, 1, 3)):
    random = np.random.default_rng(rank)
    slopes = random.normal(size=(rows, 3 * NODES, rank)) * (random.random((rows, 1, 1)) < 0.6)
    slopes += random.normal(size=(rows, 1, rank))
    slopes *= 10 ** random.uniform(-2.5, np.log10(strongest), (rows, 1, 1))
    slopes[..., 1:] *= 10 ** random.uniform(-2, 0, (rows, 1, rank - 1))
    slopes[:, :NODES] *= random.choice([1, 1, 0.3, 0.03, 3], (rows, 1, 1))
    levels = random.normal(size=(rows, 3 * NODES))
    levels[:, :NODES] += random.choice(past_levels, (rows, 1))
    levels[:, NODES:] += random.choice([-100, -30, -8, -3, -1, 1, 4], (rows, 1))
    return centred(levels, slopes)


def mode_of(levels, slopes, start, precision):
    return find_mode([Potential(levels, slopes, np.zeros_like(levels))], start, precision)


def centred(levels, slopes):
    start = np.zeros((len(levels), slopes.shape[2]))
    centre = mode_of(levels[:, :NODES], slopes[:, :NODES], start, 1e-2)
    axes = np.linalg.eigh(slopes.swapaxes(1, 2) @ slopes)[1][..., ::-1]
    levels = levels + (slopes @ centre[..., None])[..., 0]
    turned = (centre[:, None] @ axes)[:, 0]
    edges, one_event = np.arange(4) * NODES, np.ones((3 * NODES, 1), dtype=bool)
    return Survivors(levels, (slopes @ axes).swapaxes(1, 2), turned, axes, edges, one_event)


def plain_sums(found, row):
    """Return risks and moments from one fine, wide grid in two dimensions."""
    line = np.linspace(-13, 13, 261)
    u = np.stack(np.meshgrid(line, line), axis=-1).reshape(-1, 2)
    masses = np.exp(found.log_mass[row] + u @ found.direction[row])
    past, *windows = masses.reshape(len(u), 3, NODES).sum(axis=2).T
    weight = np.exp(-((u + found.centre[row]) ** 2).sum(axis=1) / 2 - past)
    weight /= weight.sum()
    risks = [(weight * -np.expm1(-ahead)).sum() for ahead in np.cumsum(windows, axis=0)]
    return risks, np.append(weight @ u, (u.T * weight) @ u)


@pytest.mark.parametrize("block", [2**15, 16])
def test_the_sums_match_a_plain_grid_in_blocks_of_any_size(block, monkeypatch):
    monkeypatch.setattr(grid_blocks, "_BLOCK", block)
    found = made_up(12, 2, 0.7)
    risks, moments = zip(*(plain_sums(found, row) for row in range(len(found))), strict=True)
    np.testing.assert_allclose(average_risks(found, 1e-13).values[..., 0], risks, rtol=2e-13)
    np.testing.assert_allclose(average_moments(found, 1e-13).values, moments, rtol=0, atol=2e-13)


@pytest.mark.parametrize(("rank", "rows", "strongest"), [(2, 400, 4), (3, 60, 1), (5, 12, 0.2)])
@pytest.mark.parametrize("average", [average_risks, average_moments])
def test_the_estimate_holds_and_is_not_uselessly_wide(average, rank, rows, strongest):
    found = made_up(rows, rank, strongest)
    exact = average(found, 1e-13).values
    for target in (1e-3, 1e-8):
        coarse = average(found, target)
        true = np.abs(coarse.values - exact) / (exact if average is average_risks else 1)
        # What the two results differ by through rounding alone is not the grid's error.
        strain = np.maximum(true.reshape(rows, -1).max(axis=1) - 2e-13, 0) / coarse.error
        assert not coarse.over_budget.any()
        assert coarse.error.max() <= target
        assert 1e-4 < strain.max() < 0.25


@pytest.fixture
def plans(monkeypatch):
    """Every plan made, in order."""
    made, plan_grids = [], averaging.plan_grids
    monkeypatch.setattr(averaging, "plan_grids", lambda *a: made.append(plan_grids(*a)) or made[-1])
    return made


def along_axes(*slopes, past=-3.0, ahead=-2.0):
    """One patient, whose time nodes each lean on one axis."""
    directions = np.resize(np.diag(slopes), (1, 3 * NODES, len(slopes)))
    return centred(np.array([[past] * NODES + [ahead] * 2 * NODES]), directions)


def test_an_axis_gets_nodes_by_its_strength_and_one_plan_is_enough(plans, monkeypatch):
    monkeypatch.setattr(grid_plan, "_STEEPEST_COMPARED", 0)
    average_risks(along_axes(1.0, 0.3, 0.05, 1e-9), 1e-12)
    (plan,) = plans
    assert plan.hermite.tolist() == [[False, False, True, True]]
    # The trapezoid rule needs a step of π² / (slope × 33) over ±8, and never more than 0.75.
    assert (np.array([54, 22, 5, 1]) <= plan.counts[0]).all()
    assert (plan.counts[0] <= np.array([76, 32, 7, 1])).all()


def test_a_plan_is_made_again_when_the_sums_show_that_it_guessed_wrong(plans, monkeypatch):
    found = centred(np.array([[-3.0] * NODES + [-60.0] * 2 * NODES]), np.tile([-7.0, 0], (1, 6, 1)))
    expected = average_risks(found, 1e-9).values
    monkeypatch.setattr(Survivors, "central_risk", lambda _: np.ones((1, 2, 1)))
    averaged = average_risks(found, 1e-9)
    assert len(plans) == 3
    assert averaged.error[0] <= 1e-9
    np.testing.assert_allclose(averaged.values, expected, rtol=1e-9)


def test_a_grid_that_is_too_large_gives_way_to_a_rough_one_that_says_so():
    found = along_axes(0.9, 0.8, 0.7, 0.6, 0.5, 0.4)
    rough, cheap = average_risks(found, 1e-13), average_risks(found, 1e-2)
    assert (rough.over_budget[0], cheap.over_budget[0]) == (True, False)
    assert 1e-13 < rough.error[0] <= 1e-2
    np.testing.assert_allclose(rough.values, cheap.values, rtol=cheap.error[0])


@pytest.mark.parametrize("slopes", [(1e5, 0.1), (60, 40), (9, 8, 7, 6, 5, 4)])
def test_there_is_no_value_where_even_a_rough_grid_is_out_of_reach(slopes):
    averaged = average_risks(along_axes(*slopes), 1e-12)
    assert np.isnan(averaged.values).all()
    assert (averaged.error[0], averaged.over_budget[0]) == (np.inf, True)


@pytest.mark.parametrize("level", [-40, 0, 5, 90])
def test_the_mode_is_found_from_far_away(level):
    slopes = np.array([[[3.0, 0.2], [2.0, -1.5], [0.1, 0.01]]])
    levels = np.array([[level, level - 2, -1.0]])
    for start in ([0, 0], [-60, 9]):
        (z,) = mode_of(levels, slopes, np.array([start], dtype=float), 1e-9)
        pull = np.exp(levels[0] + slopes[0] @ z) @ slopes[0]
        np.testing.assert_allclose(z, -pull, rtol=1e-12, atol=1e-15)


def test_a_mode_that_cannot_be_found_is_nan_and_harms_no_other():
    levels = np.array([[800.0], [600.0], [0.0]])
    modes = mode_of(levels, np.tile([1.0, 0.0], (3, 1, 1)), np.zeros((3, 2)), 1e-9)
    assert np.isnan(modes[:2]).all()
    np.testing.assert_allclose(modes[2], [-0.567143290409784, 0], rtol=1e-14)


def test_lines_are_compared_where_that_is_cheaper_and_agree_with_the_full_grid(plans, monkeypatch):
    found = along_axes(1.5, 0.5, 0.3, 0.2)
    compared = average_risks(found, 1e-10)
    lines = plans[-1].counts[0, 1:].prod()
    assert plans[-1].compared.tolist() == [[False, True, True, True]]
    monkeypatch.setattr(grid_plan, "_STEEPEST_COMPARED", 0)
    full = average_risks(found, 1e-12)
    assert lines < plans[-1].counts[0, 1:].prod() / 4
    np.testing.assert_allclose(compared.values, full.values, rtol=compared.error[0] + 1e-12)


def test_two_rules_that_agree_by_accident_are_caught_by_their_moments(monkeypatch):
    """The hazard's level is chosen so that both rules give the same wrong risk."""
    counts, coarse = np.array([[64, 4]]), np.array([[64, 3]])
    plan = grid_plan.Plan(
        counts, coarse, coarse < counts, np.array([9.0]), np.full((1, 2), 9.0), None, np.ones(1)
    )
    seen, doubt = [], grid_sums.relative_doubt
    monkeypatch.setattr(grid_sums, "relative_doubt", lambda sums: seen.append(sums) or doubt(sums))

    def at(level):
        slopes = np.array([[[2.0, 0]] * 2 + [[0, 1.0]] * 4])
        return centred(np.array([[-300.0] * 2 + [level] * 2 + [-300] * 2]), slopes)

    def turned(level):
        found = at(level)
        return replace(found, direction=found.axes @ found.direction)

    def difference(level):
        grid_sums.risk_sums(turned(level), plan)
        return seen[-1][0, 1, 1]

    level = brentq(difference, -1.5, 0)
    sums = grid_sums.risk_sums(turned(level), plan)
    wrong = abs(sums.averages[0, 0, 0] / plain_sums(at(level), 0)[0][0] - 1)
    assert abs(difference(level)) < 1e-10
    assert 1e-4 < wrong < sums.doubt[0]


def test_eight_axes_that_all_matter_get_an_honest_answer():
    """With one time node on each axis and no past, survival is a product of one-axis integrals."""
    slopes = np.array([1.2, 0.6, 0.5, 0.4, 0.3, 0.25, 0.2, 0.15])
    direction = np.hstack([np.zeros((8, 1)), np.diag(slopes)])[None]
    found = Survivors(
        np.array([[-np.inf] + [-3.0] * 8]),
        direction,
        np.zeros((1, 8)),
        np.eye(8)[None],
        np.array([0, 1, 9]),
        np.ones((9, 1), dtype=bool),
    )
    line = np.linspace(-12, 12, 481)
    density = np.exp(-(line**2) / 2)
    risk = 1 - np.prod(np.exp(-np.exp(np.outer(slopes, line) - 3)) @ density / density.sum())
    for target, reached in [(1e-4, True), (1e-14, False)]:
        averaged = average_risks(found, target)
        assert averaged.over_budget[0] != reached
        assert abs(averaged.values.item() / risk - 1) <= averaged.error[0] <= 1e-3


def test_small_groups_join_larger_grids_and_none_shrinks():
    counts = np.array([[64, 8], [54, 10], [64, 10], [4096, 10], [64, 23]])
    coarse = np.array([[64, 6], [54, 8], [64, 8], [4096, 8], [64, 23]])
    plan = grid_plan.Plan(counts.copy(), coarse.copy(), coarse < counts, *[None] * 4)
    groups = grid_plan.shared_grids(plan, grid_plan.Cost(50, 5))
    assert sorted(sorted(group.tolist()) for group in groups) == [[0, 1, 2], [3], [4]]
    assert plan.counts.tolist() == [[64, 10]] * 3 + counts[3:].tolist()
    assert plan.coarse.tolist() == [[64, 8]] * 3 + coarse[3:].tolist()
