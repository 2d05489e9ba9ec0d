"""Checks of what must be true of any prediction, and of what must be caught."""

from jointrisk.validation.report.properties import (
    assumptions,
    behaviour,
    controls,
    diagnostics,
    printed,
)
from jointrisk.validation.report.properties.conditions import Property

__all__ = ["all_properties"]


def all_properties() -> list[Property]:
    topics = behaviour, assumptions, diagnostics, printed, controls
    return [each for topic in topics for each in topic.properties()]
