"""The nodes of a planned grid and the survivors' weights at them, a block of lines at a time.

The exponential of the log hazard is a factor for the place along a line times a factor for the
line, so the cumulative hazard at every node is one matrix product. Rows share a grid's shape.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import prod

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.numeric.axis_rules import MOST_HERMITE
from jointrisk.numeric.gauss import normal_rule
from jointrisk.numeric.grid_plan import RIGHT_REACH, Plan
from jointrisk.numeric.potential import Potential
from jointrisk.numeric.survivors import Survivors

_BLOCK = 2**15
"""Nodes at a time: few enough to stay in the processor's cache."""
_LEAST_LINES, _MOST_LINES = 16, 1024

_SATURATED = RIGHT_REACH + 80
"""Past this exponent along a line survival is exactly 0 in float64, whatever the line's factor."""

_SPARE = 10
"""How many e-folds below the target a narrowed rule keeps its misfit to the normal density."""

_Sizes = tuple[int, ...]


@dataclass(frozen=True)
class Block:
    rows: slice
    along: Floats
    """(row, place): u on the first axis."""
    lines: Floats
    """(row, line, axis): u on the others, and 0 on the first."""
    shares: Floats
    """(line, kind). The first kind is 1 on the grid's own lines and 0 on the coarse grid's. The
    second is 1 and -1, and the rest are that times a moment in each coordinate. Where nothing is
    compared there is only the first."""
    along_factor: Floats
    """(row, time, place)"""
    line_factor: Floats
    """(row, line, time), negated."""
    weight: Floats
    """(row, line, place)"""
    excess: Floats
    """The past cumulative hazard and the counts' ψ, at the centre minus at each node."""


@lru_cache(maxsize=256)
def _unit_rule(count: int, hermite: bool) -> tuple[Floats, Floats]:
    """Return nodes and log weights. The trapezoid rule's are for a step of 1 and no density."""
    if hermite:
        return normal_rule(count)
    return np.linspace(1 - count, count - 1, count) / 2, np.full(count, -np.log(2 * np.pi) / 2)


def _tensor(counts: _Sizes, hermite: _Sizes, first: int, stop: int) -> tuple[Floats, Floats]:
    index = np.arange(max(first, 0), min(stop, prod(counts)))
    nodes, log_weight = np.zeros((len(index), 1 + len(counts))), np.zeros(len(index))
    for axis, rule in enumerate(zip(counts, map(bool, hermite), strict=True), 1):
        index, place = np.divmod(index, rule[0])
        points, log_weights = _unit_rule(*rule)
        nodes[:, axis] = points[place]
        log_weight += log_weights[place]
    return nodes, log_weight


@lru_cache(maxsize=256)
def _unit_lines(
    counts: _Sizes, coarse: _Sizes, hermite: _Sizes, first: int, stop: int
) -> tuple[Floats, Floats, Floats]:
    """Return nodes, log weights and shares for some lines; the coarse grid's come last."""
    nodes, log_weight = _tensor(counts, hermite, first, stop)
    if coarse == counts:
        return nodes, log_weight, np.ones((len(nodes), 1))
    others, other_weight = _tensor(coarse, hermite, first - prod(counts), stop - prod(counts))
    sign = np.repeat([1.0, -1.0], [len(nodes), len(others)])
    nodes = np.concatenate([nodes, others])
    moving = nodes[:, 1:][:, np.less(coarse, counts)]
    # The square keeps the moment of a symmetric integrand from being 0 under both rules.
    shares = np.column_stack([sign > 0, sign, sign[:, None] * moving * (1 + moving / 16)])
    return nodes, np.concatenate([log_weight, other_weight]), shares


def _steps(plan: Plan) -> Floats:
    return np.where(plan.hermite, 1, 2 * plan.spans / plan.counts)


def _stretch(found: Survivors, plan: Plan) -> tuple[Floats, Floats]:
    """Return the matrix from unit nodes to u, and the log of its determinant."""
    steps = _steps(plan)
    if not found.counts:
        # Narrower rules resolve the hazard better. Their misfit is ((1 - σ²) / (1 + σ²))^n.
        narrower = np.sqrt(np.tanh((_SPARE - np.log(plan.aim))[:, None] / (2 * plan.coarse)))
        steps = np.where(plan.compared, narrower, steps)
    stretch, log_volume = steps[:, None] * np.eye(steps.shape[1]), np.log(steps).sum(axis=1)
    if found.counts and len(axes := np.flatnonzero(plan.compared[0])):
        both = np.s_[:, axes[:, None], axes]
        variances, directions = np.linalg.eigh(plan.covariance[both])
        sds = np.sqrt(np.abs(variances))
        stretch[both] = (directions * sds[:, None]) @ directions.swapaxes(1, 2)
        log_volume += np.log(sds).sum(axis=1)
    return stretch, log_volume


def compared_reach(found: Survivors, plan: Plan) -> Floats:
    """Return (row, axis): the coarse rule's furthest u on a compared axis, else infinity."""
    axes = zip(plan.coarse[0].tolist(), plan.compared[0], strict=True)
    furthest = [normal_rule(order)[0].max() if compared else np.inf for order, compared in axes]
    reach: Floats = np.diagonal(_stretch(found, plan)[0], axis1=1, axis2=2) * furthest
    return reach


def _along(plan: Plan, step: Floats) -> tuple[Floats, Floats]:
    """Return nodes and log weights on the first axis, where each row has its own kind of rule."""
    count, hermite = int(plan.counts[0, 0]), plan.hermite[:, 0]
    unit, log_weights = _unit_rule(count, False)
    nodes = step[:, None] * unit
    log_weights = log_weights - nodes**2 / 2
    if hermite.any():
        # Another row may need thousands of places, and such a rule would take minutes to find.
        order = min(count, MOST_HERMITE)
        nodes[hermite], log_weights[hermite] = 0, -np.inf
        nodes[hermite, :order], log_weights[hermite, :order] = normal_rule(order)
    return nodes, log_weights


def blocks(found: Survivors, plan: Plan) -> Iterator[Block]:
    counts, coarse, hermite = (
        tuple(each[0, 1:].tolist()) for each in (plan.counts, plan.coarse, plan.hermite)
    )
    stretch, log_volume = _stretch(found, plan)
    along, along_log = _along(plan, _steps(plan)[:, 0])
    along_log += log_volume[:, None] - found.tilt[:, :1] * along
    places, times = along.shape[1], found.edges[-1]
    affine = np.empty((len(found), 2, places))
    affine[:, 0], affine[:, 1] = along, 1
    exponents = np.empty((len(found), 2, times))
    exponents[:, 0], exponents[:, 1] = found.direction[:, 0], found.log_mass

    line_count = prod(counts) + prod(coarse) * (coarse != counts)
    line_step = min(max(_BLOCK // places, _LEAST_LINES), _MOST_LINES)
    row_step = max(1, _BLOCK // (places * max(line_count, times // 2)))
    for first_row in range(0, len(found), row_step):
        rows = slice(first_row, first_row + row_step)
        along_factor = exponents[rows].swapaxes(1, 2) @ affine[rows]
        np.exp(np.minimum(along_factor, _SATURATED, out=along_factor), out=along_factor)
        for first in range(0, line_count, line_step):
            unit, line_log, shares = _unit_lines(counts, coarse, hermite, first, first + line_step)
            lines = unit @ stretch[rows]
            # A Gauss-Hermite weight holds the density at its unit node already.
            bend = (unit * plan.hermite[0]) ** 2 - lines * lines
            bend -= 2 * found.tilt[rows, None] * lines
            line_log = line_log + bend @ np.full(unit.shape[1], 0.5)
            line_factor = lines @ found.direction[rows]
            np.negative(np.exp(line_factor, out=line_factor), out=line_factor)
            excess = line_factor[..., found.past] @ along_factor[:, found.past]
            excess += found.past_hazard[rows, None, None]
            for each in found.counts:
                excess -= _rise(each[rows], along[rows], lines)
            weight = excess + along_log[rows, None]
            weight += line_log[..., None]
            np.exp(weight, out=weight)
            yield Block(rows, along[rows], lines, shares, along_factor, line_factor, weight, excess)


def _rise(counts: Potential, along: Floats, lines: Floats) -> Floats:
    by_line = counts.direction @ lines.swapaxes(1, 2)
    by_place = counts.direction[..., :1] * along[:, None]
    total = np.zeros((len(lines), lines.shape[1], along.shape[1]))
    for visit in np.flatnonzero(counts.direction.any(axis=(0, 2))).tolist():
        total += counts.rise(visit, by_line[:, visit, :, None] + by_place[:, visit, None])
    return total
