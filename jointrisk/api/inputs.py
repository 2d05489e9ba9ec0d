"""From the arguments that describe patients and their random effects to what engines take."""

from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from jointrisk.checks import checked_landmark, finite_numbers, one_of
from jointrisk.cohort import Cohort, Floats, Given, Points
from jointrisk.errors import InputError, OptionError
from jointrisk.model import Model
from jointrisk.tables import (
    TableSource,
    is_table,
    read_covariates,
    read_effects,
    read_patients,
)

Numbers = float | Sequence[float] | NDArray[Any]
Effects = TableSource | Numbers
"""A table of points for each patient, or one known b for them all."""


def checked_given(option: str, given: Given | None) -> Given:
    if given is None:
        raise OptionError(
            option,
            "is needed with a table of effects: 'history' if the weights are still to be updated "
            "for survival to the landmark, 'survival' if they already are",
        )
    choices: tuple[Given, ...] = get_args(Given)
    return one_of(option, given, choices)


def cohort_with_visits(
    model: Model, patients: TableSource | None, landmark: float | str, horizon: float | None = None
) -> Cohort:
    if patients is None:
        raise InputError(
            "a patient table or a table of effects is needed; for a patient without measurements, "
            "give a row whose markers are empty"
        )
    return read_patients(model, patients, checked_landmark(landmark), horizon)


def cohort_and_points(
    model: Model,
    patients: TableSource | None,
    landmark: float | str,
    effects: Effects | None,
    weights_given: Given | None,
    horizon: float | None = None,
) -> tuple[Cohort, Points | None]:
    if effects is None:
        if weights_given is not None:
            raise OptionError("weights_given", "applies to a table of effects, and none is given")
        return cohort_with_visits(model, patients, landmark, horizon), None
    landmark = checked_landmark(landmark)
    if is_table(effects):
        given = checked_given("weights_given", weights_given)
        table = read_effects(model, effects)
        return read_covariates(model, patients, landmark, table), table.points(given)[0]
    if weights_given is not None:
        checked_given("weights_given", weights_given)
    cohort = read_covariates(model, patients, landmark, None)
    known = _for_everyone(model, "effects", effects, cohort)
    return cohort, Points(np.arange(len(cohort)), np.ones(len(cohort)), known, "survival")


def cohort_and_known_effects(
    model: Model, patients: TableSource | None, **arguments: Effects
) -> tuple[Cohort, list[Floats]]:
    """Return the patients and, for each argument, their b as (patient, effect)."""
    tables = {
        name: read_effects(model, value, name)
        for name, value in arguments.items()
        if is_table(value)
    }
    leading = next(iter(tables.values()), None)
    cohort = read_covariates(model, patients, 0.0, leading)
    known = []
    for name, value in arguments.items():
        if leading and name in tables:
            tables[name].positions_among(leading.ids, leading.table.source)
            rows = leading.positions_among(tables[name].ids, tables[name].table.source)
            known.append(tables[name].known()[rows])
        else:
            known.append(_for_everyone(model, name, value, cohort))
    return cohort, known


def _for_everyone(model: Model, option: str, vector: object, cohort: Cohort) -> Floats:
    effects = finite_numbers(option, vector)
    if len(effects) != model.effect_count:
        raise OptionError(
            option,
            f"needs {model.effect_count} (one for each random effect), but has {len(effects)}",
        )
    return np.tile(effects, (len(cohort), 1))
