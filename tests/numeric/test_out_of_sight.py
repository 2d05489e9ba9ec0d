"""Mass that lies where the first nodes are not, and rules that agree though both are wrong."""

import mpmath
import numpy as np
import pytest

from jointrisk.engine import OK
from jointrisk.model import load_model
from jointrisk.numeric import NumericEngine, grid_blocks
from jointrisk.numeric.hazard import log_hazards
from jointrisk.numeric.history import Measurements
from jointrisk.numeric.late_parts import late_parts
from jointrisk.numeric.panels import Panels
from jointrisk.numeric.subjects import Subjects
from jointrisk.numeric.variants import Variants
from tests.numeric.helpers import assert_right, exactly
from tests.reference.helpers import cohort_of, constant, link, points_of

KNOWN = points_of([[0, 0]], [1], "survival")


def steps(*rates):
    return {"type": "piecewise_constant", "breaks": list(range(1, len(rates))), "rates": rates}


def weibull(shape):
    return {"type": "weibull", "shape": shape, "rate": 1}


def event(baseline, *pieces, slopes=(0, 0), term="{}"):
    """Piece i of the log hazard's polynomial holds from t = i. b is two standard normals."""
    return baseline, pieces or [[0]], slopes, term


def model_of(*events):
    markers = [{"name": name, "sigma": 1, "fixed": {}, "random": "intercept"} for name in "yx"]
    bases, described = {}, []
    for index, (baseline, pieces, slopes, term) in enumerate(events):
        name, twin = f"p{index}", f"q{index}"
        columns = {"breaks": list(range(len(pieces))), "coefficients": [[[0], *pieces]]}
        bases[name] = bases[twin] = {"type": "piecewise_polynomial", **columns}
        fixed = {term.format(name, twin): 1}
        markers.append({"name": f"m{index}", "sigma": 1, "fixed": fixed, "random": []})
        alphas = zip(("y", "x", f"m{index}"), (*slopes, 1), strict=True)
        links = [link("value", alpha, marker=marker) for marker, alpha in alphas]
        described.append({"name": f"e{index}", "baseline": baseline, "associations": links})
    parts = {"markers": markers, "bases": bases, "events": described}
    return load_model({"format": 1, "random_covariance": np.eye(2), **parts})


def at_zero(model):
    cohort = cohort_of(0)
    cohort.visits.update({marker.name: cohort.visits["y"] for marker in model.markers})
    return cohort


def last_risk(model, horizon, rtol, points=None):
    found = NumericEngine(model, rtol).risk(at_zero(model), np.array([horizon]), points)
    return found.rearranged(lambda array: array[:, -1])


def first_draw(draws, horizon, rtol):
    numeric = NumericEngine(draws[0], rtol)
    found = numeric.risk_by_draw(draws, at_zero(draws[0]), np.array([horizon]))
    return found.rearranged(lambda array: array[:, 0])


def polynomial(powers, t):
    return mpmath.polyval(list(map(exactly, powers[::-1])), t)


NEAR_ONE = [0, 0.9, 0.99, 0.999, 1]


def test_a_steep_rise_at_the_end_of_a_panel_is_not_ignored():
    model = model_of(event(constant(1), [-3000, *[0] * 11, 3000], [0, -36000]))
    rise = mpmath.quad(lambda t: mpmath.exp(3000 * (t**12 - 1)), NEAR_ONE)
    truth = -mpmath.expm1(mpmath.expm1(-36) / 36000 - rise)
    assert_right(last_risk(model, 1.001, 1e-3), [truth], 1e-3)


def test_nor_is_one_that_the_nodes_for_varying_shapes_keep_away_from():
    draws = [model_of(event(weibull(k), [-1000, 1000], [0, -1000])) for k in (0.25, 0.3)]
    cuts = [*NEAR_ONE[1:], 1.01, 1.1]
    whole = mpmath.quad(lambda t: t**-0.75 / 4 * mpmath.exp(-1000 * abs(t - 1)), cuts)
    assert_right(first_draw(draws, 2, 1e-3), [-mpmath.expm1(-whole)], 1e-3)


def test_nor_an_early_peak_under_a_high_power_of_t():
    model = model_of(event(weibull(30), [0, -3000], [-190]))
    truth = 30 * mpmath.gammainc(30, 0, 3000) / 3000**30
    truth += mpmath.exp(-190) * (exactly(1.001) ** 30 - 1)
    assert_right(last_risk(model, 1.001, 1e-9, KNOWN), [truth], 1e-9)


@pytest.mark.parametrize("rtol", [0.1, 3e-3])
def test_a_high_degree_under_varying_shapes_is_measured_by_high_orders(rtol):
    power = [*[0] * 12, 0.3]
    draws = [model_of(event(weibull(k), power, term="{}:{}")) for k in (0.25, 0.26)]
    whole = mpmath.quad(lambda y: mpmath.exp(exactly(0.09) * y**96), NEAR_ONE)
    assert_right(first_draw(draws, 1, rtol), [-mpmath.expm1(-whole)], rtol)


@pytest.mark.parametrize("centre", [0.33988408593292063, 0.40209149119557785, 0.45])
def test_a_peak_counts_if_nobody_is_left_for_the_greater_one_after_it(centre):
    """At the first two centres, orders 12 and 16 agree on the peak."""
    peak, rate = [-90 - 200 * centre**2, 400 * centre, -200], float(np.exp(-2))
    model = model_of(event(steps(rate, 200, 0)), event(steps(1, 0, 1), peak, [0]))
    truth = mpmath.quad(
        lambda t: mpmath.exp(90 + polynomial(peak, t) - exactly(rate) * t), [0, centre, 1]
    )
    assert_right(last_risk(model, 3, 1e-12, KNOWN), [truth * mpmath.exp(-90)])


@pytest.mark.parametrize(
    ("rival", "own", "right"),
    [
        (
            [-0.2684985645612712, 12.395577182071627, -10.479582722960512],
            [-10.496279582200803, 22.74885338010024, -34.930581192924194],
            "2.901225291370474e-8",
        ),
        (
            [-1.948922595191707, 7.041088753589612],
            [-27.59140942524161, 50.93211018214902, -31.15455390429838],
            "4.923607804397290e-9",
        ),
    ],
)
def test_two_orders_that_agree_on_an_incidence_by_accident_are_not_believed(rival, own, right):
    """The right values are the reference's."""
    model = model_of(event(steps(8, 1), [0], rival), event(steps(0, 1), [0], own))
    assert_right(last_risk(model, 2, 1e-6), [right], 1e-6)


def two_steps(events):
    """Return the last event's risk by time 2, for (first rate, slopes); the second rates are 1."""
    u = np.arange(-24, 24, 0.08)
    weight = np.outer(*[np.exp(-(u**2) / 2)] * 2)
    relative = np.array([np.exp(a * u[:, None] + b * u) for _, (a, b) in events])
    early = relative * np.array([rate for rate, _ in events])[:, None, None]
    first, second = (h[-1] / h.sum(0) * -np.expm1(-h.sum(0)) for h in (early, relative))
    return (weight * (first + np.exp(-early.sum(0)) * second)).sum() / weight.sum()


@pytest.mark.parametrize(
    ("events", "rtol"),
    [
        ([(280, (0, 0.64)), (3.5e-8, (0.73, 0))], 1e-3),
        ([(100, (0, 0.11)), (1.1e-28, (0.18, -0.04))], 1e-3),
        ([(490, (0, 0.29)), (1.9e-33, (0.57, 0.014))], 0.1),
        ([(120, (0.15, 0)), (4.1e-21, (-0.11, 0))], 1e-6),
        ([(670, (0.12, 0)), (1.1e-89, (0, 0))], 1e-10),
        ([(110, (0, 0.089)), (0.39, (0, -0.089)), (7.8e-29, (0.17, 0))], 1e-6),
        ([(1500, (0.26, 0)), (0, (0, 0))], 0.1),
    ],
)
def test_late_events_come_from_a_far_tail_of_b(events, rtol):
    model = model_of(*(event(steps(rate, 1), slopes=slopes) for rate, slopes in events))
    assert_right(last_risk(model, 2, rtol), [two_steps(events)], rtol)


@pytest.mark.parametrize("slope", [0, 0.3, 1])
def test_what_is_left_out_of_a_late_risk_is_overstated_but_not_by_much(slope):
    events = [(40, (slope, 0)), (0, (0, 0.5))]
    model = model_of(*(event(steps(rate, 1), slopes=slopes) for rate, slopes in events))
    variants, cohort = Variants([model]), at_zero(model)
    hazards = log_hazards(variants)
    rows = Subjects.uncertain(hazards[0], cohort, Measurements(variants).history(cohort))
    panels = Panels.covering(hazards[0], rows.landmark, np.array([2.0]), past=False)[1:]
    late = late_parts(hazards, panels, rows, np.array([[[np.inf, 1]]]), 1)
    assert 1 <= late.left_out.item() / two_steps(events) < 10
    assert late.depth.item() == 0


def test_a_flat_draw_does_not_take_a_steep_ones_number_of_gauss_nodes(monkeypatch):
    orders, rule = [], grid_blocks.normal_rule
    monkeypatch.setattr(grid_blocks, "normal_rule", lambda n: orders.append(n) or rule(n))
    draws = [model_of(event(constant(0.1), slopes=(slope, 0))) for slope in (1e-3, 20)]
    found = first_draw(draws, 2, 1e-12)
    alone = last_risk(draws[0], 2, 1e-12)
    assert max(orders) == 32
    assert found.status.item() == OK
    assert abs(found.value.item() - alone.value.item()) <= found.error.item()
