"""The bounds over the random effects, on plans so coarse that the true error shows."""

import math

import mpmath
import numpy as np
import pytest
from flint import arb, fmpq_mat

from jointrisk.reference.axes import Hermite, Strip, Trapezoid, plan_axis, tilted_mass
from jointrisk.reference.balls import Imprecise, exponentials, identity, product
from jointrisk.reference.grid import Envelope, Grid, Layout, plan_layout
from jointrisk.reference.segments import slope_bounds, substituted
from jointrisk.reference.time_rule import TimeRule
from jointrisk.reference.whitening import rotation, square_root
from tests.reference.helpers import segment_of, to_mpf, vector

FREE = Strip(arb(1e-9), arb(0))


def normal_average(function):
    return mpmath.quad(lambda x: mpmath.npdf(x) * function(x), [-14, -6, -2, 0, 2, 6, 14])


def weight(hazard, slope, x):
    """exp(-G), for a hazard that is constant in time."""
    return mpmath.exp(-hazard * (mpmath.expm1(slope * x) - slope * x))


def true_error(axis, function):
    nodes, weights = axis.nodes_and_weights()
    assert all(not abs(node) > axis.extent for node in nodes)
    assert len(nodes) == axis.count
    total = sum(to_mpf(w) * function(to_mpf(x)) for x, w in zip(nodes, weights, strict=True))
    return abs(total - normal_average(function))


@pytest.mark.parametrize("angle", [0.3, 1, 1.5])
def test_growth_is_the_weights_largest_size_on_the_line(angle):
    growth = to_mpf(Strip(arb(2), arb(3 * 4)).log_growth(arb(angle / 2)).exp())
    peak = -mpmath.log(mpmath.cos(angle)) / 2
    sizes = [abs(weight(3, 2, peak + step + 0.5j * angle)) for step in (-0.1, 0, 0.1)]
    assert abs(sizes[1] / growth - 1) < 1e-25
    assert sizes[0] < growth > sizes[2]


def test_no_bound_is_given_where_the_proof_stops():
    assert not Strip(arb(1), arb(1)).log_growth(arb(1.565)).is_finite()
    assert not Strip(arb(1), arb(1)).log_growth(arb(6)).is_finite()
    assert not Trapezoid(FREE, arb(1), arb(1), 2).unlisted(arb(3)).is_finite()


@pytest.mark.parametrize(
    ("hazard", "slope", "step"), [(1, 1, 1), (1, 1, 0.5), (0.2, 3, 0.3), (20, 0.5, 0.4)]
)
@pytest.mark.parametrize("tilt", [0, 1])
def test_trapezoid_error(hazard, slope, step, tilt):
    strip = Strip(arb(slope), arb(hazard * slope**2))
    axes = [
        Trapezoid(strip, arb(angle / slope), arb(step), int(12 / step))
        for angle in (0.9, 1.2, 1.45)
    ]
    bound = min(to_mpf(axis.error(arb(tilt))) for axis in axes)
    # The bound covers a tilt of either sign, and the weight is lopsided.
    error = max(
        true_error(axes[0], lambda x, c=c: weight(hazard, slope, x) * mpmath.exp(c * x))
        for c in {tilt, -tilt}
    )
    assert error < bound < 1000 * error


def test_trapezoid_bound_is_the_one_in_the_proof():
    bound = Trapezoid(Strip(arb(0.5), arb(0.75)), arb(2), arb(0.5), 30).error(arb(1.5))
    mass = normal_average(lambda x: mpmath.exp(1.5 * abs(x)))
    expected = 2 * mpmath.exp(2) * mpmath.cos(1) ** -3 * mass / mpmath.expm1(8 * mpmath.pi)
    assert abs(to_mpf(bound) / expected - 1) < 1e-25


def test_a_grids_bound_is_the_one_in_the_proof():
    axis, tilt = Trapezoid(FREE, arb(3), arb(1), 2), arb(0.5)
    terms = [mpmath.npdf(j) * mpmath.exp(abs(j) / 2) for j in range(-2, 3)]
    by_rule = sum(terms) + to_mpf(axis.unlisted(tilt))
    mass = max(by_rule, to_mpf(tilted_mass(tilt)))
    expected = 2 * mass * to_mpf(axis.error(tilt)) + by_rule**2 - sum(terms) ** 2
    bound = Grid(Layout([axis, axis], vector(0.5, 0.5), 9)).error(vector(0.5, 0.5))
    assert abs(to_mpf(bound) / expected - 1) < 1e-25


def test_trapezoid_error_is_sharp_for_the_normal_density():
    axis = Trapezoid(FREE, 2 * arb.pi() / 1.5, arb(1.5), 12)
    assert 1 < to_mpf(axis.error(arb(0))) / true_error(axis, lambda x: 1) < 1.000001


@pytest.mark.parametrize("tilt", [0, 2])
def test_the_tails(tilt):
    assert (
        abs(to_mpf(tilted_mass(arb(tilt))) - normal_average(lambda x: mpmath.exp(tilt * abs(x))))
        < 1e-25
    )
    step = mpmath.mpf(1) / 16
    tail = sum(
        2 * step * mpmath.npdf(j * step) * mpmath.exp(tilt * j * step) for j in range(65, 300)
    )
    assert tail < to_mpf(Trapezoid(FREE, arb(1), arb(step), 64).unlisted(arb(tilt))) < 1.2 * tail


@pytest.mark.parametrize("count", [1, 2, 3, 5])
@pytest.mark.parametrize("tilt", [0, 0.1])
def test_hermite_error(count, tilt):
    axis = Hermite(Strip(arb(0.1), arb(0.02)), arb(12), count)
    error = true_error(axis, lambda x: weight(2, 0.1, x) * mpmath.exp(-tilt * x))
    assert error < to_mpf(axis.error(arb(tilt))) < 1e4 * error
    assert axis.unlisted(arb(tilt)) == 0


def test_hermite_bound_is_the_one_in_the_proof():
    bound = Hermite(Strip(arb(0.125), arb(3 / 64)), arb(8), 4).error(arb(0.5))
    expected = 3 * mpmath.exp(4 + 0.125 + 2) * mpmath.cos(1) ** -3 * 24 / 8**8
    assert abs(to_mpf(bound) / expected - 1) < 1e-25


@pytest.mark.parametrize(
    ("slope", "curvature", "tilt", "kind", "most"),
    [
        (1e-30, 0, 1e-30, Hermite, 1),
        (0.01, 1e-4, 0.01, Hermite, 6),
        (0.1, 0.01, 0, Hermite, 12),
        (0.01, 0.2, 0, Hermite, 45),
        (0.3, 0.01, 0, Trapezoid, 33),
        (2, 1, 0, Trapezoid, 159),
        (2, 1, 2, Trapezoid, 195),
        (0.1, 100, 0, Trapezoid, 265),
    ],
)
def test_an_axis_is_planned_to_its_aim_without_waste(slope, curvature, tilt, kind, most):
    axis = plan_axis(Strip(arb(slope), arb(curvature)), arb(tilt), arb(40), arb(9))
    assert axis.error(arb(tilt)) < arb(-40).exp() * tilted_mass(arb(tilt))
    assert axis.unlisted(arb(tilt)) < arb(-40).exp() * tilted_mass(arb(tilt))
    assert (type(axis), axis.count <= most) == (kind, True)


@pytest.mark.parametrize(("step", "reach"), [(0.5, 3.5), (0.5, 5), (1.6, 9)])
@pytest.mark.parametrize("tilts", [(0, 0, 0), (0.5, -0.25, 0.01)])
def test_a_pruned_grid_errs_by_less_than_its_bound(step, reach, tilts):
    wide = Trapezoid(FREE, 2 * arb.pi() / step, arb(step), math.ceil(4.5 / step) + 1)
    sizes = abs(vector(*tilts))
    grid = Grid(Layout([wide, wide, Hermite(FREE, arb(50), 5)], sizes, reach))
    rule = TimeRule(vector(1, 2), np.array([vector(*tilts), -vector(*tilts)]), arb(0))
    total = sum(w @ f for w, f in zip(grid.products(grid.weights), grid.sums(rule), strict=True))
    error = abs(total / 3 - (sizes @ sizes / 2).exp())
    assert error < grid.error(sizes)
    # With a tilt the true error's aliases may cancel, and the bound's cannot.
    assert any(tilts) or grid.error(sizes) < 4 * error


def test_a_planned_grid_is_pruned_and_meets_each_aim():
    strips = [Strip(arb(slope), arb(0.1)) for slope in (1, 0.7, 0.5)]
    envelopes = [Envelope(arb(2), vector(0, 0, 0)), Envelope(arb(1e-50), vector(1, 0.5, 0))]
    aims = [arb(1e-6), arb(1e-59)]
    layout = plan_layout(strips, envelopes, aims)
    grid = Grid(layout)
    errors = [e.scale * grid.error(e.tilts) / aim for e, aim in zip(envelopes, aims, strict=True)]
    assert errors[0] < 1
    assert 0.05 < errors[1] < 1
    x, y, z = (np.concatenate(list(grid.coordinates(axis))) for axis in range(3))
    assert 0.8 < layout.node_count() / len(x) < 1.2
    rule = TimeRule(vector(1), vector(1, 2, 3)[None], arb(0))
    sums, direct = np.concatenate(list(grid.sums(rule))), exponentials(x + 2 * y + 3 * z)
    assert all(map(arb.overlaps, sums, direct))


def test_the_square_root_has_the_rank_of_a_singular_covariance():
    prior = fmpq_mat([[0, 0, 0, 0], [0, 4, 2, 2], [0, 2, 1, 1], [0, 2, 1, 3]])
    covariance = np.array(prior.tolist(), dtype=object) / 3
    root = square_root(covariance, prior)
    assert root.shape == (4, 2)
    assert all(abs(entry) < 1e-50 for entry in (product(root, root.T) - covariance).flat)
    with pytest.raises(Imprecise):
        square_root(np.array([[arb(1, 2)]]), fmpq_mat([[1]]))


@pytest.mark.parametrize(
    ("rows", "rank"),
    [
        ([[0, 1, 2, 3, -1], [0, 0.3, 0, -0.1, 0.7]], 2),
        ([[0, -1, 0, 0, 0]], 1),
        ([[0, 0, 0, 1, 0], [0, 0, 1e-25, 0, 0]], 2),
        ([[1, 0, 0, 0, 0]], 0),
    ],
)
def test_the_rotation_is_orthogonal_and_finds_the_rank(rows, rank):
    segment = segment_of(*rows)
    turn = rotation([segment])
    assert all(
        x.contains(0) and x.rad() < 1e-50 for x in (product(turn, turn.T) - identity(4)).flat
    )
    slopes = slope_bounds(substituted([segment], vector(0, 0, 0, 0), turn), 4)
    assert [bool(slope > 1e-50) for slope in slopes] == [axis < rank for axis in range(4)]
    assert all(slope > 0 for slope in slopes)
    assert rank < 2 or slopes[1] < slopes[0] / 5
