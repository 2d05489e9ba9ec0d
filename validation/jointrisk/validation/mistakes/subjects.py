"""Each patient's log hazard as a function of time and of z, read off an engine.

z is standard normal given the Gaussian markers, and the log hazard is affine in it. Between knots
it is smooth but for a power of t, so a few values on each piece give it at any time.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from immutabledict import immutabledict
from scipy.interpolate import PPoly
from scipy.special import xlogy

from jointrisk.cohort import Cohort, Floats
from jointrisk.engine import Engine
from jointrisk.model import AnyBaseline, Association, Constant, Event, LogBSpline, Model, Weibull
from jointrisk.numeric import NumericEngine
from jointrisk.tables.patients import NO_VISITS
from jointrisk.validation.mistakes.counts import Counts, counts_of
from jointrisk.validation.mistakes.grids import TOLERANCE, Grid
from jointrisk.validation.mistakes.masses import Masses
from jointrisk.validation.mistakes.rewriting import with_events
from jointrisk.validation.mistakes.time_rules import Breaks, Nodes, fine_rule, graded_edges

_SAMPLED = (1 + np.polynomial.chebyshev.chebpts1(12)) / 2
_NO_HAZARD = 1e-300


@dataclass(frozen=True)
class Subject:
    landmark: float
    last_visit: float
    """0 without any."""
    horizons: Floats
    breaks: Breaks
    powers: tuple[float, ...]
    """Of time in each event's baseline; they are not in `smooth`."""
    smooth: PPoly
    """Gives (time, event, term, 1 + direction).

    Term 0 is baseline and covariates. Each alpha's follows, and then zeros.
    """
    counts: Counts

    @property
    def events(self) -> int:
        return len(self.powers)

    def terms(self, times: Floats) -> Floats:
        terms: Floats = self.smooth(times)
        terms[:, :, 0, 0] += xlogy(np.array(self.powers), times[:, None])
        return terms

    def fine(self, start: float, length: float) -> Nodes:
        return fine_rule(start, length, self.breaks, self.powers)

    def masses(self, nodes: Nodes) -> Masses:
        return Masses.of(nodes[1], self.terms(nodes[0]).sum(axis=2))

    def grid(self, past: Masses, ahead: list[Masses], tolerance: float = TOLERANCE) -> Grid:
        return Grid.around(self.counts, past, ahead, tolerance)

    def over(self, start: float, length: float) -> Masses:
        """Return the true hazard over a window."""
        return self.masses(self.fine(start, length))

    @cached_property
    def past(self) -> Masses:
        return self.over(0.0, self.landmark)

    @cached_property
    def ahead(self) -> list[Masses]:
        return [self.over(self.landmark, horizon) for horizon in self.horizons]

    def risk_given(self, past: Masses, ahead: list[Masses] | None = None) -> Floats:
        """Average the risks over those who survive `past`, as (event, window)."""
        ahead = self.ahead if ahead is None else ahead
        return self.grid(past, ahead).risks(ahead)

    def right(self) -> Floats:
        """Return the dynamic prediction with bounded work, however strong the associations."""
        return self.risk_given(self.past)


def single_alphas(event: Event) -> Iterator[Association]:
    """Split the associations so that each keeps one alpha that is not 0."""
    for association in event.associations:
        for alpha in np.diag(association.alpha):
            if alpha.any():
                yield association.model_copy(update={"alpha": tuple(alpha.tolist())})


def last_visits(cohort: Cohort) -> Floats:
    last_visit = np.zeros(len(cohort))
    for visits in cohort.visits.values():
        np.maximum.at(last_visit, visits.patient, visits.time)
    return last_visit


def subjects_of(engine: Engine, cohort: Cohort, horizons: Floats) -> list[Subject]:
    """The engine's model has no strata."""
    model = engine.model
    powers = tuple(_power_at_zero(event.baseline) for event in model.events)
    breaks = _breaks(model)
    # A little past the end, since a break there belongs to the piece on its right.
    cuts = graded_edges(0.0, 1.001 * (cohort.landmark.max() + horizons.max()) or 1.0, breaks, 2)
    widths = np.diff(cuts)
    times = (cuts[:-1] + _SAMPLED[:, None] * widths).ravel()

    mean, factor = given_gaussian_markers(model, cohort)
    values = np.stack([_affine(part, cohort, mean, factor, times) for part in _terms(model)], 3)
    values[..., 0, 0] -= np.outer(np.log(times), powers)

    shape = (len(_SAMPLED), len(widths), *values.shape[2:])
    scaling = (widths ** np.arange(len(_SAMPLED))[::-1, None])[..., None, None, None]
    fits = np.linalg.solve(np.vander(_SAMPLED), values.reshape(len(cohort), len(_SAMPLED), -1))
    smooth = (PPoly(own.reshape(shape) / scaling, cuts) for own in fits)
    counts = counts_of(engine, cohort, mean, factor)
    patients = zip(cohort.landmark, last_visits(cohort), smooth, counts, strict=True)
    return [
        Subject(at, last, horizons, breaks, powers, own, seen) for at, last, own, seen in patients
    ]


def _power_at_zero(baseline: AnyBaseline) -> float:
    if isinstance(baseline, LogBSpline) and (baseline.scale, baseline.below) == (
        "log_time",
        "linear",
    ):
        return float(baseline.first_power())
    return baseline.shape - 1 if isinstance(baseline, Weibull) else 0.0


def given_gaussian_markers(model: Model, cohort: Cohort) -> tuple[Floats, Floats]:
    """Return the mean of b and a root of its covariance, with at least one direction."""
    unmeasured = {each.name: NO_VISITS for each in model.markers if each.family != "gaussian"}
    markers = tuple(
        each.model_copy(update={"family": "gaussian", "sigma": each.sigma or 1.0})
        for each in model.markers
    )
    engine = NumericEngine(model.model_copy(update={"markers": markers}))
    history = engine.posterior(replace(cohort, visits={**cohort.visits, **unmeasured}), "history")
    variances, axes = np.linalg.eigh(np.nan_to_num(history.covariance.value))
    factor = axes * np.sqrt(variances.clip(0))[:, None]
    return history.mean.value, factor if model.effect_count else np.zeros((len(cohort), 0, 1))


def _terms(model: Model) -> Iterator[Model]:
    """Yield models whose log hazards are the terms of this one's."""
    yield with_events(model, lambda _: {"associations": ()})
    bare = {"baseline": Constant(rate=1.0), "coefficients": immutabledict()}
    alphas = {event.name: tuple(single_alphas(event)) for event in model.events}

    def alone(at: int) -> Model:
        return with_events(model, lambda e: {**bare, "associations": alphas[e.name][at : at + 1]})

    yield from map(alone, range(max(map(len, alphas.values()))))


def _affine(model: Model, cohort: Cohort, mean: Floats, factor: Floats, times: Floats) -> Floats:
    """Return the log hazard at z = 0, and its gradient: (patient, time, event, 1 + direction)."""
    engine = NumericEngine(model)
    columns = [engine.hazards(cohort, mean, times).hazard.value.clip(_NO_HAZARD)]
    for step in factor.transpose(2, 0, 1):
        columns.append(engine.hazard_ratio(cohort, step, 0 * step, times).value)
    logs: Floats = np.log(np.stack(columns, axis=-1).swapaxes(1, 2))
    return logs


def delays(model: Model) -> list[float]:
    """Return how long after a change in a marker the hazard may bend."""
    links = [each for event in model.events for each in event.associations]
    return sorted({each.lag + back for each in links for back in (0, each.window or 0)})


def _breaks(model: Model) -> Breaks:
    """Return every time at which the hazard may not be smooth."""

    def knots(part: object) -> list[float]:
        fields = ("breaks", "knots", "boundary", "knot_vector")
        return [time for field in fields for time in getattr(part, field, ())]

    of_markers = [0.0, *(time for basis in model.bases.values() for time in knots(basis))]
    lags = delays(model)
    of_baselines = [time for event in model.events for time in knots(event.baseline)]
    return tuple(sorted({*of_baselines, *(time + lag for lag in lags for time in of_markers)}))
