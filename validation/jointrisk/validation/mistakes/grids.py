"""Averages over one patient's z under any hazard, right or wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from math import ceil, factorial, log, pi, prod, sqrt
from typing import Self

import numpy as np
from scipy.special import roots_hermitenorm

from jointrisk.cohort import Floats
from jointrisk.validation.mistakes.counts import Counts
from jointrisk.validation.mistakes.masses import Masses

Axis = tuple[Floats, Floats]
"""Nodes, and the logs of their weights under the standard normal density."""

TOLERANCE = 1e-8
_MOST_LINES = 1500
_MOST_STEPS = 200
_MOST_HERMITE_NODES = 7
_LONG_TAIL = 0.5
"""The most by which the grid reaches further for counts, whose likelihood is flat on one side."""
_NEGLIGIBLE = 1e-12
_POINTS_AT_A_TIME = 2048


def survivors_mode(counts: Counts, past: Masses) -> Floats:
    """Minimise |z|²/2 + H(z) - log likelihood by Newton's method, in steps that stay short."""
    z = np.zeros(past.direction.shape[1])
    directions = np.vstack([past.direction, counts.direction])
    for _ in range(_MOST_STEPS):
        weighted = past.direction.T * past.at(z)
        gradient, hessian = counts.derivatives(z)
        hessian += weighted @ past.direction
        if not np.isfinite(hessian).all():
            break
        ridge = (1 + 1e-13 * hessian.trace()) * np.eye(len(z))
        step = np.linalg.solve(hessian + ridge, z + weighted.sum(axis=1) + gradient)
        change = np.abs(directions @ step).max(initial=0)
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


def _axis(strength: float, curvature: float, skew: float, tolerance: float) -> Axis:
    """Use Gauss-Hermite where the log hazard varies little, and else the trapezoid rule."""
    # A cubic term uses up Hermite's degrees half as fast again as a quadratic one.
    spread = min(2 * strength**2 + 4 * curvature + skew ** (2 / 3), 1e6)
    for count in range(1, _MOST_HERMITE_NODES + 1):
        if spread**count * factorial(count) / factorial(2 * count) <= tolerance:
            return _hermite(count)
    depth = -log(tolerance)
    step = min(pi * sqrt(2 / (depth * (1 + curvature))), pi**2 / (strength * depth))
    reach = sqrt(2 * depth) * (1 + min(skew, _LONG_TAIL))
    return even_axis(reach + min(strength, 6), 0.85 * step)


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
        counts: Counts,
        past: Masses,
        ahead: Sequence[Masses],
        tolerance: float = TOLERANCE,
        line: tuple[Floats, Axis] | None = None,
    ) -> Self:
        """Resolve the hazards given. `line` sets a gradient for the lines to climb, and nodes."""
        centre = survivors_mode(counts, past)
        information, turn = np.linalg.eigh(np.nan_to_num(counts.derivatives(centre)[1]))
        units = 1 / np.sqrt(1 + information.clip(0))
        narrowed = turn * units
        directions = np.vstack([counts.direction, *(each.direction for each in (past, *ahead))])
        directions = np.nan_to_num(directions)
        gram = narrowed.T @ directions.T @ directions @ narrowed
        if line:
            uphill = line[0] @ narrowed
            gram += 1e8 * (1 + gram.trace()) * np.outer(uphill, uphill) / (uphill @ uphill)
        axes = narrowed @ np.linalg.eigh(gram)[1][:, ::-1]
        needs = np.column_stack(
            [
                np.abs(directions @ axes).max(axis=0, initial=0),
                np.nan_to_num(past.at(centre) @ (past.direction @ axes) ** 2).clip(0, 1e12),
                np.abs(np.nan_to_num(counts.direction) @ axes).max(axis=0, initial=0),
            ]
        )
        while True:
            rules = [_axis(strength, bend, skew, tolerance) for strength, bend, skew in needs]
            if prod(len(nodes) for nodes, _ in rules[1:]) <= _MOST_LINES:
                break
            if tolerance < 1e-2:
                tolerance *= 10
            else:
                needs[np.flatnonzero(needs[:, 0])[-1]] = 0

        # Each rule's own normal density is divided out of its weights.
        first, log_first = line[1] if line else rules[0]
        along = np.outer(first, axes[:, 0])
        across, log_across = np.zeros((1, len(centre))), np.log(units.prod(keepdims=True))
        for axis, (nodes, log_weights) in zip(axes.T[1:], rules[1:], strict=True):
            across = (across[:, None] + np.outer(nodes, axis)).reshape(-1, len(centre))
            log_across = np.add.outer(log_across, log_weights + nodes**2 / 2).ravel()
        moved = centre + across
        log_prior = np.add.outer(
            log_first + (first**2 - (along**2).sum(axis=1)) / 2,
            log_across - (moved**2).sum(axis=1) / 2,
        )
        log_prior += counts.log_likelihood(along, moved) - along @ moved.T
        return cls(past, centre, along, across, log_prior)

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
        """Return the log of the chance of surviving the past, but for a constant of the patient."""
        log_weights = self.log_prior - self.total(self.past)
        top = log_weights.max()
        return float(top + np.log(np.exp(log_weights - top).sum()))

    def risks_at_nodes(self, ahead: Sequence[Masses]) -> Floats:
        """Return (event, window, node of a line, line)."""
        risks = [-np.expm1(-self.total(window)) * self._shares(window) for window in ahead]
        return np.stack(risks, axis=1)

    def risks(self, ahead: Sequence[Masses]) -> Floats:
        """Return (event, window)."""
        return np.tensordot(self.risks_at_nodes(ahead), self.weights)

    def _shares(self, window: Masses) -> Floats:
        """They do not factorise over the grid, so nodes without weight keep equal shares."""
        shares = np.full((window.events, *self.log_prior.shape), 1 / window.events)
        if window.events > 1 and len(window.level):
            weighty = np.argwhere(self.weights > _NEGLIGIBLE)
            for start in range(0, len(weighty), _POINTS_AT_A_TIME):
                node, line = weighty[start : start + _POINTS_AT_A_TIME].T
                z = self.centre + self.along[node] + self.across[line]
                shares[:, node, line] = window.shares(z)
        return shares
