"""The checks that a model's parts fit together."""

import re
from collections.abc import Iterable, Iterator, Mapping
from math import prod
from typing import TYPE_CHECKING

from jointrisk.errors import suggestion
from jointrisk.model.covariance import check_covariance
from jointrisk.model.fields import (
    MAX_RANDOM_EFFECTS,
    MAX_TERM_COLUMNS,
    MAX_TERM_DEGREE,
    checked_name,
    require_count,
    require_distinct,
)
from jointrisk.model.parts import Association, Event
from jointrisk.model.strata import AnyBaseline, Stratified

if TYPE_CHECKING:
    from jointrisk.model.joint import Model

RESERVED_NAMES = ("intercept", "time", "id")


def check_parts(model: "Model") -> None:
    """Raise ValueError, with the key at fault first."""
    _check_names(model)
    effects = 0
    for index, marker in enumerate(model.markers):
        place = f"markers[{index}]"
        _check_coefficients(model, f"{place}.fixed", marker.fixed, with_time=True)
        effects += sum(_checked_width(model, f"{place}.random", term) for term in marker.random)
        _require_distinct_terms(f"{place}.random", marker.random)
    if effects > MAX_RANDOM_EFFECTS:
        raise ValueError(
            f"markers: have {effects} random effects, and the limit is {MAX_RANDOM_EFFECTS}"
        )
    check_covariance(model.random_covariance, effects)
    for index, event in enumerate(model.events):
        _check_event(model, f"events[{index}]", event)


def repeated_associations(model: "Model") -> Iterator[str]:
    """They add up, as they should in a program's output; typed, one is a copy left unchanged."""
    for at, event in enumerate(model.events):
        seen: dict[Association, int] = {}
        for index, each in enumerate(event.associations):
            first = seen.setdefault(each.model_copy(update={"alpha": ()}), index)
            if first != index:
                yield (
                    f"events[{at}].associations[{index}]: repeats associations[{first}], the "
                    f"{each.type} of {each.marker!r}, so their alphas are added"
                )


def _checked_width(model: "Model", place: str, term: str, *, with_time: bool = True) -> int:
    of_time = ["time", *model.bases]
    valid = ["intercept", *model.covariates, *(of_time if with_time else [])]
    names = term.split(":")
    for name in names:
        if name in of_time and not with_time:
            raise ValueError(f"{place}: {name!r} changes with time; only covariates fit here")
        if name not in valid:
            raise ValueError(f"{place}: unknown name {name!r}; {_on_name(name, valid)}")
    degree = names.count("time") + sum(model.bases[n].degree for n in names if n in model.bases)
    width = prod(map(model.width, names[: MAX_TERM_DEGREE + 1]))
    if max(degree, len(names)) > MAX_TERM_DEGREE or width > MAX_TERM_COLUMNS:
        raise ValueError(
            f"{place}: is past the limit for a term: {MAX_TERM_COLUMNS} columns, "
            f"{MAX_TERM_DEGREE} names and degree {MAX_TERM_DEGREE} in time"
        )
    return width


def _check_coefficients(
    model: "Model", place: str, coefficients: Mapping[str, tuple[float, ...]], *, with_time: bool
) -> None:
    for term, values in coefficients.items():
        width = _checked_width(model, place, term, with_time=with_time)
        require_count(f"{place}.{term}", values, width, "one coefficient for each column")
    _require_distinct_terms(place, coefficients)


def _require_distinct_terms(place: str, terms: Iterable[str]) -> None:
    seen: dict[tuple[str, ...], str] = {}
    for term in terms:
        names = tuple(sorted(name for name in term.split(":") if name != "intercept"))
        if (first := seen.setdefault(names, term)) != term:
            raise ValueError(f"{place}: {first!r} and {term!r} are the same term; give it once")


def _on_name(name: str, valid: list[str]) -> str:
    """The name nearest to `time*arm` or `time^2` is `time`, which would be another model."""
    known = [word for word in re.split(r"[\W_]", name) if word in valid]
    if len(known) > 1 or (known and re.search(r"\d", name)):
        return "join a term's names with ':', as in 'time:arm', or 'time:time' for a square"
    return suggestion(name, valid)


def _check_names(model: "Model") -> None:
    for place, parts in (("markers", model.markers), ("events", model.events)):
        if not parts:
            raise ValueError(f"{place}: needs at least one")
    names = [*model.covariates, *model.bases, *(marker.name for marker in model.markers)]
    for name in names:
        if checked_name(name) in RESERVED_NAMES:
            raise ValueError(f"the name {name!r} is reserved; choose another")
    require_distinct("covariates, bases and markers", names)
    require_distinct("events", [event.name for event in model.events])
    for name, basis in model.bases.items():
        if not basis.width:
            raise ValueError(f"bases.{name}: has no columns")


def _check_strata(model: "Model", place: str, baseline: AnyBaseline, used: tuple[str, ...]) -> None:
    if not isinstance(baseline, Stratified):
        return
    by, levels = baseline.by, model.levels(baseline.by)
    if by in used:
        raise ValueError(f"{place}.by: is already inside a stratum of {by!r}")
    if not levels:
        hint = suggestion(by, filter(model.levels, model.covariates))
        raise ValueError(f"{place}.by: {by!r} is not a category covariate; {hint}")
    for level, inner in baseline.strata.items():
        if level not in levels:
            hint = suggestion(level, levels)
            raise ValueError(f"{place}.strata: {level!r} is not a level of {by!r}; {hint}")
        _check_strata(model, f"{place}.strata.{level}", inner, (*used, by))
    for level in levels:
        if level not in baseline.strata:
            raise ValueError(f"{place}.strata: has no baseline for {level!r} of {by!r}")


def _check_event(model: "Model", place: str, event: Event) -> None:
    _check_strata(model, f"{place}.baseline", event.baseline, ())
    _check_coefficients(model, f"{place}.coefficients", event.coefficients, with_time=False)
    markers = [marker.name for marker in model.markers]
    for index, association in enumerate(event.associations):
        here, marker = f"{place}.associations[{index}]", association.marker
        if marker not in markers:
            raise ValueError(
                f"{here}.marker: unknown marker {marker!r}; {suggestion(marker, markers)}"
            )
        width = _checked_width(model, f"{here}.by", association.by, with_time=False)
        require_count(f"{here}.alpha", association.alpha, width, "one for each column of `by`")
