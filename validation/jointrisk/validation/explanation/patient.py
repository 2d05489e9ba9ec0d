"""One patient at the landmark, in the forms that the diagnostics share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from jointrisk.cohort import Cohort, Floats, Given, Points
from jointrisk.engine import Engine, Posterior
from jointrisk.model import Model
from jointrisk.validation.mistakes import Question
from jointrisk.validation.mistakes.subjects import Subject, given_gaussian_markers

HIGHEST_CHEAP_RANK = 4
CHEAP_RTOL, COSTLY_RTOL = 1e-12, 1e-3
_MOMENTS_RTOL = 1e-8
_NO_DIRECTION = 1e-7
"""A share of the strongest direction that is only the noise of reading the hazard off an engine."""


@dataclass(frozen=True, eq=False)
class Patient:
    model: Model
    """Without strata."""
    cohort: Cohort
    horizons: Floats
    engine_at: Callable[[float], Engine]
    """Gives an engine with this rtol."""
    asked_rtol: float | None

    @property
    def landmark(self) -> float:
        return float(self.cohort.landmark[0])

    @property
    def end(self) -> float:
        return self.landmark + float(self.horizons.max())

    @cached_property
    def subject(self) -> Subject:
        """The hazard in terms of z, which is standard normal given the Gaussian markers."""
        return Question(self.model, self.cohort, self.horizons).subjects[0]

    @cached_property
    def standardisation(self) -> tuple[Floats, Floats]:
        """The mean and the factor in b = mean + factor z."""
        mean, factor = given_gaussian_markers(self.model, self.cohort)
        return mean[0], factor[0]

    @cached_property
    def gradients(self) -> Floats:
        """(row, axis of z): those of each count's predictor, and of the log hazards over time."""
        one = self.subject
        rows = [one.counts.direction, *(each.direction for each in (one.past, *one.ahead))]
        gradients: Floats = np.nan_to_num(np.vstack(rows))
        return gradients

    @cached_property
    def directions(self) -> Floats:
        """(axis of z, direction): an orthonormal basis of what the prediction depends on."""
        _, strengths, axes = np.linalg.svd(self.gradients, full_matrices=False)
        kept: Floats = axes[strengths > _NO_DIRECTION * max(strengths[0], 1e-3)].T
        return kept

    @property
    def rank(self) -> int:
        return int(self.directions.shape[1])

    @property
    def rtol(self) -> float:
        return self.asked_rtol or (CHEAP_RTOL if self.rank <= HIGHEST_CHEAP_RANK else COSTLY_RTOL)

    @cached_property
    def given_history(self) -> Posterior:
        return self.engine_at(max(self.rtol, _MOMENTS_RTOL)).posterior(self.cohort, "history")

    @cached_property
    def given_survival(self) -> Posterior:
        return self.engine_at(max(self.rtol, _MOMENTS_RTOL)).posterior(self.cohort, "survival")

    @property
    def prior(self) -> Floats:
        return np.reshape(self.model.random_covariance, (self.model.effect_count,) * 2)

    def feature(self, kind: Literal["value", "slope"], marker: int, times: Floats) -> "Feature":
        count = self.model.effect_count
        copies = self.cohort.take(np.zeros(1 + count, dtype=np.intp))
        effects = np.vstack([np.zeros(count), np.eye(count)])
        found = self.engine_at(self.rtol).trajectories(copies, effects, times)
        values = getattr(found, kind).value[:, marker]
        return Feature(values[0], (values[1:] - values[0]).T)

    def risks_at(self, effects: Floats, horizons: Floats) -> Floats:
        """Return (event, horizon) at a known b."""
        if not np.isfinite(effects).all():
            return np.full((len(self.model.events), len(horizons)), np.nan)
        known = Points(np.zeros(1, np.intp), np.ones(1), effects, "survival")
        return self._risks(horizons, known)

    def risks_over(self, z: Floats, weights: Floats, given: Given, horizons: Floats) -> Floats:
        """Return (event, horizon) over weighted values of z, with the engine's time integrals."""
        mean, factor = self.standardisation
        effects = mean + z @ factor.T
        return self._risks(horizons, Points(np.zeros(len(z), np.intp), weights, effects, given))

    def _risks(self, horizons: Floats, points: Points) -> Floats:
        risks: Floats = self.engine_at(self.rtol).risk(self.cohort, horizons, points).value[0]
        return risks


@dataclass(frozen=True)
class Feature:
    """fixed + random·b at some times."""

    fixed: Floats
    random: Floats
    """(time, effect)"""

    def variance(self, covariance: Floats) -> Floats:
        variances: Floats = ((self.random @ covariance) * self.random).sum(axis=1).clip(0)
        return variances
