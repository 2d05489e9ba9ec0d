"""Why a prediction is what it is."""

import warnings
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from jointrisk.api.engines import set_up
from jointrisk.api.inputs import Numbers
from jointrisk.checks import checked_landmark, checked_times
from jointrisk.cohort import Cohort
from jointrisk.errors import AccuracyWarning, OptionError, suggestion
from jointrisk.model import ModelSource
from jointrisk.tables import TableSource, read_patients

if TYPE_CHECKING:
    from jointrisk.validation.explanation import Explanation

_MOST_IDS_COMPARED = 10_000


def explain(
    model: ModelSource,
    patients: TableSource,
    *,
    id: str | int | None = None,
    landmark: float | str,
    horizon: Numbers,
    rtol: float | None = None,
) -> "Explanation":
    """Return what one patient's prediction rests on. Print it, or call `figure` or `to_json`.

    It holds the fitted trajectories, the slope before and after the landmark update, the plug-in
    and not-reweighted risks, the error of simple rules on finer and finer grids, and findings.
    `id` may be left out if there is one patient. `rtol` is 1e-12, or 1e-3 above rank 4; a part that
    misses it raises AccuracyWarning.
    """
    setup = set_up(model, "numeric", rtol, None)
    horizons = checked_times("horizon", horizon)
    if not horizons.max():
        raise OptionError("horizon", "needs a value above 0, or there is nothing to explain")
    patient = _chosen(read_patients(setup.model, patients, checked_landmark(landmark)), id)
    setup.require_baseline_for(patient, horizons.max(), from_zero=True)

    # Imported last, so that bad input fails quickly.
    from jointrisk.validation.explanation import run_explanation

    found = run_explanation(
        setup.model,
        patient,
        horizons,
        lambda accuracy: replace(setup, accuracy=accuracy).engine,
        None if rtol is None else setup.accuracy,
    )
    if found.shortfalls:
        warnings.warn(f"patient {found.id!r}: {found.shortfalls[0]}", AccuracyWarning, stacklevel=2)
    return found


def _chosen(cohort: Cohort, id_: object) -> Cohort:
    if id_ is None:
        if len(cohort) > 1:
            raise OptionError("id", f"is needed, as the table has {len(cohort):,} patients")
        return cohort
    if isinstance(id_, bool) or not isinstance(id_, str | Integral):
        raise OptionError("id", f"should be text or a whole number, not {id_!r:.60}")
    if not len(found := np.flatnonzero(cohort.ids == (text := str(id_).strip()))):
        hint = suggestion(text, cohort.ids[:_MOST_IDS_COMPARED])
        raise OptionError("id", f"the table has no patient {text!r:.60}; {hint}")
    return cohort.take(found)
