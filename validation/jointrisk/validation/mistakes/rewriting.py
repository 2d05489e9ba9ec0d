"""Models that differ from a given one in a single respect."""

from collections.abc import Callable
from typing import Any

from jointrisk.model import Association, Event, LogBSpline, Model


def with_events(model: Model, fields: Callable[[Event], dict[str, Any]]) -> Model:
    events = tuple(event.model_copy(update=fields(event)) for event in model.events)
    return model.model_copy(update={"events": events})


def with_associations(model: Model, changed: Callable[[Association], Association]) -> Model:
    return with_events(model, lambda e: {"associations": tuple(map(changed, e.associations))})


def with_endless_baselines(model: Model) -> Model:
    """A wrong calculation may look at times that the right one never needs."""

    def endless(event: Event) -> dict[str, Any]:
        baseline = event.baseline
        if not isinstance(baseline, LogBSpline):
            return {}
        rules = {"below": baseline.below or "constant", "above": baseline.above or "constant"}
        return {"baseline": baseline.model_copy(update=rules)}

    return with_events(model, endless)
