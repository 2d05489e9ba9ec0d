"""The likelihood of one patient's binary and count measurements, as a function of z."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from jointrisk.cohort import Cohort, Floats
from jointrisk.engine import Engine

_PATIENTS_AT_A_TIME = 32
"""Each is evaluated at the visits of all the others."""


@dataclass(frozen=True)
class Counts:
    """Measurements with the linear predictors level + direction·z. There may be none."""

    level: Floats
    direction: Floats
    """(measurement, direction)"""
    observed: Floats
    binary: NDArray[np.bool_]

    def derivatives(self, z: Floats) -> tuple[Floats, Floats]:
        """Return the gradient and the Hessian of minus the log likelihood."""
        predictor = self.level + self.direction @ z
        mean = np.where(self.binary, expit(predictor), np.exp(predictor))
        variance = mean * np.where(self.binary, expit(-predictor), 1)
        gradient = (mean - self.observed) @ self.direction
        return gradient, (self.direction.T * variance) @ self.direction

    def log_likelihood(self, along: Floats, across: Floats) -> Floats:
        """Return it at every sum of two values of z, up to a constant."""
        total = np.zeros((len(along), len(across)))
        for level, direction, observed, binary in zip(*vars(self).values(), strict=True):
            predictor = np.add.outer(level + along @ direction, across @ direction)
            total += observed * predictor
            total -= np.logaddexp(0, predictor) if binary else np.exp(predictor)
        return total


def counts_of(engine: Engine, cohort: Cohort, mean: Floats, factor: Floats) -> Iterator[Counts]:
    """Yield each patient's, where b = mean + factor z."""
    for start in range(0, len(cohort), _PATIENTS_AT_A_TIME):
        stop = start + _PATIENTS_AT_A_TIME
        yield from _of_few(engine, cohort.part(start, stop), mean[start:stop], factor[start:stop])


def _of_few(engine: Engine, cohort: Cohort, mean: Floats, factor: Floats) -> Iterator[Counts]:
    markers = engine.model.markers
    rows = [
        (patient, at, time, value)
        for at, marker in enumerate(markers)
        if marker.family != "gaussian"
        for patient, time, value in zip(*vars(cohort.visits[marker.name]).values(), strict=True)
    ]
    *positions, times, observed = np.reshape(rows, (-1, 4)).T
    patient, marker = (column.astype(np.intp) for column in positions)
    binary = np.array([each.family == "bernoulli" for each in markers])[marker]
    predictors = np.zeros((len(rows), 1 + factor.shape[2]))
    for column, step in enumerate((0 * mean, *factor.transpose(2, 0, 1)) if rows else ()):
        values = engine.trajectories(cohort, mean + step, times).value.value
        predictors[:, column] = values[patient, marker, np.arange(len(rows))]
    level, direction = predictors[:, 0], predictors[:, 1:] - predictors[:, :1]
    for own in patient == np.arange(len(cohort))[:, None]:
        yield Counts(level[own], direction[own], observed[own], binary[own])
