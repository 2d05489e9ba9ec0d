"""Which numbers of a model are parameters, their JSON Pointers, and models with other values."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ValidationError

from jointrisk.model import Model
from jointrisk.model.limits import SAME_STRUCTURE

Place = tuple[str | int, ...]
Changes = Mapping[str | int, "Changes | int"]
"""A tree of places, whose leaves are positions in a row of values."""

COVARIANCE = "random_covariance"
_FITTED = ("markers", "events", COVARIANCE)
_PARAMETERS = {"sigma", "fixed", "coefficients", "alpha", COVARIANCE}
_PARAMETERS |= {"rate", "rates", "shape", "growth"}


class BadValue(Exception):
    """A part of the model refuses its new values."""

    def __init__(self, place: Place, cause: str) -> None:
        self.place, self.cause = place, cause


def pointer(place: Place) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in place)


def parameters_of(model: Model) -> dict[str, float]:
    """Return each parameter by its JSON Pointer. Of the covariance, that is the lower triangle."""
    return {pointer(place): value for place, value in _parameters(model) if place == _lower(place)}


def spellings(model: Model) -> dict[str, Place]:
    """Return the parameter that each pointer names. Some have more than one."""
    places = dict(_parameters(model))
    named = {pointer(place): _lower(place) for place in places}
    # A file may write a list of one as a bare value.
    alone = (place for place in places if place[-1] == 0 and (*place[:-1], 1) not in places)
    return named | {pointer(place[:-1]): _lower(place) for place in alone}


def structure_of(model: Model) -> set[str]:
    """Return the pointers of what no draw may change."""
    return {pointer(place) for place, _, fitted in _leaves(model, (), "") if not fitted}


def changes_at(places: Sequence[Place]) -> Changes:
    tree: dict[Any, Any] = {}
    for position, place in enumerate(places):
        for *steps, last in {place, _mirrored(place)}:
            branch = tree
            for step in steps:
                branch = branch.setdefault(step, {})
            branch[last] = position
    return tree


def changed(model: Model, changes: Changes, values: Sequence[float]) -> Model:
    """Return the model with these values. Each part that holds one is checked again."""
    new: Model = _changed(model, changes, values, ())
    return new


def _changed(node: Any, changes: Changes, values: Sequence[float], place: Place) -> Any:
    items: Any = list(node) if isinstance(node, tuple) else dict(_children(node))
    for step, below in changes.items():
        items[step] = (
            values[below]
            if isinstance(below, int)
            else _changed(items[step], below, values, (*place, step))
        )
    if not isinstance(node, BaseModel):
        return items
    try:
        return node.model_validate(items, context=SAME_STRUCTURE)
    except ValidationError as error:
        first = error.errors()[0]
        cause = str(first.get("ctx", {}).get("error") or first["msg"].removeprefix("Input "))
        raise BadValue((*place, *first["loc"]), cause) from None


def _children(node: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(node, tuple):
        return enumerate(node)
    return iter((vars(node) if isinstance(node, BaseModel) else node).items())


def _leaves(node: Any, place: Place, field: str) -> Iterator[tuple[Place, Any, bool]]:
    """`field` is the nearest key that the format defines; terms and levels are the user's."""
    if not isinstance(node, BaseModel | Mapping | tuple):
        yield place, node, node is not None and place[0] in _FITTED and field in _PARAMETERS
        return
    for step, child in _children(node):
        yield from _leaves(child, (*place, step), step if isinstance(node, BaseModel) else field)


def _parameters(model: Model) -> Iterator[tuple[Place, float]]:
    return ((place, value) for place, value, fitted in _leaves(model, (), "") if fitted)


def _mirrored(place: Place) -> Place:
    return (COVARIANCE, place[2], place[1]) if place[0] == COVARIANCE else place


def _lower(place: Place) -> Place:
    return max(place, _mirrored(place))
