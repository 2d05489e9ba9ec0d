"""A fitted joint model as a whole, and how its terms expand into columns."""

from collections.abc import Mapping
from itertools import product
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from jointrisk.model.bases import Basis
from jointrisk.model.consistency import check_parts
from jointrisk.model.fields import (
    Many,
    Named,
    Number,
    Part,
)
from jointrisk.model.limits import SAME_STRUCTURE, check_description, check_model
from jointrisk.model.parts import CategoryCovariate, Covariate, Event, Marker
from jointrisk.model.strata import Stratum, plain_baselines, selected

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
        choices = [[(name, index) for index in range(self.width(name))] for name in names]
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

    def width(self, name: str) -> int:
        """Return how many columns one name of a term has."""
        part = self.bases.get(name) or self.covariates.get(name)
        return 1 if part is None else part.width

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        check_parts(self)
        check_model(self)
        return self
