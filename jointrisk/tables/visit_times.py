"""Signs that a patient table's times are not the visits' times in the model's unit."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jointrisk.cohort import Floats, Indices
from jointrisk.errors import InputError, InputWarning
from jointrisk.model import Model
from jointrisk.tables.table import Table

DAY_NUMBERS = ((10_000, 60_000), (1900_01_01, 2100_12_31))
"""Recent dates as the day numbers of spreadsheets, SAS, Stata and R, and as year, month and day."""

ENOUGH_PATIENTS = 3
"""Fewer say too little about a table."""
FAR_LANDMARK, FAR_HORIZON, FAR_VISIT = 5, 20, 5
"""The ratios between the question's times and the table's that suggest different units."""


def require_the_fits_time(model: Model, table: Table) -> None:
    """In a fit's own data, a column called time or Time is usually the time of the event."""
    fitted: Any = model.metadata
    for key in ("import", "columns", "time"):
        fitted = fitted.get(key) if isinstance(fitted, Mapping) else None
    if not isinstance(fitted, str) or "time" in table.file.columns:
        return
    read = table.header[table.positions["time"]]
    alike = [name for name in table.header if name.casefold() == fitted.casefold()]
    if read != fitted and (others := [name for name in alike if name != read]):
        own = fitted if fitted in others else others[0]
        raise InputError(
            f"{table.source}: has both {read!r} and {own!r}, the time of a visit in the fit; say "
            f"which to read, as in {table.file.option('column', f'time={own}')}"
        )


def require_no_dates(
    table: Table, time: Floats, counts: NDArray[np.bool_], landmarks: Floats
) -> None:
    """Dates saved as numbers would all be after the landmark, and so be dropped without a word."""
    if np.count_nonzero(counts) or not len(given := time[~np.isnan(time)]):
        return
    first, last = given.min(), given.max()
    like_dates = any(low <= first and last <= high for low, high in DAY_NUMBERS)
    if first > 2 * landmarks.max() and like_dates:
        table.refuse(
            time == first,
            "time",
            "{} is the earliest time, and looks like a date saved as a number; give the time "
            "since the patient's time 0, in the model's unit",
        )


def doubt_the_times(
    model: Model, table: Table, patient: Indices, time: Floats, landmarks: Floats, horizon: float
) -> None:
    """Warn of times that are possible, but more often a mistake."""
    if len(landmarks) < ENOUGH_PATIENTS:
        return
    later = time > 0
    followed, time = patient[later], time[later]
    counts = np.bincount(followed, minlength=len(landmarks))
    if np.count_nonzero(counts) < ENOUGH_PATIENTS:
        return
    one_time = np.zeros(len(landmarks))
    one_time[followed] = time
    repeated = np.count_nonzero(counts > 1) >= ENOUGH_PATIENTS
    if repeated and later.all() and (time == one_time[followed]).all():
        doubt = (
            f"column {table.header[table.positions['time']]!r} never changes within a patient, "
            "like the time of an event; if another holds the time of each visit, say so with "
            f"{table.file.option('column', 'time=NAME')}"
        )
    elif gap := _gap(time.min(), time.max(), landmarks.max(), horizon):
        unit = f" ({model.time_unit})" if model.time_unit else ""
        doubt = f"{gap}; check that visits, landmark and horizons are all in the model's unit{unit}"
    else:
        return
    warnings.warn(f"{table.source}: {doubt}", InputWarning, stacklevel=6)


def _gap(first: float, last: float, landmark: float, horizon: float) -> str:
    if landmark > FAR_LANDMARK * last:
        return f"the last visit of all is at {last:.4g}, far before the landmark {landmark:.4g}"
    if horizon > FAR_HORIZON * last:
        return f"the last visit of all is at {last:.4g}, far short of the horizon {horizon:.4g}"
    if landmark and first > FAR_VISIT * landmark:
        return f"the first visit after 0 is at {first:.4g}, far past the landmark {landmark:.4g}"
    return ""
