"""The random-effect table: support points or draws of b, with their weights."""

import re
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
from numpy.typing import NDArray

from jointrisk.cohort import Floats, Given, Indices, Points
from jointrisk.errors import InputError
from jointrisk.model import Model
from jointrisk.tables.layout import Layout
from jointrisk.tables.reading import read_table
from jointrisk.tables.source import TableSource
from jointrisk.tables.table import Table

LIKE_A_WEIGHT = re.compile(r"weight|prob|^(p|w|wt|wts|wgt|lw|log_?w|mass|freq|count)$")


def effect_names(model: Model) -> list[str]:
    return [f"b{index + 1}" for index in range(model.effect_count)]


@dataclass(frozen=True)
class EffectTable:
    """The points in the user's order, with the patients in order of first appearance."""

    table: Table
    ids: NDArray[np.object_]
    patient: Indices
    weight: Floats
    effects: Floats

    def points(self, given: Given) -> tuple[Points, Indices]:
        """Return the points in an order that the table's order does not change, and their rows."""
        rows = np.lexsort((self.weight, *self.effects.T[::-1], self.patient))
        return Points(self.patient[rows], self.weight[rows], self.effects[rows], given), rows

    def known(self) -> Floats:
        """Return the one value of b that each patient has, as (patient, effect)."""
        repeated = self.patient != np.arange(len(self.patient))
        self.table.refuse(
            repeated, "id", "{} is repeated; a known b takes one row for each patient"
        )
        return self.effects

    def positions_among(self, ids: NDArray[np.object_], source: str) -> Indices:
        """Return where each of these patients is among the ids of another table."""
        return self.table.positions_among(self.patient, self.ids, ids, source)


def read_effects(model: Model, source: TableSource, argument: str = "effects") -> EffectTable:
    names = effect_names(model)
    layout = Layout(["id"], ["weight", *names], ["weight"], kind="effects")
    table = read_table(source, layout, argument)
    _check_other_columns(table, names)
    patient, ids = table.ids()
    effects = np.empty((len(patient), len(names)))
    for index, name in enumerate(names):
        effects[:, index] = table.complete_numbers(name)
    if "weight" not in table.columns:
        return EffectTable(table, ids, patient, np.ones(len(patient)), effects)
    weight = table.complete_numbers("weight")
    table.refuse(weight < 0, "weight", "{} is negative; give weights, not their logarithms")
    if (weightless := np.bincount(patient, weight > 0)[patient] == 0).any():
        row = weightless.argmax()
        table.fail(row, "weight", f"is zero in every row of patient {table.quoted(row, 'id')}")
    return EffectTable(table, ids, patient, weight, effects)


def _check_other_columns(table: Table, names: list[str]) -> None:
    """Refuse the columns that would change the answer if they were ignored by mistake."""
    for at, column in enumerate(table.header):
        if at in table.positions.values():
            continue
        name, place = column.casefold(), f"{table.source}: column {column!r}"
        if re.fullmatch(r"b\d+", name) and name not in names:
            raise InputError(
                f"{place}: is not among the model's random effects ({', '.join(names) or 'none'})"
            )
        if "weight" not in table.columns and (
            LIKE_A_WEIGHT.search(name) or get_close_matches(name, ["weight"], cutoff=0.8)
        ):
            raise InputError(
                f"{place}: did you mean 'weight'? Rename it, or remove it for equal weights"
            )
