"""Models that differ from a given one in a single respect."""

from collections.abc import Iterable
from typing import Any

from jointrisk.model import Association, LogBSpline, Model


def with_event(model: Model, **fields: Any) -> Model:
    (event,) = model.events
    return model.model_copy(update={"events": (event.model_copy(update=fields),)})


def with_associations(model: Model, associations: Iterable[Association]) -> Model:
    return with_event(model, associations=tuple(associations))


def with_endless_baseline(model: Model) -> Model:
    """A wrong calculation may look at times that the right one never needs."""
    baseline = model.events[0].baseline
    if not isinstance(baseline, LogBSpline):
        return model
    rules = {"below": baseline.below or "constant", "above": baseline.above or "constant"}
    return with_event(model, baseline=baseline.model_copy(update=rules))
