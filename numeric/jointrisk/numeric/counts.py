"""The visits of binary and count markers: how they narrow b, and what rounding does to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from jointrisk.cohort import Floats, Indices
from jointrisk.numeric.potential import Potential, against_curvature, curvature
from jointrisk.numeric.rounding import EPS, MEAN_NOISE


@dataclass(frozen=True)
class Counts:
    """One marker's visits, whose linear predictors are predictor + direction·z."""

    first: Indices
    """(patient,): where each patient's visits start in the arrays of (visit, ...)."""
    count: Indices
    predictor: Floats
    direction: Floats
    observed: Floats
    binary: bool
    predictor_size: Floats
    """What the rounding of `predictor` is proportional to."""
    direction_size: Floats

    def __getitem__(self, rows: Indices) -> Self:
        return replace(self, first=self.first[rows], count=self.count[rows])

    def padded(self, values: Floats, filler: float = 0.0) -> Floats:
        """Turn (visit, ...) into (patient, visit, ...)."""
        patient, place = np.nonzero(np.arange(self.count.max()) < self.count[:, None])
        table = np.full((len(self.count), self.count.max(), *values.shape[1:]), filler)
        table[patient, place] = values[self.first[patient] + place]
        return table

    def potential(self) -> Potential:
        predictor = self.padded(self.predictor, -np.inf)
        direction, observed = self.padded(self.direction), self.padded(self.observed)
        return Potential(predictor, direction, observed, self.binary)


def narrowing(centred: Sequence[Potential], radius: Floats, axes: int) -> Floats:
    """Return, for each axis, the share of `radius` beyond which weights are under exp(-radius²/2).

    A term of variance v rises above its tangent by at least v x² / (2 + |x|) when its predictor
    moves by x. That limits |x| where the weight matters, and there it gives a quadratic.
    """
    if not centred:
        return np.ones((len(radius), axes))
    level = radius[:, None] ** 2 / 2
    bend = np.zeros((len(radius), axes, axes))
    for potential in centred:
        variance = potential.moments()[1]
        ratio = level / variance
        by_prior = np.linalg.norm(potential.direction, axis=2) * radius[:, None]
        furthest = np.minimum(ratio + np.sqrt(2 * ratio), by_prior)
        bend += curvature(potential.direction, 2 * variance / (2 + furthest))
    return np.sqrt(np.diagonal(against_curvature(bend, np.eye(axes)[None]), axis1=1, axis2=2))


def total_curvature(centred: Sequence[Potential], rows: int, axes: int) -> Floats:
    parts = (curvature(each.direction, each.moments()[1]) for each in centred)
    return sum(parts, np.zeros((rows, axes, axes)))


def fitted_covariance(centred: Sequence[Potential], rows: int, axes: int) -> Floats:
    """Return that of the normal distribution with the prior's and the counts' curvature."""
    if not centred:
        return np.broadcast_to(np.eye(axes), (rows, axes, axes))
    return against_curvature(total_curvature(centred, rows, axes), np.eye(axes)[None])


def count_errors(
    visits: Sequence[Counts], centred: Sequence[Potential], centre: Floats
) -> tuple[Floats, Floats]:
    """Return their parts of `weight_errors`. `centred` holds their potentials about the mode."""
    rows, axes = centre.shape
    smooth, rough = np.zeros(rows), np.zeros(rows)
    if not visits:
        return smooth, rough
    covariance = fitted_covariance(centred, rows, axes)
    sd = np.sqrt(np.diagonal(covariance, axis1=1, axis2=2))
    distance = 1 + np.linalg.norm(centre, axis=1, keepdims=True)
    for counts, potential in zip(visits, centred, strict=True):
        mean, variance = potential.moments()
        direction_error = MEAN_NOISE * counts.padded(counts.direction_size)
        error = MEAN_NOISE * counts.padded(counts.predictor_size) + direction_error * distance
        # A wrong predictor pulls z along its direction, and a wrong direction pulls it anywhere.
        leverage = variance * np.linalg.norm(potential.direction @ covariance, axis=2)
        astray = np.linalg.norm((mean - potential.observed) * direction_error, axis=1)
        smooth += (error * leverage).sum(axis=1) + error.max(axis=1, initial=0)
        smooth += astray * (sd**2).sum(axis=1)
        # On the grid, ψ and the linear term cancel.
        swing = (np.abs(potential.direction) @ sd[..., None])[..., 0]
        sizes = (mean + potential.observed) * swing + np.logaddexp(0, potential.predictor)
        rough += EPS * sizes.sum(axis=1)
    return smooth, rough
