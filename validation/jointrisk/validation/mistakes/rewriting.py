"""Models that differ from a given one in a single respect."""

from collections.abc import Callable
from typing import Any

from immutabledict import immutabledict

from jointrisk.model import AnyBaseline, Association, Event, LogBSpline, Model, Stratified


def with_events(model: Model, fields: Callable[[Event], dict[str, Any]]) -> Model:
    events = tuple(event.model_copy(update=fields(event)) for event in model.events)
    return model.model_copy(update={"events": events})


def with_associations(model: Model, changed: Callable[[Association], Association]) -> Model:
    return with_events(model, lambda e: {"associations": tuple(map(changed, e.associations))})


def with_endless_baselines(model: Model) -> Model:
    """A wrong calculation may look at times that the right one never needs."""
    return with_events(model, lambda event: {"baseline": _endless(event.baseline)})


def _endless(baseline: AnyBaseline) -> AnyBaseline:
    if isinstance(baseline, Stratified):
        strata = immutabledict((level, _endless(own)) for level, own in baseline.strata.items())
        return baseline.model_copy(update={"strata": strata})
    if not isinstance(baseline, LogBSpline):
        return baseline
    rules = {"below": baseline.below or "constant", "above": baseline.above or "constant"}
    return baseline.model_copy(update=rules)
