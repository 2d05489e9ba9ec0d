"""The dynamic prediction, and the plug-in risks that are often mistaken for it."""

import warnings
from dataclasses import replace
from math import ceil
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from jointrisk.api.computing import averaged_risks, computed_risks
from jointrisk.api.engines import EngineName, Setup, set_up
from jointrisk.api.inputs import Effects, Numbers, checked_given, cohort_and_points
from jointrisk.api.results import Cells, along, columns_of, result_frame
from jointrisk.checks import checked_times, finite_number, one_of
from jointrisk.cohort import Cohort, Floats, Given, Points
from jointrisk.draws import Draws, read_draws
from jointrisk.engine import Centre
from jointrisk.errors import InputWarning, OptionError
from jointrisk.model import ModelSource, as_written
from jointrisk.running.workers import checked_workers
from jointrisk.tables import TableSource

DEFAULT_LEVEL = 0.95


def predict(
    model: ModelSource,
    patients: TableSource | None = None,
    *,
    landmark: float | str,
    horizon: Numbers,
    effects: Effects | None = None,
    weights_given: Given | None = None,
    draws: TableSource | None = None,
    level: float | None = None,
    engine: EngineName = "numeric",
    rtol: float | None = None,
    digits: int | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Return P(s < T <= s + horizon | T > s, measurements up to s) at the landmark s.

    `landmark` is a time, or the column of `patients` that holds each patient's own. `effects`
    takes the place of the measurements: one known b for everyone, or a table of points. A table
    needs `weights_given`: "history" if its weights are still to be updated for survival to the
    landmark, "survival" if they already are. The numeric engine takes `rtol` (1e-12) and gives
    floats; the reference takes `digits` (30) and gives Decimals.

    There is one row for each patient, event and horizon, with the columns id, event, landmark,
    horizon, risk, error, error_kind and status. A status other than "ok" raises AccuracyWarning.

    With `draws`, a table of the parameters' draws, the risk is the mean over them. The further
    columns lower, upper, level and interval_over give a credible interval at `level` (0.95).

    `jobs` processes, or the Dask cluster at the address `scheduler`, share the work. Neither
    changes any digit.
    """
    setup = set_up(model, engine, rtol, digits)
    horizons, workers = checked_times("horizon", horizon), checked_workers(jobs, scheduler)
    level = _checked_level(level, draws)
    if draws is not None and effects is not None:
        raise OptionError(
            "draws",
            "cannot go with effects: those describe b under one value of the parameters, and each "
            "draw needs its own posterior of b, from the patient's measurements",
        )
    cohort, points = cohort_and_points(
        setup.model, patients, landmark, effects, weights_given, horizons.max()
    )
    if points and _is_known(points, cohort):
        points = replace(points, given="survival")
    updates = not points or points.given == "history"
    setup.require_baseline_for(cohort, horizons.max(), from_zero=updates)
    keys = _keys(setup, cohort, horizons)
    if draws is None:
        risk = computed_risks(setup, cohort, horizons, points, workers)
        return result_frame(columns_of(keys, "risk", risk))
    drawn = read_draws(setup.model, draws)
    _doubt_the_interval(drawn, level)
    found = averaged_risks(setup, drawn, level, cohort, horizons, workers)
    interval: dict[str, Cells] = {
        "lower": found.lower,
        "upper": found.upper,
        "level": np.array(level),
        "interval_over": "parameters",
    }
    return result_frame(columns_of(keys, "risk", found.mean, interval))


def plug_in_risk(
    model: ModelSource,
    patients: TableSource | None = None,
    *,
    landmark: float | str,
    horizon: Numbers,
    at: Centre,
    given: Given,
    effects: Effects | None = None,
    weights_given: Given | None = None,
    engine: EngineName = "numeric",
    rtol: float | None = None,
    digits: int | None = None,
) -> pd.DataFrame:
    """Return the risk at one value of b. It is not the dynamic prediction, which averages over b.

    That value is the mean or the mode (`at`) of b given the marker history, or given survival to
    the landmark too (`given`). The rest is as in `predict`, with the column plug_in_risk for risk.
    """
    setup = set_up(model, engine, rtol, digits)
    horizons = checked_times("horizon", horizon)
    at, given = one_of("at", at, get_args(Centre)), checked_given("given", given)
    cohort, points = cohort_and_points(
        setup.model, patients, landmark, effects, weights_given, horizons.max()
    )
    if points and _is_known(points, cohort):
        points, at, given = replace(points, given="survival"), "mean", "survival"
    if points and at == "mode":
        raise OptionError("at", "weighted points have no density to take the mode of; use 'mean'")
    if points and points.given == "survival" and given == "history":
        raise OptionError(
            "given", "cannot be 'history' when the weights are already given survival"
        )
    updates = given == "survival" and (not points or points.given == "history")
    setup.require_baseline_for(cohort, horizons.max(), from_zero=updates)
    risk = setup.engine.plug_in_risk(cohort, horizons, points, at, given)
    return result_frame(columns_of(_keys(setup, cohort, horizons), "plug_in_risk", risk))


def _checked_level(level: float | None, draws: TableSource | None) -> float:
    if level is None:
        return DEFAULT_LEVEL
    if draws is None:
        raise OptionError("level", "applies to the interval over draws, and none are given")
    if not 0 < (level := finite_number("level", level)) < 1:
        raise OptionError("level", f"should be between 0 and 1, such as 0.95, not {level}")
    return level


def _doubt_the_interval(draws: Draws, level: float) -> None:
    if len(draws) < (needed := ceil(2 / (1 - as_written(level)))):
        warnings.warn(
            f"{draws.source}: an interval at the level {level} takes {needed:,} draws at least, "
            f"and from {len(draws):,} it is too narrow",
            InputWarning,
            stacklevel=3,
        )


def _is_known(points: Points, cohort: Cohort) -> bool:
    """One point has all the weight, whatever is conditioned on."""
    return len(points.patient) == len(cohort)


def _keys(setup: Setup, cohort: Cohort, horizons: Floats) -> dict[str, NDArray[Any]]:
    return {
        "id": along(0, cohort.ids, 3),
        "event": along(1, [event.name for event in setup.model.events], 3),
        "landmark": along(0, cohort.landmark, 3),
        "horizon": along(2, horizons, 3),
    }
