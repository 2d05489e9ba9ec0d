"""Patients on their way to R in the fit's own variables, and back as a patient table."""

import csv
from functools import reduce
from typing import TextIO

import numpy as np
import pandas as pd

from jointrisk.cohort import Indices
from jointrisk.errors import InputError
from jointrisk.rfits.description import Description, Patients
from jointrisk.tables import Layout, Table, TableSource, read_table
from jointrisk.tables.numerals import MISSING
from jointrisk.text import guard_formula

UNNAMED_LEVEL = "(reference)"
"""As in `r/jm/survival_data.R`."""


def patient_table(description: Description, patients: Patients) -> pd.DataFrame:
    """Return a row for each visit, and an empty one for a patient without any."""
    keys = ["patient", "time", "repeat"]
    measured = []
    for position, visits in enumerate(patients.visits):
        frame = pd.DataFrame({"patient": visits.patient, "time": visits.time}).astype(float)
        frame["repeat"] = frame.groupby(keys[:2]).cumcount()
        measured.append(frame.assign(**{str(position): np.array(visits.value)}))
    merged = reduce(lambda left, right: left.merge(right, "outer", keys), measured)
    everyone = pd.DataFrame({"patient": np.arange(len(patients.ids), dtype=float)})
    rows = everyone.merge(merged, "left", "patient")
    patient = rows["patient"].to_numpy(np.intp)
    columns = {
        "id": np.array(patients.ids, dtype=object)[patient],
        "time": rows["time"],
        **{marker.name: rows[str(at)] for at, marker in enumerate(description.markers)},
        **{name: np.array(values)[patient] for name, values in patients.covariates.items()},
    }
    return pd.DataFrame(columns)


def write_patient_table(table: pd.DataFrame, stream: TextIO) -> None:
    def as_text(cell: object) -> object:
        # A space stops a spreadsheet from running it and, unlike a quote, is no part of a level.
        return f" {cell}" if isinstance(cell, str) and guard_formula(cell) != cell else cell

    table.map(as_text).rename(columns=as_text).to_csv(
        stream, index=False, na_rep="NA", lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC
    )


def read_data(description: Description, source: TableSource) -> tuple[Table, pd.DataFrame]:
    """Return the user's table, and its numbers as `given_cohort` in `r/cohorts.R` takes them."""
    levelled = [name for name, levels in description.inputs.items() if levels]
    numbers = [name for name in description.inputs if name not in levelled]
    layout = Layout([description.id, *levelled], [description.time, *numbers])
    table = read_table(source, layout, "data")
    patient = table.ids(description.id)[0]
    time = table.times(description.time)
    first_row = np.unique(patient, return_index=True)[1][patient]
    columns = [patient + 1.0, time]
    for name, levels in description.inputs.items():
        is_covariate = name in description.covariate_inputs
        if levels:
            absent = [] if is_covariate else [mark for mark in MISSING if mark not in levels]
            codes = _levels(table, name, [*levels, *absent]) + 1.0
            values = np.where(codes > len(levels), np.nan, codes)
        else:
            values = table.complete_numbers(name) if is_covariate else table.numbers(name)
        if is_covariate:
            table.refuse(
                values != values[first_row], name, "{} differs from the patient's first row"
            )
        columns.append(values)
    return table, pd.DataFrame(np.column_stack(columns))


def _levels(table: Table, name: str, levels: list[str]) -> Indices:
    try:
        return table.levels(name, levels)
    except InputError as error:
        if levels[0] != UNNAMED_LEVEL:
            raise
        advice = "JM does not keep the first level's name, which --survival-data supplies"
        raise InputError(f"{error} ({advice})") from None


def require_defined(description: Description, patients: Patients, source: str) -> None:
    """Refuse values that a formula could not transform, such as the log of 0."""
    for marker, visits in zip(description.markers, patients.visits, strict=True):
        for patient, time, value in zip(visits.patient, visits.time, visits.value, strict=True):
            if not np.isfinite(value):
                raise InputError(
                    f"{source}: {marker.name!r} is not a finite number for patient "
                    f"{patients.ids[patient]!r} at time {time!r}"
                )
    for name, values in patients.covariates.items():
        levels = description.covariates[name].get("levels")
        for id_, cell in zip(patients.ids, values, strict=True):
            if not (cell in levels if levels else np.isfinite(cell)):
                wanted = f"one of the fit's levels, {levels}" if levels else "a finite number"
                raise InputError(f"{source}: {name!r} is not {wanted}, for patient {id_!r}")


def require_measured(description: Description, patients: Patients, source: str) -> None:
    for marker, visits in zip(description.markers, patients.visits, strict=True):
        if without := set(range(len(patients.ids))).difference(visits.patient):
            raise InputError(
                f"{source}: patient {patients.ids[min(without)]!r} has no {marker.name!r} by the "
                f"landmark, and {description.package} cannot predict without one"
            )
