"""Standard errors held against the spread of the risk over b, which the model gives.

A sample that misses the long tail of a skewed risk has both a mean and a standard error that are
too small, so a correct sampler would look wrong far more often than the normal law says.
"""

from dataclasses import dataclass

import numpy as np

from jointrisk.cohort import Floats, Indices
from jointrisk.validation.audit.asking import Asked

_TOLERANCE = 1e-3
_MOST_CASES = 400
_SKEW_ALLOWANCE = 5.0
"""To first order a mean z errors into the short tail has its log se z·skew / (2 √draws) too low.
This is that for z = 4 and a sampler whose draws are worth a sixth of their number."""


@dataclass(frozen=True)
class Noise:
    se: Floats
    """Never less than was reported."""
    draws: float | None
    """How many independent draws would give the reported standard errors."""


def noise_of(se: Floats, expected: Floats, sd: Floats, skew: Floats, *, from_runs: bool) -> Noise:
    usable = np.flatnonzero((se > 0) & (sd > 0))
    if not len(usable):
        return Noise(se, None)
    # The widest spreads are the least skewed, so their standard errors are the most reliable.
    widest = usable[np.argsort(-sd[usable])[: max(3, len(usable) // 4)]]
    typical = np.median(se[widest] / sd[widest])
    floor = typical * sd
    if not from_runs:
        floor = np.minimum(floor, se * np.exp(_SKEW_ALLOWANCE * np.abs(skew) * typical))
    # A count of simulated events can be 0 without any spread. No draw in [0, 1] varies more.
    coin = np.sqrt(expected * (1 - expected).clip(0))
    floor = np.where(se > 0, floor, coin * np.median(se[widest] / coin[widest]))
    draws = 1 / typical**2
    return Noise(np.fmin(np.fmax(se, floor), 1), float(draws) if draws < np.inf else None)


def could_be_counts(risk: Floats, rounding: Floats, size: int) -> bool:
    """A share of simulated events is far noisier than a mean of as many simulated risks."""
    events = risk * size
    return bool((np.abs(events - events.round()) <= (rounding + 1e-15) * size).all())


def spreads(asked: Asked, suspicion: Floats) -> tuple[Floats, Floats]:
    """Return the SD and skewness of the risk over b; NaN for all but the most suspect cases."""
    sd, skew = np.full((2, len(suspicion)), np.nan)
    cases: list[Indices] = sorted(asked.cases, key=lambda rows: -suspicion[rows].max())
    cases = cases[:_MOST_CASES]
    horizons = asked.results.horizon
    for rows, one in zip(cases, asked.question(cases, horizons.max()).subjects, strict=True):
        own = np.unique(horizons[rows])
        ahead = [one.over(one.landmark, horizon) for horizon in own]
        grid = one.grid(one.past, ahead[-1:], _TOLERANCE)
        centred = grid.risks_at_nodes(ahead)[asked.cells([rows], own)[1:]]
        centred -= np.tensordot(centred, grid.weights)[:, None, None]
        sd[rows] = np.sqrt(np.tensordot(centred**2, grid.weights))
        skew[rows] = np.tensordot(centred**3, grid.weights) / sd[rows] ** 3
    return sd, skew
