"""How many nodes each axis of the random effects gets.

A grid is a set of lines along the strongest axis. Summing along a line smooths what the other axes
see, so they need far fewer nodes than `axis_rules` can vouch for. Where that saves work, they get
two small Gauss-Hermite rules instead, and the difference between the two is their error.
"""

from dataclasses import dataclass
from itertools import pairwise
from math import prod
from typing import Any

import numpy as np

from jointrisk.cohort import Floats, Indices, Mask
from jointrisk.numeric.arrays import Arrays
from jointrisk.numeric.axis_rules import Shape, axis_errors, sufficient_rules

_COARSE = np.array([1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 20, 24, 28, 34, 40])
_FINE = np.array([2, 3, 4, 5, 6, 8, 9, 10, 13, 15, 18, 22, 26, 31, 36, 44, 52])
_STEEPEST_COMPARED = 1.4
"""On a steeper axis two small rules could both miss what lies far out."""

_MOST_WORK, _FALLBACK_WORK = 2e10, 5e8
"""Multiply-adds for a patient: to reach the tolerance, and for a rough answer where it cannot."""
_EXPONENTIAL_COST = 60
_MOST_PLACES, _MOST_TABLE_ENTRIES = 2**16, 5e7
_LOOSEST = 1e-2

_CALL_WORK = 2e6
"""What starting on one more shape of grid costs."""

FURTHEST_NODE = 13.5
"""Of the largest Gauss-Hermite rule."""
RIGHT_REACH = 300.0
"""The largest exponent that the axes after the first may add up to; see `grid_blocks`."""


@dataclass(frozen=True)
class Cost:
    """What the sums do at each node of a grid."""

    time_nodes: int
    exponentials: int

    def of(self, places: Any, lines: Any) -> Any:
        """Return the work for one row, in multiply-adds."""
        per_node = self.time_nodes + _EXPONENTIAL_COST * self.exponentials
        return (
            lines * places * per_node + (lines + places) * self.time_nodes * _EXPONENTIAL_COST / 2
        )


@dataclass(frozen=True)
class Plan(Arrays):
    """A rule for each row and axis. A row that no affordable grid serves has counts of 0."""

    counts: Indices
    coarse: Indices
    """Those of the grid to compare with; the same on an axis that `axis_rules` vouches for."""
    hermite: Mask
    extent: Floats
    """(row,): in SDs of the prior."""
    spans: Floats
    """(row, axis): the trapezoid rule covers -span to span."""
    covariance: Floats
    """What the compared rules are fitted to; see `Shape`."""
    aim: Floats
    """(row,): the target, or a looser one that is affordable."""

    @property
    def compared(self) -> Mask:
        return self.coarse < self.counts


def vouched_error(shape: Shape, plan: Plan, degree: int) -> Floats:
    """Return each row's relative error from the axes that are not compared."""
    errors = axis_errors(shape, plan.extent, plan.counts, plan.hermite, degree)
    error: Floats = np.where(plan.compared, 0, errors).sum(axis=1)
    return error


def _lines(counts: Indices, coarse: Indices) -> Floats:
    fine, other = (each[:, 1:].prod(axis=1, dtype=float) for each in (counts, coarse))
    lines: Floats = fine + other * (other < fine)
    return lines


def _guess(slope: Floats, hazard: Floats, caution: Floats) -> Floats:
    """Return the nodes that an e-fold of accuracy takes between lines. If wrong, it costs time."""
    # The first is for an exponential alone, and the second is fitted to ordinary models.
    at_least = np.sqrt(caution)[:, None] / (2 * np.log(4 / slope))
    level = 0.48 * caution * np.minimum(np.maximum(hazard, 0.01), 20) ** 0.06
    guess: Floats = np.maximum(at_least, level[:, None] * np.sqrt(slope) * (1 + slope / 6))
    return guess


def _smallest(shape: Shape, target: float, degree: int, caution: Floats) -> Plan:
    share = target / shape.slope.shape[1]
    extent, counts, hermite = sufficient_rules(shape, share, degree)
    sd = np.sqrt(np.diagonal(shape.covariance, axis1=1, axis2=2))
    slope = shape.slope * sd
    # Where counts narrow an axis, its tail may fall by only an e-fold for each fitted SD.
    steepest = _STEEPEST_COMPARED * (0.6 + 0.4 * sd**2)
    guess = -np.log(share) * _guess(slope, shape.hazard, caution)
    rung = np.searchsorted(_COARSE[:-1], guess + degree // 2)
    compared = (_FINE[rung] < counts) & (slope <= steepest) & (guess <= _COARSE[-1])
    compared[:, 0] = False
    fine, coarse = (np.where(compared, ladder[rung], counts) for ladder in (_FINE, _COARSE))
    # A comparison may have to be made again, so it has to be clearly cheaper.
    worth = (_lines(fine, coarse) < 0.8 * _lines(counts, counts))[:, None]
    return Plan(
        np.where(worth, fine, counts),
        np.where(worth, coarse, counts),
        hermite | (compared & worth),
        extent,
        shape.spans(extent),
        shape.covariance.copy(),
        np.full(len(extent), target),
    )


def _affordable(shape: Shape, plan: Plan, cost: Cost, most_work: float) -> Mask:
    places = plan.counts[:, 0]
    most_places = min(_MOST_PLACES, _MOST_TABLE_ENTRIES / cost.time_nodes)
    reach = shape.slope[:, 1:].sum(axis=1) * np.maximum(plan.extent, FURTHEST_NODE)
    fits: Mask = cost.of(places, _lines(plan.counts, plan.coarse)) <= most_work
    fits &= (reach <= RIGHT_REACH) & (places <= most_places)
    return fits


def plan_grids(shape: Shape, cost: Cost, target: float, degree: int, caution: Floats) -> Plan:
    """Return the smallest grids that meet the target, or else cheap ones that come nearest.

    `caution` multiplies each row's guess at the size of the rules to compare.
    """
    plan = _smallest(shape, target, degree, caution)
    rows = np.flatnonzero(~_affordable(shape, plan, cost, _MOST_WORK))
    while len(rows) and target < _LOOSEST:
        target = min(10 * target, _LOOSEST)
        budget = _FALLBACK_WORK if target < _LOOSEST else _MOST_WORK
        plan.overwrite(rows, looser := _smallest(shape[rows], target, degree, caution[rows]))
        rows = rows[~_affordable(shape[rows], looser, cost, budget)]
    plan.counts[rows], plan.aim[rows] = 0, np.inf
    return plan


def shared_grids(plan: Plan, cost: Cost) -> list[Indices]:
    """Group the rows by the shape of their grids, which grow in place to spare small groups."""
    if len(plan.counts) < 2:
        return [np.arange(1)] * len(plan.counts)
    axes = plan.counts.shape[1]
    kinds = (plan.hermite.astype(int) + plan.compared)[:, 1:]
    keys = np.column_stack([plan.counts, plan.coarse, kinds])
    order = np.lexsort([*keys[:, ::-1].T, *kinds.T])
    firsts = np.flatnonzero(np.diff(keys[order], axis=0, prepend=0).any(axis=1)).tolist()

    def work(key: list[int], rows: int) -> float:
        fine, coarse = prod(key[1:axes]), prod(key[axes + 1 : 2 * axes])
        return float(rows * cost.of(key[0], fine + coarse * (coarse < fine)) + _CALL_WORK)

    groups: list[tuple[list[int], int, int]] = []
    for start, stop in pairwise([*firsts, len(order)]):
        key = keys[order[start]].tolist()
        if groups and groups[-1][0][2 * axes :] == key[2 * axes :]:
            last, first, _ = groups[-1]
            joined = list(map(max, last, key))
            if work(joined, stop - first) < work(last, start - first) + work(key, stop - start):
                groups[-1] = joined, first, stop
                continue
        groups.append((key, start, stop))
    for key, start, stop in groups:
        plan.counts[order[start:stop]] = key[:axes]
        plan.coarse[order[start:stop]] = key[axes : 2 * axes]
    return [order[start:stop] for _, start, stop in groups]
