"""The patient table: one row for each visit."""

import warnings
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from jointrisk.cohort import Cohort, Floats, Indices, Visits
from jointrisk.errors import InputError, InputWarning, OptionError
from jointrisk.model import CategoryCovariate, Marker, Model
from jointrisk.tables.cells import FEW_ROWS
from jointrisk.tables.effects import EffectTable
from jointrisk.tables.layout import Layout
from jointrisk.tables.reading import read_table
from jointrisk.tables.rounded_times import require_no_rounding, rows_just_after
from jointrisk.tables.source import TableSource
from jointrisk.tables.table import Table
from jointrisk.tables.visit_times import doubt_the_times, require_no_dates, require_the_fits_time

Cell = TypeVar("Cell", bound=np.generic)

MAX_COUNT = 10**9
_A_COUNT = f"a whole number from 0 to {MAX_COUNT:,}"

NO_VISITS = Visits(np.empty(0, np.intp), np.empty(0), np.empty(0))


def read_patients(
    model: Model, source: TableSource, landmark: float | str, horizon: float | None = None
) -> Cohort:
    """Return the patients, in order of first appearance, with their visits up to the landmark.

    A landmark that is text names the column that holds each patient's own. Given the longest
    horizon, it warns of times that do not seem to suit the question.
    """
    markers = [marker.name for marker in model.markers]
    table = read_table(source, _layout(model, landmark, ["time", *markers]), "patients")
    require_the_fits_time(model, table)
    patient, ids = table.ids()
    landmarks, covariates = _baseline(model, table, patient, landmark)
    time = table.times("time", complete=False)
    by_landmark = time <= landmarks[patient]
    just_after = rows_just_after(time, landmarks[patient])
    require_no_dates(table, time, by_landmark, landmarks)
    untimed = np.isnan(time)
    visits = {}
    for marker in model.markers:
        value = _measurements(table, marker)
        measured = ~np.isnan(value)
        table.refuse(measured & untimed, "time", f"is missing, but {marker.name!r} is measured")
        for row in just_after[measured[just_after]]:
            require_no_rounding(table, row, time[row].item(), landmarks[patient[row]].item())
        rows = (measured & by_landmark).nonzero()[0]
        visits[marker.name] = _sorted(Visits(patient[rows], time[rows], value[rows]))
        table.release(marker.name)
    if horizon is not None:
        doubt_the_times(model, table, patient, time, landmarks, horizon)
    return Cohort(ids, landmarks, covariates, visits)


def read_covariates(
    model: Model, source: TableSource | None, landmark: float | str, effects: EffectTable | None
) -> Cohort:
    """Return patients without visits: those of the effect table, or else all.

    With neither table there is one patient, whose id is "1".
    """
    visits = {marker.name: NO_VISITS for marker in model.markers}
    if source is None:
        if isinstance(landmark, str):
            raise OptionError(
                "landmark", f"{landmark!r} names a column, but no patient table is given"
            )
        if model.covariates:
            names = ", ".join(map(repr, model.covariates))
            raise InputError(f"a patient table is needed, with 'id' and the covariates {names}")
        ids = effects.ids if effects else np.array(["1"], dtype=object)
        return Cohort(ids, np.full(len(ids), landmark), {}, visits)
    table = read_table(source, _layout(model, landmark, []), "patients")
    patient, ids = table.ids()
    landmarks, covariates = _baseline(model, table, patient, landmark)
    chosen = _patients_with_effects(table.source, ids, effects) if effects else np.arange(len(ids))
    covariates = {name: columns[chosen] for name, columns in covariates.items()}
    return Cohort(ids[chosen], landmarks[chosen], covariates, visits)


def _sorted(visits: Visits) -> Visits:
    patient, time, value = visits.patient, visits.time, visits.value
    if len(patient) > FEW_ROWS:
        step = patient[1:] - patient[:-1]
        if ((step > 0) | ((step == 0) & (time[1:] > time[:-1]))).all():
            return visits
    order = np.lexsort((value, time, patient))
    return Visits(patient[order], time[order], value[order])


def _measurements(table: Table, marker: Marker) -> Floats:
    value = table.numbers(marker.name, logical=marker.family == "bernoulli")
    if marker.family != "gaussian":
        most, wanted = (1, "0 or 1") if marker.family == "bernoulli" else (MAX_COUNT, _A_COUNT)
        wrong = (value < 0) | (value > most) | (value % 1 > 0)
        table.refuse(wrong, marker.name, f"{{}} is not {wanted}, as a {marker.family} marker needs")
    return value


def _layout(model: Model, landmark: float | str, measured: list[str]) -> Layout:
    categories = [n for n, kind in model.covariates.items() if isinstance(kind, CategoryCovariate)]
    numbers = [name for name in model.covariates if name not in categories]
    own_landmark = [landmark] if isinstance(landmark, str) else []
    return Layout(
        ["id", *categories],
        [*measured, *numbers, *own_landmark],
        unread=["time", *(marker.name for marker in model.markers)],
        kind="patients",
    )


def _baseline(
    model: Model, table: Table, patient: Indices, landmark: float | str
) -> tuple[Floats, dict[str, Floats]]:
    """Return what each patient has one of: a landmark, and the columns of each covariate."""
    # Patients are numbered in order of first appearance.
    highest = np.maximum.accumulate(patient)
    first_row = highest.searchsorted(np.arange(highest[-1] + 1))

    def one_each(column: str, values: NDArray[Cell]) -> NDArray[Cell]:
        firsts = values[first_row]
        if np.count_nonzero(differs := values != firsts[patient]):
            row = differs.argmax()
            first = first_row[patient[row]]
            table.fail(
                row,
                column,
                f"is {table.quoted(row, column)}, but {table.quoted(first, column)} on "
                f"{table.place(first)}; it must not vary within patient {table.quoted(row, 'id')}",
            )
        return firsts

    covariates: dict[str, Floats] = {}
    for name, kind in model.covariates.items():
        if isinstance(kind, CategoryCovariate):
            level = one_each(name, table.levels(name, kind.levels))
            covariates[name] = (level[:, None] == np.arange(1, len(kind.levels))).astype(np.float64)
        else:
            covariates[name] = one_each(name, table.complete_numbers(name, logical=True))[:, None]
        if name != landmark:
            table.release(name)
    if not isinstance(landmark, str):
        return np.full(len(first_row), landmark, dtype=np.float64), covariates
    return one_each(landmark, table.times(landmark)), covariates


def _patients_with_effects(source: str, ids: NDArray[Any], effects: EffectTable) -> Indices:
    chosen = effects.positions_among(ids, source)
    if left_out := len(ids) - len(chosen):
        first = np.delete(ids, chosen)[0]
        warnings.warn(
            f"{source}: {left_out:,} of {len(ids):,} patients have no row in "
            f"{effects.table.source} and are left out, the first being {first!r}",
            InputWarning,
            stacklevel=2,
        )
    return chosen
