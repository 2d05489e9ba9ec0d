"""The risk averaged over b given the history and survival, and its error from all sources."""

import numpy as np

from jointrisk.cohort import Floats, Indices
from jointrisk.numeric.averaging import at_risk, average_risks
from jointrisk.numeric.batches import Attempt, in_batches
from jointrisk.numeric.hazard import LogHazard, Subjects
from jointrisk.numeric.history import History
from jointrisk.numeric.rounding import EPS, NOISE, UNDERFLOW
from jointrisk.numeric.survivors import Survivors, drift, survivors
from jointrisk.numeric.time_rule import Adapted


def weight_errors(found: Survivors, time: Adapted, history: History) -> tuple[Floats, Floats]:
    """Return, for each row, two measures of how wrong the survivors' log weights are.

    The first is a smooth error, as the shift of z that it amounts to; the second is the size of an
    error that changes freely from node to node.
    """
    masses = found.past_masses()
    pull = (masses * np.linalg.norm(found.direction[..., found.past], axis=1)).sum(axis=1)
    distance = np.linalg.norm(found.centre, axis=1)
    smooth = (time.rounding_error[:, 0] + time.quadrature_error[:, 0]) * (1 + pull)
    smooth += history.shift_error + 2 * history.scale_error * (1 + distance)
    cumulative = masses.sum(axis=1)
    rough = (time.quadrature_error[:, 0] + 2 * NOISE) * cumulative + 2 * NOISE * (2 + distance)
    return smooth, rough


def _attempt(
    hazard: LogHazard, subjects: Subjects, history: History, horizons: Floats, rtol: float
) -> Attempt:
    found, time = survivors(hazard, subjects, horizons, rtol / 32)
    averaged = average_risks(found, rtol / 4)
    risk = averaged.values

    smooth, rough = (error[:, None] for error in weight_errors(found, time, history))
    # Wrong weights cannot move an average of numbers that are all nearly 1.
    survival = np.maximum(1 - risk, EPS)
    exposed = np.minimum(risk, survival * (1 - np.log(survival)))
    sensitivity = drift(found.strength()[:, 1:], exposed)
    smooth = smooth + history.scale_error[:, None] * sensitivity
    ahead = np.maximum.accumulate((time.quadrature_error + time.rounding_error)[:, 1:], axis=1)
    error = exposed * (np.expm1(ahead) + sensitivity * smooth + np.minimum(sensitivity, 2) * rough)
    error += risk * (averaged.error[:, None] + 4 * NOISE)
    # A left factor that underflows would have been multiplied by a right one.
    reach = np.abs(found.direction[:, 1:]).max(axis=2).sum(axis=1, keepdims=True)
    error += np.exp(np.log(UNDERFLOW) + reach * (11 + sensitivity))
    # First-order estimates say nothing once they are large.
    error[~(smooth + rough + averaged.error[:, None] < 0.1)] = np.inf

    impossible = ~at_risk(found) & np.isfinite(found.centre[:, :1])
    risk[impossible], error[impossible] = 0, 0
    missed = ~(error <= rtol * risk)
    unresolved = np.logical_or.accumulate(time.unresolved > 0, axis=1)[:, 1:]
    return Attempt(risk, error, missed & unresolved, missed & averaged.over_budget[:, None])


def _sparing_short_horizons(
    hazard: LogHazard, subjects: Subjects, history: History, horizons: Floats, rtol: float
) -> Attempt:
    """One grid serves all horizons. Where that is too costly, keep it from spoiling early ones."""
    result = _attempt(hazard, subjects, history, horizons, rtol)
    if len(subjects) == 1 and len(horizons) > 1 and result.cut_short().any():
        middle = len(horizons) // 2
        for half in (slice(middle), slice(middle, None)):
            retried = _sparing_short_horizons(hazard, subjects, history, horizons[half], rtol)
            result.overwrite((slice(None), half), retried)
            if retried.cut_short().any():
                break
    return result


def posterior_risks(
    hazard: LogHazard, subjects: Subjects, history: History, horizons: Floats, rtol: float
) -> Attempt:
    """Return (patient, horizon) for one or more increasing horizons."""

    def solve(rows: Indices) -> Attempt:
        return _sparing_short_horizons(hazard, subjects[rows], history[rows], horizons, rtol)

    return in_batches(solve, subjects.landmark, len(horizons))
