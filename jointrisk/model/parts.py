"""Covariates, markers, associations and events."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from jointrisk.model.fields import (
    Many,
    Name,
    Named,
    NonNegative,
    Number,
    Part,
    Positive,
    require_distinct,
)
from jointrisk.model.strata import AnyBaseline, as_level


class NumberCovariate(Part):
    """One column, used as it is: nothing is centred."""

    type: Literal["number"] = "number"

    @property
    def width(self) -> int:
        return 1


class CategoryCovariate(Part):
    """A 0/1 column for each level after the first."""

    type: Literal["category"] = "category"
    levels: Many[Annotated[str, BeforeValidator(as_level, json_schema_input_type=str | int)]]

    @property
    def width(self) -> int:
        return len(self.levels) - 1

    @model_validator(mode="after")
    def _levels_differ(self) -> Self:
        if len(self.levels) < 2 or not all(level.strip() for level in self.levels):
            raise ValueError("levels: needs two or more, none of them blank")
        require_distinct("levels", [level.strip() for level in self.levels])
        return self


Covariate = Annotated[NumberCovariate | CategoryCovariate, Field(discriminator="type")]


Family = Literal["gaussian", "bernoulli", "poisson"]


class Marker(Part):
    """A latent trajectory m(t) = (fixed columns)·beta + (random columns)·b, and its noise."""

    name: Name
    family: Family = "gaussian"
    sigma: Positive | None = None
    fixed: Named[Many[Number]]
    random: Many[str]

    @model_validator(mode="after")
    def _sigma_fits_family(self) -> Self:
        if self.family == "gaussian" and self.sigma is None:
            raise ValueError("sigma: is missing; a gaussian marker needs the noise's SD")
        if self.family != "gaussian" and self.sigma is not None:
            raise ValueError(f"sigma: a {self.family} marker has none")
        require_distinct("random", self.random)
        return self


AssociationType = Literal["value", "slope", "cumulative", "average"]


class Association(Part):
    """alpha times a feature of a marker's trajectory, taken at max(t - lag, 0).

    With a window, an integral or an average reaches back that far from there, but not past 0.
    """

    marker: str
    type: AssociationType
    alpha: Many[Number]
    by: str = "intercept"
    lag: NonNegative = 0.0
    window: Positive | None = None

    @model_validator(mode="after")
    def _window_fits_type(self) -> Self:
        if self.window is not None and self.type not in ("cumulative", "average"):
            raise ValueError(f"window: fits cumulative and average, not {self.type}")
        return self


class Event(Part):
    """h(t | b) = h0(t) exp(coefficients·covariates + the associations)."""

    name: Name
    baseline: AnyBaseline
    coefficients: Named[Many[Number]] = Field(default_factory=dict)
    associations: Many[Association]
