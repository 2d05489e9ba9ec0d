"""The header of the table of draws: which columns are parameters, and which may be ignored."""

import re
from collections.abc import Mapping

from jointrisk.draws.parameters import Place, parameters_of, spellings, structure_of
from jointrisk.errors import InputError, suggestion
from jointrisk.model import Model
from jointrisk.tables import Layout, Table
from jointrisk.tables.effects import LIKE_A_WEIGHT
from jointrisk.tables.kinds import swap_advice

LABEL = "draw"
_LIKE_A_POINTER = r".*(/|markers|events|covariance).*"
"""Lets the reader find a header even if every name in it is misspelt."""
_ROW_NUMBERS = re.compile(
    r"|Unnamed: \d+|index|__index_level_\d+__|X|V1|\.\.\.1|Obs|\.(chain|iteration|draw)",
    re.IGNORECASE,
)
"""No name, and those that pandas, R, its package posterior and SAS give to row numbers."""


def column_names(model: Model) -> dict[str, Place]:
    """Return the parameter of each name: a pointer, or what R's read.csv makes of one."""
    named = spellings(model)
    in_r: dict[str, set[Place]] = {}
    for name, place in named.items():
        in_r.setdefault("X" + re.sub(r"\W", ".", name), set()).add(place)
    return named | {name: places.pop() for name, places in in_r.items() if len(places) == 1}


def layout_of(named: Mapping[str, Place]) -> Layout:
    return Layout([LABEL], list(named), [LABEL, *named], _LIKE_A_POINTER, kind="draws")


def check_header(model: Model, table: Table, named: Mapping[str, Place], *, complete: bool) -> None:
    """Refuse any further column that may have been meant for a parameter, or to weigh the draws."""
    known = {table.positions[name] for name in (LABEL, *named) if name in table.positions}
    unknown = [
        name
        for at, name in enumerate(table.header)
        if at not in known and not _ROW_NUMBERS.fullmatch(name)
    ]
    structure = structure_of(model)
    foreign = [name for name in unknown if name.startswith("/") and name not in structure]
    if len(foreign) > 2:
        raise InputError(
            f"{table.source}: column {foreign[0]!r:.80} and {len(foreign) - 1:,} more are not "
            "parameters of the model; check that these are draws of the same fit"
        )
    if not table.columns.keys() & named and (swap := swap_advice(table.header, "draws")):
        raise InputError(f"{table.source}: {swap}")
    for name in unknown:
        if not complete or re.fullmatch(_LIKE_A_POINTER, name) or _is_weight(name):
            raise InputError(f"{table.source}: column {name!r:.80}: {_unknown(model, name)}")
    if not table.columns.keys() - {LABEL}:
        example = next(iter(parameters_of(model)))
        raise InputError(f"{table.source}: has no column for any parameter, such as {example!r}")


def _is_weight(name: str) -> bool:
    return "/" not in name and bool(LIKE_A_WEIGHT.search(name.casefold()))


def _unknown(model: Model, name: str) -> str:
    if _is_weight(name):
        return "draws count equally; resample them by their weights, and remove this column"
    if any(f"{each}/".startswith(f"{name}/") for each in structure_of(model)):
        return "is part of the model's structure, and only parameters can be drawn"
    return f"is not a parameter of the model; {suggestion(name, [*parameters_of(model), LABEL])}"
