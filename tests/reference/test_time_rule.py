"""The bounds in time, on plans so coarse that the true error shows."""

import random

import mpmath
import pytest
from flint import arb, ctx, fmpq

from jointrisk.reference.balls import Imprecise, OutOfReach, exponentials, plus_minus
from jointrisk.reference.mode import find_peak, tangent
from jointrisk.reference.nodes import gauss_hermite, gauss_legendre, power_rule
from jointrisk.reference.segments import Expansion, slope_bounds
from jointrisk.reference.time_rule import Panel, TimeRule, time_rule
from tests.reference.helpers import no_counts, segment_of, to_mpf, vector

SEGMENTS = {
    "linear": segment_of([0.3, 0.5], [1, -0.8], start=1, end=3, rate=0.2),
    "cubic": segment_of([0, 1], [1, 0], [-2, 0.5], [1, -0.4], end=2),
    "pole": segment_of([0, 1], [0.2, 0], start=1.5, end=3, pole=(1, [1, -0.5])),
    "power from 0": segment_of([0, 0.2], [-1, 0.5], end=2, shape=0.05),
    "power near 0": segment_of([0, 0.2], [1, 0.5], start=1e-12, end=2, shape=0.3),
    "power away from 0": segment_of([0, 0.2], [0, 0.1], start=1, end=3, shape=0.2),
    "steep power": segment_of([0, 0.2], [-1, 0.5], start=1, end=2, shape=7.5),
}
each_segment = pytest.mark.parametrize("segment", SEGMENTS.values(), ids=SEGMENTS)


def exponent(segment, column, t):
    atoms = enumerate(segment.atoms)
    return sum(
        to_mpf(segment.coefficients[j, column]) * (t - to_mpf(arb(at))) ** p for j, (at, p) in atoms
    )


def integral(segment, x, power=0):
    """Integrate c(t)^power h(t | x) in u = t^shape, where it is smooth enough for mpmath."""
    start, end, rate, shape = (
        to_mpf(arb(n)) for n in (segment.start, segment.end, segment.rate, segment.shape)
    )

    def integrand(u):
        a, c = (exponent(segment, column, u ** (1 / shape)) for column in (0, 1))
        return c**power * mpmath.exp(a + c * x)

    return arb(rate * mpmath.quad(integrand, [start**shape, end**shape]))


def at(rule, x):
    return rule.weights @ exponentials(rule.slopes[:, 0] * x)


@pytest.mark.parametrize("count", [1, 2, 7, 30])
def test_rules_are_exact_up_to_their_degree(count):
    def check(rule, degrees, moment):
        nodes, weights = rule
        for degree in range(degrees):
            assert (weights @ nodes**degree).overlaps(arb(moment(degree)))
        assert all(weight.rel_accuracy_bits() > 180 for weight in weights)

    check(gauss_legendre(count, 192), 2 * count, lambda j: fmpq(2 * (1 - j % 2), j + 1))
    check(gauss_hermite(count, 192), 2 * count, lambda j: 0 if j % 2 else normal_moment(j))
    shape, start = fmpq(1, 20), arb(1) / 10
    rule = power_rule(shape, fmpq(1, 10), count, 192)
    check(rule, count, lambda j: (1 - start ** (j + shape)) / (j + shape))
    assert all(start < node < 1 for node in rule[0])


def normal_moment(degree):
    return 1 if degree == 0 else (degree - 1) * normal_moment(degree - 2)


@each_segment
@pytest.mark.parametrize("radius", [0.5, 1, 1.5])
def test_variation_bounds_the_exponent_on_a_disc(segment, radius):
    series = Expansion(segment, segment.start, segment.end)
    middle, half = to_mpf(arb(series.middle)), to_mpf(arb(series.half))
    for column, bound in enumerate(series.variation(arb(radius))):
        centre = exponent(segment, column, middle)
        assert abs(to_mpf(series.centre[column]) - centre) < 1e-25
        circle = (middle + radius * half * root for root in mpmath.unitroots(24))
        largest = max(abs(exponent(segment, column, t) - centre) for t in circle)
        assert largest - 1e-25 <= to_mpf(bound) <= 2 * largest


def test_variation_of_a_lone_pole_is_attained_and_ends_at_the_pole():
    series = Expansion(segment_of([0], pole=(1, [3])), fmpq(2), fmpq(4))
    assert series.variation(arb(1.5))[0].overlaps(arb(3) / 0.5 - arb(3) / 2)
    assert not series.variation(arb(2.5))[0].is_finite()


def test_wide_coefficients_ask_for_precision():
    segment = segment_of([0, 1])
    segment.coefficients[0, 0] = arb(0, 0.1)
    with pytest.raises(Imprecise):
        Expansion(segment, fmpq(0), fmpq(1))


@pytest.mark.parametrize(
    "segment",
    [*SEGMENTS.values(), segment_of([0, 1], start=1e-6, end=3, pole=(0, [0, -2e-6]))],
)
def test_slope_bound_is_tight(segment):
    (bound,) = slope_bounds([segment, segment_of([0, 0.01])], 1)
    times = mpmath.linspace(to_mpf(arb(segment.start)), to_mpf(arb(segment.end)), 200)
    largest = max(abs(exponent(segment, 1, t)) for t in times)
    assert largest - 1e-25 <= to_mpf(bound) <= 1.3 * largest


@each_segment
def test_a_coarse_panel_errs_by_less_than_its_bound(segment):
    panel = Panel(segment, segment.start, segment.end, vector(2))
    truths = {x: integral(segment, x) for x in (-2, 0, 2)}
    for bits in (2, 12):
        count, ellipse = panel.plan(bits)
        for nodes in (2, 4, int(count) + 1):
            times, weights, bound = panel.rule(nodes, ellipse)
            a, c = segment.exponents(times).T
            assert all(
                abs(weights @ exponentials(a + c * x) / h - 1) < bound for x, h in truths.items()
            )
        assert 2.0**-bits / 500 < bound < 2.0**-bits


@pytest.mark.parametrize(("start", "shape", "degree"), [(1, 1, 6), (1, 3, 6), (0, 0.1, 3)])
def test_a_panels_bound_is_the_one_in_the_proof(start, shape, degree):
    segment = segment_of([7, 9], [0.25, -0.5], start=start, end=start + 1, shape=shape)
    _, weights, bound = Panel(segment, segment.start, segment.end, vector(2)).rule(3, arb(4))

    def spread(radius):
        power = -(shape - 1) * mpmath.log(1 - mpmath.mpf(radius) / 3) if start else 0
        return (0.25 + 2 * 0.5) * radius / 2 + power

    sizes = to_mpf(abs(weights).sum() / weights.sum())
    expected = 2 * (1 + sizes) * mpmath.exp(spread(2.125) + spread(1)) / 4**degree / 0.75
    assert abs(to_mpf(bound) / expected - 1) < 1e-25


@each_segment
@pytest.mark.parametrize("bits", [4, 50])
def test_the_rule_holds_the_hazard_and_its_derivatives(segment, bits):
    slopes = slope_bounds([segment], 1)
    rule = time_rule([segment], 5 + 1 / slopes, bits)
    assert rule.error < 2.0**-bits
    assert len(rule.weights) < 2 * bits + 60
    for x in (-5, 5):
        assert at(rule, x).contains(integral(segment, x))
        assert at(rule.derivative(0, slopes[0]), x).contains(integral(segment, x, 1))
    here = tangent([segment], no_counts(1), vector(-1), slopes, bits)
    assert here.hazard.contains(integral(segment, -1))
    assert here.gradient[0].contains(integral(segment, -1, 1) - 1)
    assert here.curvature[0, 0].contains(integral(segment, -1, 2))
    assert here.curvature[0, 0].rad() < 2.0 ** (5 - bits) * here.hazard * slopes[0] ** 2


def test_cauchys_estimate_widens_the_derivatives():
    exact = TimeRule(vector(2), vector(0)[:, None], arb(0.5))
    assert exact.derivative(0, arb(3)).total().contains(plus_minus(12 * arb.const_e() / 2 * 0.999))
    flat = segment_of([0, 0], [1, 0])
    rule, here = (
        time_rule([flat], vector(1), 10),
        tangent([flat], no_counts(1), vector(0), vector(3), 10),
    )
    unit = rule.error * arb(2).exp() * rule.total()
    assert abs(here.gradient[0].rad() / (3 * unit) - 1) < 0.01
    assert abs(here.curvature[0, 0].rad() / (9 * unit) - 1) < 0.01


def test_a_share_is_bounded_over_the_box():
    segment = segment_of([1, 2], [-3, 0.5], end=4, shape=2)
    first, last = (Panel(segment, fmpq(t), fmpq(t + 1), vector(2)) for t in (0, 3))
    assert first < last
    # The middles are 3 apart, each panel varies by 2, and the masses of 2t are 7 and 1.
    assert last.share_of(first).overlaps(7 * arb(-9 + 3 + 2 + 2).exp())
    assert first.share_of(last).overlaps(arb(9 + 3 + 2 + 2).exp() / 7)


def test_the_panel_that_may_be_highest_comes_first():
    segment = segment_of([0], [-1], end=9)
    narrow, wide = (Panel(segment, fmpq(a), fmpq(b), vector()) for a, b in ((1, 2), (0, 8)))
    assert wide < narrow


@pytest.mark.parametrize("slope", [-1e9, -300, 300, 1e9])
def test_a_steep_hazard_costs_few_nodes(slope):
    rule = time_rule([segment_of([0, 1], [slope, 1])], vector(3), 30)
    assert len(rule.weights) < 200
    assert rule.error < 2.0**-29
    for x in (-3, 3):
        assert at(rule, x).contains(arb(x).exp() * arb(slope + x).expm1() / (slope + x))


def test_panels_that_are_left_out_count_in_the_error(monkeypatch):
    monkeypatch.setattr(Panel, "share_of", lambda *_: arb(2) ** -22)
    monkeypatch.setattr(Panel, "rule", lambda *_: (vector(0), vector(1), arb(2) ** -23))
    monkeypatch.setattr(Panel, "plan", lambda panel, _: (1 if 5 * panel.series.half < 1 else 99, 0))
    assert time_rule([segment_of([0], [1])], vector(), 10).error == arb(2) ** -23 * 5


def test_a_rule_that_may_be_half_too_small_holds_twice_its_sum(monkeypatch):
    monkeypatch.setattr(Panel, "rule", lambda *_: (vector(0), vector(1), arb(0.5)))
    assert time_rule([segment_of([0])], vector(), 10).total().contains(arb(1.999))
    assert plus_minus(arb(1, 1)).contains(arb(-2))


def test_too_many_panels_are_refused():
    with pytest.raises(OutOfReach):
        time_rule([segment_of([0, 0], [0, 1])], vector(1e9), 30)


def test_the_peak_is_enclosed_from_near_and_far():
    """With H = exp(a + c z), the peak is at -W(c² exp(a)) / c."""
    draw = random.Random(2)
    for level in (-90, -2, 3, 700, 20_000):
        c = draw.choice([-3, 0.25, 2])
        before, slopes = [segment_of([level, c])], vector(abs(c))
        with ctx.workprec(400):
            exact = -(arb(level).exp() * c**2).lambertw() / c
        assert tangent(before, no_counts(1), vector(0.5), slopes, 20).mode()[0].contains(exact)
        (mode,) = find_peak(before, no_counts(1), vector(0), slopes, 80).mode()
        assert mode.contains(exact)
        assert mode.rel_accuracy_bits() > 70


def test_the_modes_radius_is_the_gradients_length():
    here = tangent([], no_counts(2), vector(3, -4), vector(1, 1), 20)
    assert [round(float(entry.rad()), 6) for entry in here.mode()] == [5, 5]
    assert here.objective == 12.5
