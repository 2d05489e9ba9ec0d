"""A prediction cut into parts.

A patient's last digits may depend on the others in the part. So the cuts depend on the question
alone, never on who computes it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from jointrisk.cohort import Cohort, Floats, Points
from jointrisk.draws import Summary
from jointrisk.engine import Computed, Engine, joined
from jointrisk.model import Model
from jointrisk.running.workers import Workers

Build = Callable[[Model], Engine]
"""It has to survive pickling."""

_ROWS_BY_EFFECTS = (8192, 8192, 8192, 2048, 1024, 32, 8)
"""A few seconds' work or less for the numeric engine, by the number of random effects."""
_MORE_WITH_DRAWS, _DRAWS_TOGETHER = 4, 200
"""The numeric engine prepares a part's draws as one, so such parts are larger, and have many."""
_POINTS_IN_A_PART = 2**16
_MOST_CELLS = 2**21
"""Of all draws for the patients of one part, which are held until they are summarised."""


def rows_at_a_time(model: Model, *, reference: bool) -> int:
    """Return how many patients, or pairs of a patient and a draw, make a part."""
    return 1 if reference else _ROWS_BY_EFFECTS[min(model.effect_count, len(_ROWS_BY_EFFECTS) - 1)]


def risks_in_parts(
    build: Build,
    model: Model,
    cohort: Cohort,
    horizons: Floats,
    points: Points | None,
    rows: int,
    workers: Workers,
) -> Computed:
    """Return `Engine.risk`, as (patient, event, horizon)."""
    if points and rows > 1:
        rows = max(1, _POINTS_IN_A_PART * len(cohort) // len(points.patient))
    if len(cohort) <= rows and not workers.scheduler:
        return build(model).risk(cohort, horizons, points)
    starts = range(0, len(cohort), rows)
    tasks = (
        partial(
            _risk,
            build,
            model,
            _nameless(cohort.part(start, start + rows)),
            horizons,
            points and points.part(start, start + rows),
        )
        for start in starts
    )
    with workers.results(tasks, len(starts)) as results:
        return joined(results, len(cohort))


def draws_in_parts(
    build: Build,
    models: Sequence[Model],
    cohort: Cohort,
    horizons: Floats,
    summarise: Callable[[Computed], Summary],
    rows: int,
    workers: Workers,
) -> Summary:
    """Summarise the risks under every model, which arrive as (draw, patient, event, horizon)."""
    cells = len(models) * len(models[0].events) * len(horizons)
    rows *= _MORE_WITH_DRAWS if rows > 1 else 1
    most = min(rows // min(len(models), _DRAWS_TOGETHER), _MOST_CELLS // cells)
    patients = max(1, min(len(cohort), most))
    draws = max(1, rows // patients)
    starts = range(0, len(cohort), patients)
    blocks = [models[first : first + draws] for first in range(0, len(models), draws)]
    parts = (_nameless(cohort.part(start, start + patients)) for start in starts)
    tasks = (partial(_by_draw, build, own, part, horizons) for part in parts for own in blocks)
    with workers.results(tasks, len(starts) * len(blocks)) as results:
        found = [summarise(joined(islice(results, len(blocks)), len(models))) for _ in starts]
    lower, upper, sd = map(
        np.concatenate, zip(*((s.lower, s.upper, s.sd) for s in found), strict=True)
    )
    return Summary(joined((each.mean for each in found), len(cohort)), lower, upper, sd)


def _risk(
    build: Build, model: Model, cohort: Cohort, horizons: Floats, points: Points | None
) -> Computed:
    return build(model).risk(cohort, horizons, points)


def _by_draw(build: Build, draws: Sequence[Model], cohort: Cohort, horizons: Floats) -> Computed:
    found = build(draws[0]).risk_by_draw(draws, cohort, horizons)
    return found.rearranged(lambda array: array.swapaxes(0, 1))


def _nameless(cohort: Cohort) -> Cohort:
    """No engine needs the ids, so they stay in this process."""
    return replace(cohort, ids=np.empty(len(cohort), dtype=object))
