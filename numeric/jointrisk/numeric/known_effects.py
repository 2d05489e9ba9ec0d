"""Cumulative hazards and risks at known random effects."""

from collections.abc import Sequence

import numpy as np

from jointrisk.cohort import Floats, Indices
from jointrisk.numeric.batches import Attempt, in_batches
from jointrisk.numeric.hazard import LogHazard
from jointrisk.numeric.incidence import incidences
from jointrisk.numeric.panels import Panels
from jointrisk.numeric.rounding import EPS, NOISE, UNDERFLOW
from jointrisk.numeric.subjects import Subjects
from jointrisk.numeric.time_rule import adapt


def cumulative_hazards(
    hazards: Sequence[LogHazard], subjects: Subjects, horizons: Floats, *, past: bool
) -> Attempt:
    """Return H(0, s), or 0 without `past`, and then H(s, s + horizon) for increasing horizons.

    H is the sum over the hazards. The errors are relative, so that they keep their meaning where
    it overflows; they leave out underflow, and are 0 only where the hazard is.
    """

    def solve(rows: Indices) -> Attempt:
        return _integrated(hazards, subjects[rows], horizons, past)[0]

    return in_batches(solve, hazards, subjects, 1 + len(horizons))


def _integrated(
    hazards: Sequence[LogHazard], batch: Subjects, horizons: Floats, past: bool
) -> tuple[Attempt, Panels]:
    """Quadrature goes on until only rounding is left."""
    panels = Panels.covering(hazards[0], batch.landmark, horizons, past)
    targets = np.zeros((len(batch), 1 + len(horizons)))
    time = adapt(hazards, panels, batch.level[:, None], batch.level_size, targets)
    masses = np.exp(time.rule.log_masses(batch.level))
    value = np.add.reduceat(masses, time.rule.edges[:-1], axis=1)
    error = time.quadrature_error + time.rounding_error
    error += np.where(error > 0, EPS * np.sqrt(time.rule.edges[1:]), 0)
    value[:, 1:] = np.cumsum(value[:, 1:], axis=1)
    error[:, 1:] = np.maximum.accumulate(error[:, 1:], axis=1)
    unresolved = time.unresolved > 0
    unresolved[:, 1:] = np.logical_or.accumulate(unresolved[:, 1:], axis=1)
    return Attempt.without_grid(value, error, unresolved), time.panels


def known_risks(hazards: Sequence[LogHazard], subjects: Subjects, horizons: Floats) -> Attempt:
    """Return (row, horizon, event) for increasing horizons, with absolute errors."""

    def solve(rows: Indices) -> Attempt:
        batch = subjects[rows]
        found, panels = _integrated(hazards, batch, horizons, past=False)
        ahead = found.map(lambda array: array[:, 1:, None])
        cumulative, relative, steep = ahead.value, ahead.error, ahead.out_of_panels
        if len(hazards) == 1:
            return Attempt.without_grid(*_risk_from(cumulative, relative), steep)
        itself = [(slice(None), np.empty((len(rows), 0, 1)), np.ones((len(rows), 1, 1)))]
        each = incidences(hazards, panels, batch, lambda: itself, NOISE)
        error = each.error + each.depth * np.expm1(relative) + UNDERFLOW
        error = np.where(relative < 1, error, np.inf)
        error = np.where(each.at_risk, error, 0)
        return Attempt.without_grid(each.value, error, steep | each.unresolved)

    return in_batches(solve, hazards, subjects, len(horizons), len(hazards))


def absolute_error(cumulative: Floats, relative_error: Floats) -> Floats:
    return np.where(relative_error == 0, 0, cumulative * np.expm1(relative_error) + UNDERFLOW)


def _risk_from(cumulative: Floats, relative_error: Floats) -> tuple[Floats, Floats]:
    """Return 1 - exp(-H) and its error."""
    risk = -np.expm1(-cumulative)
    least = np.minimum(cumulative, 1 / UNDERFLOW) * np.exp(-relative_error)
    error = np.exp(-least) * np.minimum(absolute_error(least, relative_error), 1)
    # An overflowed H is only known to be large if its exponent is known at all.
    return risk, np.where(relative_error < 1, error + NOISE * risk, np.inf)
