"""The mean, mode and covariance of b, with or without survival to the landmark."""

import numpy as np

from jointrisk.cohort import Floats, Indices
from jointrisk.numeric.averaging import average_moments
from jointrisk.numeric.batches import Attempt, in_batches
from jointrisk.numeric.hazard import LogHazard, Subjects
from jointrisk.numeric.history import History
from jointrisk.numeric.posterior_risk import weight_errors
from jointrisk.numeric.rounding import NOISE
from jointrisk.numeric.survivors import survivors

_NO_HORIZONS = np.empty(0)
_MODE_PRECISION = 1e-8
"""Newton's method leaves the square of its last step."""
_MOMENT_MARGIN = 256
"""A plug-in risk magnifies the error of the mean, so the mean is found well within rtol."""


def _location(history: History, z: Floats, z_error: Floats) -> tuple[Floats, Floats]:
    """Return b at z, and its error."""
    value = history.mean + (history.factor @ z[..., None])[..., 0]
    size = history.mean_size + history.factor_size * np.linalg.norm(z, axis=1, keepdims=True)
    return value, NOISE * size + np.linalg.norm(history.factor, axis=2) * z_error[:, None]


def _covariance(history: History, spread: Floats, spread_error: Floats) -> tuple[Floats, Floats]:
    """Return the covariance of b, flattened, for this covariance of z, and its error."""
    value = history.factor @ spread @ history.factor.swapaxes(1, 2)
    sd = np.sqrt(np.abs(np.diagonal(value, axis1=1, axis2=2)))
    length = np.linalg.norm(history.factor, axis=2)
    drift = NOISE * history.factor_size + length * spread_error[:, None]
    half = sd[:, :, None] * drift[:, None]
    symmetric = (value + value.swapaxes(1, 2)) / 2
    return symmetric.reshape(len(value), -1), (half + half.swapaxes(1, 2)).reshape(len(value), -1)


def _joined(parts: list[tuple[Floats, Floats]], flags: tuple[Floats, Floats]) -> Attempt:
    value, error = (np.column_stack(arrays) for arrays in zip(*parts, strict=True))
    out_of_panels, out_of_nodes = (np.broadcast_to(f[:, None] > 0, value.shape) for f in flags)
    return Attempt(value, error, out_of_panels, out_of_nodes)


def given_history(history: History) -> Attempt:
    """Return, side by side for each patient, the mode, the mean and the flattened covariance."""
    patients, _, rank = history.factor.shape
    centre = _location(history, np.zeros((patients, rank)), history.shift_error)
    covariance = _covariance(history, np.eye(rank), history.scale_error)
    return _joined([centre, centre, covariance], (np.zeros(patients),) * 2)


def given_survival(
    hazard: LogHazard, subjects: Subjects, history: History, rtol: float, *, mode_only: bool
) -> Attempt:
    """Return the same as `given_history`, or only its first part, which needs no grid."""
    effects, rank = history.factor.shape[1:]

    def solve(rows: Indices) -> Attempt:
        known = history[rows]
        found, time = survivors(hazard, subjects[rows], _NO_HORIZONS, 0, _MODE_PRECISION)
        smooth, rough = weight_errors(found, time, known)
        parts = [_location(known, found.mode(), smooth)]
        if mode_only:
            return _joined(parts, (time.unresolved[:, 0], np.zeros(len(rows))))
        moments = average_moments(found, rtol / _MOMENT_MARGIN)
        mean = moments.values[:, :rank, None]
        spread = moments.values[:, rank:].reshape(-1, rank, rank) - mean * mean.swapaxes(1, 2)
        error = smooth + rough + moments.error
        error[~(error < 0.1)] = np.inf
        parts.append(_location(known, found.mode() + (found.axes @ mean)[..., 0], error))
        parts.append(_covariance(known, found.axes @ spread @ found.axes.swapaxes(1, 2), error))
        return _joined(parts, (time.unresolved[:, 0], moments.over_budget.astype(float)))

    return in_batches(solve, subjects.landmark, effects * (1 if mode_only else 2 + effects))
