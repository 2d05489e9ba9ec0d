"""The integral of a hazard over time, with a proved relative error (docs/proof.md, step 5)."""

import heapq
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from flint import arb, ctx, fmpq

from jointrisk.reference.balls import (
    Balls,
    OutOfReach,
    balls,
    exponentials,
    half_power,
    plus_minus,
)
from jointrisk.reference.nodes import gauss_legendre, power_rule
from jointrisk.reference.segments import Expansion, LogExpansion, Segment

MAX_PANELS = 2048
"""How many panels may be tried for one segment."""


@dataclass(frozen=True)
class TimeRule:
    """The sum of weights[k] exp(slopes[k]·x), as a ball, holds H(x) for every x in the box."""

    weights: Balls
    slopes: Balls
    error: arb
    """The relative error of the quadrature, by which the weights are already widened."""

    def total(self) -> arb:
        """Return H(0)."""
        return sum(self.weights, arb(0))

    def derivative(self, axis: int, slope_bound: arb) -> "TimeRule":
        """Return the sum for ∂H/∂x_axis. It holds up to 1 / slope_bound from the box's edge."""
        slack = plus_minus(self.error * arb.const_e() * slope_bound) / (1 + plus_minus(self.error))
        return TimeRule(self.weights * (self.slopes[:, axis] + slack), self.slopes, self.error)


class Panel:
    """Part of a segment, with one quadrature rule, for complex x with every |x_i| ≤ box[i]."""

    def __init__(self, segment: Segment, start: fmpq, end: fmpq, box: Balls) -> None:
        self._segment, self._box = segment, balls([arb(1), *box])
        self.series = self._expansion(start, end)
        # Near 0 the Weibull power is too singular to approximate, so it becomes the weight.
        self.weighted = segment.has_power and 5 * start < end
        self._variation = self.series.variation(arb(1)) @ self._box
        self._spread_on_panel = self.spread(arb(1))

    def _expansion(self, start: fmpq, end: fmpq) -> Expansion:
        return Expansion(self._segment, start, end)

    def __lt__(self, other: "Panel") -> bool:
        """Come first if the hazard may be higher."""
        mine, theirs = (panel.series.centre[0] + panel._variation for panel in (self, other))
        return bool(mine.mid() > theirs.mid())

    def share_of(self, other: "Panel") -> arb:
        """Bound this panel's integral over the other's."""
        step = self.series.centre - other.series.centre
        gap: arb = step[0] + abs(step[1:]) @ self._box[1:] + self._variation + other._variation
        return gap.upper().exp() * self.mass() / other.mass()

    def plan(self, bits: int) -> tuple[float, arb]:
        """Return about the fewest nodes that give the bits, and the ellipse that shows it."""
        count, ellipse, trial = math.inf, arb(1), arb(1.25)
        while count > 1:
            # The sizes of a weighted rule's weights seldom add up to more than 5 times their sum.
            needed = (self.log_constant(trial, arb(5)) + bits * math.log(2)) / trial.log()
            if not float(needed) / self._degrees_per_node < count:
                break
            count, ellipse = float(needed) / self._degrees_per_node, trial
            trial = (trial**1.4).mid()
        return count, ellipse

    def rule(self, count: int, ellipse: arb) -> tuple[Balls, Balls, arb]:
        """Return times, weights for exp(a + c·x) at them, and a bound on the relative error."""
        shape, series = self._segment.shape, self.series
        if self.weighted:
            nodes, weights = power_rule(shape, series.start / series.end, count, ctx.prec)
            times, weights = nodes * series.end, weights * arb(series.end) ** shape
        else:
            times, weights = self._in_time(*gauss_legendre(count, ctx.prec))
        constant = self.log_constant(ellipse, abs(weights).sum() / weights.sum())
        error = constant.exp() / ellipse ** (self._degrees_per_node * count)
        if self._segment.has_power and not self.weighted:
            weights = weights * times ** arb(shape - 1)
        return times, weights * (self._segment.rate * shape), error

    def _in_time(self, nodes: Balls, weights: Balls) -> tuple[Balls, Balls]:
        return nodes * self.series.half + self.series.middle, weights * self.series.half

    def integral_range(self) -> tuple[arb, arb]:
        """Bound the hazard's integral over the panel, from below and above."""
        scale, (level, swing) = self._segment.rate * self.mass(), self._level_and_swing()
        swing += self._variation
        return scale * (level - swing).lower().exp(), scale * (level + swing).upper().exp()

    def largest_hazard(self, radius: arb) -> arb:
        """Bound |h| over |u| ≤ radius, on a panel that is not weighted."""
        rate, shape = self._segment.rate, self._segment.shape
        level, swing = self._level_and_swing()
        power = arb(self.series.middle) ** (shape - 1)
        bound: arb = rate * shape * power * (level + swing + self.spread(radius)).exp()
        return bound

    def _level_and_swing(self) -> tuple[arb, arb]:
        """Return a at the middle, and a bound on |c·x| there."""
        return self.series.centre[0], arb(abs(self.series.centre[1:]) @ self._box[1:])

    @property
    def _degrees_per_node(self) -> int:
        return 1 if self.weighted else 2

    def mass(self) -> arb:
        shape = self._segment.shape
        return arb(self.series.end) ** shape - arb(self.series.start) ** shape

    def spread(self, radius: arb) -> arb:
        """Bound how far the log of the integrand moves from the middle, over |u| ≤ radius."""
        spread: arb = self.series.variation(radius) @ self._box
        if self.weighted or not self._segment.has_power:
            return spread
        return spread + abs(arb(self._segment.shape - 1)) * self.series.log_reach(radius)

    def log_constant(self, ellipse: arb, weight_sizes: arb) -> arb:
        spread = self.spread((ellipse + 1 / ellipse) / 2) + self._spread_on_panel
        return spread + (2 * (1 + weight_sizes) / (1 - 1 / ellipse)).log()


class LogPanel(Panel):
    """Gauss-Legendre in log t, for a segment without a power. The integrand is t h(t)."""

    series: LogExpansion

    def _expansion(self, start: fmpq, end: fmpq) -> Expansion:
        return LogExpansion(self._segment, start, end)

    def _in_time(self, nodes: Balls, weights: Balls) -> tuple[Balls, Balls]:
        times = exponentials(nodes * self.series.log_half) * self.series.mean
        return times, weights * times * self.series.log_half

    def spread(self, radius: arb) -> arb:
        return super().spread(radius) + self.series.log_reach(radius)


def _panel(segment: Segment, start: fmpq, end: fmpq, box: Balls) -> Panel:
    """A bend is entire in log t, but in t would need a panel for each halving towards 0."""
    wide = segment.bend is not None and 5 * start < end
    in_logs = wide and not segment.has_power and not segment.has_poles
    return (LogPanel if in_logs else Panel)(segment, start, end, box)


def time_rule(segments: Iterable[Segment], box: Balls, bits: int) -> TimeRule:
    """Integrate over the segments, aiming at a relative error of 2^-bits throughout the box."""
    error = arb(0)
    factors, exponents = [balls([])], [np.empty((0, len(box) + 1), dtype=object)]
    for segment in segments:
        panels, left_out = _panels(segment, box, bits)
        for panel, count, ellipse in panels:
            times, weights, bound = panel.rule(count, ellipse)
            error = error.max(bound + left_out)
            factors.append(weights)
            exponents.append(segment.exponents(times))
    exponent = np.vstack(exponents)
    weights = np.concatenate(factors) * exponentials(exponent[:, 0]) / (1 + plus_minus(error))
    return TimeRule(weights, exponent[:, 1:], error)


def _panels(segment: Segment, box: Balls, bits: int) -> tuple[list[tuple[Panel, int, arb]], arb]:
    """Halve the panels that need many nodes, and leave out those that add next to nothing.

    Also returns a bound on the share of the integral that was left out.
    """
    pending = [_panel(segment, segment.start, segment.end, box)]
    accepted: list[tuple[Panel, int, arb]] = []
    left_out = arb(0)
    for _ in range(MAX_PANELS):
        panel = heapq.heappop(pending)
        if accepted and (share := panel.share_of(accepted[0][0])) < half_power(bits) / MAX_PANELS:
            left_out += share
        elif (plan := panel.plan(bits))[0] <= 24 + bits / 2:
            accepted.append((panel, math.ceil(plan[0]), plan[1]))
        else:
            series = panel.series
            heapq.heappush(pending, _panel(segment, series.start, series.middle, box))
            heapq.heappush(pending, _panel(segment, series.middle, series.end, box))
        if not pending:
            return accepted, left_out
    raise OutOfReach
