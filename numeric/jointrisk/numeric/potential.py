"""Minus a log likelihood that is not Gaussian: of counts, of binary values, or of survival.

Survival is a count of 0 at every node of a time rule.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from jointrisk.cohort import Floats, Indices

LARGEST_EXPONENT = 600.0
"""Past it a weight is 0 anyway, and short of it sums of exponentials stay finite."""


def _softplus(eta: Floats) -> Floats:
    """Return log(1 + exp(η)), several times as fast as `logaddexp` does."""
    return np.maximum(eta, 0) + np.log1p(np.exp(-np.abs(eta)))


@dataclass(frozen=True)
class Potential:
    """Σ ψ(η) - observed η over terms, with η = predictor + direction·z.

    ψ is log(1 + exp(η)) for binary values and exp(η) otherwise. An unused term has η = -inf.
    """

    predictor: Floats
    """(row, term)"""
    direction: Floats
    """(row, term, axis)"""
    observed: Floats
    binary: bool = False

    def __getitem__(self, rows: Indices | slice) -> Self:
        return type(self)(
            self.predictor[rows], self.direction[rows], self.observed[rows], self.binary
        )

    def change(self, z: Floats) -> Floats:
        """Return direction·z, as (row, term)."""
        change: Floats = (self.direction @ z[..., None])[..., 0]
        return change

    def value(self, z: Floats) -> Floats:
        """Return it for each row, but for a constant."""
        change = self.change(z)
        eta = self.predictor + change
        psi = _softplus(eta) if self.binary else np.exp(eta)
        value: Floats = (psi - self.observed * change).sum(axis=1)
        return value

    def moments(self, z: Floats | None = None) -> tuple[Floats, Floats]:
        """Return ψ′ and ψ″, which are each term's mean and variance; by default at z = 0."""
        eta = self.predictor if z is None else self.predictor + self.change(z)
        if self.binary:
            mean = 1 / (1 + np.exp(-eta))
            return mean, mean / (1 + np.exp(eta))
        mean = np.exp(eta)
        return mean, mean

    def rise(self, term: int, change: Floats) -> Floats:
        """Return ψ(predictor + change) - ψ(predictor), for changes as (row, node, node)."""
        eta = self.predictor[:, term, None, None]
        if self.binary:
            return _softplus(eta + change) - _softplus(eta)
        # A large mean is taken out as a factor, so that its size does not cost digits.
        low = np.minimum(eta, 0)
        rise: Floats = np.expm1(np.minimum(change + low, LARGEST_EXPONENT)) - np.expm1(low)
        rise *= np.exp(np.maximum(eta, 0))
        return rise

    def about(self, z: Floats, axes: Floats) -> Self:
        """Return it as a function of u, where the argument is z + axes u."""
        predictor = self.predictor + self.change(z)
        return replace(self, predictor=predictor, direction=self.direction @ axes)

    def as_hazard(self) -> tuple[Floats, Floats]:
        """Return the masses and directions of a hazard that grows as fast off the real line.

        1 / (1 + exp(η)) grows by at most 1 / cos(Im η / 2).
        """
        if self.binary:
            return np.ones_like(self.predictor), self.direction / 2
        return np.exp(self.predictor), self.direction


def curvature(direction: Floats, weight: Floats) -> Floats:
    """Return Σ weight × direction direction′ over the terms, for each row."""
    total: Floats = (direction.swapaxes(1, 2) * weight[:, None]) @ direction
    return total


def ridge(bend: Floats) -> Floats:
    """Return what to add to the prior's curvature, so that an enormous one cannot round it away."""
    extra: Floats = 1e-13 * np.trace(bend, axis1=1, axis2=2)
    return extra


def against_curvature(bend: Floats, vectors: Floats) -> Floats:
    """Return (I + bend)⁻¹ vectors; NaN for a row that overflowed."""
    hessian = bend + (1 + ridge(bend))[:, None, None] * np.eye(bend.shape[1])
    lost = ~np.isfinite(hessian).all(axis=(1, 2))
    hessian[lost] = np.eye(bend.shape[1])
    solution = np.asarray(np.linalg.solve(hessian, vectors), dtype=np.float64)
    solution[lost] = np.nan
    return solution
