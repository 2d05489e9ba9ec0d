"""The dynamic prediction, and the plug-in risks that are often mistaken for it."""

from dataclasses import replace
from typing import Any, get_args

import pandas as pd
from numpy.typing import NDArray

from jointrisk.api.engines import EngineName, Setup, set_up
from jointrisk.api.inputs import Effects, Numbers, checked_given, cohort_and_points
from jointrisk.api.results import along, columns_of, result_frame
from jointrisk.checks import checked_times, one_of
from jointrisk.cohort import Cohort, Floats, Given, Points
from jointrisk.engine import Centre
from jointrisk.errors import OptionError
from jointrisk.model import ModelSource
from jointrisk.tables import TableSource


def predict(
    model: ModelSource,
    patients: TableSource | None = None,
    *,
    landmark: float | str,
    horizon: Numbers,
    effects: Effects | None = None,
    weights_given: Given | None = None,
    engine: EngineName = "numeric",
    rtol: float | None = None,
    digits: int | None = None,
) -> pd.DataFrame:
    """Return P(s < T <= s + horizon | T > s, measurements up to s) at the landmark s.

    `landmark` is a time, or the column of `patients` that holds each patient's own. `effects`
    takes the place of the measurements: one known b for everyone, or a table of points. A table
    needs `weights_given`: "history" if its weights are still to be updated for survival to the
    landmark, "survival" if they already are. The numeric engine takes `rtol` (1e-12) and gives
    floats; the reference takes `digits` (30) and gives Decimals.

    There is one row for each patient, event and horizon, with the columns id, event, landmark,
    horizon, risk, error, error_kind and status. A status other than "ok" raises AccuracyWarning.
    """
    setup = set_up(model, engine, rtol, digits)
    horizons = checked_times("horizon", horizon)
    cohort, points = cohort_and_points(setup.model, patients, landmark, effects, weights_given)
    if points and _is_known(points, cohort):
        points = replace(points, given="survival")
    _require_baseline(setup, cohort, horizons, from_zero=not points or points.given == "history")
    risk = setup.engine.risk(cohort, horizons, points)
    return result_frame(columns_of(_keys(setup, cohort, horizons), "risk", risk))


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
    cohort, points = cohort_and_points(setup.model, patients, landmark, effects, weights_given)
    if points and _is_known(points, cohort):
        points, at, given = replace(points, given="survival"), "mean", "survival"
    if points and at == "mode":
        raise OptionError("at", "weighted points have no density to take the mode of; use 'mean'")
    if points and points.given == "survival" and given == "history":
        raise OptionError(
            "given", "cannot be 'history' when the weights are already given survival"
        )
    updates = given == "survival" and (not points or points.given == "history")
    _require_baseline(setup, cohort, horizons, from_zero=updates)
    risk = setup.engine.plug_in_risk(cohort, horizons, points, at, given)
    return result_frame(columns_of(_keys(setup, cohort, horizons), "plug_in_risk", risk))


def _is_known(points: Points, cohort: Cohort) -> bool:
    """One point has all the weight, whatever is conditioned on."""
    return len(points.patient) == len(cohort)


def _require_baseline(setup: Setup, cohort: Cohort, horizons: Floats, *, from_zero: bool) -> None:
    start = 0.0 if from_zero else cohort.landmark.min()
    setup.require_baseline(start, cohort.landmark.max(), horizons.max())


def _keys(setup: Setup, cohort: Cohort, horizons: Floats) -> dict[str, NDArray[Any]]:
    return {
        "id": along(0, cohort.ids, 3),
        "event": along(1, [event.name for event in setup.model.events], 3),
        "landmark": along(0, cohort.landmark, 3),
        "horizon": along(2, horizons, 3),
    }
