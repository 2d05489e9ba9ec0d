"""The float64 engine: every layer of a model, each value with an estimate of its error."""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import ParamSpec, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from jointrisk.cohort import Cohort, Floats, Given, Points
from jointrisk.engine import Centre, Computed, Hazards, Posterior, Trajectories
from jointrisk.model import Event, Model
from jointrisk.numeric.affine import Affine
from jointrisk.numeric.batches import Attempt
from jointrisk.numeric.hazard import LogHazard, Subjects
from jointrisk.numeric.history import History, Measurements
from jointrisk.numeric.known_effects import absolute_error, cumulative_hazards, risk_from
from jointrisk.numeric.pointwise import hazards_at, values_at
from jointrisk.numeric.posterior import given_history, given_survival
from jointrisk.numeric.posterior_risk import posterior_risks
from jointrisk.numeric.rounding import NOISE, exponential, judged
from jointrisk.numeric.terms import collected, feature_terms, relative_hazard_terms
from jointrisk.numeric.weighted_points import Weights

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_PATIENTS_AT_A_TIME = 2**14
_THREAD_POOLS = ThreadpoolController()


def _quiet(method: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Overflow and NaN are carried to the end of their own row, where `judged` reports them.

    BLAS gets one thread: the products are small, and on a busy machine its threads stall.
    """

    @wraps(method)
    def quietly(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        with np.errstate(all="ignore"), _THREAD_POOLS.limit(limits=1, user_api="blas"):
            return method(*arguments, **options)

    return quietly


class NumericEngine:
    """Fills in `jointrisk.engine.Engine` for Gaussian markers and one event."""

    def __init__(self, model: Model, rtol: float = 1e-12) -> None:
        self.model = model
        self.rtol = rtol
        (self._event,) = model.events

    @cached_property
    def _hazard(self) -> LogHazard:
        return LogHazard(self.model, self._event)

    @cached_property
    def _measurements(self) -> Measurements:
        return Measurements(self.model)

    @_quiet
    def trajectories(self, cohort: Cohort, effects: Floats, times: Floats) -> Trajectories:
        layers = []
        for feature in ("value", "slope", "cumulative"):
            markers = []
            for marker in self.model.markers:
                function = Affine(feature_terms(self.model, marker.name, feature))
                level = function.covariates(cohort) * function.by_term(effects, 1)
                markers.append(values_at(function, level, np.abs(level), times))
            value, size = np.stack(markers, axis=2)
            layers.append(judged(value, NOISE * size, self.rtol, scale=size))
        return Trajectories(*layers)

    @_quiet
    def hazards(self, cohort: Cohort, effects: Floats, times: Floats) -> Hazards:
        bare = Event(name=self._event.name, baseline=self._event.baseline, associations=())
        baseline = hazards_at(LogHazard(self.model, bare), np.ones((len(cohort), 1)), times)
        covariates = self._hazard.covariates(cohort)
        subjects = Subjects.of(
            self._hazard, np.zeros(len(cohort)), covariates, effects, np.abs(effects)
        )
        hazard = hazards_at(self._hazard, subjects.level, times)

        ends, position = np.unique(times, return_inverse=True)
        found = cumulative_hazards(self._hazard, subjects, ends, past=False)
        cumulative, cause = found.value[:, 1 + position], found.cause()[:, None, 1 + position]
        error = absolute_error(cumulative, found.error[:, 1 + position])
        survival = exponential(-cumulative, error)
        return Hazards(
            judged(baseline[0][:, None], baseline[1][:, None], self.rtol),
            judged(hazard[0][:, None], hazard[1][:, None], self.rtol),
            judged(cumulative[:, None], error[:, None], self.rtol, cause=cause),
            judged(survival[0][:, None], survival[1][:, None], self.rtol, cause=cause),
        )

    @_quiet
    def hazard_ratio(
        self, cohort: Cohort, effects: Floats, versus: Floats, times: Floats
    ) -> Computed:
        relative = Affine(collected(relative_hazard_terms(self.model, self._event)))
        covariates = relative.covariates(cohort)
        level = covariates * relative.by_term(effects - versus, 0)
        size = np.abs(covariates) * relative.by_term(np.abs(effects) + np.abs(versus), 0)
        exponent, size = values_at(relative, level, size, times)
        value, error = exponential(exponent, NOISE * size)
        return judged(value[:, None], error[:, None], self.rtol)

    @_quiet
    def posterior(self, cohort: Cohort, given: Given) -> Posterior:
        found = self._posterior(cohort, given, mode_only=False)
        q = self.model.effect_count
        mode, mean, rest = zip(
            *(np.split(a, [q, 2 * q], axis=1) for a in (found.value, found.error, found.cause())),
            strict=True,
        )
        covariance = [array.reshape(len(cohort), q, q) for array in rest]
        # A mean or a covariance may be 0, so they are judged on the scale of the SDs.
        sd = np.sqrt(np.diagonal(covariance[0], axis1=1, axis2=2))
        scaled = (
            (mean, np.abs(mean[0]) + sd),
            (mode, np.abs(mode[0]) + np.nan_to_num(sd)),
            (covariance, sd[:, :, None] * sd[:, None]),
        )
        return Posterior(
            *(judged(v, e, self.rtol, scale=scale, cause=cause) for (v, e, cause), scale in scaled)
        )

    @_quiet
    def updated_weights(self, cohort: Cohort, points: Points) -> Computed:
        weights, found = self._weighed(cohort, points, np.empty(0), points.given == "history")
        return judged(weights.value, weights.error(), self.rtol, cause=found.cause()[:, 0])

    @_quiet
    def risk(self, cohort: Cohort, horizons: Floats, points: Points | None) -> Computed:
        def solve(part: Cohort, its_points: Points | None, ends: Floats) -> Attempt:
            if its_points is not None:
                return self._risk_over_points(part, its_points, ends)
            history = self._measurements.history(part)
            subjects = self._subjects(part, history)
            return posterior_risks(self._hazard, subjects, history, ends, self.rtol)

        return self._risk_table(cohort, horizons, points, solve)

    @_quiet
    def plug_in_risk(
        self, cohort: Cohort, horizons: Floats, points: Points | None, at: Centre, given: Given
    ) -> Computed:
        def solve(part: Cohort, its_points: Points | None, ends: Floats) -> Attempt:
            if its_points is None:
                found = self._posterior(part, given, mode_only=at == "mode")
                q = self.model.effect_count
                columns = slice(q) if at == "mode" else slice(q, 2 * q)
                effects, error = found.value[:, columns], found.error[:, columns]
            else:
                update = given != its_points.given
                weights, _ = self._weighed(part, its_points, np.empty(0), update)
                effects, error = weights.average(its_points.effects, 0 * its_points.effects)
            covariates = self._hazard.covariates(part)
            size = np.abs(effects) + error / NOISE
            subjects = Subjects.of(self._hazard, part.landmark, covariates, effects, size)
            ahead = cumulative_hazards(self._hazard, subjects, ends, past=False)
            value, error = risk_from(ahead.value[:, 1:], ahead.error[:, 1:])
            return Attempt(value, error, ahead.out_of_panels[:, 1:], ahead.out_of_nodes[:, 1:])

        return self._risk_table(cohort, horizons, points, solve)

    def _risk_table(
        self,
        cohort: Cohort,
        horizons: Floats,
        points: Points | None,
        solve: Callable[[Cohort, Points | None, Floats], Attempt],
    ) -> Computed:
        """Solve for the distinct positive horizons, a part of the cohort at a time."""
        ends, position = np.unique(np.append(horizons, 0), return_inverse=True)
        table = Attempt.zeros(len(cohort), len(ends))
        for start in range(0, len(cohort) if len(ends) > 1 else 0, _PATIENTS_AT_A_TIME):
            stop = start + _PATIENTS_AT_A_TIME
            found = solve(cohort.part(start, stop), points and points.part(start, stop), ends[1:])
            table.overwrite((slice(start, stop), slice(1, None)), found)
        asked = np.s_[:, None, position[:-1]]
        return judged(table.value[asked], table.error[asked], self.rtol, cause=table.cause()[asked])

    def _subjects(self, cohort: Cohort, history: History) -> Subjects:
        return Subjects.of(
            self._hazard,
            cohort.landmark,
            self._hazard.covariates(cohort),
            history.mean,
            history.mean_size,
            history.factor,
            history.factor_size,
        )

    def _posterior(self, cohort: Cohort, given: Given, *, mode_only: bool) -> Attempt:
        history = self._measurements.history(cohort)
        if given == "history":
            return given_history(history)
        subjects = self._subjects(cohort, history)
        return given_survival(self._hazard, subjects, history, self.rtol, mode_only=mode_only)

    def _weighed(
        self, cohort: Cohort, points: Points, horizons: Floats, update: bool
    ) -> tuple[Weights, Attempt]:
        """Return the points' weights, updated for survival or not, and their cumulative hazards."""
        subjects = Subjects.of(
            self._hazard,
            cohort.landmark[points.patient],
            self._hazard.covariates(cohort)[points.patient],
            points.effects,
            np.abs(points.effects),
        )
        found = cumulative_hazards(self._hazard, subjects, horizons, past=update)
        return Weights.of(points, found.value[:, 0], found.error[:, 0]), found

    def _risk_over_points(self, cohort: Cohort, points: Points, horizons: Floats) -> Attempt:
        weights, found = self._weighed(cohort, points, horizons, points.given == "history")
        value, error = weights.average(*risk_from(found.value[:, 1:], found.error[:, 1:]))
        steep = np.zeros(value.shape, dtype=bool)
        np.logical_or.at(
            steep, points.patient, found.out_of_panels[:, 1:] | found.out_of_panels[:, :1]
        )
        return Attempt(value, error, steep, np.zeros_like(steep))
