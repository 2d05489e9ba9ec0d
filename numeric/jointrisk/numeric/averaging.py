"""Averages over b given the history and survival: plan a grid, sum, check, and plan again."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.numeric.grid_plan import Plan, Shape, grid_error, plan_grids
from jointrisk.numeric.grid_sums import Sums, moment_sums, risk_sums
from jointrisk.numeric.panels import Mask
from jointrisk.numeric.survivors import Survivors

_MOST_ROUNDS = 4


@dataclass(frozen=True)
class Averaged:
    values: Floats
    """(row, quantity); NaN where no grid could be afforded."""
    error: Floats
    """(row,): the grid's error, relative for risks and absolute for moments of u."""
    over_budget: Mask


def average_risks(found: Survivors, target: float) -> Averaged:
    # The risk at the centre is nearly always less than twice the average.
    guess = found.central_risk() / 2
    return _average(found, risk_sums, guess, lambda risks: _least_risk(found, risks), target, 0)


def average_moments(found: Survivors, target: float) -> Averaged:
    rank = found.centre.shape[1]
    guess = np.zeros((len(found), rank + rank**2))
    return _average(found, moment_sums, guess, lambda _: np.ones(len(found)), target, 2)


def at_risk(found: Survivors) -> Mask:
    """Return (row, horizon): False where the hazard is 0 all the way, and so is the risk."""
    used = np.logical_or.reduceat(~np.isneginf(found.log_mass), found.edges[:-1], axis=1)
    return np.logical_or.accumulate(used[:, 1:], axis=1)


def _least_risk(found: Survivors, risks: Floats) -> Floats:
    least: Floats = np.where(at_risk(found), risks, 1).min(axis=1)
    return least


def _average(
    found: Survivors,
    add_up: Callable[[Survivors, Plan], Sums],
    guess: Floats,
    least_risk: Callable[[Floats], Floats],
    target: float,
    degree: int,
) -> Averaged:
    past = found.direction[..., found.past] ** 2
    central = (past @ found.past_masses()[..., None])[..., 0]
    past_slope = past.max(axis=2)

    def curvature(hazard_shift: Floats) -> Floats:
        # The square stands for the tilt that a shifted hazard gives to the other axes.
        bent: Floats = central + past_slope * (hazard_shift * (1 + hazard_shift / 4))[:, None]
        return bent

    values, shift = guess, np.full(len(found), 0.25)
    shape = Shape(
        slope=np.abs(found.direction).max(axis=2),
        curvature=curvature(shift),
        strength=found.strength()[:, -1],
        least_risk=least_risk(guess),
        mass=0.7 / np.sqrt((1 + central).prod(axis=1)),
    )
    error, over_budget = np.full(len(found), np.inf), np.zeros(len(found), dtype=bool)
    values[:] = np.nan
    rows = np.flatnonzero(np.isfinite(shape.mass + shape.strength + found.centre.sum(axis=1)))
    for attempt in range(_MOST_ROUNDS):
        plan = plan_grids(shape[rows], found.edges, target / 2 / 10**attempt, degree)
        over_budget[rows] = ~plan.on_target
        served = np.flatnonzero(plan.counts[:, 0])
        rows, plan = rows[served], plan[served]
        grids, grid_of = np.unique(plan.counts, axis=0, return_inverse=True)
        for grid in range(len(grids)):
            members = np.flatnonzero(grid_of == grid)
            sums = add_up(found[rows[members]], plan[members])
            values[rows[members]], shift[rows[members]] = sums.averages, sums.hazard_shift
            shape.mass[rows[members]] = np.minimum(sums.mass, 1)
        shape = replace(shape, curvature=curvature(shift), least_risk=least_risk(values))
        error[rows] = grid_error(shape[rows], plan, degree)
        rows = rows[(error[rows] > target) & plan.on_target]
        if not len(rows):
            break
    over_budget[rows] = True
    return Averaged(values, error, over_budget)
