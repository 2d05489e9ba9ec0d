"""Each marker's fitted trajectory, and what survival to the landmark does to its slope."""

from typing import Literal

import numpy as np
from scipy.interpolate import CubicSpline

from jointrisk.cohort import Floats
from jointrisk.validation.explanation.patient import Feature, Patient
from jointrisk.validation.explanation.records import Distribution, Trajectory, Update
from jointrisk.validation.mistakes.grids import Grid, even_axis
from jointrisk.validation.mistakes.masses import Masses

_TIMES = 121
_LEVELS = (0.025, 0.5, 0.975)
_REACH, _STEP = 8.0, 0.08
_ACROSS_TOLERANCE = 1e-6


def trajectory(patient: Patient, index: int) -> Trajectory:
    marker = patient.model.markers[index]
    visits = patient.cohort.visits[marker.name]
    knots = [at for at in patient.subject.breaks if 0 < at < patient.end]
    marked = [*visits.time, patient.landmark, *(patient.landmark + patient.horizons), *knots]
    times = np.union1d(np.linspace(0, patient.end, _TIMES), marked)
    value, posterior = patient.feature("value", index, times), patient.given_survival
    outside = (times < visits.time.min(initial=np.inf)) | (times > visits.time.max(initial=-1))
    return Trajectory(
        marker.name,
        marker.family,
        tuple(visits.time.tolist()),
        tuple(visits.value.tolist()),
        tuple(times.tolist()),
        tuple((value.fixed + value.random @ posterior.mean.value[0]).tolist()),
        tuple(np.sqrt(value.variance(posterior.covariance.value[0])).tolist()),
        tuple(outside.tolist()),
        _update(patient, index),
    )


def _update(patient: Patient, index: int) -> Update:
    quantity: Literal["slope", "value"]
    for quantity in ("slope", "value", "slope"):
        feature = patient.feature(quantity, index, patient.cohort.landmark)
        if variance := feature.variance(patient.prior)[0]:
            break
    past = patient.subject.past
    before, after = (_distribution(patient, feature, each) for each in (past.times(0), past))
    return Update(quantity, float(np.sqrt(variance)), before, after)


def _distribution(patient: Patient, feature: Feature, past: Masses) -> Distribution:
    """Lay a line of nodes along the feature, and integrate out the directions across it."""
    mean, factor = patient.standardisation
    level, gradient = feature.fixed[0] + feature.random[0] @ mean, feature.random[0] @ factor
    if not gradient.any():
        return Distribution(float(level), 0.0, (float(level),) * len(_LEVELS), (), ())
    uphill, width = gradient / np.abs(gradient).max(), 1.0
    # A large past hazard narrows the density, so the second line is as wide as the first found it.
    for _ in range(2):
        nodes, log_weights = even_axis(_REACH * width, _STEP * width)
        line = uphill, (nodes, log_weights)
        grid = Grid.around(patient.subject.counts, past, [], _ACROSS_TOLERANCE, line)
        masses = grid.weights.sum(axis=1)
        width = float(np.sqrt(masses @ (nodes - masses @ nodes) ** 2))
        if not width > 0:
            return Distribution(np.nan, np.nan, (np.nan,) * len(_LEVELS), (), ())
        width = max(width, _STEP / 4)
    at = level + (grid.centre + grid.along) @ gradient
    order = np.argsort(at)
    return _summarised(at[order], masses[order])


def _summarised(at: Floats, masses: Floats) -> Distribution:
    mean = masses @ at
    nodes = np.arange(len(at), dtype=np.float64)
    finer = np.linspace(0, nodes[-1], 20 * len(at))
    below = np.maximum.accumulate(CubicSpline(nodes, masses).antiderivative()(finer))
    return Distribution(
        float(mean),
        float(np.sqrt(masses @ (at - mean) ** 2)),
        tuple(np.interp(_LEVELS, below, np.interp(finer, nodes, at)).tolist()),
        tuple(at.tolist()),
        tuple((masses * (len(at) - 1) / (at[-1] - at[0])).tolist()),
    )
