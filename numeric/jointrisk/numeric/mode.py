"""The mode of z: the minimum of |z|²/2 plus some potentials."""

from collections.abc import Sequence

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.numeric.potential import Potential, against_curvature, curvature

_MOST_STEPS = 400
_MOST_HALVINGS = 60


def _newton_step(potentials: Sequence[Potential], z: Floats) -> Floats:
    gradient, bend = z[..., None], np.zeros((*z.shape, z.shape[1]))
    for potential in potentials:
        mean, variance = potential.moments(z)
        residual = (mean - potential.observed)[..., None]
        gradient = gradient + potential.direction.swapaxes(1, 2) @ residual
        bend += curvature(potential.direction, variance)
    return -against_curvature(bend, gradient)[..., 0]


def find_mode(potentials: Sequence[Potential], start: Floats, precision: float) -> Floats:
    """Run Newton's method for each row; NaN where it fails.

    It stops after a step that changes neither z nor a predictor by more than `precision`.
    """
    z = start.copy()
    rows = np.arange(len(z))
    for _ in range(_MOST_STEPS):
        step = _newton_step(potentials, z[rows])
        change = np.abs(np.hstack([each.change(step) for each in potentials])).max(axis=1)
        # A step that changes no predictor by more than 1 always descends.
        if len(bold := np.flatnonzero(change > 1)):
            step[bold] = _damped([each[bold] for each in potentials], z[rows[bold]], step[bold])
        z[rows] += step
        moving = np.flatnonzero(np.maximum(change, np.abs(step).max(axis=1)) > precision)
        if not len(moving):
            return z
        rows, potentials = rows[moving], [each[moving] for each in potentials]
    z[rows] = np.nan
    return z


def _damped(potentials: Sequence[Potential], z: Floats, step: Floats) -> Floats:
    def objective(at: Floats) -> Floats:
        value: Floats = (at**2).sum(axis=1) / 2 + sum(each.value(at) for each in potentials)
        return value

    here = objective(z)
    for _ in range(_MOST_HALVINGS):
        rising = ~(objective(z + step) <= here)
        if not rising.any():
            break
        step[rising] /= 2
    return step
