"""The dynamic prediction beside the plug-in and not-reweighted answers."""

from collections.abc import Iterator

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.engine import Computed
from jointrisk.validation.explanation.patient import Patient
from jointrisk.validation.explanation.records import Risk, RiskCurve
from jointrisk.validation.mistakes.grids import TOLERANCE

_CURVE_STEPS = 24
_CURVE_RTOL = 1e-3
_ROUGH_TOLERANCE = 1e-5


def _averaged(patient: Patient, horizons: Floats, tolerance: float, *, updated: bool) -> Floats:
    """Return (event, horizon) from the grids on which the audit works out its mistakes."""
    one = patient.subject
    ahead = [one.over(one.landmark, horizon) for horizon in horizons]
    return one.grid(one.past.times(updated), ahead, tolerance).risks(ahead)


def risks(patient: Patient, right: Computed) -> Iterator[Risk]:
    horizons, posterior = patient.horizons, patient.given_survival
    unweighted = _averaged(patient, horizons, TOLERANCE, updated=False)
    rough = _averaged(patient, horizons, _ROUGH_TOLERANCE, updated=False)
    # Both grids may leave out the same directions. What that costs shows in the right answer.
    missed = np.abs(_averaged(patient, horizons, TOLERANCE, updated=True) - right.value[0])
    columns = (
        right.value[0],
        right.error[0],
        right.status[0],
        patient.risks_at(posterior.mean.value, horizons),
        patient.risks_at(posterior.mode.value, horizons),
        np.where(np.isfinite(missed), unweighted, np.nan),
        np.abs(unweighted - rough) + missed,
    )
    for k, event in enumerate(patient.model.events):
        for row in zip(horizons.tolist(), *(each[k].tolist() for each in columns), strict=True):
            yield Risk(event.name, *row)


def curves(patient: Patient) -> Iterator[RiskCurve]:
    # Closer together at first, where a high hazard bends the curve most.
    horizons = patient.horizons.max() * np.linspace(0, 1, _CURVE_STEPS + 1) ** 1.5
    engine = patient.engine_at(max(patient.rtol, _CURVE_RTOL))
    right = engine.risk(patient.cohort, horizons, None).value[0]
    # Where the engine gives up, nothing vouches for the cruder grid either.
    lines = (
        right,
        patient.risks_at(patient.given_survival.mean.value, horizons),
        np.where(np.isnan(right), np.nan, _averaged(patient, horizons, _CURVE_RTOL, updated=False)),
    )
    for k, event in enumerate(patient.model.events):
        yield RiskCurve(
            event.name, *(tuple(x.tolist()) for x in (horizons, *(y[k] for y in lines)))
        )


def survival_to_landmark(patient: Patient) -> float:
    """Return its probability given the marker history alone."""
    one = patient.subject
    survivors, everyone = (one.grid(past, []) for past in (one.past, one.past.times(0)))
    return float(np.minimum(np.exp(survivors.log_survival() - everyone.log_survival()), 1))
