"""The risk averaged over b given the history and survival, and its error from all sources."""

from collections.abc import Sequence

import numpy as np

from jointrisk.cohort import Floats, Indices
from jointrisk.numeric.averaging import average_risks
from jointrisk.numeric.batches import Attempt, in_batches
from jointrisk.numeric.counts import count_errors
from jointrisk.numeric.grid_plan import FURTHEST_NODE
from jointrisk.numeric.hazard import LogHazard
from jointrisk.numeric.history import History
from jointrisk.numeric.incidence_sums import IncidenceSums
from jointrisk.numeric.rounding import EPS, NOISE, UNDERFLOW
from jointrisk.numeric.subjects import Subjects
from jointrisk.numeric.survivors import Survivors, drift, survivors
from jointrisk.numeric.time_rule import Adapted

_LOOSEST_IN_TIME = 1e-4
"""Rules that need only agree more loosely than this do so by accident too often."""


def weight_errors(found: Survivors, time: Adapted, history: History) -> tuple[Floats, Floats]:
    """Return, for each row, two measures of how wrong the survivors' log weights are.

    The first is a smooth error, as the shift of z that it amounts to; the second is the size of an
    error that changes freely from node to node.
    """
    smooth, rough = count_errors(history.counts, found.counts, found.centre)
    masses = found.past_masses
    pull = (masses * np.linalg.norm(found.direction[..., found.past], axis=1)).sum(axis=1)
    distance = np.linalg.norm(found.centre, axis=1)
    smooth += (time.rounding_error[:, 0] + time.quadrature_error[:, 0]) * (1 + pull)
    smooth += history.shift_error + 2 * history.scale_error * (1 + distance)
    cumulative = masses.sum(axis=1)
    rough += (time.quadrature_error[:, 0] + 2 * NOISE) * cumulative + 2 * NOISE * (2 + distance)
    return smooth, rough


def _attempt(
    hazards: Sequence[LogHazard],
    subjects: Subjects,
    history: History,
    horizons: Floats,
    rtol: float,
) -> Attempt:
    found, time = survivors(hazards, subjects, history, horizons, min(rtol / 32, _LOOSEST_IN_TIME))
    ahead = np.maximum.accumulate((time.quadrature_error + time.rounding_error)[:, 1:], axis=1)
    hazard_error = np.expm1(ahead)[..., None]
    unresolved = np.logical_or.accumulate(time.unresolved > 0, axis=1)[:, 1:, None]
    strength = found.strength[:, 1:, None]
    if found.competing:
        sums = IncidenceSums(hazards, subjects, found, time.panels, rtol / 8)
        averaged = average_risks(found, rtol / 4, sums, sums.exponentials)
        risk = exposed = averaged.values
        error, unresolved = sums.error + sums.depth * hazard_error, unresolved | sums.unresolved
        # The sums have measured what `strength` guessed: the mean H(s, T) of those who fail.
        strength = np.fmin(strength, found.spread[:, 1:, None] * (1 + sums.depth / risk))
    else:
        averaged = average_risks(found, rtol / 4)
        risk = averaged.values
        # Wrong weights cannot move an average of numbers that are all nearly 1.
        survival = np.maximum(1 - risk, EPS)
        exposed = np.minimum(risk, survival * (1 - np.log(survival)))
        error = exposed * hazard_error

    smooth, rough, scale_error, grid_error = (
        each[:, None, None]
        for each in (*weight_errors(found, time, history), history.scale_error, averaged.error)
    )
    sensitivity = drift(strength, exposed / (1 + found.competing))
    smooth = smooth + scale_error * sensitivity
    error += exposed * (sensitivity * smooth + np.minimum(sensitivity, 2) * rough)
    error += risk * (grid_error + 4 * NOISE)
    # A left factor that underflows would have been multiplied by a right one.
    reach = np.abs(found.direction[:, 1:]).max(axis=2).sum(axis=1)[:, None, None]
    error += np.exp(np.log(UNDERFLOW) + reach * (FURTHEST_NODE + sensitivity))
    # First-order estimates say nothing once they are large.
    error[~(smooth + rough + grid_error < 0.1)] = np.inf

    impossible = ~found.at_risk & np.isfinite(found.centre[:, :1, None])
    risk[impossible], error[impossible] = 0, 0
    missed = ~(error <= rtol * risk)
    return Attempt(risk, error, missed & unresolved, missed & averaged.over_budget[:, None, None])


def posterior_risks(
    hazards: Sequence[LogHazard],
    subjects: Subjects,
    history: History,
    horizons: Floats,
    rtol: float,
) -> Attempt:
    """Return (patient, horizon, event) for one or more increasing horizons."""

    def solve(rows: Indices, ends: Floats = horizons) -> Attempt:
        """One grid serves all horizons. Where that is too costly, spare the early ones."""
        result = _attempt(hazards, subjects[rows], history[rows], ends, rtol)
        if len(rows) == 1 and len(ends) > 1 and result.cut_short().any():
            middle = len(ends) // 2
            for half in (slice(middle), slice(middle, None)):
                result.overwrite((slice(None), half), retried := solve(rows, ends[half]))
                if retried.cut_short().any():
                    break
        return result

    return in_batches(solve, hazards, subjects, len(horizons), len(hazards))
