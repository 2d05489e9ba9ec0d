"""A fitted joint model as a whole, and how its terms expand into columns."""

from collections.abc import Mapping
from itertools import product
from math import prod
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from jointrisk.errors import suggestion
from jointrisk.model.bases import Basis
from jointrisk.model.covariance import check_covariance
from jointrisk.model.fields import (
    MAX_RANDOM_EFFECTS,
    MAX_TERM_COLUMNS,
    MAX_TERM_DEGREE,
    Many,
    Named,
    Number,
    Part,
    checked_name,
    require_count,
    require_distinct,
)
from jointrisk.model.limits import SAME_STRUCTURE, check_description, check_model
from jointrisk.model.parts import CategoryCovariate, Covariate, Event, Marker
from jointrisk.model.strata import AnyBaseline, Stratified, Stratum, plain_baselines, selected

RESERVED_NAMES = ("intercept", "time", "id")

Factor = tuple[str, int]
"""A name and the position of one of its columns."""


class Column(NamedTuple):
    """One design column: the product of all its factors. With none, it is the intercept."""

    time: tuple[Factor, ...]
    """Columns of bases, and ("time", 0) for t itself."""
    covariates: tuple[Factor, ...]


class Model(Part):
    """A fitted joint model of longitudinal markers and the time to an event."""

    format: Literal[1]
    time_unit: str = ""
    random_covariance: Many[Many[Number]]
    covariates: Named[Covariate] = Field(default_factory=dict)
    bases: Named[Basis] = Field(default_factory=dict)
    markers: Many[Marker]
    events: Many[Event]
    metadata: Named[Any] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _is_not_too_large(cls, given: Any, info: ValidationInfo) -> Any:
        check_description(given, same_structure=info.context == SAME_STRUCTURE)
        return given

    @field_validator("format", mode="before")
    @classmethod
    def _format_is_a_number(cls, given: Any) -> Any:
        if isinstance(given, bool):
            raise ValueError(f"should be 1, not {given}")
        return given

    def __hash__(self) -> int:
        # Metadata may hold lists, and no result depends on it.
        return hash((self.random_covariance, self.bases, self.markers, self.events))

    @property
    def effect_count(self) -> int:
        """The number of random effects, q."""
        return len(self.random_covariance)

    def columns(self, term: str) -> list[Column]:
        """Expand a term, its first name varying fastest."""
        names = [name for name in term.split(":") if name != "intercept"]
        choices = [[(name, index) for index in range(self._width(name))] for name in names]
        return [
            Column(
                time=tuple(sorted(f for f in factors if f[0] not in self.covariates)),
                covariates=tuple(sorted(f for f in factors if f[0] in self.covariates)),
            )
            for factors in product(*reversed(choices))
        ]

    def weighted_columns(
        self, coefficients: Mapping[str, tuple[float, ...]]
    ) -> list[tuple[Column, float]]:
        """Pair each column with its coefficient, for `fixed`, `coefficients` or {by: alpha}."""
        # Sorted, so that the order of a file's keys cannot change how a sum is rounded.
        return [
            pair
            for term, values in sorted(coefficients.items())
            for pair in zip(self.columns(term), values, strict=True)
        ]

    def random_columns(self, marker: str) -> list[tuple[Column, int]]:
        """Pair each random column of a marker with its position in b."""
        owners = [
            (m.name, c) for m in self.markers for term in m.random for c in self.columns(term)
        ]
        return [(column, index) for index, (name, column) in enumerate(owners) if name == marker]

    def marker(self, name: str) -> Marker:
        return next(marker for marker in self.markers if marker.name == name)

    def levels(self, covariate: str) -> tuple[str, ...]:
        """Return those of a category covariate, and none for any other name."""
        part = self.covariates.get(covariate)
        return part.levels if isinstance(part, CategoryCovariate) else ()

    @property
    def stratifiers(self) -> list[str]:
        """The covariates on which some baseline depends."""
        strata = (stratum for e in self.events for stratum, _ in plain_baselines(e.baseline))
        return sorted({name for stratum in strata for name in stratum})

    def in_stratum(self, stratum: Stratum) -> Self:
        """Return the model without strata that holds for these levels of the `stratifiers`."""
        events = tuple(
            event.model_copy(update={"baseline": selected(event.baseline, stratum)[1]})
            for event in self.events
        )
        return self.model_copy(update={"events": events})

    def _width(self, name: str) -> int:
        part = self.bases.get(name) or self.covariates.get(name)
        return 1 if part is None else part.width

    def _checked_width(self, place: str, term: str, *, with_time: bool = True) -> int:
        of_time = ["time", *self.bases]
        valid = ["intercept", *self.covariates, *(of_time if with_time else [])]
        names = term.split(":")
        for name in names:
            if name in of_time and not with_time:
                raise ValueError(f"{place}: {name!r} changes with time; only covariates fit here")
            if name not in valid:
                raise ValueError(f"{place}: unknown name {name!r}; {suggestion(name, valid)}")
        degree = names.count("time") + sum(self.bases[n].degree for n in names if n in self.bases)
        width = prod(map(self._width, names[: MAX_TERM_DEGREE + 1]))
        if max(degree, len(names)) > MAX_TERM_DEGREE or width > MAX_TERM_COLUMNS:
            raise ValueError(
                f"{place}: is past the limit for a term: {MAX_TERM_COLUMNS} columns, "
                f"{MAX_TERM_DEGREE} names and degree {MAX_TERM_DEGREE} in time"
            )
        return width

    def _check_coefficients(
        self, place: str, coefficients: Mapping[str, tuple[float, ...]], *, with_time: bool
    ) -> None:
        for term, values in coefficients.items():
            width = self._checked_width(place, term, with_time=with_time)
            require_count(f"{place}.{term}", values, width, "one coefficient for each column")

    def _check_names(self) -> None:
        for place, parts in (("markers", self.markers), ("events", self.events)):
            if not parts:
                raise ValueError(f"{place}: needs at least one")
        names = [*self.covariates, *self.bases, *(marker.name for marker in self.markers)]
        for name in names:
            if checked_name(name) in RESERVED_NAMES:
                raise ValueError(f"the name {name!r} is reserved; choose another")
        require_distinct("covariates, bases and markers", names)
        require_distinct("events", [event.name for event in self.events])
        for name, basis in self.bases.items():
            if not basis.width:
                raise ValueError(f"bases.{name}: has no columns")

    def _check_strata(self, place: str, baseline: AnyBaseline, used: tuple[str, ...]) -> None:
        if not isinstance(baseline, Stratified):
            return
        by, levels = baseline.by, self.levels(baseline.by)
        if by in used:
            raise ValueError(f"{place}.by: is already inside a stratum of {by!r}")
        if not levels:
            hint = suggestion(by, filter(self.levels, self.covariates))
            raise ValueError(f"{place}.by: {by!r} is not a category covariate; {hint}")
        for level, inner in baseline.strata.items():
            if level not in levels:
                hint = suggestion(level, levels)
                raise ValueError(f"{place}.strata: {level!r} is not a level of {by!r}; {hint}")
            self._check_strata(f"{place}.strata.{level}", inner, (*used, by))
        for level in levels:
            if level not in baseline.strata:
                raise ValueError(f"{place}.strata: has no baseline for {level!r} of {by!r}")

    def _check_event(self, place: str, event: Event) -> None:
        self._check_strata(f"{place}.baseline", event.baseline, ())
        self._check_coefficients(f"{place}.coefficients", event.coefficients, with_time=False)
        markers = [marker.name for marker in self.markers]
        for index, association in enumerate(event.associations):
            here, marker = f"{place}.associations[{index}]", association.marker
            if marker not in markers:
                raise ValueError(
                    f"{here}.marker: unknown marker {marker!r}; {suggestion(marker, markers)}"
                )
            width = self._checked_width(f"{here}.by", association.by, with_time=False)
            require_count(f"{here}.alpha", association.alpha, width, "one for each column of `by`")

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        self._check_names()
        effects = 0
        for index, marker in enumerate(self.markers):
            place = f"markers[{index}]"
            self._check_coefficients(f"{place}.fixed", marker.fixed, with_time=True)
            effects += sum(self._checked_width(f"{place}.random", term) for term in marker.random)
        if effects > MAX_RANDOM_EFFECTS:
            raise ValueError(
                f"markers: have {effects} random effects, and the limit is {MAX_RANDOM_EFFECTS}"
            )
        check_covariance(self.random_covariance, effects)
        for index, event in enumerate(self.events):
            self._check_event(f"events[{index}]", event)
        check_model(self)
        return self
