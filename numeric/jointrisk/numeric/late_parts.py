"""What a grid needs for the late parts of competing risks, found without a grid.

Where nearly all have had some event by time t, those who have one at t have an unusual b. A grid
with no node there takes that part of a risk for nothing, and cannot see that it does.

Up to t, H(u) ≥ H(0) exp(pull·u), where `pull` is the mean slope of its log masses (Jensen). That
lies above its tangent at any height, `depth`, and under a tangent the average over a standard
normal u is elementary. The height that makes it least is also about the H(s, t) of those who fail.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.numeric.hazard import LogHazard
from jointrisk.numeric.incidence import ORDERS, log_masses
from jointrisk.numeric.panels import Panels
from jointrisk.numeric.potential import LARGEST_EXPONENT
from jointrisk.numeric.rounding import UNDERFLOW
from jointrisk.numeric.subjects import Subjects

_FLATTEST = 1e-30


class LateParts(NamedTuple):
    depth: Floats
    """(row,): the largest H(s, t) of those who fail at t."""
    reach: Floats
    """(row, axis): their furthest u."""
    curvature: Floats
    """(row, axis): that of their H(s, t), which says how narrow a range of u they come from."""
    left_out: Floats
    """(row,): the most that the other times add to a risk, as a share of it."""


def _before(values: Floats) -> Floats:
    """Sum (event, row, time, ...) over the events and the earlier times."""
    total = np.zeros(values.shape[1:])
    np.cumsum(values.sum(axis=0)[:, :-1], axis=1, out=total[:, 1:])
    return total


def _lambert(log_x: Floats) -> Floats:
    """Return w with w exp(w) = x, to about 2% (Winitzki's formula)."""
    rough = np.logaddexp(0, log_x)
    w: Floats = rough * (1 - np.log1p(rough) / (2 + rough))
    return w


def late_parts(
    hazards: Sequence[LogHazard], panels: Panels, rows: Subjects, risks: Floats, target: float
) -> LateParts:
    """Leave out times that add less than `target` of the risks, (row, horizon, event), in all."""
    order = ORDERS[-1]
    table = log_masses(hazards, panels, rows, (order,))
    table = table.reshape(len(hazards), len(rows), -1, table.shape[-1])
    log_mass, slope = np.minimum(table[..., 0], LARGEST_EXPONENT), table[..., 1:]
    hazard = np.maximum(_before(np.exp(log_mass)), UNDERFLOW)
    pull = _before(np.exp(log_mass)[..., None] * slope) / hazard[..., None]
    square = np.maximum(np.vecdot(pull, pull), _FLATTEST)
    depth = _lambert(np.log(square) + np.log(hazard) + np.vecdot(pull, slope)) / square
    depth = np.maximum(depth, UNDERFLOW)
    place = slope - depth[..., None] * pull
    log_part = log_mass - depth * (1 + np.log(hazard) - np.log(depth)) + np.vecdot(place, place) / 2

    risk = np.moveaxis(risks, 2, 0)[..., np.repeat(panels.window - 1, order)]
    share = np.exp(log_part) / np.maximum(risk, UNDERFLOW)
    slight = share < target / share.shape[2]
    steepest = np.maximum.accumulate(np.abs(slope).max(axis=0), axis=1)
    depth[slight], place[slight] = 0, 0
    return LateParts(
        depth.max(axis=(0, 2)),
        np.abs(place).max(axis=(0, 2)),
        (depth[..., None] * steepest**2).max(axis=(0, 2)),
        np.where(slight, share, 0).sum(axis=2).max(axis=0),
    )
