"""The peak of the density of z given survival, which minimises |z|²/2 + H(z)."""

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
from jointrisk.reference.segments import Segment, substituted
from jointrisk.reference.time_rule import time_rule

MAX_NEWTON_STEPS = 100


@dataclass(frozen=True)
class Tangent:
    """Enclosures at an exact point (docs/proof.md, step 6)."""

    point: Balls
    hazard: arb
    """H."""
    gradient: Balls
    """Of |z|²/2 + H."""
    curvature: Balls
    """The second derivatives of H."""

    @property
    def objective(self) -> arb:
        return self.hazard + sum(self.point * self.point) / 2

    def mode(self) -> Balls:
        """Enclose the peak. By strong convexity it is no further off than the gradient is long."""
        length = sum(slope.abs_upper() ** 2 for slope in self.gradient)
        return self.point + plus_minus(arb(length).sqrt())


def tangent(before: Sequence[Segment], point: Balls, slope_bounds: Balls, bits: int) -> Tangent:
    rule = time_rule(substituted(before, point), 1 / slope_bounds, bits)
    powers = np.column_stack([np.ones(len(rule.weights), dtype=object), rule.slopes])
    sizes = balls([arb(1), *slope_bounds])
    slack = plus_minus(rule.error * arb(2).exp() * rule.total())
    moments = product(powers.T * rule.weights, powers) + np.outer(sizes, sizes) * slack
    return Tangent(point, rule.total(), point + moments[0, 1:], moments[1:, 1:])


def find_peak(before: Sequence[Segment], start: Balls, slope_bounds: Balls, bits: int) -> Tangent:
    """Take damped Newton steps until the gradient is lost in the error of the time rule."""
    here = tangent(before, start, slope_bounds, bits)
    for _ in range(MAX_NEWTON_STEPS):
        noise = slope_bounds * (32 * half_power(bits) * here.hazard)
        if not any(abs(g) > floor for g, floor in zip(here.gradient, noise, strict=True)):
            break
        # The ridge outweighs the error in the curvature, so the step goes downhill.
        ridge = 1 + noise @ slope_bounds
        system = to_matrix(here.curvature + identity(len(start)) * ridge).mid()
        solved = system.solve(to_matrix(here.gradient[:, None]).mid(), algorithm="approx")
        step = -to_array(solved)[:, 0]
        # The log hazard changes by at most `change`, and that bounds the change in curvature.
        change = abs(step) @ slope_bounds
        step = step * (change.log1p() / change)
        origin, here = here.point, tangent(before, midpoints(here.point + step), slope_bounds, bits)
        # Down an exponential wall, Newton's method gains only one e-fold a step.
        while change > 0.5:
            step = 2 * step
            further = tangent(before, midpoints(origin + step), slope_bounds, bits)
            if not further.objective < here.objective:
                break
            here = further
    return here
