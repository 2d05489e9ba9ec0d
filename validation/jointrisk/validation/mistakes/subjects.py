"""Each patient's log hazard as a function of time and of z, read off an engine.

z is standard normal given the marker history, and the log hazard is affine in it. Between knots
it is smooth but for a Weibull power, so a few values on each piece give it at any time.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from immutabledict import immutabledict
from scipy.interpolate import PPoly

from jointrisk.cohort import Cohort, Floats
from jointrisk.engine import Engine
from jointrisk.model import Association, Constant, Model, Weibull
from jointrisk.numeric import NumericEngine
from jointrisk.validation.mistakes.grids import Grid, Masses
from jointrisk.validation.mistakes.rewriting import with_associations, with_event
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
    power: float
    """Of time in the baseline; it is not in `smooth`."""
    smooth: PPoly
    """Gives (time, term, 1 + direction). Term 0 is baseline and covariates, then each alpha's."""

    def terms(self, times: Floats) -> Floats:
        terms: Floats = self.smooth(times)
        if self.power:
            terms[:, 0, 0] += self.power * np.log(times)
        return terms

    def fine(self, start: float, length: float) -> Nodes:
        return fine_rule(start, length, self.breaks, self.power)

    def masses(self, nodes: Nodes) -> Masses:
        return Masses.of(nodes[1], self.terms(nodes[0]).sum(axis=1))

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
        """Average the risk in each window over those who survive `past`."""
        ahead = self.ahead if ahead is None else ahead
        return Grid.around(past, ahead).risks(ahead)

    def right(self) -> Floats:
        """Return the dynamic prediction with bounded work, however strong the associations."""
        return self.risk_given(self.past)


def single_alphas(model: Model) -> Iterator[Association]:
    """Split the associations so that each keeps one alpha that is not 0."""
    for association in model.events[0].associations:
        for alpha in np.diag(association.alpha):
            if alpha.any():
                yield association.model_copy(update={"alpha": tuple(alpha.tolist())})


def last_visits(cohort: Cohort) -> Floats:
    last_visit = np.zeros(len(cohort))
    for visits in cohort.visits.values():
        np.maximum.at(last_visit, visits.patient, visits.time)
    return last_visit


def subjects_of(engine: Engine, cohort: Cohort, horizons: Floats) -> list[Subject]:
    model = engine.model
    baseline = model.events[0].baseline
    power = baseline.shape - 1 if isinstance(baseline, Weibull) else 0.0
    breaks = _breaks(model)
    # A little past the end, since a break there belongs to the piece on its right.
    cuts = graded_edges(0.0, 1.001 * (cohort.landmark.max() + horizons.max()) or 1.0, breaks, 2)
    widths = np.diff(cuts)
    times = (cuts[:-1] + _SAMPLED[:, None] * widths).ravel()

    history = engine.posterior(cohort, "history")
    variances, axes = np.linalg.eigh(np.nan_to_num(history.covariance.value))
    factor = axes * np.sqrt(variances.clip(0))[:, None]
    bare = with_event(model, baseline=Constant(rate=1.0), coefficients=immutabledict())
    parts = [with_associations(model, [])]
    parts += [with_associations(bare, [association]) for association in single_alphas(model)]
    values = np.stack([_affine(p, cohort, history.mean.value, factor, times) for p in parts], 2)
    values[:, :, 0, 0] -= power * np.log(times)

    shape = (len(_SAMPLED), len(widths), *values.shape[2:])
    scaling = (widths ** np.arange(len(_SAMPLED))[::-1, None])[..., None, None]
    powers = np.linalg.solve(np.vander(_SAMPLED), values.reshape(len(cohort), len(_SAMPLED), -1))
    last_visit = last_visits(cohort)
    return [
        Subject(landmark, last, horizons, breaks, power, PPoly(own.reshape(shape) / scaling, cuts))
        for landmark, last, own in zip(cohort.landmark, last_visit, powers, strict=True)
    ]


def _affine(model: Model, cohort: Cohort, mean: Floats, factor: Floats, times: Floats) -> Floats:
    """Return the log hazard at z = 0, and its gradient: (patient, time, 1 + direction)."""
    engine = NumericEngine(model)
    columns = [engine.hazards(cohort, mean, times).hazard.value.clip(_NO_HAZARD)]
    for step in factor.transpose(2, 0, 1):
        columns.append(engine.hazard_ratio(cohort, step, 0 * step, times).value)
    # A model without random effects gets one direction in which nothing changes.
    columns += [np.ones_like(columns[0])] * (len(columns) == 1)
    logs: Floats = np.log(np.stack(columns, axis=-1)[:, 0])
    return logs


def _breaks(model: Model) -> Breaks:
    """Return every time at which the hazard may not be smooth."""

    def knots(part: object) -> list[float]:
        fields = ("breaks", "knots", "boundary", "knot_vector")
        return [time for field in fields for time in getattr(part, field, ())]

    (event,) = model.events
    of_markers = [0.0, *(time for basis in model.bases.values() for time in knots(basis))]
    lagged = [time + each.lag for each in event.associations for time in of_markers]
    return tuple(sorted({*knots(event.baseline), *lagged}))
