"""What another implementation said to one question, or how it failed to."""

import re
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Literal

NoNumber = Literal[
    "refused",
    "unsupported",
    "missing",
    "error",
    "garbage",
    "crash",
    "hang",
    "flood",
    "not_asked",
]

_NUMBER = re.compile(r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|nan|inf|infinity)", re.I)


@dataclass(frozen=True)
class Reply:
    kind: Literal["answered", NoNumber]
    detail: str = ""
    values: tuple[Decimal, ...] = ()
    """One for each patient, with its digits as they were written."""


def as_decimal(text: str) -> Decimal | None:
    """Return the number that the text spells, which may be NaN or infinite."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    try:
        return Decimal(text) if _NUMBER.fullmatch(text) else None
    except InvalidOperation:
        return None
