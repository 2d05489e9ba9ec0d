"""What an implementation is asked, and the pieces from which wrong answers are built."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from jointrisk.cohort import Cohort, Floats, Indices, Visits
from jointrisk.engine import Engine
from jointrisk.model import Association, Model
from jointrisk.numeric import NumericEngine
from jointrisk.numeric.stratified import numeric_engine
from jointrisk.strata import strata_of
from jointrisk.validation.mistakes.rewriting import with_endless_baselines
from jointrisk.validation.mistakes.subjects import Subject, subjects_of

RTOL = 1e-8
"""What the integrals behind a wrong risk aim for."""


def at_landmarks(everyone: Cohort, patients: Indices, landmarks: Floats) -> Cohort:
    """Return these patients, who may repeat, with their visits up to these landmarks."""
    chosen, visits = everyone.take(patients), {}
    for marker, all_ in chosen.visits.items():
        known = all_.time <= landmarks[all_.patient]
        visits[marker] = Visits(all_.patient[known], all_.time[known], all_.value[known])
    return replace(chosen, landmark=landmarks, visits=visits)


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
        return numeric_engine(with_endless_baselines(self.model), RTOL)

    @cached_property
    def right(self) -> Floats:
        """The dynamic prediction, as (patient, event, horizon)."""
        return self.engine.risk(self.cohort, self.horizons, None).value

    @cached_property
    def subjects(self) -> Sequence[Subject]:
        found: dict[int, Subject] = {}
        for stratum, patients in strata_of(self.model, self.cohort):
            engine = NumericEngine(self.engine.model.in_stratum(stratum), RTOL)
            own = subjects_of(engine, self.cohort.take(patients), self.horizons)
            found.update(zip(patients.tolist(), own, strict=True))
        return [found[patient] for patient in range(len(self.cohort))]

    def each(self, risks: Callable[[Subject], Floats]) -> Floats:
        """Return (patient, event, horizon) from a function that answers for one patient."""
        return np.array([risks(subject) for subject in self.subjects])
