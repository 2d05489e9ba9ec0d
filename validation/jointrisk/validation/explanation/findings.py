"""Where a prediction rests on little. docs/explain.md states each rule."""

from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from jointrisk.model import Association, BSpline, LogBSpline, NaturalSpline, as_written
from jointrisk.validation.explanation.patient import Feature, Patient
from jointrisk.validation.explanation.records import Finding

RULES = (
    "no_measurement",
    "slope_barely_informed",
    "curvature_unsupported",
    "far_extrapolation",
    "outlying_measurement",
    "past_boundary_knots",
    "past_baseline_knots",
    "survival_unlikely",
)
"""The names of the findings, which are stable."""

LEAST_VARIANCE_REMOVED = 0.5
MOST_SPANS_AHEAD = 2
MOST_NOISE_SDS = 4.0
LEAST_SURVIVAL = 0.05
_BEND_TIMES = 101
_STRAIGHT = 1e-16
"""A share of a trajectory's variance that rounding alone could put into its bend."""


def findings(patient: Patient, survival: float) -> Iterator[Finding]:
    links = [link for e in patient.model.events for link in e.associations if any(link.alpha)]
    for index, marker in enumerate(patient.model.markers):
        if marker.random and any(link.marker == marker.name for link in links):
            yield from _of_marker(patient, index)
        yield from _outliers(patient, index)
    yield from _past_boundaries(patient, links)
    yield from _past_baselines(patient)
    if survival < LEAST_SURVIVAL:
        chance = f"a probability of {survival:.2g}" if survival else "next to no probability"
        yield Finding(
            "survival_unlikely",
            "",
            f"Given the measurements, the model gives survival to the landmark {chance}. The "
            "prediction rests on the tail of the distribution of the random effects.",
        )


def _of_marker(patient: Patient, index: int) -> Iterator[Finding]:
    name = patient.model.markers[index].name
    times = patient.cohort.visits[name].time
    if not len(times):
        yield Finding(
            "no_measurement",
            name,
            f"There is no measurement of {name} by the landmark. Its trajectory rests on the "
            "population, any other markers, and survival.",
        )
        return
    removed = _variance_removed(patient, patient.feature("slope", index, patient.cohort.landmark))
    if removed < LEAST_VARIANCE_REMOVED:
        yield Finding(
            "slope_barely_informed",
            name,
            f"The visits barely inform the slope of {name} at the landmark: they remove only "
            f"{_percent(removed)} of its variance in the population.",
        )
    if (removed := _variance_removed(patient, _bend(patient, index))) < LEAST_VARIANCE_REMOVED:
        yield Finding(
            "curvature_unsupported",
            name,
            f"The visits do not support the curvature of {name} up to time {patient.end:.4g}: they "
            f"remove only {_percent(removed)} of the variance of its departure from a line.",
        )
    first, last = as_written(times[0]), as_written(times[-1])
    if _end_as_written(patient) - last > MOST_SPANS_AHEAD * (last - first):
        when = f"from time {times[0]:.4g} to" if last > first else "at time"
        yield Finding(
            "far_extrapolation",
            name,
            f"The longest horizon ends at time {patient.end:.4g}, far past the visits: {name} was "
            f"measured only {when} {times[-1]:.4g}.",
        )


def _end_as_written(patient: Patient) -> Decimal:
    """In decimals, 0.1 + 0.2 is not past a knot at 0.3."""
    return as_written(patient.landmark) + as_written(patient.horizons.max())


def _percent(share: float) -> str:
    """Round down, so that a share under a limit does not print as the limit."""
    return f"{int(100 * max(share, 0))}%"


def _variance_removed(patient: Patient, feature: Feature) -> float:
    """Return the share of the population's variance that the visits remove; 1 if there is none."""
    at_first = feature.variance(patient.prior).sum()
    left = feature.variance(patient.given_history.covariance.value[0]).sum()
    return float(1 - left / at_first) if at_first else 1.0


def _bend(patient: Patient, index: int) -> Feature:
    """Return the trajectory less its least-squares line, from 0 to the last horizon's end."""
    share = np.linspace(0, 1, _BEND_TIMES)
    value = patient.feature("value", index, patient.end * share)
    lines = np.linalg.qr(np.vander(share, 2))[0]
    bend = Feature(*(each - lines @ (lines.T @ each) for each in (value.fixed, value.random)))
    whole = value.variance(patient.prior).sum()
    curved = bend.variance(patient.prior).sum() > _STRAIGHT * whole
    return Feature(bend.fixed, bend.random * curved)


def _outliers(patient: Patient, index: int) -> Iterator[Finding]:
    marker = patient.model.markers[index]
    visits = patient.cohort.visits[marker.name]
    if marker.sigma is None or not len(visits.time):
        return
    value = patient.feature("value", index, visits.time)
    fitted = value.fixed + value.random @ patient.given_history.mean.value[0]
    off = np.abs(visits.value - fitted) / marker.sigma
    if count := int((off > MOST_NOISE_SDS).sum()):
        others = f" In all, {count} of {len(off)} are more than {MOST_NOISE_SDS:g} off."
        yield Finding(
            "outlying_measurement",
            marker.name,
            f"The measurement of {marker.name} at time {visits.time[off.argmax()]:.4g} is "
            f"{off.max():.1f} noise SDs from the trajectory that the visits give. Check the value "
            f"and its unit.{others * (count > 1)}",
        )


def _past_boundaries(patient: Patient, links: list[Association]) -> Iterator[Finding]:
    model = patient.model
    end = _end_as_written(patient)
    for name, basis in model.bases.items():
        if not isinstance(basis, BSpline | NaturalSpline):
            continue
        users = [
            marker.name
            for marker in model.markers
            if any(name in term.split(":") for term in (*marker.fixed, *marker.random))
        ]
        needed = [end - as_written(link.lag) for link in links if link.marker in users]
        if needed and max(needed) > as_written(basis.boundary[1]):
            goes_on = (
                "a straight line" if isinstance(basis, NaturalSpline) else "its end polynomial"
            )
            yield Finding(
                "past_boundary_knots",
                name,
                f"The basis {name!r} is needed up to time {float(max(needed)):.4g}, past its "
                f"boundary knot at {basis.boundary[1]:.4g}. There it continues as {goes_on}.",
            )


def _past_baselines(patient: Patient) -> Iterator[Finding]:
    end = _end_as_written(patient)
    for event in patient.model.events:
        baseline = event.baseline
        if isinstance(baseline, LogBSpline) and end > as_written(baseline.span[1]):
            yield Finding(
                "past_baseline_knots",
                event.name,
                f"The baseline hazard of {event.name} is needed up to time {float(end):.4g}, past "
                f'its last knot at {baseline.span[1]:.4g}. There the rule "{baseline.above}" '
                "extends it.",
            )
