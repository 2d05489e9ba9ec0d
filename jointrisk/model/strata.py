"""A baseline hazard for each level of a covariate."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from jointrisk.model.baselines import Baseline
from jointrisk.model.fields import Named, Part, require_distinct

Stratum = Mapping[str, str]
"""A level for each of some category covariates."""


def as_level(value: Any) -> Any:
    """Levels are text, but 0 and 1 are often typed without quotes."""
    return str(value) if type(value) is int else value


class Stratified(Part):
    """h0(t) is the baseline of the patient's level of the category covariate `by`."""

    type: Literal["stratified"] = "stratified"
    by: str
    strata: Named["AnyBaseline"]

    @field_validator("strata", mode="before")
    @classmethod
    def _levels_are_text(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        levels = [as_level(level) for level in given]
        require_distinct("level", levels)
        return dict(zip(levels, given.values(), strict=True))


AnyBaseline = Annotated[Baseline | Stratified, Field(discriminator="type")]


def plain_baselines(baseline: AnyBaseline) -> Iterator[tuple[Stratum, Baseline]]:
    """Yield each baseline without strata, with the levels that select it, outermost first."""
    if not isinstance(baseline, Stratified):
        yield {}, baseline
        return
    for level, inner in baseline.strata.items():
        for stratum, plain in plain_baselines(inner):
            yield {baseline.by: level, **stratum}, plain


def selected(baseline: AnyBaseline, stratum: Stratum) -> tuple[Stratum, Baseline]:
    """Return the one of `plain_baselines` that holds for a patient with these levels."""
    used = {}
    while isinstance(baseline, Stratified):
        used[baseline.by] = stratum[baseline.by]
        baseline = baseline.strata[stratum[baseline.by]]
    return used, baseline


def place_of(stratum: Stratum) -> str:
    """Return where a stratum's baseline is in a model file, from the event on."""
    return "baseline" + "".join(f".strata.{level}" for level in stratum.values())
