"""A pruned tensor grid for normal integrals, and its error (docs/proof.md, step 4)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from flint import arb

from jointrisk.cohort import Indices
from jointrisk.reference.axes import Axis, Strip, Trapezoid, plan_axis, tilted_mass
from jointrisk.reference.balls import Balls, OutOfReach, exponentials, product
from jointrisk.reference.time_rule import TimeRule

ROWS_PER_BLOCK = 48


@dataclass(frozen=True)
class Envelope:
    """An integrand is no larger than scale exp(Σ tilts[i] |Re x_i|), times the strip's growth."""

    scale: arb
    tilts: Balls

    def mass(self) -> arb:
        return math.prod(map(tilted_mass, self.tilts), start=self.scale)


@dataclass(frozen=True)
class Layout:
    """A grid before it is built: the nodes within `reach` of the box |x_i| ≤ tilts[i]."""

    axes: Sequence[Axis]
    tilts: Balls
    reach: float

    def node_count(self) -> float:
        """Estimate it, from the share of a cube that its ball fills."""
        wide = sum(isinstance(axis, Trapezoid) for axis in self.axes)
        share = math.pow(math.pi / 4, wide / 2) / math.gamma(wide / 2 + 1)
        return math.prod((float(axis.count) for axis in self.axes), start=share)


def plan_layout(
    strips: Sequence[Strip], envelopes: Sequence[Envelope], allowed: Sequence[arb]
) -> Layout:
    """Aim at an absolute error of allowed[j] for the integrand under envelopes[j]."""
    tilts = np.max([envelope.tilts for envelope in envelopes], axis=0)
    ratios = [e.mass() / error for e, error in zip(envelopes, allowed, strict=True)]
    decay = (sum(ratios, arb(2)) * (len(strips) + 1)).log().mid()
    if not decay < 1e100:
        raise OutOfReach
    # Each further axis that matters thickens the tail, as for chi-squared.
    further = sum(strip.slope > 0.01 for strip in strips[1:])
    reach = (2 * decay + further * decay.log()).sqrt()
    axes = [plan_axis(strip, tilt, decay, reach) for strip, tilt in zip(strips, tilts, strict=True)]
    return Layout(axes, tilts, float(reach))


class Grid:
    """The nodes come in blocks: some rows (nodes of the later axes) by some of the first axis.

    Each method that yields gives one flat array for each block.
    """

    def __init__(self, layout: Layout) -> None:
        self._axes = layout.axes
        rules = [axis.nodes_and_weights() for axis in layout.axes]
        self.nodes = [nodes for nodes, _ in rules]
        self.weights = [weights for _, weights in rules]
        first, *later = (
            np.maximum(abs(nodes.astype(float)) - float(tilt), 0) ** 2
            for nodes, tilt in zip(self.nodes, layout.tilts, strict=True)
        )
        rows, room = np.empty((1, 0), dtype=np.intp), np.array([layout.reach**2])
        for squares in later:
            row, node = np.nonzero(room[:, None] >= squares)
            rows, room = np.column_stack([rows[row], node]), room[row] - squares[node]
        order = np.argsort(-room, kind="stable")
        self._blocks: list[tuple[Indices, Indices]] = [
            (rows[order[at : at + ROWS_PER_BLOCK]], np.flatnonzero(first <= room[order[at]]))
            for at in range(0, len(order), ROWS_PER_BLOCK)
        ]

    @property
    def block_count(self) -> int:
        return len(self._blocks)

    def products(self, factors: Sequence[Balls]) -> Iterator[Balls]:
        """Yield the product over the axes of factors[i] at the node's place on axis i."""
        for rows, columns in self._blocks:
            yield np.outer(_along(rows, factors, arb(1)), factors[0][columns]).ravel()

    def coordinates(self, axis: int) -> Iterator[Balls]:
        for rows, columns in self._blocks:
            places = np.broadcast_arrays(columns, *rows.T[:, :, None], np.empty((len(rows), 1)))
            yield self.nodes[axis][places[axis].ravel()]

    def sums(self, rule: TimeRule) -> Iterator[Balls]:
        """Yield the rule's sum. Its exponentials factorise, so a block is a matrix product."""
        tables = [exponentials(np.outer(x, rule.slopes[:, i])) for i, x in enumerate(self.nodes)]
        for rows, columns in self._blocks:
            yield product(_along(rows, tables, rule.weights), tables[0][columns].T).ravel()

    def error(self, tilts: Balls) -> arb:
        """Bound |integral - sum over the grid| for an envelope with these tilts and scale 1."""
        weighed = [
            weights * exponentials(abs(nodes) * tilt)
            for nodes, weights, tilt in zip(self.nodes, self.weights, tilts, strict=True)
        ]
        whole, masses, shares = arb(1), arb(1), arb(0)
        for axis, terms, tilt in zip(self._axes, weighed, tilts, strict=True):
            by_rule = terms.sum() + axis.unlisted(tilt)
            mass = by_rule.max(tilted_mass(tilt))
            whole, masses, shares = whole * by_rule, masses * mass, shares + axis.error(tilt) / mass
        kept = sum(
            _along(rows, weighed, arb(1)).sum() * weighed[0][columns].sum()
            for rows, columns in self._blocks
        )
        return masses * shares + whole - kept


def _along(rows: Indices, factors: Sequence[Balls], start: Balls | arb) -> Balls:
    """Multiply start by the later axes' factors, for each row."""
    result = np.array([start] * len(rows))
    for places, factor in zip(rows.T, factors[1:], strict=True):
        result = result * factor[places]
    return result
