"""The ways in which a package's feature of a marker may be written as associations."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from jointrisk.rfits.description import Description, Feature

# Limits on a difference in the log hazard.
EXACT = 1e-8
"""Rounding, with room for large terms that cancel."""
LIMITS = {None: EXACT, "quotient": 1e-4, "quadrature": 1e-2}

SHORT = 2e-3
"""The share of the follow-up over which a difference quotient may depart from the file."""

RULES = {
    "quotient": "takes a difference quotient where the file has the derivative",
    "quadrature": "integrates with 15 points across the knots where the file has the integral",
}


@dataclass(frozen=True)
class Spelling:
    parts: tuple[tuple[float, Mapping[str, Any]], ...]
    """Associations without marker and alpha, each with a factor on alpha."""
    limit: float = EXACT
    approximation: str = ""
    """What the package does otherwise than the file, if anything."""
    excused: tuple[tuple[float, float], ...] = ()
    """Short spans of time in which the limit does not hold."""


def spellings(description: Description, feature: Feature) -> Iterator[Spelling]:
    """Yield those that are right for some trajectories, the plainest first. The check chooses."""
    knots = _knots(description, feature.marker)
    short = SHORT * description.follow_up

    def part(kind: str, factor: float = 1.0, **keys: float | None) -> tuple[float, dict[str, Any]]:
        keys = {"lag": feature.lag, **keys}
        return factor, {"type": kind, **{key: value for key, value in keys.items() if value}}

    def as_computed(kind: str) -> Spelling:
        parts = (part(kind, window=feature.window),)
        if not feature.rule or (feature.rule == "quadrature" and not knots):
            return Spelling(parts)
        # A quotient rounds off the corner of a trajectory.
        step = feature.step if feature.step <= short else 0.0
        corners = tuple((feature.lag + knot - step, feature.lag + knot + step) for knot in knots)
        return Spelling(parts, LIMITS[feature.rule], RULES[feature.rule], corners if step else ())

    # A lag longer than any time gives the value at 0.
    back = feature.window or 10.0 ** (len(f"{description.follow_up:.0f}") + 6)
    match feature.form:
        case "unknown":
            yield from map(as_computed, ("slope", "cumulative", "average", "value"))
        case "change":
            yield Spelling((part("value"), part("value", -1.0, lag=back)))
        case "mean_slope":
            yield Spelling((part("slope"),))
            yield Spelling((part("slope", 0.5), part("slope", 0.5, lag=back)))
        case "backward_slope":
            yield Spelling((part("slope"),))
            if (step := feature.step) <= short:
                yield Spelling(
                    (part("value", 1 / step), part("value", -1 / step, lag=step)),
                    LIMITS["quotient"],
                    f"steps back past time 0 before time {step:.3g}, where the file stops at 0",
                    ((0.0, step),),
                )
        case form:
            yield as_computed(form)


def why_not(feature: Feature) -> str:
    """Say why no spelling of the feature may fit."""
    match feature.form:
        case "unknown":
            return "is not the slope, the integral, the average or the value of the marker"
        case "mean_slope":
            return (
                "divides the change in a curved marker by the time that it took, which a model "
                "file cannot express; with standardise = FALSE it can"
            )
        case "slope" | "backward_slope":
            return (
                f"is a difference with the step {feature.step:g}, which for this marker is not its "
                "slope; a model file can express Delta(time_window = , standardise = FALSE)"
            )
        case form:
            return f"is not the marker's {form} as a model file defines it"


def _knots(description: Description, marker: str) -> list[float]:
    described = next(each for each in description.markers if each.name == marker)
    names = {name for term in (*described.fixed, *described.random) for name in term.split(":")}
    bases = [description.bases[name] for name in names & description.bases.keys()]
    listed = [basis.get(key, []) for basis in bases for key in ("knots", "boundary", "breaks")]
    return [knot for each in listed for knot in (each if isinstance(each, list) else [each])]
