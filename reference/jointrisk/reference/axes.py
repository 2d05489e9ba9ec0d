"""Rules for the normal integral along one axis, and their errors (docs/proof.md, step 3).

A bound is for an integrand no larger than growth(depth) exp(tilt |Re x|) where |Im x| ≤ depth.
"""

import math
from dataclasses import dataclass

from flint import arb, ctx

from jointrisk.reference.balls import Balls, balls, exponentials
from jointrisk.reference.nodes import gauss_hermite

MAX_HERMITE_NODES = 64

MAX_ANGLE = 1.56
"""Just under π/2: how far the hazard may turn in the complex plane."""


@dataclass(frozen=True)
class Strip:
    """What limits the integrands off the real line, along one axis."""

    slope: arb
    """A positive bound on |c(t)|."""
    curvature: arb
    """A bound on the second derivative of H(0, s) at the centre."""

    def log_growth(self, depth: arb) -> arb:
        angle = self.slope * depth
        if not angle < MAX_ANGLE:
            return arb.nan()
        return -self.curvature * angle.cos().log() / self.slope**2

    def depths(self, least_inverse: arb) -> list[arb]:
        """Return some depths to try, none over 1 / least_inverse."""
        inverses = (self.slope / angle for angle in (1.55, 1.45, 1.25, 1.0))
        return [(1 / inverse.max(least_inverse)).mid() for inverse in inverses]


def tilted_mass(tilt: arb, outside: arb | int = 0) -> arb:
    """Return the integral of φ(x) exp(tilt |x|) over |x| > outside."""
    return (tilt**2 / 2).exp() * ((outside - tilt) / arb(2).sqrt()).erfc()


@dataclass(frozen=True)
class Trapezoid:
    strip: Strip
    depth: arb
    step: arb
    each_side: int

    @property
    def count(self) -> int:
        return 2 * self.each_side + 1

    @property
    def extent(self) -> arb:
        """No node is further from 0."""
        return self.step * self.each_side

    def nodes_and_weights(self) -> tuple[Balls, Balls]:
        nodes = balls(self.step * j for j in range(-self.each_side, self.each_side + 1))
        return nodes, exponentials(-nodes * nodes / 2) * (self.step / (2 * arb.pi()).sqrt())

    def error(self, tilt: arb) -> arb:
        """Bound the error of the rule with all its infinitely many nodes."""
        along_line = (self.depth**2 / 2 + self.strip.log_growth(self.depth)).exp()
        return 2 * along_line * tilted_mass(tilt) / (2 * arb.pi() * self.depth / self.step).expm1()

    def unlisted(self, tilt: arb) -> arb:
        """Bound the sum of weight times exp(tilt |x|) over the nodes past the last one."""
        return tilted_mass(tilt, self.extent) if self.extent >= tilt else arb.nan()


@dataclass(frozen=True)
class Hermite:
    strip: Strip
    depth: arb
    count: int

    @property
    def extent(self) -> arb:
        """No node is further from 0."""
        return 2 * arb(self.count - 1).sqrt()

    def nodes_and_weights(self) -> tuple[Balls, Balls]:
        return gauss_hermite(self.count, ctx.prec)

    def error(self, tilt: arb) -> arb:
        drift = tilt * (self.depth + tilt / 2 + 2 * arb(self.count).sqrt())
        size = (drift + self.strip.log_growth(self.depth)).exp()
        return 3 * size * math.factorial(self.count) / self.depth ** (2 * self.count)

    def unlisted(self, tilt: arb) -> arb:
        return arb(0)


Axis = Trapezoid | Hermite


def plan_axis(strip: Strip, tilt: arb, decay: arb, reach: arb) -> Axis:
    """Return the rule with the fewest nodes that errs by about exp(-decay) of the tilted mass.

    A trapezoid rule goes as far as `reach` past the tilt.
    """

    def step(depth: arb) -> arb:
        return (2 * arb.pi() * depth / (decay + 1 + depth**2 / 2 + strip.log_growth(depth))).mid()

    depth = max(strip.depths(((1 + strip.curvature) / (2 * decay)).sqrt()), key=step)
    # The cap only keeps the count finite: it is far over any work limit.
    each_side = math.ceil(min(1e15, float((tilt + reach) / step(depth))))
    trapezoid = Trapezoid(strip, depth, step(depth), each_side)
    allowed = (-decay).exp() * tilted_mass(tilt)
    # Past depth² nodes, the bound for Gauss-Hermite only grows.
    for count in range(1, int(min(MAX_HERMITE_NODES, trapezoid.count, float(3 / strip.slope**2)))):
        least_inverse = (strip.curvature / (2 * count)).sqrt().max(tilt / (2 * count))
        for depth in strip.depths(least_inverse):
            if (hermite := Hermite(strip, depth, count)).error(tilt) < allowed:
                return hermite
    return trapezoid
