"""The dynamic prediction beside the plug-in and not-reweighted answers."""

from collections.abc import Iterator

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.engine import Computed
from jointrisk.validation.explanation.patient import HIGHEST_CHEAP_RANK, Patient
from jointrisk.validation.explanation.records import Risk, RiskCurve
from jointrisk.validation.mistakes.grids import TOLERANCE

_CURVE_STEPS, _COSTLY_CURVE_STEPS = 24, 8
_CURVE_RTOL = 1e-3
_ROUGH_TOLERANCE = 1e-5
_MOST_NODES_FOR_THE_ENGINE = 2000
_MOST_RELATIVE_ERROR = 0.01


def _averaged(patient: Patient, horizons: Floats, tolerance: float, *, updated: bool) -> Floats:
    """Return (event, horizon) from the grids on which the audit works out its mistakes."""
    one = patient.subject
    ahead = [one.over(one.landmark, horizon) for horizon in horizons]
    grid = one.grid(one.past.times(updated), ahead, tolerance)
    if grid.weights.size > _MOST_NODES_FOR_THE_ENGINE or not np.isfinite(grid.weights).all():
        return grid.risks(ahead)
    # The grid's own rule in time is fixed, and a steep hazard defeats it.
    z = (grid.centre + grid.along[:, None] + grid.across).reshape(grid.weights.size, -1)
    return patient.risks_over(z, grid.weights.ravel(), "survival", horizons)


def _vouched_for(values: Floats, error: Floats) -> Floats:
    return np.where(error <= _MOST_RELATIVE_ERROR * values, values, np.nan)


def risks(patient: Patient, right: Computed) -> Iterator[Risk]:
    horizons, posterior = patient.horizons, patient.given_survival
    unweighted = _averaged(patient, horizons, TOLERANCE, updated=False)
    rough = _averaged(patient, horizons, _ROUGH_TOLERANCE, updated=False)
    # Both grids may leave out the same directions. What that costs shows in the right answer.
    missed = np.abs(_averaged(patient, horizons, TOLERANCE, updated=True) - right.value[0])
    error = np.abs(unweighted - rough) + missed
    columns = (
        right.value[0],
        right.error[0],
        right.status[0],
        patient.risks_at(posterior.mean.value, horizons),
        patient.risks_at(posterior.mode.value, horizons),
        _vouched_for(unweighted, error),
        error,
    )
    for k, event in enumerate(patient.model.events):
        for row in zip(horizons.tolist(), *(each[k].tolist() for each in columns), strict=True):
            yield Risk(event.name, *row)


def curves(patient: Patient) -> Iterator[RiskCurve]:
    costly = patient.rank > HIGHEST_CHEAP_RANK and len(patient.model.events) > 1
    steps = _COSTLY_CURVE_STEPS if costly else _CURVE_STEPS
    # Closer together at first, where a high hazard bends the curve most.
    horizons = patient.horizons.max() * np.linspace(0, 1, steps + 1) ** 1.5
    engine = patient.engine_at(max(patient.rtol, _CURVE_RTOL))
    right = engine.risk(patient.cohort, horizons, None).value[0]
    answered = np.isfinite(right).all(axis=0)
    unweighted = np.full_like(right, np.nan)
    unweighted[:, answered] = _averaged(patient, horizons[answered], _CURVE_RTOL, updated=False)
    # The longest horizon is the hardest, so the grid is checked there.
    last = np.flatnonzero(answered)[-1:]
    check = _averaged(patient, horizons[last], _CURVE_RTOL, updated=True)
    lines = (
        right,
        patient.risks_at(patient.given_survival.mean.value, horizons),
        _vouched_for(unweighted, np.nan_to_num(np.abs(check / right[:, last] - 1)) * unweighted),
    )
    for k, event in enumerate(patient.model.events):
        own = (tuple(line[k].tolist()) for line in lines)
        yield RiskCurve(event.name, tuple(horizons.tolist()), *own)


def survival_to_landmark(patient: Patient) -> float:
    """Return its probability given the marker history alone."""
    one = patient.subject
    survivors, everyone = (one.grid(past, []) for past in (one.past, one.past.times(0)))
    return float(np.minimum(np.exp(survivors.log_survival() - everyone.log_survival()), 1))
