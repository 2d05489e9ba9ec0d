"""Strata for an engine that knows none: one engine for each, and the answers put back in order."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, replace
from typing import Any, TypeVar, cast

import numpy as np

from jointrisk.cohort import Cohort, Floats, Given, Indices, Points
from jointrisk.engine import Centre, Computed, Engine, Hazards, Posterior, Trajectories
from jointrisk.model import Model, Stratum

Answer = TypeVar("Answer", Computed, Trajectories, Hazards, Posterior)


def by_stratum(model: Model, build: Callable[[Model], Engine]) -> Engine:
    """Return an engine for any model. `build` is only ever given models without strata."""
    return StratifiedEngine(model, build) if model.stratifiers else build(model)


def strata_of(model: Model, cohort: Cohort) -> Iterator[tuple[Stratum, Indices]]:
    """Yield each stratum that has patients, with their positions in increasing order."""
    if not model.stratifiers:
        yield {}, np.arange(len(cohort))
        return
    codes = np.column_stack([cohort.levels(name) for name in model.stratifiers])
    order = np.lexsort(codes.T)
    changes = np.flatnonzero(np.diff(codes[order], axis=0).any(axis=1)) + 1
    for patients in np.split(order, changes):
        # An empty cohort gets any stratum, so that there is an answer of the right shape.
        own = codes[patients[0]] if len(patients) else [0] * codes.shape[1]
        pairs = zip(model.stratifiers, own, strict=True)
        yield {name: model.levels(name)[code] for name, code in pairs}, patients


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
        return cast(Answer, _joined(answers, np.argsort(np.concatenate(rows))))


def _joined(parts: Sequence[Any], order: Indices) -> Any:
    """Join every array in some answers along its first axis, and reorder it."""
    first = parts[0]
    if isinstance(first, np.ndarray):
        return np.concatenate(parts)[order]
    if isinstance(first, str):
        return first
    names = (field.name for field in fields(first))
    return replace(first, **{n: _joined([getattr(p, n) for p in parts], order) for n in names})
