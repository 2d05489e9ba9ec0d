"""A model held to the package's own log hazards and to its density of the visits and b."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jointrisk.cohort import Cohort, Floats
from jointrisk.engine import Engine
from jointrisk.model import Marker, Model
from jointrisk.numeric.stratified import numeric_engine
from jointrisk.rfits.description import Answer, Description
from jointrisk.rfits.patients import patient_table
from jointrisk.rfits.spellings import Spelling
from jointrisk.tables import read_patients

_RTOL = 1e-3
"""It concerns only the cumulative hazards, which come with the hazards and are not used."""


@dataclass(frozen=True)
class Gap:
    """The largest difference in the log hazard: anywhere, and where it is held to the limit."""

    anywhere: float
    held: float
    limit: float

    @property
    def is_allowed(self) -> bool:
        return self.held <= self.limit


class Probed:
    """The patients and random effects at which R asked the package."""

    def __init__(self, description: Description, model: Model) -> None:
        table = patient_table(description, description.probes.patients)
        self.cohort = read_patients(model, table, math.inf)
        self.effects = np.array(description.probes.effects)

    def hazard_gap(self, model: Model, answer: Answer, spellings: Sequence[Spelling]) -> Gap:
        engine = _engine(model)
        patient, event, time = map(np.array, (answer.patient, answer.event, answer.time))
        hazard = np.full(len(time), np.nan)
        for at in range(len(self.cohort)):
            own, one = np.flatnonzero(patient == at), self.cohort.part(at, at + 1)
            found = engine.hazards(one, self.effects[[at]], time[own]).hazard.value
            hazard[own] = found[0, event[own], np.arange(len(own))]
        with np.errstate(all="ignore"):
            gaps = np.nan_to_num(np.abs(np.log(hazard) - answer.log_hazard), nan=np.inf)
        held = np.ones(len(time), dtype=bool)
        for start, end in (span for spelling in spellings for span in spelling.excused):
            held &= (time < start) | (time > end)
        limit = max(spelling.limit for spelling in (Spelling(()), *spellings))
        return Gap(float(gaps.max()), float(gaps[held].max()), limit)

    def density_gap(self, model: Model, answer: Answer) -> float:
        """Return the largest difference in the log density ratio, relative where that is over 1."""
        engine, cohort, b = _engine(model), self.cohort, self.effects
        ratios = _log_densities(engine, cohort, b) - _log_densities(engine, cohort, 0 * b)
        own = np.array(answer.log_density_ratio)
        return float(
            np.nan_to_num(np.abs(ratios - own) / np.fmax(np.abs(own), 1), nan=np.inf).max()
        )


def _engine(model: Model) -> Engine:
    return numeric_engine(model, _RTOL)


def _log_densities(engine: Engine, cohort: Cohort, b: Floats) -> Floats:
    """For each patient, up to terms without b."""
    total: Floats = -(b * np.linalg.solve(engine.model.random_covariance, b.T).T).sum(axis=1) / 2
    times = np.unique(np.concatenate([visits.time for visits in cohort.visits.values()]))
    trajectories = engine.trajectories(cohort, b, times).value.value
    for at, marker in enumerate(engine.model.markers):
        visits = cohort.visits[marker.name]
        m = trajectories[visits.patient, at, np.searchsorted(times, visits.time)]
        np.add.at(total, visits.patient, _log_likelihood(marker, visits.value, m))
    return total


def _log_likelihood(marker: Marker, y: Floats, m: Floats) -> Floats:
    if marker.sigma is not None:
        return -(((y - m) / marker.sigma) ** 2) / 2
    cumulant: Floats = np.logaddexp(0, m) if marker.family == "bernoulli" else np.exp(m)
    return y * m - cumulant
