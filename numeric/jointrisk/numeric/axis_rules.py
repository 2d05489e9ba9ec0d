"""The error that a rule leaves on one axis of the random effects, whatever the others do.

Along an axis on which the log hazard has slope at most c, exp(-H) stays tame for imaginary parts d
up to π/(2c). With a past cumulative hazard that acts like ν, it grows by about cos(c d)^-ν on the
way. Both rules' errors follow from that growth: the trapezoid rule's through exp(-2π d / step),
and Gauss-Hermite's through n! / d^(2n). These are estimates, since ν is taken from averages.
"""

from dataclasses import dataclass
from functools import cached_property
from math import lgamma

import numpy as np

from jointrisk.cohort import Floats, Indices, Mask
from jointrisk.numeric.arrays import Arrays
from jointrisk.numeric.rounding import UNDERFLOW

COUNTS = np.unique(np.round(2 ** np.arange(0, 30.1, 0.25))).astype(np.intp)
"""Few enough sizes that many patients share a grid's shape. The last is never affordable."""
MOST_HERMITE = 32
_HERMITE_COUNTS = COUNTS[COUNTS <= MOST_HERMITE]
_LOG_FACTORIALS = np.array([lgamma(n + 1) for n in range(MOST_HERMITE + 1)])

_SAFETY = 8.0
"""Two aliases, each in the denominator and, up to 2.3 times as large, in the numerator."""
_WIDEST_ANGLE = 0.98 * np.pi / 2


@dataclass(frozen=True)
class Shape(Arrays):
    """What the error of a grid depends on, guessed before the sums and measured by them."""

    slope: Floats
    """(row, axis): the largest slope of the log hazard; not 0."""
    curvature: Floats
    """(row, axis): the second derivative of the past cumulative hazard, where the mass is."""
    strength: Floats
    """(row,): the steepest slope of the log of the risk."""
    narrowing: Floats
    """(row, axis): how much of the prior's width binary and count markers leave."""
    covariance: Floats
    """(row, axis, axis): of the normal distribution that fits those markers at the centre."""
    hazard: Floats
    """(row,): the cumulative hazard at the centre, up to the last horizon."""
    least_risk: Floats
    mass: Floats
    """The integral of the weights, over that of the normal density with the same peak."""

    @cached_property
    def rarity(self) -> Floats:
        return -np.log(np.maximum(self.least_risk, UNDERFLOW))

    @cached_property
    def margin(self) -> Floats:
        """The log of what every error is multiplied by."""
        return np.log(_SAFETY / self.mass)

    @cached_property
    def nu(self) -> Floats:
        return self.curvature / self.slope**2 + 1

    def spans(self, extent: Floats) -> Floats:
        """Return how far each axis must go to lose no more than the prior has past `extent`."""
        narrowed = self.narrowing * (extent + self.strength + 0.5)[:, None]
        return np.minimum(extent[:, None], narrowed)


def _log_growth(nu: Floats, angle: Floats) -> Floats:
    growth: Floats = nu / 2 * np.log1p(np.tan(angle) ** 2)
    return growth


def _strip(shape: Shape, frequency: Floats) -> tuple[Floats, Floats]:
    """Return nearly the best depth for a frequency, and the log of the growth at that depth."""
    # It lies between its limits for a flat and for a steep hazard.
    flat = (1 + shape.nu * shape.slope**2) / frequency
    depth = 1 / np.sqrt(flat**2 + (shape.slope / _WIDEST_ANGLE) ** 2)
    return depth, depth**2 / 2 + _log_growth(shape.nu, shape.slope * depth)


def _hermite_log_error(nu: Floats, slope: Floats, order: Indices, degree: int) -> Floats:
    angle = 1 / np.sqrt(nu / (2 * order) + (2 / np.pi) ** 2)
    powers = 2 * np.maximum(order - degree // 2, 0) * np.log(slope / angle)
    error: Floats = _log_growth(nu, angle) + _LOG_FACTORIALS[order] + powers
    return error


def axis_errors(
    shape: Shape, extent: Floats, counts: Indices, hermite: Mask, degree: int
) -> Floats:
    """Return relative errors as (row, axis), for a further polynomial factor of even degree."""
    frequency = np.pi * counts / shape.spans(extent)
    depth, growth = _strip(shape, frequency)
    beyond_drift = np.maximum(extent - shape.strength, 0)
    tail = np.exp(np.minimum(shape.rarity - extent**2 / 2, -(beyond_drift**2) / 2))
    trapezoid = (np.exp(growth - frequency * depth) + tail[:, None]) * (extent**degree)[:, None]
    order = np.minimum(counts, MOST_HERMITE)
    gauss = np.exp(_hermite_log_error(shape.nu, shape.slope, order, degree))
    return np.where(hermite, gauss, trapezoid) * np.exp(shape.margin)[:, None]


def sufficient_rules(shape: Shape, share: float, degree: int) -> tuple[Floats, Indices, Mask]:
    """Return the extent, and for each axis the fewest nodes that leave `share`, and their rule."""
    wanted = shape.margin - np.log(share)
    # The trapezoid rule gives half to its tails and half to its aliases.
    half = wanted + (np.log(2) + degree * np.log(12))
    extent = np.minimum(np.sqrt(2 * (half + shape.rarity)), np.sqrt(2 * half) + shape.strength)
    half = half[:, None]
    gaussian = 2 * half * (1 + shape.nu * shape.slope**2)
    depth, growth = _strip(shape, np.sqrt(gaussian + (half * shape.slope / _WIDEST_ANGLE) ** 2))
    needed = (half + growth) / depth * shape.spans(extent) / np.pi
    trapezoid = COUNTS[np.searchsorted(COUNTS[:-1], needed)]

    orders = _HERMITE_COUNTS[:, None, None]
    enough = _hermite_log_error(shape.nu, shape.slope, orders, degree) <= -wanted[:, None]
    gauss = np.where(enough, orders, COUNTS[-1] + 1).min(axis=0)
    return extent, np.minimum(gauss, trapezoid), gauss <= trapezoid
