"""The reference engine: every layer of a model, to a number of proved digits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from operator import attrgetter

import numpy as np
from flint import fmpq
from sympy import Expr

from jointrisk.cohort import Cohort, Floats, Given, Points
from jointrisk.engine import Centre, Computed, Hazards, Posterior, Trajectories, joined
from jointrisk.model import Model
from jointrisk.reference import known_effects
from jointrisk.reference.balls import Number, OutOfReach, rational
from jointrisk.reference.compiler import compiled
from jointrisk.reference.curves import Curve
from jointrisk.reference.derivation import derive
from jointrisk.reference.digits import ATTEMPTS, Rounded, to_digits
from jointrisk.reference.hazard import HazardPiece
from jointrisk.reference.moments import survival_mode, survival_moments
from jointrisk.reference.notation import TIME
from jointrisk.reference.patient import Patient, compiled_curve
from jointrisk.reference.posterior_risk import posterior_risks
from jointrisk.reference.survivors import History

WORK_LIMIT = 2e9
"""Multiply-adds of 128-bit balls for one grid: about a minute."""

GRID_ATTEMPTS = 3
"""A second grid is seldom needed, and each costs more than the last."""

Row = Callable[[Patient, Sequence[fmpq], int], Iterable[Number]]
"""Gives one patient's values at increasing times, to about so many bits."""


class ReferenceEngine:
    """Evaluates a model's derived expressions in ball arithmetic; see `jointrisk.engine.Engine`.

    Each value is a Decimal within its error of the truth. Where the status is OK, the error is at
    most one unit of the last of `digits` significant digits.
    """

    def __init__(self, model: Model, digits: int = 30, work_limit: float = WORK_LIMIT) -> None:
        self.model, self.digits, self.work_limit = model, digits, work_limit
        self.derivation = derive(model)
        self._events = range(len(model.events))

    def trajectories(self, cohort: Cohort, effects: Floats, times: Floats) -> Trajectories:
        def row(curve: Curve, patient: Patient, at: Sequence[fmpq], _: int) -> list[Number]:
            values = patient.values(_exact(effects[patient.index]))
            return [compiled_curve(curve)({**values, TIME: time}) for time in at]

        def layer(name: str) -> Computed:
            markers = self.derivation.markers.values()
            return self._table(cohort, times, [partial(row, getattr(m, name)) for m in markers])

        return Trajectories(layer("value"), layer("slope"), layer("integral"))

    def hazards(self, cohort: Cohort, effects: Floats, times: Floats) -> Hazards:
        def cumulative(
            events: Sequence[int], patient: Patient, at: Sequence[fmpq], bits: int
        ) -> Iterator[Number]:
            known = _exact(effects[patient.index])
            return known_effects.cumulative_hazards(patient, known, fmpq(0), at, bits, events)

        def survival(patient: Patient, at: Sequence[fmpq], bits: int) -> Iterator[Number]:
            return map(known_effects.survival, cumulative(self._events, patient, at, bits + 8))

        return Hazards(
            self._pointwise(cohort, times, attrgetter("baseline_hazard"), effects),
            self._pointwise(cohort, times, attrgetter("hazard"), effects),
            self._table(cohort, times, [partial(cumulative, [k]) for k in self._events]),
            self._table(cohort, times, [survival], probability=True),
        )

    def hazard_ratio(
        self, cohort: Cohort, effects: Floats, versus: Floats, times: Floats
    ) -> Computed:
        return self._pointwise(cohort, times, attrgetter("hazard_ratio"), effects, versus)

    def posterior(self, cohort: Cohort, given: Given) -> Posterior:
        size = self.model.effect_count

        def moments(patient: Patient, bits: int) -> Iterator[Number]:
            values, complete = survival_moments(
                History(patient, given), bits, self.work_limit, with_covariance=True
            )
            yield from values
            if not complete:
                raise OutOfReach

        def mode(patient: Patient, bits: int) -> Iterable[Number]:
            return list(survival_mode(History(patient, given), bits))

        means, modes, covariances = [], [], []
        for patient in self._patients(cohort):
            both = to_digits(
                partial(moments, patient), size + size**2, self.digits, attempts=GRID_ATTEMPTS
            )
            means += both[:size]
            covariances += both[size:]
            modes += to_digits(partial(mode, patient), size, self.digits, attempts=GRID_ATTEMPTS)
        shape = (len(cohort), size)
        return Posterior(
            _computed(means, shape), _computed(modes, shape), _computed(covariances, (*shape, size))
        )

    def updated_weights(self, cohort: Cohort, points: Points) -> Computed:
        results = []
        for patient in self._patients(cohort):
            count = int(np.count_nonzero(points.patient == patient.index))
            weights = partial(_weights, patient, points, "survival")
            results += to_digits(weights, count, self.digits, probability=True)
        return _computed(results, (len(results),))

    def risk(self, cohort: Cohort, horizons: Floats, points: Points | None) -> Computed:
        if points is None:
            row = partial(posterior_risks, work_limit=self.work_limit)
            return self._risks(cohort, horizons, row, GRID_ATTEMPTS)

        def over_points(patient: Patient, at: Sequence[fmpq], bits: int) -> Iterator[Number]:
            weights = _weights(patient, points, "survival", bits)
            return known_effects.averaged_risks(
                patient, weights, _support(patient, points), at, bits
            )

        return self._risks(cohort, horizons, over_points, ATTEMPTS)

    def risk_by_draw(self, draws: Sequence[Model], cohort: Cohort, horizons: Floats) -> Computed:
        engines = map(self._for_draw, draws)
        risks = (e.risk(cohort, horizons, None).rearranged(lambda a: a[None]) for e in engines)
        return joined(risks, len(draws)).rearranged(lambda array: array.swapaxes(0, 1))

    def plug_in_risk(
        self, cohort: Cohort, horizons: Floats, points: Points | None, at: Centre, given: Given
    ) -> Computed:
        def centre(patient: Patient, bits: int) -> tuple[list[Number], bool]:
            if points is not None:
                weights = np.array(_weights(patient, points, given, bits), dtype=object)
                return list(weights @ np.array(_support(patient, points), dtype=object)), True
            history = History(patient, given)
            if at == "mode":
                return list(survival_mode(history, bits)), True
            return survival_moments(history, bits, self.work_limit, with_covariance=False)

        def row(patient: Patient, ends: Sequence[fmpq], bits: int) -> Iterator[Number]:
            point, complete = centre(patient, bits + 4)
            yield from known_effects.averaged_risks(patient, [fmpq(1)], [point], ends, bits)
            if not complete:
                raise OutOfReach

        return self._risks(cohort, horizons, row, GRID_ATTEMPTS)

    def _for_draw(self, draw: Model) -> "ReferenceEngine":
        """The engine's own model is derived already. No result depends on metadata."""
        if draw.model_copy(update={"metadata": self.model.metadata}) == self.model:
            return self
        return ReferenceEngine(draw, self.digits, self.work_limit)

    def _risks(self, cohort: Cohort, horizons: Floats, row: Row, attempts: int) -> Computed:
        width = len(self._events)
        return self._table(
            cohort, horizons, [row], width=width, probability=True, attempts=attempts
        )

    def _patients(self, cohort: Cohort) -> Iterator[Patient]:
        return (Patient(self.derivation, cohort, index) for index in range(len(cohort)))

    def _pointwise(
        self, cohort: Cohort, times: Floats, of: Callable[[HazardPiece], Expr], *effects: Floats
    ) -> Computed:
        def row(event: int, patient: Patient, at: Sequence[fmpq], _: int) -> list[Number]:
            values = patient.values(*(_exact(known[patient.index]) for known in effects))
            return [compiled(of(patient.piece(event, t)))({**values, TIME: t}) for t in at]

        return self._table(cohort, times, [partial(row, event) for event in self._events])

    def _table(
        self,
        cohort: Cohort,
        times: Floats,
        rows: Sequence[Row],
        *,
        width: int = 1,
        probability: bool = False,
        attempts: int = ATTEMPTS,
    ) -> Computed:
        """Return (patient, row, time), for times in any order. A row may yield several a time."""
        distinct, places = np.unique(times, return_inverse=True)
        results = []
        for patient in self._patients(cohort):
            for row in rows:
                compute = partial(row, patient, _exact(distinct))
                found = to_digits(
                    compute,
                    len(distinct) * width,
                    self.digits,
                    attempts=attempts,
                    probability=probability,
                )
                results += [found[place * width + k] for k in range(width) for place in places]
        return _computed(results, (len(cohort), len(rows) * width, len(times)))


def _exact(numbers: Floats) -> list[fmpq]:
    return [rational(number) for number in numbers]


def _support(patient: Patient, points: Points) -> list[list[fmpq]]:
    return [_exact(point) for point in points.part(patient.index, patient.index + 1).effects]


def _weights(patient: Patient, points: Points, given: Given, bits: int) -> list[Number]:
    """Return the points' normalised weights, updated only if they are not yet as `given`."""
    weights = _exact(points.part(patient.index, patient.index + 1).weight)
    if points.given == given:
        return known_effects.normalised(weights)
    return known_effects.updated_weights(patient, weights, _support(patient, points), bits + 8)


def _computed(results: Sequence[Rounded], shape: tuple[int, ...]) -> Computed:
    value, error, status = np.array(results, dtype=object).reshape(-1, 3).T.reshape(3, *shape)
    return Computed(value, error, status, "bound")
