"""The table of results: another implementation's risks, as they were printed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from jointrisk.cohort import Floats, Indices, Visits
from jointrisk.model import Model
from jointrisk.tables.cells import IS_MISSING
from jointrisk.tables.layout import Layout
from jointrisk.tables.printed_digits import rounding_of
from jointrisk.tables.reading import read_table
from jointrisk.tables.rounded_times import restored_landmarks
from jointrisk.tables.source import TableSource
from jointrisk.tables.table import Table
from jointrisk.text import guard_formula, unguard_formula


@dataclass(frozen=True)
class Results:
    """Arrays with an entry for each row, in the user's order."""

    patient: Indices
    """Among the patient table's ids."""
    landmark: Floats
    event: Indices
    """Among the model's events."""
    horizon: Floats
    run: Indices
    risk: Floats
    """NaN where the cell holds no finite number."""
    rounding: Floats
    """How far printing may have moved the risk."""
    se: Floats
    """NaN where none is given."""
    place: NDArray[np.object_]

    def __getitem__(self, rows: Indices | NDArray[np.bool_]) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))


def read_results(
    model: Model,
    sources: Sequence[TableSource],
    ids: NDArray[np.object_],
    visits: Collection[Visits] = (),
) -> Results:
    """Join the tables. Each holds other runs than the rest.

    A landmark that is the time of one of the patient's `visits`, but for rounding, is that time.
    """
    optional = ["run", "se", *["event"] * (len(model.events) == 1)]
    numbers = ["landmark", "horizon", "risk", "se"]
    layout = Layout(["id", "event", "run"], numbers, optional, kind="results")
    parts: list[Results] = []
    for number, source in enumerate(sources):
        several = len(sources) > 1
        table = read_table(source, layout, f"results[{number}]" if several else "results")
        part = _results(model, table, ids, visits)
        first_run = parts[-1].run.max() + 1 if parts else 0
        place = f"{table.source}: " + part.place if several else part.place
        parts.append(replace(part, run=first_run + part.run, place=place))
    return Results(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def _results(
    model: Model, table: Table, known: NDArray[np.object_], visits: Collection[Visits]
) -> Results:
    codes, ids = table.ids()
    as_typed = set(known)
    # A spreadsheet takes +5 for a number, and saves it as 5.
    plain = [
        f"+{id_}" if id_ not in as_typed and f"+{id_}" in as_typed else id_
        for id_ in _unguarded(table, codes, ids.tolist(), as_typed)
    ]
    patient = table.positions_among(codes, plain, known, "the patient table")[codes]
    event = _events(model, table) if "event" in table.columns else np.zeros_like(patient)
    landmark = restored_landmarks(table, patient, table.times("landmark"), visits)
    horizon = table.times("horizon")
    run = table.ids("run")[0] if "run" in table.columns else np.zeros_like(patient)
    risk = table.computed_numbers("risk")
    se = table.computed_numbers("se") if "se" in table.columns else np.full(len(risk), np.nan)
    table.refuse(se < 0, "se", "{} is negative")
    if not np.isnan(se).all():
        # A risk of exactly 0 or 1 has no spread, for which some programs print NA.
        table.refuse(np.isnan(se) & (risk > 0) & (risk < 1), "se", IS_MISSING)
    place = np.array([table.place(row) for row in range(len(risk))], dtype=object)
    rounding = rounding_of(table.columns["risk"], risk)
    return Results(patient, landmark, event, horizon, run, risk, rounding, se, place)


def _unguarded(table: Table, codes: Indices, ids: list[str], known: set[str]) -> list[str]:
    """Our own CSV puts a quote before an id such as =1+1. A spreadsheet may keep it or drop it."""
    plain = [unguard_formula(id_) for id_ in ids]
    if plain == ids:
        return ids
    # With the patients =1 and '=1, only the whole column tells which of them '=1 is.
    all_guarded = known.issuperset(plain) and list(map(guard_formula, plain)) == ids
    if all_guarded and known.issuperset(ids):
        twins = np.not_equal(plain, ids)[codes]
        table.refuse(
            twins, "id", "{} may be the patient with or without the first quote; rename one"
        )
    if all_guarded:
        return plain
    return [id_ if id_ in known else bare for id_, bare in zip(ids, plain, strict=True)]


def _events(model: Model, table: Table) -> Indices:
    positions = {event.name: at for at, event in enumerate(model.events)}
    for name, at in list(positions.items()):
        positions.setdefault(guard_formula(name), at)
    return np.array(list(positions.values()))[table.levels("event", list(positions))]
