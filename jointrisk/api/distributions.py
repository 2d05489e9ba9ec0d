"""What is known about the random effects at the landmark."""

import numpy as np
import pandas as pd

from jointrisk.api.engines import EngineName, set_up
from jointrisk.api.inputs import checked_given, cohort_with_visits
from jointrisk.api.results import along, by_patient, columns_of, result_frame
from jointrisk.checks import checked_landmark
from jointrisk.cohort import Given
from jointrisk.model import ModelSource
from jointrisk.tables import TableSource, read_covariates, read_effects
from jointrisk.tables.effects import effect_names


def posterior(
    model: ModelSource,
    patients: TableSource,
    *,
    landmark: float | str,
    given: Given,
    engine: EngineName = "numeric",
    rtol: float | None = None,
    digits: int | None = None,
) -> pd.DataFrame:
    """Describe b given the marker history up to the landmark, or given survival to it too.

    The columns are id, landmark, quantity (mean, mode or covariance), name ("b1", or "b1,b2" for a
    covariance), value, error, error_kind and status.
    """
    setup = set_up(model, engine, rtol, digits)
    given = checked_given("given", given)
    cohort = cohort_with_visits(setup.model, patients, landmark)
    if given == "survival":
        setup.require_baseline_for(cohort, 0.0, from_zero=True)
    found = setup.engine.posterior(cohort, given)

    names = np.array(effect_names(setup.model), dtype=object)
    parts = []
    for quantity, labels, computed in (
        ("mean", names, found.mean),
        ("mode", names, found.mode),
        ("covariance", names[:, None] + "," + names, found.covariance),
    ):
        keys = {
            "id": along(0, cohort.ids, labels.ndim + 1),
            "landmark": along(0, cohort.landmark, labels.ndim + 1),
        }
        parts.append(columns_of({**keys, "quantity": quantity, "name": labels}, "value", computed))
    return result_frame(by_patient(parts, len(cohort)))


def updated_weights(
    model: ModelSource,
    patients: TableSource | None = None,
    *,
    landmark: float | str,
    effects: TableSource,
    weights_given: Given,
    engine: EngineName = "numeric",
    rtol: float | None = None,
    digits: int | None = None,
) -> pd.DataFrame:
    """Return each point's normalised weight given survival to the landmark.

    The rows are those of `effects`, in its order, with the columns id, landmark, b1 ... bq, weight,
    error, error_kind and status: a table of effects whose weights are given survival.
    """
    setup = set_up(model, engine, rtol, digits)
    given = checked_given("weights_given", weights_given)
    table = read_effects(setup.model, effects)
    cohort = read_covariates(setup.model, patients, checked_landmark(landmark), table)
    if given == "history":
        setup.require_baseline_for(cohort, 0.0, from_zero=True)
    points, rows = table.points(given)
    keys = {
        "id": cohort.ids[points.patient],
        "landmark": cohort.landmark[points.patient],
        **dict(zip(effect_names(setup.model), points.effects.T, strict=True)),
    }
    columns = columns_of(keys, "weight", setup.engine.updated_weights(cohort, points))
    as_given = np.argsort(rows)
    return result_frame({name: cells[as_given] for name, cells in columns.items()})
