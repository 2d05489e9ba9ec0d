"""Strata for an engine that knows none: one engine for each, and the answers put back in order."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np

from jointrisk.cohort import Cohort, Floats, Given, Indices, Points
from jointrisk.engine import Centre, Computed, Engine, Hazards, Posterior, Trajectories, joined
from jointrisk.model import Model
from jointrisk.numeric.engine import NumericEngine
from jointrisk.strata import strata_of

Answer = TypeVar("Answer", Computed, Trajectories, Hazards, Posterior)


def numeric_engine(model: Model, rtol: float) -> Engine:
    """Return the float64 engine for any model, with or without strata."""
    build = partial(NumericEngine, rtol=rtol)
    return StratifiedEngine(model, build) if model.stratifiers else build(model)


class StratifiedEngine:
    """Fills in `jointrisk.engine.Engine`. Each stratum's engine is made when first needed."""

    def __init__(self, model: Model, build: Callable[[Model], Engine]) -> None:
        self.model, self._build = model, build
        self._engines: dict[tuple[str, ...], Engine] = {}

    def trajectories(self, cohort: Cohort, effects: Floats, times: Floats) -> Trajectories:
        return self._each(cohort, lambda e, own, at: e.trajectories(own, effects[at], times))

    def hazards(self, cohort: Cohort, effects: Floats, times: Floats) -> Hazards:
        return self._each(cohort, lambda e, own, at: e.hazards(own, effects[at], times))

    def hazard_ratio(
        self, cohort: Cohort, effects: Floats, versus: Floats, times: Floats
    ) -> Computed:
        return self._each(
            cohort, lambda e, own, at: e.hazard_ratio(own, effects[at], versus[at], times)
        )

    def posterior(self, cohort: Cohort, given: Given) -> Posterior:
        return self._each(cohort, lambda e, own, _: e.posterior(own, given))

    def updated_weights(self, cohort: Cohort, points: Points) -> Computed:
        return self._each(
            cohort, lambda e, own, at: e.updated_weights(own, points.take(at)), points.rows_of
        )

    def risk(self, cohort: Cohort, horizons: Floats, points: Points | None) -> Computed:
        return self._each(
            cohort, lambda e, own, at: e.risk(own, horizons, points and points.take(at))
        )

    def risk_by_draw(self, draws: Sequence[Model], cohort: Cohort, horizons: Floats) -> Computed:
        def ask(engine: Engine, own: Cohort, _: Indices) -> Computed:
            ((stratum, _),) = strata_of(self.model, own)
            return engine.risk_by_draw([draw.in_stratum(stratum) for draw in draws], own, horizons)

        return self._each(cohort, ask)

    def plug_in_risk(
        self, cohort: Cohort, horizons: Floats, points: Points | None, at: Centre, given: Given
    ) -> Computed:
        def ask(engine: Engine, own: Cohort, patients: Indices) -> Computed:
            return engine.plug_in_risk(own, horizons, points and points.take(patients), at, given)

        return self._each(cohort, ask)

    def _each(
        self,
        cohort: Cohort,
        ask: Callable[[Engine, Cohort, Indices], Answer],
        rows_of: Callable[[Indices], Indices] = lambda patients: patients,
    ) -> Answer:
        answers, rows = [], []
        for stratum, patients in strata_of(self.model, cohort):
            if (levels := tuple(stratum.values())) not in self._engines:
                self._engines[levels] = self._build(self.model.in_stratum(stratum))
            answers.append(ask(self._engines[levels], cohort.take(patients), patients))
            rows.append(rows_of(patients))
        return cast(Answer, _in_order(answers, np.argsort(np.concatenate(rows))))


def _in_order(answers: Sequence[Any], order: Indices) -> Any:
    """Join the answers, or each of their fields, along the first axis."""
    if isinstance(answers[0], Computed):
        return joined(answers, len(order)).rearranged(lambda array: array[order])
    fields = zip(*(vars(answer).values() for answer in answers), strict=True)
    return type(answers[0])(*(_in_order(field, order) for field in fields))
