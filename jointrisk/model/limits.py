"""Limits on a model as a whole. A small file could otherwise take hours to check or prepare."""

import math
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from jointrisk.model.fields import Part, plain

if TYPE_CHECKING:
    from jointrisk.model.joint import Model

MAX_NESTING = 50
MAX_VALUES = 100_000
MAX_METADATA_VALUES = 1_000_000
MAX_TEXT = 1_000
MAX_ENTRIES = {
    "markers": 100,
    "events": 100,
    "bases": 100,
    "covariates": 500,
    "associations": 200,
    "levels": 1_000,
}
_OF_A_PART = ("associations", "levels")
MAX_COVARIANCE_RANGE = 2_000
"""The random effects times the powers of ten that D spans: the digits of its exact check."""
MAX_BASIS_KNOTS = 400
MAX_TIME_COLUMNS = 1_000
MAX_LAGS = 30
SAME_STRUCTURE = "same structure"
"""The context of a validation that changes only the numbers of a model within the limits."""


def check_description(description: Any, *, same_structure: bool) -> None:
    """Raise ValueError for a description that is too large to be validated quickly."""
    if not isinstance(description, Mapping):
        return
    if not same_structure:
        fitted = {key: part for key, part in description.items() if key != "metadata"}
        _check_size(fitted, strict=True)
        _check_size({"metadata": description.get("metadata")}, strict=False)
    _check_range(plain(description.get("random_covariance")))


def check_model(model: "Model") -> None:
    """Raise ValueError for a model whose functions of time would take too long to prepare."""
    knots = sum(
        len(getattr(basis, name, ()))
        for basis in model.bases.values()
        for name in ("knots", "breaks")
    )
    _require_at_most("bases: have", knots, "knots and breaks in all", MAX_BASIS_KNOTS)
    widths = {"time": 1, **{name: basis.width for name, basis in model.bases.items()}}
    products = {
        tuple(sorted(name for name in term.split(":") if name in widths))
        for marker in model.markers
        for term in (*marker.fixed, *marker.random)
    }
    columns = sum(math.prod(widths[name] for name in names) for names in products if names)
    _require_at_most("markers: have", columns, "different functions of time", MAX_TIME_COLUMNS)
    shifts = {(each.lag, each.window) for event in model.events for each in event.associations}
    _require_at_most("events: have", len(shifts), "different lags and windows", MAX_LAGS)


def _require_at_most(subject: str, count: int, things: str, most: int) -> None:
    if count > most:
        raise ValueError(f"{subject} {count:,} {things}, and the limit is {most:,}")


def _check_size(top: Mapping[Any, Any], *, strict: bool) -> None:
    """Walk without recursion. `strict` is for all but the metadata."""
    most, count = MAX_VALUES if strict else MAX_METADATA_VALUES, 0
    waiting: list[tuple[Any, Any, Any, int]] = [(key, key, part, 1) for key, part in top.items()]
    while waiting:
        section, key, node, depth = waiting.pop()
        node = vars(node) if isinstance(node, Part) else plain(node)
        if isinstance(node, Mapping):
            inner = list(node.items())
        else:
            inner = [(None, item) for item in node] if isinstance(node, list | tuple) else []
        try:
            for value in (key, node):
                _check_value(value, strict)
            if depth > MAX_NESTING:
                raise ValueError(f"is nested too deeply; the limit is {MAX_NESTING} levels")
            if (count := count + len(inner)) > most:
                raise ValueError(f"takes the model past the limit of {most:,} values")
            if strict and key in MAX_ENTRIES and (depth == 1) == (key not in _OF_A_PART):
                subject = "has" if depth == 1 else "one has"
                _require_at_most(subject, len(inner), key, MAX_ENTRIES[key])
        except ValueError as error:
            raise ValueError(f"{section!s:.60}: {error}") from None
        waiting += [(section, *entry, depth + 1) for entry in inner]


def _check_value(value: object, strict: bool) -> None:
    if isinstance(value, int) and abs(value) > sys.float_info.max:
        raise ValueError("holds a whole number that is too large for a float64")
    if isinstance(value, str):
        if strict:
            _require_at_most("holds a text of", len(value), "characters", MAX_TEXT)
        if not value.isascii() and any("\ud800" <= char <= "\udfff" for char in value):
            raise ValueError(f"{value!a:.60} holds half of a character; save it as UTF-8")


def _check_range(matrix: Any) -> None:
    rows = list(map(plain, matrix)) if isinstance(matrix, list | tuple) else []
    entries = (entry for row in rows if isinstance(row, list | tuple) for entry in row)
    powers = [
        math.log10(abs(entry))
        for entry in map(plain, entries)
        if isinstance(entry, int | float) and entry and math.isfinite(entry)
    ]
    # The exact check works with fractions, so a common scale costs digits as well.
    if powers and (span := max(*powers, 0) - min(*powers, 0)) * len(rows) > MAX_COVARIANCE_RANGE:
        raise ValueError(
            f"random_covariance: spans {span:.0f} powers of ten, and the limit for {len(rows)} "
            f"random effects is {MAX_COVARIANCE_RANGE // len(rows)}; rescale, or write 0 for a "
            "negligible entry"
        )
