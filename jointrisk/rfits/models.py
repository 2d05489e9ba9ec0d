"""From a description to the model at one row of its parameters."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from jointrisk.model import Model, load_model
from jointrisk.rfits.description import Baseline, Description, Event, Rows, Strata
from jointrisk.rfits.spellings import Spelling


def model_at(description: Description, chosen: Mapping[int, Spelling], row: int) -> Model:
    """Return the model with those of the features that have a spelling."""
    size = math.isqrt(len(description.covariance[row]))
    covariance = np.reshape(description.covariance[row], (size, size))
    markers = [
        {
            "name": marker.name,
            "family": marker.family,
            "sigma": marker.sigma[row] if marker.sigma else None,
            "fixed": _at(marker.fixed, row),
            "random": marker.random,
        }
        for marker in description.markers
    ]
    events = [
        {
            "name": event.name,
            "baseline": _baseline(event.baseline, row),
            "coefficients": _at(event.coefficients, row),
            "associations": list(_associations(description, event, chosen, row)),
        }
        for event in description.events
    ]
    return load_model(
        {
            "format": 1,
            "random_covariance": (covariance + covariance.T) / 2,
            "covariates": description.covariates,
            "bases": description.bases,
            "markers": markers,
            "events": events,
        }
    )


def held_before(baseline: Baseline | Strata) -> Iterator[tuple[float, float]]:
    """Yield each first knot before which the file departs from the package, and by how much."""
    if isinstance(baseline, Strata):
        for stratum in baseline.strata.values():
            yield from held_before(stratum)
    elif _below(baseline) == "constant" and not _is_weibull(baseline):
        yield baseline.knots[0], math.inf if baseline.is_natural else baseline.drop_before


def _at(terms: Mapping[str, Rows], row: int) -> dict[str, list[float]]:
    return {term: rows[row] for term, rows in terms.items()}


def _associations(
    description: Description, event: Event, chosen: Mapping[int, Spelling], row: int
) -> Iterator[dict[str, Any]]:
    for feature, spelling in sorted(chosen.items()):
        marker = description.features[feature].marker
        for by, alpha in _at(event.alphas[feature], row).items():
            for factor, part in spelling.parts:
                yield {"marker": marker, "by": by, "alpha": np.multiply(factor, alpha), **part}


def _baseline(baseline: Baseline | Strata, row: int) -> dict[str, Any]:
    if isinstance(baseline, Strata):
        strata = {level: _baseline(each, row) for level, each in baseline.strata.items()}
        return {"type": "stratified", "by": baseline.by, "strata": strata}
    logs = baseline.logs[row]
    with np.errstate(over="ignore"):
        if baseline.type == "weibull":
            return {"type": "weibull", "shape": baseline.shape[row], "rate": np.exp(logs[0])}
        if baseline.type == "piecewise_constant":
            return {"type": baseline.type, "breaks": baseline.breaks, "rates": np.exp(logs)}
    if _is_weibull(baseline):
        power = baseline.first_powers[row]
        rate = np.exp(logs[-1] - power * np.log(baseline.knots[-1])) / (power + 1)
        return {"type": "weibull", "shape": power + 1, "rate": rate}
    return {
        "type": baseline.type,
        "knot_vector": baseline.knots,
        "degree": baseline.degree,
        "coefficients": logs,
        "below": _below(baseline),
        "above": "linear" if baseline.is_natural else None,
        "scale": "log_time" if baseline.in_log_time else "time",
    }


def _is_weibull(baseline: Baseline) -> bool:
    """A natural spline without inner knots is a line, and a line in log t is a power of t."""
    return baseline.in_log_time and _below(baseline) == "linear" and len(set(baseline.knots)) == 2


def _below(baseline: Baseline) -> str | None:
    if not baseline.knots or baseline.knots[0] <= 0:
        return None
    if not baseline.is_natural:
        return "constant"
    # Draws share the estimate's rule, and a power of -1 or less has no integral from 0.
    return "constant" if baseline.in_log_time and baseline.first_powers.min() <= -1 else "linear"
