"""Tables that are given in each other's place."""

import re
from collections.abc import Sequence
from typing import Literal

Kind = Literal["results", "effects", "draws", "patients"]

_TELLTALE_COLUMNS: dict[Kind, tuple[str, ...]] = {
    "results": ("risk", "horizon|landmark"),
    "effects": ("b1",),
    "draws": ("/(markers|events|random_covariance)/.*",),
    "patients": ("time",),
}


def swap_advice(header: Sequence[str], expected: Kind | None) -> str | None:
    """Name the other kind that has such a header, unless it has a sign of the expected kind."""

    def has(pattern: str) -> bool:
        return any(re.fullmatch(pattern, name, re.IGNORECASE) for name in header)

    if expected is None or has(_TELLTALE_COLUMNS[expected][0]):
        return None
    for kind, patterns in _TELLTALE_COLUMNS.items():
        if all(map(has, patterns)):
            return (
                f"the tables seem swapped, as this looks like a table of {kind} and is given as "
                f"the table of {expected}: check their order"
            )
    return None
