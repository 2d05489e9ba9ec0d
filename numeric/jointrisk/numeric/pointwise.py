"""Trajectories and hazards at given times and known random effects: no quadrature."""

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.numeric.affine import Affine
from jointrisk.numeric.hazard import LogHazard
from jointrisk.numeric.rounding import NOISE, exponential


def values_at(
    function: Affine, level: Floats, size: Floats, times: Floats
) -> tuple[Floats, Floats]:
    """Return (row, time) values and their terms' total size, for (row, term) levels and sizes."""
    piece, offset = function.locate(times)
    values = level @ function.functions(piece, offset)[:, 0].T
    return values, size @ function.sizes(piece, offset)[:, 0].T


def hazards_at(hazard: LogHazard, level: Floats, times: Floats) -> tuple[Floats, Floats]:
    """Return the hazard as (row, time), and its error."""
    exponent, size = values_at(hazard, level, np.abs(level), times)
    piece = hazard.locate(times)[0]
    exponent += hazard.log_time_part(piece, times[:, None])[:, 0]
    size += hazard.log_time_size(piece, times[:, None])[:, 0]
    value, error = exponential(exponent, NOISE * size)
    inactive = ~hazard.active[piece]
    power_at_zero = (times == 0) & bool(hazard.power)
    value[:, inactive] = 0
    value[:, power_at_zero] = 0 if hazard.power > 0 else np.inf
    error[:, inactive | power_at_zero] = 0
    return value, error
