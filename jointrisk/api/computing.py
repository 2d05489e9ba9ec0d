"""The engine that the options ask for, put to work on a whole cohort."""

from functools import partial

from jointrisk.api.engines import EngineName, Setup
from jointrisk.cohort import Cohort, Floats, Points
from jointrisk.draws import GUARD_DIGITS, Draws, Summary, summarised
from jointrisk.engine import Computed, Engine
from jointrisk.model import Model
from jointrisk.running.parts import draws_in_parts, risks_in_parts, rows_at_a_time
from jointrisk.running.workers import Workers


def computed_risks(
    setup: Setup, cohort: Cohort, horizons: Floats, points: Points | None, workers: Workers
) -> Computed:
    build = partial(_engine, setup.engine_name, setup.accuracy)
    rows = rows_at_a_time(setup.model, reference=setup.engine_name == "reference")
    return risks_in_parts(build, setup.model, cohort, horizons, points, rows, workers)


def averaged_risks(
    setup: Setup, draws: Draws, level: float, cohort: Cohort, horizons: Floats, workers: Workers
) -> Summary:
    reference = setup.engine_name == "reference"
    build = partial(_engine, setup.engine_name, setup.accuracy + GUARD_DIGITS * reference)
    summarise = partial(summarised, accuracy=setup.accuracy, places=draws.places, level=level)
    rows = rows_at_a_time(setup.model, reference=reference)
    return draws_in_parts(build, draws.models, cohort, horizons, summarise, rows, workers)


def _engine(name: EngineName, accuracy: float, model: Model) -> Engine:
    return Setup(model, "model", name, accuracy).engine
