"""Encloses averages over the survivors, within a limit on the work."""

import math
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from flint import arb, ctx

from jointrisk.reference.axes import Strip
from jointrisk.reference.balls import (
    Balls,
    OutOfReach,
    balls,
    exponentials,
    half_power,
    identity,
    midpoints,
    plus_minus,
    to_matrix,
    uppers,
)
from jointrisk.reference.grid import Envelope, Grid, plan_layout
from jointrisk.reference.known_effects import surviving_weight
from jointrisk.reference.survivors import Survivors
from jointrisk.reference.time_rule import TimeRule

FEWEST_BITS = 4
ROUGH_BITS = 8
MAX_TABLE_BYTES = 10**9

RULE_WORK, ARRAY_WORK = 1e4, 40
"""In multiply-adds: to make a short time rule, and to carry a function through one node."""


class Integrands(Protocol):
    """Functions of x, to be averaged over the survivors."""

    survivors: Survivors
    slopes: Balls
    """A bound on each |c_i(t)|, over every time that the weight or the functions involve."""
    envelopes: Sequence[Sequence[Envelope]]
    """Alternatives, each with an envelope for the weight times each function."""

    def rules(self, box: Balls, bits: int, most: float) -> list[TimeRule]:
        """Return the sum for H(0, s | x), then those that the functions need: about `most`."""
        ...

    def values(self, grid: Grid, sums: list[Iterator[Balls]]) -> Iterator[Sequence[Balls]]:
        """Yield the functions on each block, from the later sums."""
        ...


class Cubature:
    """A plan to integrate. Making it is quick, and raises `OutOfReach` if running it is not.

    `sizes` says about how large the averages are. It only guides the plan.
    """

    def __init__(self, integrands: Integrands, sizes: Balls, bits: int, work_limit: float) -> None:
        self.bits, self._integrands = bits, integrands
        survivors = integrands.survivors
        curvature = survivors.peak.curvature
        strips = list(map(Strip, integrands.slopes, uppers(survivors.peak.stiffness)))
        laplace = abs(to_matrix(curvature + identity(survivors.size)).mid().det().mid()).rsqrt()
        allowed = [half_power(bits) * laplace * size for size in (arb(1), *sizes)]
        choices = [[survivors.envelope(arb(1)), *rest] for rest in integrands.envelopes]
        self._layout, self._envelopes = min(
            ((plan_layout(strips, envelopes, allowed), envelopes) for envelopes in choices),
            key=lambda choice: choice[0].node_count(),
        )
        # The weight left off the grid is found by subtraction, so it must not round away.
        needed = self._layout.reach**2 / math.log(4) + survivors.hazard_bits
        self._precision = math.ceil(needed / 32) * 32 + 32
        # The sums lose less, and FLINT multiplies two limbs twice as fast as three.
        self._sum_precision = min(self._precision, math.ceil((needed + 8) / 64) * 64)
        # A time rule to many digits is slow to make, so first see whether a short one would fit.
        self._check_work([bits // 4], work_limit)
        box = balls(axis.extent for axis in self._layout.axes)
        most = work_limit / (RULE_WORK + ARRAY_WORK * self._layout.node_count())
        self._rules = integrands.rules(box, bits + 4, most)
        self._check_work([len(rule.weights) for rule in self._rules], work_limit)

    def _check_work(self, terms: list[int], work_limit: float) -> None:
        work, table_bytes = self._work(terms)
        if work > work_limit or table_bytes > MAX_TABLE_BYTES:
            raise OutOfReach

    def _work(self, terms: list[int]) -> tuple[float, float]:
        """Return multiply-adds at 128 bits, from measured costs relative to one, and bytes."""
        nodes, counts = self._layout.node_count(), [axis.count for axis in self._layout.axes]
        per_term = nodes * (1 + 5 * len(counts) / counts[0]) + 30 * sum(counts)
        arrays = max(len(self._envelopes), len(terms)) + 2 * len(self._integrands.survivors.counts)
        work = sum(terms) * per_term + ARRAY_WORK * arrays * nodes
        table_bytes = sum(terms) * sum(counts) * (100 + self._precision / 8)
        slowdown = max(1, self._precision / 128)
        return work * slowdown * math.sqrt(slowdown), table_bytes

    def integrals(self) -> tuple[Balls, Balls]:
        """Return the sums for the weight and for each function, and bounds on their errors."""
        with ctx.workprec(self._precision):
            grid = Grid(self._layout)
            errors = balls(e.scale * grid.error(e.tilts) for e in self._envelopes)
        with ctx.workprec(self._sum_precision):
            counts = self._integrands.survivors.counts
            centre = self._integrands.survivors.peak.point + counts.tilt()
            shifted = [
                weights * exponentials(nodes * -shift)
                for nodes, weights, shift in zip(grid.nodes, grid.weights, centre, strict=True)
            ]
            hazards, *others = map(grid.sums, self._rules)
            at_centre = self._rules[0].total() + sum(counts.cumulants(0))
            totals = balls([arb(0)] * len(self._envelopes))
            functions = self._integrands.values(grid, others)
            for prior, hazard, cumulants, values in zip(
                grid.products(shifted), hazards, counts.on(grid, 0), functions, strict=True
            ):
                weights = surviving_weight(prior, sum(cumulants, hazard - at_centre))
                totals += balls([weights.sum(), *(weights @ value for value in values)])
            return totals, errors

    def averages(self) -> Balls:
        totals, errors = self.integrals()
        enclosures = totals + balls(map(plus_minus, errors))
        averages: Balls = enclosures[1:] / enclosures[0]
        return averages


def best_cubature(
    integrands: Integrands, sizes: Balls, bits: int, work_limit: float
) -> Cubature | None:
    """Plan for the bits or else for as many as the limit allows."""
    while bits >= FEWEST_BITS:
        try:
            return Cubature(integrands, sizes, bits, work_limit)
        except OutOfReach:
            bits -= 2 + bits // 12
    return None


def rough_sizes(integrands: Integrands, guesses: Balls, work_limit: float) -> Balls:
    """Raise the guesses by a coarse grid, if the envelopes allow far larger averages."""
    masses = [midpoints(map(Envelope.mass, choice)) for choice in integrands.envelopes]
    ceilings = np.min(masses, axis=0)
    if (ceilings > guesses * 10**5).any():
        pilot = best_cubature(integrands, ceilings, ROUGH_BITS, work_limit / 20)
        if pilot:
            totals, _ = pilot.integrals()
            return np.maximum(guesses, midpoints(abs(totals[1:] / totals[0]) / 4))
    return guesses
