"""Named statements about the reference's own expressions, for SymPy to establish."""

from jointrisk.validation.symbolic import (
    closed_forms,
    competing,
    hazards,
    invariance,
    posterior,
    prediction,
    splines,
)
from jointrisk.validation.symbolic.claims import Statement
from jointrisk.validation.symbolic.deciding import check

__all__ = ["check", "statements"]


def statements() -> list[Statement]:
    topics = (closed_forms, hazards, prediction, competing, splines, posterior, invariance)
    return [statement for topic in topics for statement in topic.statements()]
