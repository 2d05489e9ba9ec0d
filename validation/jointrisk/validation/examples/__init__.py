"""Worked examples, each computed by both engines."""

from jointrisk.validation.examples import curved, from_visits, slope_text
from jointrisk.validation.examples.running import Example

__all__ = ["all_examples"]


def all_examples() -> list[Example]:
    return [slope_text.EXAMPLE, *curved.examples(), from_visits.EXAMPLE]
