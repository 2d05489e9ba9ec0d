"""Averages over b given the history and survival: plan a grid, sum, check, and plan again."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from jointrisk.cohort import Floats, Indices, Mask
from jointrisk.numeric.axis_rules import Shape
from jointrisk.numeric.counts import fitted_covariance, narrowing
from jointrisk.numeric.grid_plan import Cost, Plan, plan_grids, shared_grids, vouched_error
from jointrisk.numeric.grid_sums import Sums, moment_sums, risk_sums
from jointrisk.numeric.survivors import Survivors

_MOST_ROUNDS = 5
_WIDEST_EXTENT = 12.0
"""In SDs of the prior, and before any drift."""

Adder = Callable[[Indices, Plan], Sums]
"""Sums over the grids of some rows."""


@dataclass(frozen=True)
class Averaged:
    values: Floats
    """(row, quantity, ...); NaN where no grid could be afforded."""
    error: Floats
    """(row,): the grid's error, relative for risks and absolute for moments of u."""
    over_budget: Mask


def average_risks(
    found: Survivors, target: float, add_up: Adder | None = None, exponentials: int = 0
) -> Averaged:
    """Return (row, horizon, event). Competing events bring their own sums, and their cost."""
    add_up = add_up or (lambda rows, plan: risk_sums(found[rows], plan))
    # The risk at the centre is nearly always less than twice the average.
    guess = found.central_risk() / 2
    return _average(found, add_up, exponentials, guess, found.least, target, 0)


def average_moments(found: Survivors, target: float) -> Averaged:
    def add_up(rows: Indices, plan: Plan) -> Sums:
        return moment_sums(found[rows], plan)

    rank = found.centre.shape[1]
    guess = np.zeros((len(found), rank + rank**2))
    return _average(found, add_up, 0, guess, lambda _: np.ones(len(found)), target, 2)


def _stiffness(found: Survivors) -> tuple[Floats, Floats, Floats]:
    """Return, as (row, axis), what limits the integrands off the real line.

    That is the largest slope of a log mass, the curvature of minus the log weight at the centre,
    and the most curvature that a unit of hazard_shift adds to it.
    """
    slopes = np.abs(found.direction).swapaxes(1, 2)
    parts = [(found.past_masses, slopes[:, found.past]), *(c.as_hazard() for c in found.counts)]
    central = np.sum([(mass[:, None] @ direction**2)[:, 0] for mass, direction in parts], axis=0)
    of_weight = np.abs(np.concatenate([direction for _, direction in parts], axis=1)).max(axis=1)
    slope = np.maximum(of_weight, slopes.max(axis=1))
    return slope, central, (slope if found.competing else of_weight) ** 2


def _average(
    found: Survivors,
    add_up: Adder,
    exponentials: int,
    guess: Floats,
    least_risk: Callable[[Floats], Floats],
    target: float,
    degree: int,
) -> Averaged:
    slope, central, per_shift = _stiffness(found)

    def curvature(hazard_shift: Floats) -> Floats:
        # The square stands for the tilt that a shifted hazard gives to the other axes.
        bent: Floats = central + per_shift * (hazard_shift * (1 + hazard_shift / 4))[:, None]
        return bent

    count, axes = slope.shape
    values, shift, strength = guess, np.full(count, 0.25), found.strength[:, -1]
    shape = Shape(
        slope=np.maximum(slope, 1e-100),
        curvature=curvature(shift),
        strength=strength,
        narrowing=narrowing(found.counts, _WIDEST_EXTENT + 2 * strength, axes),
        covariance=fitted_covariance(found.counts, count, axes),
        hazard=np.exp(found.log_mass).sum(axis=1),
        least_risk=least_risk(guess),
        mass=0.7 / np.sqrt((1 + central).prod(axis=1)),
    )
    visits = sum(counts.observed.shape[1] for counts in found.counts)
    cost = Cost(found.edges[-1], exponentials + len(found.edges) + visits)
    error, doubt, caution = np.full(count, np.inf), np.zeros(count), np.ones(count)
    values[:] = np.nan
    rows = np.flatnonzero(np.isfinite(shape.mass + strength + found.centre.sum(axis=1)))
    tried = rows
    for attempt in range(_MOST_ROUNDS):
        aim = target / 2 / 10**attempt
        plan = plan_grids(shape[rows], cost, aim, degree, caution[rows])
        if len(promising := np.flatnonzero(plan.aim < error[rows])) < len(rows):
            rows, plan = rows[promising], plan[promising]
        for members in shared_grids(plan, cost):
            own = rows[members]
            sums = add_up(own, plan[members])
            values[own], shift[own], doubt[own] = sums.averages, sums.hazard_shift, sums.doubt
            shape.mass[own] = np.minimum(sums.mass, 1)
        shape = replace(shape, curvature=curvature(shift), least_risk=least_risk(values))
        error[rows] = vouched_error(shape[rows], plan, degree) + doubt[rows]
        rows = rows[(error[rows] > target) & (plan.aim == aim)]
        if not len(rows):
            break
        # The digits that a rule gives grow a little slower than its nodes.
        shortfall = np.log(target / 4) / np.log(np.clip(doubt[rows], 1e-300, 0.1))
        caution[rows] *= np.where(
            shortfall > 1, np.minimum(shortfall**1.25 + (1 + attempt) / 16, 3), 1
        )
        caution[np.isinf(doubt)] = np.inf
    over_budget = np.zeros(count, dtype=bool)
    over_budget[tried] = error[tried] > target
    return Averaged(values, error, over_budget)
