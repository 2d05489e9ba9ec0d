"""The mean, mode and covariance of b, with or without survival to the landmark."""

from collections.abc import Sequence

import numpy as np

from jointrisk.cohort import Floats, Indices, Mask
from jointrisk.numeric.averaging import average_moments
from jointrisk.numeric.batches import Attempt, in_batches
from jointrisk.numeric.counts import total_curvature
from jointrisk.numeric.hazard import LogHazard
from jointrisk.numeric.history import History
from jointrisk.numeric.posterior_risk import weight_errors
from jointrisk.numeric.potential import ridge
from jointrisk.numeric.rounding import NOISE
from jointrisk.numeric.subjects import Subjects
from jointrisk.numeric.survivors import survivors

_NO_HORIZONS = np.empty(0)
_MODE_PRECISION = 1e-8
"""Newton's method leaves the square of its last step, or that step times its ridge."""
_MOMENT_MARGIN = 256
"""A plug-in risk magnifies the error of the mean, so the mean is found well within rtol."""


def _location(history: History, z: Floats, z_error: Floats) -> tuple[Floats, Floats]:
    """Return b at z, and its error."""
    value = history.mean + (history.factor @ z[..., None])[..., 0]
    size = history.mean_size + history.factor_size * np.linalg.norm(z, axis=1, keepdims=True)
    return value, NOISE * size + np.linalg.norm(history.factor, axis=2) * z_error[:, None]


def _covariance(
    history: History, axes: Floats, spread: Floats, own_error: Floats, grid_error: Floats
) -> tuple[Floats, Floats]:
    """Return the covariance of b, flattened, and its error, for a covariance along z's axes.

    `own_error` is relative to that covariance, and `grid_error` to the identity.
    """
    factor = history.factor @ axes
    value = factor @ spread @ factor.swapaxes(1, 2)
    sd = np.sqrt(np.diagonal(value, axis1=1, axis2=2))
    own = np.linalg.norm(factor * np.sqrt(np.diagonal(spread, axis1=1, axis2=2))[:, None], axis=2)
    drift = NOISE * history.factor_size + own * own_error[:, None]
    drift += np.linalg.norm(factor, axis=2) * grid_error[:, None]
    half = sd[:, :, None] * drift[:, None]
    symmetric = (value + value.swapaxes(1, 2)) / 2
    return symmetric.reshape(len(value), -1), (half + half.swapaxes(1, 2)).reshape(len(value), -1)


def _joined(parts: list[tuple[Floats, Floats]], *cut_short: Mask) -> Attempt:
    """The masks are those of `Attempt`, for each row."""
    value, error = (np.column_stack(arrays) for arrays in zip(*parts, strict=True))
    return Attempt(value, error, *(np.broadcast_to(m[:, None], value.shape) for m in cut_short))


def gaussian(history: History) -> Attempt:
    """Return, side by side for each patient, the mode, the mean and the flattened covariance."""
    patients, _, rank = history.factor.shape
    centre = _location(history, np.zeros((patients, rank)), history.shift_error)
    identity = np.eye(rank)[None]
    covariance = _covariance(history, identity, identity, history.scale_error, np.zeros(patients))
    never = np.zeros(patients, dtype=bool)
    return _joined([centre, centre, covariance], never, never)


def reweighted(
    hazards: Sequence[LogHazard],
    subjects: Subjects,
    history: History,
    rtol: float,
    *,
    mode_only: bool,
) -> Attempt:
    """Return the same given counts and survival too, or only the mode, which needs no grid."""
    effects, rank = history.factor.shape[1:]

    def solve(rows: Indices) -> Attempt:
        known = history[rows]
        found, time = survivors(hazards, subjects[rows], known, _NO_HORIZONS, 0, _MODE_PRECISION)
        smooth, rough = weight_errors(found, time, known)
        slowness = ridge(total_curvature(found.counts, len(rows), rank))
        parts = [_location(known, found.mode(), smooth + slowness * _MODE_PRECISION)]
        steep = time.unresolved[:, 0] > 0
        if mode_only:
            return _joined(parts, steep, np.zeros_like(steep))
        moments = average_moments(found, rtol / _MOMENT_MARGIN)
        mean = moments.values[:, :rank, None]
        spread = moments.values[:, rank:].reshape(-1, rank, rank) - mean * mean.swapaxes(1, 2)
        error = smooth + rough + moments.error
        error[~(error < 0.1)] = np.inf
        parts.append(_location(known, found.mode() + (found.axes @ mean)[..., 0], error))
        # A shift changes the covariance only so far as the distribution is not normal.
        bent = np.minimum(16 * np.abs(spread - np.eye(rank)).max(axis=(1, 2)), 1)
        own = np.where(error < np.inf, smooth + rough - (1 - bent) * known.shift_error, np.inf)
        parts.append(_covariance(known, found.axes, spread, own, moments.error))
        return _joined(parts, steep, moments.over_budget)

    return in_batches(solve, hazards, subjects, effects * (1 if mode_only else 2 + effects))
