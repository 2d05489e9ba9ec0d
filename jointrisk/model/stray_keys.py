"""Keys in the wrong table. In TOML, a key belongs to the last [header] above it."""

import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

from pydantic import ValidationError

from jointrisk.model.joint import Model
from jointrisk.model.parts import Event, Marker

_RULE = "in TOML a key belongs to the last [header] above it"
_HOMES = {
    **dict.fromkeys(Marker.model_fields, "in a marker, directly under [[markers]]"),
    **dict.fromkeys(Event.model_fields, "in an event, directly under [[events]]"),
    **dict.fromkeys(Model.model_fields, "at the top, before any [header]"),
}
del _HOMES["name"]
_OPTIONAL = {
    "coefficients": "baseline",
    "lag": "alpha",
    "window": "alpha",
    "by": "alpha",
    "scale": "knot_vector",
    "center": "degree",
}
"""The keys whose loss changes a risk without an error, each with a key that it stands beside."""


def on_misplaced(message: str, description: Any) -> str:
    """Return a better message if the fault is a key in the wrong table, and otherwise nothing."""
    if missing := re.match(r"(?:(\S+)\.)?(\w+): is missing", message):
        home, key = missing[1] or "", missing[2]
        for place, table in _tables(description):
            below = place != home and place.startswith((home, "metadata"))
            if below and key in table and key in _HOMES:
                found = " ".join(place[:100].splitlines())
                return f"{missing[0]}, but is in {found}; it goes {_HOMES[key]}: {_RULE}"
    if (unknown := re.match(r"(.*?)unknown key '(\w+)'", message)) and unknown[2] in _HOMES:
        place, home = unknown[1], _HOMES[unknown[2]]
        # A `sigma` in a baseline, or `coefficients` in a basis, mean something else.
        if not place or unknown[2] in Model.model_fields or f"[[{place.split('[')[0]}]]" in home:
            return f"{unknown[0]}; it goes {home}: {_RULE}"
    return ""


def lost_in_metadata(model: Model, description: Mapping[str, Any]) -> str:
    """Describe a key that was typed below [metadata] and would change the model, if any."""
    fitted = {key: part for key, part in description.items() if key != "metadata"}
    for key in (key for key in _OPTIONAL if key in model.metadata):
        moved = deepcopy(fitted)
        homes = [(at, table) for at, table in _tables(moved) if _OPTIONAL[key] in table]
        if not homes or key in homes[-1][1]:
            continue
        place, table = homes[-1]
        table[key] = model.metadata[key]
        try:
            changed = Model.model_validate(moved) != Model.model_validate(fitted)
        except ValidationError:
            continue
        if changed:
            return (
                f"metadata.{key}: is not used there, but would fit {place}; {_RULE}, "
                "so move it up, or rename it if it is a note"
            )
    return ""


def _tables(description: Any) -> Iterator[tuple[str, Any]]:
    """Yield the tables and their places, as far down as an event's parts, level by level."""
    level = [("", description)]
    for _ in range(5):
        yield from ((place, node) for place, node in level if isinstance(node, Mapping))
        level = [child for place, node in level for child in _children(place, node)]


def _children(place: str, node: Any) -> list[tuple[str, Any]]:
    if isinstance(node, Mapping):
        return [(f"{place}.{key}".removeprefix("."), each) for key, each in node.items()]
    listed = node if isinstance(node, list) else []
    return [(f"{place}[{index}]", each) for index, each in enumerate(listed)]
