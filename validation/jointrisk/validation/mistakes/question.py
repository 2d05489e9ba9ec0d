"""What an implementation is asked, and the pieces from which wrong answers are built."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from jointrisk.cohort import Cohort, Floats, Indices, Visits
from jointrisk.engine import Engine
from jointrisk.model import Association, Model
from jointrisk.numeric import NumericEngine
from jointrisk.validation.mistakes.rewriting import with_endless_baselines
from jointrisk.validation.mistakes.subjects import Subject, subjects_of

RTOL = 1e-8
"""What the integrals behind a wrong risk aim for."""


def at_landmarks(everyone: Cohort, patients: Indices, landmarks: Floats) -> Cohort:
    """Return these patients, who may repeat, with their visits up to these landmarks."""
    visits = {}
    for marker, all_ in everyone.visits.items():
        first, stop = np.searchsorted(all_.patient, (patients, patients + 1))
        counts = stop - first
        owner = np.repeat(np.arange(len(patients)), counts)
        rows = np.arange(len(owner)) + (stop - np.cumsum(counts))[owner]
        known = all_.time[rows] <= landmarks[owner]
        visits[marker] = Visits(owner[known], all_.time[rows[known]], all_.value[rows[known]])
    covariates = {name: columns[patients] for name, columns in everyone.covariates.items()}
    return Cohort(everyone.ids[patients], landmarks, covariates, visits)


@dataclass(frozen=True, eq=False)
class Question:
    """The risk of each patient of a cohort within each horizon. It keeps what it has worked out."""

    model: Model
    cohort: Cohort
    horizons: Floats
    all_visits: Mapping[str, Visits] | None = None
    """The cohort's visits with those after the landmark, if there are any."""

    @classmethod
    def of(
        cls,
        model: Model,
        everyone: Cohort,
        landmark: ArrayLike,
        horizons: ArrayLike,
        patients: Indices | None = None,
    ) -> Self:
        """Ask about a cohort that was read with an infinite landmark, and so has every visit."""
        patients = np.arange(len(everyone)) if patients is None else patients
        landmarks = np.full(len(patients), landmark, dtype=np.float64)
        return cls(
            model,
            at_landmarks(everyone, patients, landmarks),
            np.array(horizons, dtype=np.float64, ndmin=1),
            at_landmarks(everyone, patients, np.full(len(patients), np.inf)).visits,
        )

    @property
    def associations(self) -> list[Association]:
        return [each for event in self.model.events for each in event.associations]

    @cached_property
    def engine(self) -> Engine:
        return NumericEngine(with_endless_baselines(self.model), RTOL)

    @cached_property
    def right(self) -> Floats:
        """The dynamic prediction, as (patient, event, horizon)."""
        return self.engine.risk(self.cohort, self.horizons, None).value

    @cached_property
    def subjects(self) -> Sequence[Subject]:
        return subjects_of(self.engine, self.cohort, self.horizons)

    def each(self, risks: Callable[[Subject], Floats]) -> Floats:
        """Return (patient, event, horizon) from a function that answers for one patient."""
        return np.array([risks(subject) for subject in self.subjects])
