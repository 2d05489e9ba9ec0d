"""Sums over a tensor grid of the random effects, for rows whose grids have one shape.

The axes fall into a left and a right group. The exponential of the log hazard is a left factor
times a right factor, so the cumulative hazard at every node is one matrix product.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from jointrisk.cohort import Floats, Indices
from jointrisk.numeric.grid_plan import RIGHT_REACH, Plan
from jointrisk.numeric.potential import Potential
from jointrisk.numeric.survivors import Survivors

_BLOCK = 2**15
"""Nodes at a time: few enough to stay in the processor's cache."""

_SATURATED = RIGHT_REACH + 80
"""Past this left exponent survival is exactly 0 in float64, whatever the right factor is."""


@dataclass(frozen=True)
class Sums:
    """Averages over the survivors' distribution, and what the error estimate needs from it."""

    averages: Floats
    """(row, quantity, ...)"""
    mass: Floats
    hazard_shift: Floats
    """How far the past cumulative hazard is, on average, from its value at the centre."""


@dataclass(frozen=True)
class Block:
    rows: slice
    left_nodes: Floats
    """(row, node, axis), 0 on the axes of the other group."""
    right_nodes: Floats
    left: Floats
    """(row, node, time)"""
    right: Floats
    """(row, time, node), negated."""
    weight: Floats
    """(row, left node, right node)"""
    excess: Floats
    """The past cumulative hazard and the counts' ψ, at the centre minus at each node."""


def _groups(counts: Indices) -> tuple[list[int], list[int]]:
    """Balance the groups. The strongest axis goes left, where exponents may be any size."""
    left, right = [0], [1]
    for axis in range(2, len(counts)):
        min(left, right, key=lambda group: counts[group].prod()).append(axis)
    return left, right


def _tensor(found: Survivors, plan: Plan, group: list[int]) -> tuple[Floats, Floats]:
    """Return the group's nodes and their log weights under the normal density of centre + u."""
    counts = plan.counts[0, group]
    nodes = np.zeros((len(found), counts.prod(), plan.counts.shape[1]))
    log_weight, tilt = np.zeros(nodes.shape[:2]), found.tilt()
    for axis, index in zip(group, np.unravel_index(np.arange(counts.prod()), counts), strict=True):
        points, log_weights = plan.axis(axis)
        nodes[..., axis] = points[:, index]
        log_weight += (log_weights - tilt[:, axis, None] * points)[:, index]
    return nodes, log_weight


def blocks(found: Survivors, plan: Plan) -> Iterator[Block]:
    groups = _groups(plan.counts[0])
    (left_nodes, left_log), (right_nodes, right_log) = (_tensor(found, plan, g) for g in groups)
    central = found.past_masses().sum(axis=1)[:, None, None]
    lefts, rights = left_log.shape[1], right_log.shape[1]
    row_step = max(1, _BLOCK // (lefts * max(rights, found.edges[-1])))
    left_step = max(32, _BLOCK // rights)
    for first_row in range(0, len(found), row_step):
        rows = slice(first_row, first_row + row_step)
        direction = found.direction[rows]
        right = -np.exp(direction.swapaxes(1, 2) @ right_nodes[rows].swapaxes(1, 2))
        for first in range(0, lefts, left_step):
            part = rows, slice(first, first + left_step)
            left = left_nodes[part] @ direction
            left += found.log_mass[rows, None]
            np.exp(np.minimum(left, _SATURATED, out=left), out=left)
            excess = left[..., found.past] @ right[:, found.past]
            excess += central[rows]
            for counts in found.counts:
                excess -= _rise(counts[rows], left_nodes[part], right_nodes[rows])
            weight = excess + left_log[part][..., None]
            weight += right_log[rows, None]
            np.exp(weight, out=weight)
            yield Block(rows, left_nodes[part], right_nodes[rows], left, right, weight, excess)


def _rise(counts: Potential, left_nodes: Floats, right_nodes: Floats) -> Floats:
    left, right = (counts.direction @ nodes.swapaxes(1, 2) for nodes in (left_nodes, right_nodes))
    total = np.zeros((len(left), left.shape[2], right.shape[2]))
    for visit in np.flatnonzero(counts.direction.any(axis=(0, 2))).tolist():
        total += counts.rise(visit, left[:, visit, :, None] + right[:, visit, None])
    return total


def _flat(array: Floats) -> Floats:
    return array.reshape(len(array), -1)


def risk_sums(found: Survivors, plan: Plan) -> Sums:
    """Average 1 - exp(-H(s, s + horizon)) for each horizon, as (row, horizon, the one event)."""
    # Column 0 is the denominator. NumPy's pairwise sums keep the tails that a dot product drops.
    totals = np.zeros((len(found), len(found.edges) - 1))
    excess = np.zeros_like(totals)
    for block in blocks(found, plan):
        weight, past = _flat(block.weight), _flat(block.excess)
        totals[block.rows, 0] += weight.sum(axis=1)
        excess[block.rows, 0] += np.vecdot(weight, past)
        log_survival = np.zeros_like(weight)
        for column, (start, stop) in enumerate(pairwise(found.edges[1:]), 1):
            log_survival += _flat(block.left[..., start:stop] @ block.right[:, start:stop])
            terms = np.expm1(log_survival)
            terms *= weight
            totals[block.rows, column] -= terms.sum(axis=1)
            excess[block.rows, column] -= np.vecdot(terms, past)
    shift = np.abs(np.where(totals > 0, excess / totals, 0)).max(axis=1)
    return Sums((totals[:, 1:] / totals[:, :1])[..., None], totals[:, 0], shift)


def moment_sums(found: Survivors, plan: Plan) -> Sums:
    """Average u, and then u u' row by row."""
    rank = plan.counts.shape[1]
    mass, excess = np.zeros(len(found)), np.zeros(len(found))
    first, second = np.zeros((len(found), rank)), np.zeros((len(found), rank, rank))
    for block in blocks(found, plan):
        mass[block.rows] += _flat(block.weight).sum(axis=1)
        excess[block.rows] += np.vecdot(_flat(block.weight), _flat(block.excess))
        for nodes, other in ((block.left_nodes, 2), (block.right_nodes, 1)):
            weighted = nodes.swapaxes(1, 2) * block.weight.sum(axis=other)[:, None]
            first[block.rows] += weighted.sum(axis=2)
            second[block.rows] += weighted @ nodes
        across = block.left_nodes.swapaxes(1, 2) @ block.weight @ block.right_nodes
        second[block.rows] += across + across.swapaxes(1, 2)
    return Sums(
        np.column_stack([first, _flat(second)]) / mass[:, None], mass, np.abs(excess / mass)
    )
