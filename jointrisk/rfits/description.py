"""What R says of a fit. `r/describe.R` writes it.

A parameter has a row for each set of values: the estimate, then the sets that the check needs
(see `Description.answer_without_features`), then the draws.
"""

import math
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from jointrisk.cohort import Floats
from jointrisk.model import Family
from jointrisk.model.fields import Many

Rows = list[list[float]]


class Said(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Marker(Said):
    name: str
    family: Family
    fixed: dict[str, Rows]
    random: Many[str]
    sigma: Many[float] | None = None


class Feature(Said):
    """What an association takes from a marker, in the package's own definition."""

    marker: str
    label: str
    form: Literal[
        "value",
        "slope",
        "backward_slope",
        "change",
        "mean_slope",
        "cumulative",
        "average",
        "unknown",
    ]
    rule: Literal["quotient", "quadrature"] | None = None
    """How the package approximates it."""
    lag: float = 0.0
    window: float | None = None
    step: float = 0.0


class Baseline(Said):
    type: Literal["weibull", "piecewise_constant", "log_bspline"]
    logs: Rows
    """The log of the rate or rates, or the spline's coefficients."""
    shape: Many[float] = ()
    breaks: Many[float] = ()
    knots: Many[float] = ()
    degree: int = 0
    in_log_time: bool = False
    is_natural: bool = False
    drop_before: float = 0.0
    """How far the package's log hazard jumps at the first knot, before which its basis is 0."""

    @cached_property
    def first_powers(self) -> Floats:
        """For each row, the slope at its first knot of a cubic spline in log time."""
        logs: Floats = np.array(self.logs)
        return (logs[:, 1] - logs[:, 0]) * (3 / math.log(self.knots[4] / self.knots[0]))


class Strata(Said):
    type: Literal["stratified"]
    by: str
    strata: dict[str, "Baseline | Strata"]


class Event(Said):
    name: str
    baseline: Annotated[Baseline | Strata, Field(discriminator="type")]
    coefficients: dict[str, Rows]
    alphas: list[dict[str, Rows]]
    """For each feature, by the term of covariates that it is multiplied with."""


class Visits(Said):
    patient: Many[int]
    time: Many[float]
    value: Many[float]


class Patients(Said):
    ids: Many[str]
    covariates: dict[str, Many[float | str]]
    visits: list[Visits]
    """For each marker."""


class Answer(Said):
    """The package's own values at one row of parameters."""

    row: int
    patient: Many[int]
    event: Many[int]
    time: Many[float]
    log_hazard: Many[float]
    log_density_ratio: Many[float]
    """For each patient, the density of the visits and b over that with b = 0."""


class Probes(Said):
    patients: Patients
    effects: Rows
    answers: list[Answer]


class Description(Said):
    package: str
    version: str
    r_version: str
    time: str
    id: str
    follow_up: float
    inputs: dict[str, list[str]]
    """The variables of the fit's data, with their levels unless they are numbers."""
    covariate_inputs: Many[str]
    notes: list[str]
    covariates: dict[str, Any]
    expressions: dict[str, str]
    """Each covariate as R computes it from the inputs."""
    bases: dict[str, Any]
    markers: list[Marker]
    covariance: Rows
    features: list[Feature]
    events: list[Event]
    draws: Many[int]
    default_draws: Many[int]
    """The rows with which the package predicts by default."""
    default_draws_are_fixed: bool
    """Whether it takes these very draws each time, and not a random sample."""
    probes: Probes

    @property
    def answer_without_features(self) -> Answer:
        """At the estimate, with alpha 0 for every feature that is not a plain value."""
        return self.probes.answers[1]

    def answer_with_only(self, feature: int) -> Answer:
        """The same, but with the estimate of this feature's alpha."""
        earlier = sum(each.form != "value" for each in self.features[:feature])
        return self.probes.answers[2 + earlier]


class Prepared(Said):
    """What `r/predict.R` writes."""

    patients: Patients
    risks: Rows = Field(default_factory=list)
    """(run, question), the horizon varying fastest, then the event, then the patient."""
    cpu_seconds: float = 0.0
