"""The table of draws: a row for each draw, and a column for each parameter."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import stdev
from typing import NoReturn

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.draws.header import LABEL, check_header, column_names, layout_of
from jointrisk.draws.parameters import (
    COVARIANCE,
    BadValue,
    Place,
    changed,
    changes_at,
    parameters_of,
    pointer,
)
from jointrisk.errors import InputError, InputWarning
from jointrisk.model import Model
from jointrisk.tables import Table, TableSource, read_table
from jointrisk.tables.ids import SUMMARY

MAX_DRAWS = 100_000
_NAMED_IN_A_WARNING = 6
_ENOUGH_DRAWS, _FAR = 20, 5
"""Of so many draws, an estimate so many SDs beyond them all is not from the same fit."""


@dataclass(frozen=True)
class Draws:
    source: str
    models: Sequence[Model]
    centre: Model
    """At the mean of the draws, which for a rate is the geometric mean."""
    places: Sequence[str]
    """Where each draw is in its table."""
    undrawn: Sequence[str]
    """The pointers of the parameters that keep the model's value."""

    def __len__(self) -> int:
        return len(self.models)

    @property
    def caveat(self) -> str:
        """A sentence on the undrawn parameters, without its full stop."""
        shown = ", ".join(self.undrawn[:_NAMED_IN_A_WARNING])
        more = len(self.undrawn) - _NAMED_IN_A_WARNING
        shown += f" and {more:,} more" * (more > 0)
        return f"parameters without a column keep the model's value in every draw: {shown}"


def read_draws(model: Model, source: TableSource) -> Draws:
    """Return a checked model for each row, and warn of the parameters that have no column."""
    named = column_names(model)
    table = read_table(source, layout_of(named), "draws")
    drawn = {pointer(place) for name, place in named.items() if name in table.columns}
    undrawn = [name for name in parameters_of(model) if name not in drawn]
    check_header(model, table, named, complete=not undrawn)
    _refuse_summaries(table)
    columns, values = _columns(table, named)
    if len(values) > MAX_DRAWS:
        raise InputError(f"{table.source}: has {len(values):,} draws; the limit is {MAX_DRAWS:,}")

    changes, models = changes_at(list(columns)), []
    for row, numbers in enumerate(values.tolist()):
        try:
            models.append(changed(model, changes, numbers))
        except BadValue as bad:
            _refuse(table, row, columns, bad)
    try:
        centre = changed(model, changes, list(map(_mean, columns, values.T)))
    except BadValue:
        # Rounding can take the mean of singular covariances past the edge.
        centre = models[0]
    places = list(map(table.place, range(len(models))))
    draws = Draws(table.source, models, centre, places, undrawn)
    if undrawn:
        warnings.warn(f"{table.source}: {draws.caveat}", InputWarning, stacklevel=3)
    _doubt_the_fit(model, table.source, columns, values)
    return draws


def _doubt_the_fit(model: Model, source: str, columns: Mapping[Place, str], values: Floats) -> None:
    """The draws of another fit may have the very same columns."""
    if len(values) < _ENOUGH_DRAWS:
        return
    estimates = parameters_of(model)
    for (place, name), drawn in zip(columns.items(), values.T, strict=True):
        estimate, low, high = estimates[pointer(place)], float(drawn.min()), float(drawn.max())
        beyond = max(low - estimate, estimate - high)
        if low < high and beyond > 0 and beyond > _FAR * stdev(drawn.tolist()):
            warnings.warn(
                f"{source}: {name!r} is drawn between {low:.4g} and {high:.4g}, but is "
                f"{estimate:.4g} in the model; check that these are draws of the same fit",
                InputWarning,
                stacklevel=4,
            )
            return


def _columns(table: Table, named: Mapping[str, Place]) -> tuple[dict[Place, str], Floats]:
    """Return the column of each drawn parameter, and the values as (draw, parameter)."""
    columns: dict[Place, str] = {}
    values: dict[Place, Floats] = {}
    for name, place in named.items():
        if name in table.columns:
            numbers = table.complete_numbers(name)
            twin = columns.setdefault(place, name)
            cause = f"is {{}}, but {twin!r} is the same parameter and differs; keep one of the two"
            table.refuse(numbers != values.setdefault(place, numbers), name, cause)
    return columns, np.column_stack(list(values.values()))


def _mean(place: Place, values: Floats) -> float:
    is_rate = place[-1] == "rate" or place[-2] == "rates"
    return float(np.exp(np.log(values).mean()) if is_rate and values.min() > 0 else values.mean())


def _refuse_summaries(table: Table) -> None:
    if LABEL in table.columns:
        codes, labels = table.labels(LABEL)
        summary = np.array([bool(SUMMARY.fullmatch(x)) or x.casefold() == "sd" for x in labels])
        table.refuse(summary[codes], LABEL, "{} looks like a summary of the draws; remove that row")


def _refuse(table: Table, row: int, columns: Mapping[Place, str], bad: BadValue) -> NoReturn:
    if bad.place in columns:
        name = columns[bad.place]
        table.fail(row, name, f"{bad.cause}, not {table.quoted(row, name)}")
    # Of the checks on the whole model, only the covariance's depends on parameters.
    part = bad.place or (COVARIANCE,)
    names = [name for place, name in columns.items() if place[: len(part)] == part]
    span = f"column {names[0]!r}" if len(names) == 1 else f"columns '{pointer(part)}/...'"
    cause = bad.cause.removeprefix(f"{COVARIANCE}: ")
    raise InputError(f"{table.source}: {table.place(row)}, {span}: {cause}")
