"""Models and predictions from fits in R."""

import math
from dataclasses import replace
from typing import Literal, get_args

import numpy as np

from jointrisk.api.inputs import Numbers
from jointrisk.checks import checked_times, count_up_to, finite_number, one_of
from jointrisk.errors import InputError, OptionError
from jointrisk.rfits.calling import FilePath
from jointrisk.rfits.fits import SavedFit
from jointrisk.rfits.importing import Imported, Translation
from jointrisk.rfits.patients import patient_table
from jointrisk.rfits.predicting import PackagePredictions, results_of
from jointrisk.tables import TableSource

Mode = Literal["fixed", "defaults", "plug-in"]

MAX_DRAWS, MAX_RUNS, MAX_SAMPLES, MAX_PATIENTS, MAX_SEED = 100_000, 1000, 10**6, 10**6, 2**31 - 1


def import_fit(
    fit: FilePath,
    *,
    draws: int = 1000,
    data: TableSource | None = None,
    survival_data: FilePath | None = None,
    seed: int = 1,
) -> Imported:
    """Return the model of a JM, JMbayes2 or stan_jm fit that `saveRDS` wrote, and its draws.

    The model is checked against the package's own hazards and density, and refused on a mismatch.
    `data` are visits in the fit's own variables, which come back as a patient table.
    `survival_data` is the saved data frame of a JM fit's survival model, which JM does not keep.
    """
    count = count_up_to("draws", draws, MAX_DRAWS) if finite_number("draws", draws) else 0
    saved = SavedFit(fit, survival_data, count_up_to("seed", seed, MAX_SEED))
    description = saved.described(count)
    imported = Translation(description, saved.name).imported()
    if data is None:
        return imported
    prepared = saved.prepared(description, data, {"mode": "table", "landmark": math.inf})
    return replace(imported, patients=patient_table(description, prepared.patients))


def package_predictions(
    fit: FilePath,
    data: TableSource | None = None,
    *,
    landmark: float,
    horizon: Numbers,
    mode: Mode = "fixed",
    runs: int = 10,
    samples: int | None = None,
    patients: int | None = None,
    survival_data: FilePath | None = None,
    id_column: str | None = None,
    seed: int = 1,
) -> PackagePredictions:
    """Import a fit, and run its package's own predictions in `runs` independent runs.

    `data` are visits in the fit's own variables; without them, the first `patients` (20) of the fit
    who are at risk at the landmark are taken, under their own ids. JM keeps none, so it then needs
    `survival_data`, with the ids in its `id_column` ("id").

    The mode "fixed" holds the parameters at the estimate and averages `samples` (200) draws of b in
    each run. "defaults" draws the parameters too, and summarises as the package does. "plug-in" is
    JM's `simulate = FALSE`.
    """
    modes: tuple[Mode, ...] = get_args(Mode)
    mode = one_of("mode", mode, modes)
    start = float(checked_times("landmark", finite_number("landmark", landmark))[0])
    horizons = np.unique(checked_times("horizon", horizon))
    if not np.diff(start + horizons, prepend=start).all():
        raise OptionError("horizon", "should be above 0, as the packages predict only later times")
    if count_up_to("runs", runs, MAX_RUNS) < 2:
        raise OptionError("runs", "should be 2 or more, to give a standard error")
    if samples is not None and mode != "fixed":
        raise OptionError("samples", f"applies to the mode 'fixed', not to {mode!r}")
    if patients is not None and data is not None:
        raise OptionError("patients", "chooses among the fit's own, so it does not go with data")
    if id_column is not None and (data is not None or survival_data is None):
        raise OptionError("id_column", "is for the survival data, when no other data are given")
    request = {
        "mode": mode,
        "landmark": start,
        "horizons": ",".join(map(repr, horizons.tolist())),
        "runs": 1 if mode == "plug-in" else runs,
        "samples": count_up_to("samples", 200 if samples is None else samples, MAX_SAMPLES),
        "patients": count_up_to("patients", 20 if patients is None else patients, MAX_PATIENTS),
        "id_column": id_column or "id",
    }
    saved = SavedFit(fit, survival_data, count_up_to("seed", seed, MAX_SEED))
    description = saved.described(int(mode == "defaults"))
    if mode == "plug-in" and description.package != "JM":
        raise OptionError("mode", f"'plug-in' is JM's, and this is a fit of {description.package}")
    if (end := start + horizons[-1]) > description.follow_up:
        raise OptionError(
            "horizon", f"ends at {end:g}, after the fit's last follow-up, {description.follow_up:g}"
        )
    translation = Translation(description, saved.name)
    imported = translation.imported()
    draws = translation.draws(description.default_draws)
    if mode == "defaults" and draws is None:
        raise InputError(f"{saved.name}: {description.notes[-1]}")
    prepared = saved.prepared(description, data, request)
    return PackagePredictions(
        imported.model,
        patient_table(description, prepared.patients),
        results_of(description, prepared, start, horizons),
        draws,
        list(imported.notes),
        prepared.cpu_seconds,
    )
