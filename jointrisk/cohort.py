"""Checked patient data, in the form that both engines take."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

Given = Literal["history", "survival"]
"""What a distribution of b accounts for: the marker history, or survival to the landmark too."""


def _rows_of(owner: Indices, start: int, stop: int) -> slice:
    return slice(*np.searchsorted(owner, (start, stop)))


def _taken(owner: Indices, patients: Indices) -> tuple[Indices, Indices]:
    """Return the rows of these patients in turn, and the place of each one's owner among them."""
    first, stop = np.searchsorted(owner, (patients, patients + 1))
    counts = stop - first
    places = np.repeat(np.arange(len(patients)), counts)
    return np.arange(len(places)) + (stop - np.cumsum(counts))[places], places


@dataclass(frozen=True)
class Visits:
    """The measurements of one marker, sorted by patient, time and value. None is missing."""

    patient: Indices
    time: Floats
    value: Floats


@dataclass(frozen=True)
class Cohort:
    """Patients, each with a landmark and the measurements up to it. Later ones are not here."""

    ids: NDArray[np.object_]
    landmark: Floats
    covariates: Mapping[str, Floats]
    """For each covariate of the model, its columns: (patient, column)."""
    visits: Mapping[str, Visits]
    """For each marker of the model."""

    def __len__(self) -> int:
        return len(self.ids)

    def part(self, start: int, stop: int) -> Self:
        """Return the patients from start up to stop, numbered from 0."""
        visits = {}
        for marker, all_ in self.visits.items():
            rows = _rows_of(all_.patient, start, stop)
            visits[marker] = Visits(all_.patient[rows] - start, all_.time[rows], all_.value[rows])
        covariates = {name: columns[start:stop] for name, columns in self.covariates.items()}
        return type(self)(self.ids[start:stop], self.landmark[start:stop], covariates, visits)

    def take(self, patients: Indices) -> Self:
        """Return these patients, who may repeat, numbered from 0."""
        visits = {}
        for marker, all_ in self.visits.items():
            rows, owner = _taken(all_.patient, patients)
            visits[marker] = Visits(owner, all_.time[rows], all_.value[rows])
        covariates = {name: columns[patients] for name, columns in self.covariates.items()}
        return type(self)(self.ids[patients], self.landmark[patients], covariates, visits)

    def levels(self, covariate: str) -> Indices:
        """Return the position of each patient's level of a category covariate."""
        columns = self.covariates[covariate]
        return (columns @ np.arange(1, columns.shape[1] + 1)).astype(np.intp)


@dataclass(frozen=True)
class Points:
    """Weighted values of the random effects, sorted by patient. One point is a known value.

    Weights are as the user gave them: not negative, not normalised, and not all zero for any
    patient.
    """

    patient: Indices
    weight: Floats
    effects: Floats
    """(point, random effect)"""
    given: Given

    def part(self, start: int, stop: int) -> Self:
        """Return the points that go with `Cohort.part`."""
        rows = _rows_of(self.patient, start, stop)
        return type(self)(
            self.patient[rows] - start, self.weight[rows], self.effects[rows], self.given
        )

    def rows_of(self, patients: Indices) -> Indices:
        return _taken(self.patient, patients)[0]

    def take(self, patients: Indices) -> Self:
        """Return the points that go with `Cohort.take`."""
        rows, owner = _taken(self.patient, patients)
        return type(self)(owner, self.weight[rows], self.effects[rows], self.given)
