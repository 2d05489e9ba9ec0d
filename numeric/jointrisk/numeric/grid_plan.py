"""How many nodes each axis of the random effects gets, and the error that they leave.

Along an axis on which the log hazard has slope at most c, exp(-H) stays tame for imaginary parts d
up to π/(2c). With a past cumulative hazard that acts like ν, it grows by about cos(c d)^-ν on the
way. Both rules' errors follow from that growth: the trapezoid rule's through exp(-2π d / step),
and Gauss-Hermite's through n! / d^(2n). These are estimates, since ν is taken from averages.
"""

from dataclasses import dataclass
from math import lgamma
from typing import Self

import numpy as np

from jointrisk.cohort import Floats, Indices
from jointrisk.numeric.gauss import normal_rule
from jointrisk.numeric.panels import Mask
from jointrisk.numeric.rounding import UNDERFLOW

COUNTS = np.unique(np.round(2 ** np.arange(0, 16.1, 0.25))).astype(np.intp)
"""Few enough sizes that many patients share a grid's shape."""
_HERMITE_COUNTS = COUNTS[COUNTS <= 32]
_LOG_FACTORIALS = np.array([lgamma(n + 1) for n in range(_HERMITE_COUNTS[-1] + 1)])

_SAFETY = 8.0
"""Two aliases, each in the denominator and, up to 2.3 times as large, in the numerator."""

_MOST_WORK, _FALLBACK_WORK = 2e10, 5e8
"""Multiply-adds for a patient: to reach the tolerance, and for a rough answer where it cannot."""
_EXPONENTIAL_COST = 60
_MOST_TABLE_ENTRIES = 5e7
_LOOSEST = 1e-2

RIGHT_REACH = 300.0
"""The largest exponent that the axes after the first may add up to; see `grid_sums`."""


@dataclass(frozen=True)
class Shape:
    """What the error of a grid depends on, guessed before the sums and measured by them."""

    slope: Floats
    """(row, axis): the largest slope of the log hazard."""
    curvature: Floats
    """(row, axis): the second derivative of the past cumulative hazard, where the mass is."""
    strength: Floats
    """(row,): the steepest slope of the log of the risk."""
    narrowing: Floats
    """(row, axis): how much of the prior's width binary and count markers leave."""
    least_risk: Floats
    mass: Floats
    """The integral of the weights, over that of the normal density with the same peak."""

    def __getitem__(self, rows: Indices) -> Self:
        return type(self)(*(array[rows] for array in vars(self).values()))

    def rarity(self) -> Floats:
        return -np.log(np.maximum(self.least_risk, UNDERFLOW))

    def spans(self, extent: Floats) -> Floats:
        """Return how far each axis must go to lose no more than the prior has past `extent`."""
        narrowed = self.narrowing * (extent + self.strength + 0.5)[:, None]
        return np.minimum(extent[:, None], narrowed)


@dataclass(frozen=True)
class Cost:
    """What the sums do at each node of a grid."""

    time_nodes: int
    exponentials: int


@dataclass(frozen=True)
class Plan:
    """A rule for each row and axis. A row that no affordable grid serves has counts of 0."""

    counts: Indices
    hermite: Mask
    extent: Floats
    """(row,): in SDs of the prior."""
    spans: Floats
    """(row, axis): the trapezoid rule covers -span to span."""
    on_target: Mask

    def __getitem__(self, rows: Indices) -> Self:
        return type(self)(*(array[rows] for array in vars(self).values()))

    def axis(self, axis: int) -> tuple[Floats, Floats]:
        """Return (row, node) nodes and log weights for the normal density; counts are equal."""
        count, hermite = int(self.counts[0, axis]), self.hermite[:, axis]
        step = 2 * self.spans[:, axis, None] / count
        nodes = step * (np.arange(count) - (count - 1) / 2)
        log_weights = np.log(step / np.sqrt(2 * np.pi)) - nodes**2 / 2
        if hermite.any():
            nodes[hermite], log_weights[hermite] = normal_rule(count)
        return nodes, log_weights


def _log_errors(
    shape: Shape, extent: Floats, counts: Indices, degree: int
) -> tuple[Floats, Floats]:
    """Return the two rules' log errors for counts that broadcast to (row, axis, choice).

    The integrand is multiplied by a polynomial of this even degree.
    """
    slope = np.maximum(shape.slope, 1e-100)[..., None]
    nu = shape.curvature[..., None] / slope**2 + 1
    frequency = np.pi * counts / shape.spans(extent)[..., None]
    extent = extent[:, None, None]
    common = np.log(_SAFETY / shape.mass)[:, None, None]

    def growth(angle: Floats) -> Floats:
        log_growth: Floats = nu * np.log1p(np.tan(angle) ** 2) / 2
        return log_growth

    # Nearly the best depth, between its limits for a flat and for a steep hazard.
    depth = 1 / np.hypot((1 + nu * slope**2) / frequency, slope / (0.98 * np.pi / 2))
    aliasing = depth**2 / 2 + growth(slope * depth) - frequency * depth
    beyond_drift = np.maximum(extent - shape.strength[:, None, None], 0)
    tail = np.minimum(shape.rarity()[:, None, None] - extent**2 / 2, -(beyond_drift**2) / 2)
    trapezoid = np.logaddexp(aliasing, tail) + degree * np.log(extent)

    order = np.minimum(counts, _HERMITE_COUNTS[-1])
    spare = np.maximum(order - degree // 2, 0)
    angle = 1 / np.hypot(np.sqrt(nu / (2 * order)), 2 / np.pi)
    hermite = growth(angle) + _LOG_FACTORIALS[order] + 2 * spare * np.log(slope / angle)
    return trapezoid + common, np.where(counts > order, np.inf, hermite + common)


def grid_error(shape: Shape, plan: Plan, degree: int) -> Floats:
    """Return each row's relative error."""
    trapezoid, hermite = _log_errors(shape, plan.extent, plan.counts[..., None], degree)
    error: Floats = np.exp(np.where(plan.hermite, hermite[..., 0], trapezoid[..., 0])).sum(axis=1)
    return error


def _smallest(shape: Shape, target: float, degree: int) -> Plan:
    share = target / shape.slope.shape[1]
    tail = np.log(2 * _SAFETY / share / shape.mass) + degree * np.log(12)
    extent = np.minimum(np.sqrt(2 * (tail + shape.rarity())), np.sqrt(2 * tail) + shape.strength)
    trapezoid, hermite = _log_errors(shape, extent, COUNTS, degree)
    enough = np.minimum(trapezoid, hermite) <= np.log(share)
    choice = enough.argmax(axis=2)
    return Plan(
        np.where(enough.any(axis=2).all(axis=1, keepdims=True), COUNTS[choice], 0),
        np.take_along_axis(hermite <= trapezoid, choice[..., None], axis=2)[..., 0],
        extent,
        shape.spans(extent),
        np.ones(len(extent), dtype=bool),
    )


def _affordable(shape: Shape, plan: Plan, cost: Cost, most_work: float) -> Mask:
    nodes = plan.counts.prod(axis=1, dtype=float)
    work = nodes * (cost.time_nodes + _EXPONENTIAL_COST * cost.exponentials)
    table = np.maximum(plan.counts.max(axis=1), np.sqrt(nodes)) * cost.time_nodes
    reach = shape.slope[:, 1:].sum(axis=1) * np.maximum(plan.extent, 11)
    fits: Mask = (nodes > 0) & (work <= most_work) & (table <= _MOST_TABLE_ENTRIES)
    fits &= reach <= RIGHT_REACH
    return fits


def plan_grids(shape: Shape, cost: Cost, target: float, degree: int) -> Plan:
    """Return the smallest grids that meet the target, or else cheap ones that come nearest."""
    plan = _smallest(shape, target, degree)
    plan.on_target[:] = _affordable(shape, plan, cost, _MOST_WORK)
    rows = np.flatnonzero(~plan.on_target)
    while len(rows) and target < _LOOSEST:
        target = min(10 * target, _LOOSEST)
        budget = _FALLBACK_WORK if target < _LOOSEST else _MOST_WORK
        looser = _smallest(shape[rows], target, degree)
        plan.counts[rows], plan.hermite[rows] = looser.counts, looser.hermite
        plan.extent[rows], plan.spans[rows] = looser.extent, looser.spans
        rows = rows[~_affordable(shape[rows], looser, cost, budget)]
    plan.counts[rows] = 0
    return plan
