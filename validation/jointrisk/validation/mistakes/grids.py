"""Averages over one patient's z under any hazard, right or wrong, given as masses in time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from math import ceil, factorial, log, pi, prod, sqrt
from typing import Self

import numpy as np
from scipy.special import roots_hermitenorm

from jointrisk.cohort import Floats

Axis = tuple[Floats, Floats]
"""Nodes, and the logs of their weights under the standard normal density."""

TOLERANCE = 1e-8
_MOST_LINES = 1500
_MOST_STEPS = 200
_MOST_HERMITE_NODES = 7


@dataclass(frozen=True)
class Masses:
    """A cumulative hazard as the sum over nodes in time of exp(level + direction·z)."""

    level: Floats
    direction: Floats
    """(node, direction)"""

    @classmethod
    def of(cls, weights: Floats, log_hazard: Floats) -> Self:
        """Take the log hazard as (node, 1 + direction)."""
        return cls(np.log(weights) + log_hazard[:, 0], log_hazard[:, 1:])

    def at(self, z: Floats) -> Floats:
        masses: Floats = np.exp(self.level + self.direction @ z)
        return masses

    def times(self, factor: float) -> Self:
        kept = slice(None if factor else 0)
        return type(self)(self.level[kept] + log(factor or 1), self.direction[kept])


def survivors_mode(past: Masses) -> Floats:
    """Minimise |z|²/2 + H(z) by Newton's method, in steps too short to overshoot."""
    z = np.zeros(past.direction.shape[1])
    for _ in range(_MOST_STEPS):
        weighted = past.direction.T * past.at(z)
        hessian = weighted @ past.direction
        if not np.isfinite(hessian).all():
            break
        ridge = (1 + 1e-13 * hessian.trace()) * np.eye(len(z))
        step = np.linalg.solve(hessian + ridge, z + weighted.sum(axis=1))
        change = np.abs(past.direction @ step).max(initial=0)
        z -= step / max(1, change / 2)
        if change < 1e-2:
            return z
    return np.full(len(z), np.nan)


@cache
def _hermite(count: int) -> Axis:
    nodes, weights = roots_hermitenorm(count)
    return nodes, np.log(weights / weights.sum())


def even_axis(reach: float, step: float) -> Axis:
    count = min(ceil(reach / step), _MOST_STEPS)
    nodes = np.linspace(-reach, reach, 2 * count + 1, dtype=np.float64)
    return nodes, log(reach / count / sqrt(2 * pi)) - nodes**2 / 2


def _axis(strength: float, curvature: float, tolerance: float) -> Axis:
    """Use Gauss-Hermite where the log hazard varies little, and else the trapezoid rule."""
    spread = min(2 * strength**2 + 4 * curvature, 1e6)
    for count in range(1, _MOST_HERMITE_NODES + 1):
        if spread**count * factorial(count) / factorial(2 * count) <= tolerance:
            return _hermite(count)
    depth = -log(tolerance)
    step = min(pi * sqrt(2 / (depth * (1 + curvature))), pi**2 / (strength * depth))
    return even_axis(sqrt(2 * depth) + min(strength, 6), 0.85 * step)


@dataclass(frozen=True)
class Grid:
    """Values of z around the survivors' mode. Arrays on it are (node of a line, line)."""

    past: Masses
    centre: Floats
    along: Floats
    """(node of a line, direction): offsets from the centre."""
    across: Floats
    """(line, direction)"""
    log_prior: Floats

    @classmethod
    def around(
        cls,
        past: Masses,
        ahead: Sequence[Masses],
        tolerance: float = TOLERANCE,
        line: tuple[Floats, Axis] | None = None,
    ) -> Self:
        """Resolve the hazards given. `line` sets the direction and the nodes of the lines."""
        centre = survivors_mode(past)
        directions = np.nan_to_num(np.vstack([each.direction for each in (past, *ahead)]))
        gram = directions.T @ directions
        if line:
            gram += 1e8 * (1 + gram.trace()) * np.outer(line[0], line[0])
        axes = np.linalg.eigh(gram)[1][:, ::-1]
        strengths = np.abs(directions @ axes).max(axis=0, initial=0)
        curvatures = np.nan_to_num(past.at(centre) @ (past.direction @ axes) ** 2).clip(0, 1e12)
        while True:
            rules = [_axis(*each, tolerance) for each in zip(strengths, curvatures, strict=True)]
            if prod(len(nodes) for nodes, _ in rules[1:]) <= _MOST_LINES:
                break
            if tolerance < 1e-2:
                tolerance *= 10
            else:
                weakest = np.flatnonzero(strengths)[-1]
                strengths[weakest] = curvatures[weakest] = 0

        # The density of z at centre + offset, over that of the offset, splits by axis too.
        first, log_first = line[1] if line else rules[0]
        along = np.outer(first, axes[:, 0])
        across, log_across = np.zeros((1, len(centre))), np.zeros(1)
        for axis, (nodes, log_weights) in zip(axes.T[1:], rules[1:], strict=True):
            across = (across[:, None] + np.outer(nodes, axis)).reshape(-1, len(centre))
            log_across = np.add.outer(log_across, log_weights).ravel()
        log_prior = np.add.outer(log_first - along @ centre, log_across - across @ centre)
        return cls(past, centre, along, across, log_prior - centre @ centre / 2)

    def factors(self, masses: Masses) -> tuple[Floats, Floats]:
        """Return (node of a line, time) and (time, line), whose product is the hazard's sum."""
        level = masses.level + masses.direction @ self.centre
        return (
            np.exp(self.along @ masses.direction.T),
            np.exp(level[:, None] + masses.direction @ self.across.T),
        )

    def total(self, masses: Masses) -> Floats:
        total: Floats = np.matmul(*self.factors(masses))
        return total

    def weights_after(self, survived: Floats) -> Floats:
        """Return normalised weights for cumulative hazards on the grid, with any leading axes."""
        log_weights = self.log_prior - survived
        weights = np.exp(log_weights - log_weights.max(axis=(-2, -1), keepdims=True))
        normalised: Floats = weights / weights.sum(axis=(-2, -1), keepdims=True)
        return normalised

    @cached_property
    def weights(self) -> Floats:
        return self.weights_after(self.total(self.past))

    def log_survival(self) -> float:
        """Return the log of the chance of surviving the past, given the history alone."""
        log_weights = self.log_prior - self.total(self.past)
        top = log_weights.max()
        return float(top + np.log(np.exp(log_weights - top).sum()))

    def risks_at_nodes(self, ahead: Sequence[Masses]) -> Floats:
        """Return (window, node of a line, line)."""
        risks: Floats = -np.expm1(-np.array([self.total(window) for window in ahead]))
        return risks

    def risks(self, ahead: Sequence[Masses]) -> Floats:
        return np.tensordot(self.risks_at_nodes(ahead), self.weights)
