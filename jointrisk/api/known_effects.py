"""Trajectories, hazards and hazard ratios at a known value of the random effects."""

from collections.abc import Sequence

import pandas as pd

from jointrisk.api.engines import EngineName, set_up
from jointrisk.api.inputs import Effects, Numbers, cohort_and_known_effects
from jointrisk.api.results import along, by_patient, columns_of, result_frame
from jointrisk.checks import checked_times, one_of
from jointrisk.engine import Computed
from jointrisk.errors import OptionError
from jointrisk.model import ModelSource
from jointrisk.tables import TableSource

OF_MARKERS = {"m": "value", "slope": "slope", "integral": "integral"}
OF_EVENTS = {"h0": "baseline_hazard", "h": "hazard", "H": "cumulative_hazard", "S": "survival"}
QUANTITIES = (*OF_MARKERS, *OF_EVENTS)


def layers(
    model: ModelSource,
    patients: TableSource | None = None,
    *,
    effects: Effects,
    times: Numbers,
    quantities: str | Sequence[str] = QUANTITIES,
    engine: EngineName = "numeric",
    rtol: float | None = None,
    digits: int | None = None,
) -> pd.DataFrame:
    """Return the steps from a known b to survival, for recomputing a risk by hand.

    The quantities are m, slope and integral for each marker, h0, h and H for each event, and S,
    the survival from all events; integral, H and S run from time 0. `effects` is one b for
    everyone, or a table with one row for each patient. The columns are id, time, quantity, name
    (of the marker or event), value, error, error_kind and status.
    """
    setup = set_up(model, engine, rtol, digits)
    grid = checked_times("times", times)
    asked = [quantities] if isinstance(quantities, str) else list(quantities)
    if not [one_of("quantities", quantity, QUANTITIES) for quantity in asked]:
        raise OptionError("quantities", "needs at least one value")
    cohort, (known,) = cohort_and_known_effects(setup.model, patients, effects=effects)

    found: dict[str, Computed] = {}
    if OF_EVENTS.keys() & asked:
        setup.require_baseline_for(cohort, grid.max(), from_zero=True)
        hazards = setup.engine.hazards(cohort, known, grid)
        found |= {quantity: getattr(hazards, field) for quantity, field in OF_EVENTS.items()}
    if OF_MARKERS.keys() & asked:
        trajectories = setup.engine.trajectories(cohort, known, grid)
        found |= {quantity: getattr(trajectories, field) for quantity, field in OF_MARKERS.items()}

    keys = {"id": along(0, cohort.ids, 3), "time": along(2, grid, 3)}
    parts = []
    for quantity in asked:
        owners = setup.model.markers if quantity in OF_MARKERS else setup.model.events
        labels = [owner.name for owner in owners]
        names = along(1, [" or ".join(labels)] if quantity == "S" else labels, 3)
        parts.append(
            columns_of({**keys, "quantity": quantity, "name": names}, "value", found[quantity])
        )
    return result_frame(by_patient(parts, len(cohort)))


def hazard_ratio(
    model: ModelSource,
    patients: TableSource | None = None,
    *,
    effects: Effects,
    versus: Effects,
    times: Numbers,
    engine: EngineName = "numeric",
    rtol: float | None = None,
    digits: int | None = None,
) -> pd.DataFrame:
    """Return h(t | effects) / h(t | versus) for each patient. The baseline cancels.

    Each of the two is one b for everyone, or a table with one row for each patient. The columns
    are id, event, time, hazard_ratio, error, error_kind and status.
    """
    setup = set_up(model, engine, rtol, digits)
    grid = checked_times("times", times)
    cohort, (above, below) = cohort_and_known_effects(
        setup.model, patients, effects=effects, versus=versus
    )
    keys = {
        "id": along(0, cohort.ids, 3),
        "event": along(1, [event.name for event in setup.model.events], 3),
        "time": along(2, grid, 3),
    }
    ratio = setup.engine.hazard_ratio(cohort, above, below, grid)
    return result_frame(columns_of(keys, "hazard_ratio", ratio))
