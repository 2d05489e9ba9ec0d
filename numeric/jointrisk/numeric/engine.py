"""The float64 engine: every layer of a model, each value with an estimate of its error."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, wraps
from typing import ParamSpec, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from jointrisk.cohort import Cohort, Floats, Given, Points
from jointrisk.engine import Centre, Computed, Hazards, Posterior, Trajectories
from jointrisk.model import Event, Model
from jointrisk.numeric.affine import Affine
from jointrisk.numeric.batches import Attempt
from jointrisk.numeric.by_draw import by_draw
from jointrisk.numeric.hazard import LogHazard, log_hazards
from jointrisk.numeric.history import History, Measurements
from jointrisk.numeric.known_effects import absolute_error, cumulative_hazards, known_risks
from jointrisk.numeric.pointwise import hazards_at, values_at
from jointrisk.numeric.posterior import gaussian, reweighted
from jointrisk.numeric.posterior_risk import posterior_risks
from jointrisk.numeric.rounding import NOISE, exponential, judged
from jointrisk.numeric.subjects import Subjects
from jointrisk.numeric.terms import collected, feature_terms, relative_hazard_terms
from jointrisk.numeric.variants import Variants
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


def _from_zero(cohort: Cohort) -> Cohort:
    return replace(cohort, landmark=np.zeros(len(cohort)))


class NumericEngine:
    """Fills in `jointrisk.engine.Engine`."""

    def __init__(self, model: Model, rtol: float = 1e-12) -> None:
        self.model = model
        self.rtol = rtol
        self._variants = Variants([model])

    @cached_property
    def _hazards(self) -> list[LogHazard]:
        return log_hazards(self._variants)

    @cached_property
    def _measurements(self) -> Measurements:
        return Measurements(self._variants)

    @_quiet
    def trajectories(self, cohort: Cohort, effects: Floats, times: Floats) -> Trajectories:
        layers = []
        for feature in ("value", "slope", "cumulative"):
            markers = []
            for marker in self.model.markers:
                function = Affine(feature_terms(self._variants, marker.name, feature))
                level = function.covariates(cohort) * function.by_term(effects, 1)
                markers.append(values_at(function, level, np.abs(level), times))
            value, size = np.stack(markers, axis=2)
            layers.append(judged(value, NOISE * size, self.rtol, scale=size))
        return Trajectories(*layers)

    @_quiet
    def hazards(self, cohort: Cohort, effects: Floats, times: Floats) -> Hazards:
        events = [
            Event(name=e.name, baseline=e.baseline, associations=()) for e in self.model.events
        ]
        bare = Variants([self.model.model_copy(update={"events": events})])
        ones = np.ones((len(cohort), 1))
        baselines = [hazards_at(each, ones, times) for each in log_hazards(bare)]
        subjects = Subjects.known(self._hazards[0], _from_zero(cohort), effects)
        hazards = [hazards_at(each, subjects.level, times) for each in self._hazards]

        ends, position = np.unique(times, return_inverse=True)
        found = [cumulative_hazards([each], subjects, ends, past=False) for each in self._hazards]
        arrays = zip(*(each.arrays() for each in found), strict=True)
        joined = Attempt(*(np.stack(parts, axis=1)[..., 1 + position] for parts in arrays))
        cumulative, error = joined.value, absolute_error(joined.value, joined.error)
        survival = exponential(-cumulative.sum(1, keepdims=True), error.sum(1, keepdims=True))
        cause = joined.cause()
        worst = np.take_along_axis(cause, error.argmax(axis=1, keepdims=True), axis=1)
        return Hazards(
            self._by_event(baselines),
            self._by_event(hazards),
            judged(cumulative, error, self.rtol, cause=cause),
            judged(*survival, self.rtol, cause=worst),
        )

    @_quiet
    def hazard_ratio(
        self, cohort: Cohort, effects: Floats, versus: Floats, times: Floats
    ) -> Computed:
        ratios = []
        for event in range(len(self.model.events)):
            relative = Affine(collected(relative_hazard_terms(self._variants, event)))
            covariates = relative.covariates(cohort)
            level = covariates * relative.by_term(effects - versus, 0)
            size = np.abs(covariates) * relative.by_term(np.abs(effects) + np.abs(versus), 0)
            exponent, size = values_at(relative, level, size, times)
            ratios.append(exponential(exponent, NOISE * size))
        return self._by_event(ratios)

    @_quiet
    def posterior(self, cohort: Cohort, given: Given) -> Posterior:
        history = self._measurements.history(cohort)
        found = self._posterior(cohort, history, given, mode_only=False)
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
        weights, past = self._weighed(cohort, points, points.given == "history")
        return judged(weights.value, weights.error(), self.rtol, cause=past.cause()[:, 0])

    @_quiet
    def risk(self, cohort: Cohort, horizons: Floats, points: Points | None) -> Computed:
        if points is None:
            return self._risk_over_posterior(self._hazards, self._measurements, cohort, horizons)

        def solve(start: int, stop: int, ends: Floats) -> Attempt:
            return self._risk_over_points(cohort.part(start, stop), points.part(start, stop), ends)

        return self._risk_table(len(cohort), horizons, solve)

    @_quiet
    def risk_by_draw(self, draws: Sequence[Model], cohort: Cohort, horizons: Floats) -> Computed:
        def solve(variants: Variants, patients: Cohort) -> Computed:
            # Preparing them finds the parameters that vary, which the rows have to hold.
            hazards, measurements = log_hazards(variants), Measurements(variants)
            rows = variants.rows(patients)
            return self._risk_over_posterior(hazards, measurements, rows, horizons)

        return by_draw(solve, draws, cohort, len(horizons))

    @_quiet
    def plug_in_risk(
        self, cohort: Cohort, horizons: Floats, points: Points | None, at: Centre, given: Given
    ) -> Computed:
        def solve(start: int, stop: int, ends: Floats) -> Attempt:
            part = cohort.part(start, stop)
            if points is None:
                effects, error = self._centre(part, at, given)
            else:
                own = points.part(start, stop)
                weights, _ = self._weighed(part, own, given != own.given)
                effects, error = weights.average(own.effects, 0 * own.effects)
            subjects = Subjects.known(self._hazards[0], part, effects, error)
            return known_risks(self._hazards, subjects, ends)

        return self._risk_table(len(cohort), horizons, solve)

    def _by_event(self, values_and_errors: list[tuple[Floats, Floats]]) -> Computed:
        value, error = np.stack(values_and_errors, axis=2)
        return judged(value, error, self.rtol)

    def _risk_table(
        self, patients: int, horizons: Floats, solve: Callable[[int, int, Floats], Attempt]
    ) -> Computed:
        """Solve for the distinct positive horizons, and the patients from a start to a stop."""
        ends, position = np.unique(np.append(horizons, 0), return_inverse=True)
        table = Attempt.zeros(patients, len(ends), len(self.model.events))
        for start in range(0, patients if len(ends) > 1 else 0, _PATIENTS_AT_A_TIME):
            stop = start + _PATIENTS_AT_A_TIME
            table.overwrite((slice(start, stop), slice(1, None)), solve(start, stop, ends[1:]))
        asked = table.map(lambda array: array[:, position[:-1]].swapaxes(1, 2))
        return judged(asked.value, asked.error, self.rtol, cause=asked.cause())

    def _centre(self, cohort: Cohort, at: Centre, given: Given) -> tuple[Floats, Floats]:
        """Return the mean or mode of b, and the error of it that a risk has to carry."""
        history, q = self._measurements.history(cohort), self.model.effect_count
        found = self._posterior(cohort, history, given, mode_only=at == "mode")
        columns = slice(q) if at == "mode" else slice(q, 2 * q)
        # The data's rounding counts in full. The rest has margins of its own, and counts half.
        of_data = np.linalg.norm(history.factor, axis=2) * history.data_error[:, None]
        return found.value[:, columns], (found.error[:, columns] + of_data) / 2

    def _posterior(
        self, cohort: Cohort, history: History, given: Given, *, mode_only: bool
    ) -> Attempt:
        if given == "history":
            if not history.counts:
                return gaussian(history)
            cohort = _from_zero(cohort)
        subjects = Subjects.uncertain(self._hazards[0], cohort, history)
        return reweighted(self._hazards, subjects, history, self.rtol, mode_only=mode_only)

    def _weighed(self, cohort: Cohort, points: Points, update: bool) -> tuple[Weights, Attempt]:
        """Return the points' weights, updated for survival or not, and H(0, s) if they are."""
        past = Attempt.zeros(len(points.patient), 1)
        if update:
            subjects = Subjects.known(
                self._hazards[0], cohort, points.effects, patient=points.patient
            )
            past = cumulative_hazards(self._hazards, subjects, np.empty(0), past=True)
        return Weights.of(points, past.value[:, 0], past.error[:, 0]), past

    def _risk_over_posterior(
        self, hazards: list[LogHazard], measurements: Measurements, cohort: Cohort, horizons: Floats
    ) -> Computed:
        """The hazards and measurements are the model's own, or those of some of its draws."""

        def solve(start: int, stop: int, ends: Floats) -> Attempt:
            part = cohort.part(start, stop)
            history = measurements.history(part)
            subjects = Subjects.uncertain(hazards[0], part, history)
            return posterior_risks(hazards, subjects, history, ends, self.rtol)

        return self._risk_table(len(cohort), horizons, solve)

    def _risk_over_points(self, cohort: Cohort, points: Points, horizons: Floats) -> Attempt:
        weights, past = self._weighed(cohort, points, points.given == "history")
        subjects = Subjects.known(self._hazards[0], cohort, points.effects, patient=points.patient)
        found = known_risks(self._hazards, subjects, horizons)
        flat = (array.reshape(len(array), -1) for array in (found.value, found.error))
        value, error = (a.reshape(len(cohort), len(horizons), -1) for a in weights.average(*flat))
        steep = np.zeros(value.shape, dtype=bool)
        np.logical_or.at(steep, points.patient, found.out_of_panels | past.out_of_panels[..., None])
        return Attempt.without_grid(value, error, steep)
