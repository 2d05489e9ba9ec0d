"""The peak of the density of z given survival, which minimises |z|²/2 + H(z) + V(z)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from flint import arb

from jointrisk.reference.balls import (
    Balls,
    balls,
    half_power,
    identity,
    midpoints,
    plus_minus,
    product,
    to_array,
    to_matrix,
)
from jointrisk.reference.counts import Counts
from jointrisk.reference.segments import Segment, substituted
from jointrisk.reference.time_rule import time_rule

MAX_NEWTON_STEPS = 100


@dataclass(frozen=True)
class Tangent:
    """Enclosures at an exact point (docs/proof.md, step 6)."""

    point: Balls
    hazard: arb
    """H."""
    load: arb
    """H plus the counts and their means: what errors in the gradient are proportional to."""
    objective: arb
    """|z|²/2 + H + V."""
    gradient: Balls
    """Of the objective."""
    curvature: Balls
    """The second derivatives of H + V."""
    stiffness: Balls
    """Each axis's κ: the diagonal of the curvature, with binary values at their worst."""

    def mode(self) -> Balls:
        """Enclose the peak. By strong convexity it is no further off than the gradient is long."""
        length = sum(slope.abs_upper() ** 2 for slope in self.gradient)
        return self.point + plus_minus(arb(length).sqrt())


def tangent(
    before: Sequence[Segment], counts: Counts, point: Balls, slope_bounds: Balls, bits: int
) -> Tangent:
    rule = time_rule(substituted(before, point), 1 / slope_bounds, bits)
    hazard = rule.total()
    powers = np.column_stack([np.ones(len(rule.weights), dtype=object), rule.slopes])
    sizes = balls([arb(1), *slope_bounds])
    slack = plus_minus(rule.error * arb(2).exp() * hazard)
    moments = product(powers.T * rule.weights, powers) + np.outer(sizes, sizes) * slack
    visits = counts.substituted(point)
    cumulants, means, variances = map(visits.cumulants, range(3))
    masses, directions = visits.as_hazard()
    return Tangent(
        point,
        hazard=hazard,
        load=hazard + sum(means + visits.observed),
        objective=hazard + sum(cumulants) + point @ (point / 2 + visits.tilt()),
        gradient=point + moments[0, 1:] + (means - visits.observed) @ visits.directions,
        curvature=moments[1:, 1:] + product(visits.directions.T * variances, visits.directions),
        stiffness=moments[1:, 1:].diagonal() + masses @ (directions * directions),
    )


def find_peak(
    before: Sequence[Segment], counts: Counts, start: Balls, slope_bounds: Balls, bits: int
) -> Tangent:
    """Take damped Newton steps until the gradient is lost in the error of the time rule."""

    def at(point: Balls) -> Tangent:
        return tangent(before, counts, midpoints(point), slope_bounds, bits)

    here = at(start)
    for _ in range(MAX_NEWTON_STEPS):
        noise = slope_bounds * (32 * half_power(bits) * here.load)
        if not any(abs(g) > floor for g, floor in zip(here.gradient, noise, strict=True)):
            break
        # The ridge outweighs the error in the curvature, so the step goes downhill.
        ridge = 1 + noise @ slope_bounds
        system = to_matrix(here.curvature + identity(len(start)) * ridge).mid()
        solved = system.solve(to_matrix(here.gradient[:, None]).mid(), algorithm="approx")
        step = -to_array(solved)[:, 0]
        # No exponent changes by more than `change`, and that bounds the change in curvature.
        change = abs(step) @ slope_bounds * (2 if counts else 1)
        step = step * (change.log1p() / change)
        origin, here = here.point, at(here.point + step)
        # Down an exponential wall, Newton's method gains only one e-fold a step.
        while change > 0.5:
            step = 2 * step
            further = at(origin + step)
            if not further.objective < here.objective:
                break
            here = further
    return here
