"""The mode of z given survival: the minimum of |z|²/2 + Σ exp(log_mass + direction·z)."""

import numpy as np

from jointrisk.cohort import Floats

_MOST_STEPS = 400
_MOST_HALVINGS = 60


def masses_at(log_mass: Floats, direction: Floats, z: Floats) -> Floats:
    masses: Floats = np.exp(log_mass + (direction @ z[..., None])[..., 0])
    return masses


def newton_step(log_mass: Floats, direction: Floats, z: Floats) -> Floats:
    """Return the step towards the mode; NaN where the hazard overflows."""
    weighted = direction.swapaxes(1, 2) * masses_at(log_mass, direction, z)[:, None]
    gradient = z + weighted.sum(axis=2)
    hessian = weighted @ direction
    # Under an enormous hazard the prior's curvature would be rounded away.
    ridge = 1 + 1e-13 * np.trace(hessian, axis1=1, axis2=2)
    hessian += ridge[:, None, None] * np.eye(z.shape[1])
    lost = ~np.isfinite(hessian).all(axis=(1, 2))
    hessian[lost], gradient[lost] = np.eye(z.shape[1]), np.nan
    step: Floats = -np.linalg.solve(hessian, gradient[..., None])[..., 0]
    return step


def find_mode(log_mass: Floats, direction: Floats, start: Floats, precision: float) -> Floats:
    """Run Newton's method, for (row, node) and (row, node, direction); NaN where it fails.

    It stops after a step that changes neither z nor a log mass by more than `precision`.
    """
    z = start.copy()
    rows = np.arange(len(z))
    for _ in range(_MOST_STEPS):
        step = newton_step(log_mass, direction, z[rows])
        change = np.abs(direction @ step[..., None]).max(axis=(1, 2))
        # A step that changes no log mass by more than 1 always descends.
        bold = np.flatnonzero(change > 1)
        step[bold] = _damped(log_mass[bold], direction[bold], z[rows[bold]], step[bold])
        z[rows] += step
        moving = np.maximum(change, np.abs(step).max(axis=1)) > precision
        if not moving.any():
            return z
        rows, log_mass, direction = rows[moving], log_mass[moving], direction[moving]
    z[rows] = np.nan
    return z


def _damped(log_mass: Floats, direction: Floats, z: Floats, step: Floats) -> Floats:
    def objective(at: Floats) -> Floats:
        value: Floats = (at**2).sum(axis=1) / 2 + masses_at(log_mass, direction, at).sum(axis=1)
        return value

    here = objective(z)
    for _ in range(_MOST_HALVINGS):
        rising = ~(objective(z + step) <= here)
        if not rising.any():
            break
        step[rising] /= 2
    return step
