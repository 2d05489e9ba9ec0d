"""A plain implementation that can be told to make mistakes. It shares nothing with `mistakes`.

Only the trajectories come from jointrisk. The hazard, the posterior, the
integrals and every mistake are worked out here, by brute force on one grid.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise, product

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline
from scipy.optimize import approx_fprime, minimize
from scipy.special import log_expit, ndtri
from scipy.stats.qmc import Sobol

from jointrisk import load_model
from jointrisk.cohort import Cohort
from jointrisk.model import Model
from jointrisk.numeric import NumericEngine
from jointrisk.tables import read_patients

GAUSS = np.polynomial.legendre.leggauss(8)
STEPS = 200


@cache
def engine_of(model):
    return NumericEngine(model, rtol=1e-3)


@cache
def normal_grid(size):
    nodes, weights = np.polynomial.hermite_e.hermegauss({1: 60, 2: 32, 3: 16}.get(size, 9))
    weight = np.prod(list(product(weights, repeat=size)), axis=1)
    kept = weight > 1e-14 * weight.max()
    return np.array(list(product(nodes, repeat=size)))[kept], weight[kept]


@cache
def normal_points(size):
    return ndtri(Sobol(size, seed=1).random(2**14)), np.ones(2**14)


def log_baseline(baseline, times):
    match baseline.type:
        case "constant":
            return np.log(baseline.rate)
        case "weibull":
            return np.log(
                baseline.rate * baseline.shape * times.clip(1e-300) ** (baseline.shape - 1)
            )
        case "gompertz":
            return np.log(baseline.rate) + baseline.growth * times
        case "piecewise_constant":
            return np.log(baseline.rates)[np.searchsorted(baseline.breaks, times, side="right")]
    spline = BSpline(baseline.knot_vector, baseline.coefficients, baseline.degree)
    return spline(times.clip(*baseline.span))


def fine(model, start, end):
    parts = product((event.baseline for event in model.events), ("breaks", "knot_vector"))
    knots = [knot for baseline, field in parts for knot in getattr(baseline, field, ())]
    knots += [knot for basis in model.bases.values() for knot in getattr(basis, "knots", ())]
    cuts = np.unique(np.clip([start, end, *knots, *(end / 8.0 ** np.arange(4))], start, end))
    return gauss(cuts if end > start else [start, start])


def gauss(cuts, rule=GAUSS):
    times = [a + (b - a) * (rule[0] + 1) / 2 for a, b in pairwise(cuts)]
    return np.concatenate(times), np.outer(np.diff(cuts) / 2, rule[1]).ravel()


def trapezoid(count):
    def rule(_, start, end):
        return np.linspace(start, end, count + 1), np.r_[0.5, [1] * (count - 1), 0.5] * (
            end - start
        ) / count

    return rule


def rectangles(count):
    return lambda _, a, b: (np.linspace(a, b, count + 1)[:-1], np.full(count, (b - a) / count))


def panels(count, order):
    rule = np.polynomial.legendre.leggauss(order)
    return lambda _, start, end: gauss(np.linspace(start, end, count + 1), rule)


@dataclass(frozen=True)
class Patient:
    """Everything is affine in b, and held as rows of (constant, gradient)."""

    model: Model
    cohort: Cohort
    landmark: float
    visits_until: float
    event: int = 0

    def marker(self, name, kind, times):
        copies = self.model.effect_count + 1
        covariates = {n: np.repeat(c, copies, axis=0) for n, c in self.cohort.covariates.items()}
        many = replace(self.cohort, ids=np.arange(copies), covariates=covariates)
        found = engine_of(self.model).trajectories(many, np.eye(copies)[:, 1:], times)
        layer = found.integral if kind in ("cumulative", "average") else getattr(found, kind)
        at = [marker.name for marker in self.model.markers].index(name)
        values = layer.value[:, at].T
        if kind == "average":
            later = times[:, None] > 0
            values = np.where(later, values, found.value.value[:, at].T)
            values /= np.where(later, times[:, None], 1)
        return np.column_stack([values[:, 0], values[:, 1:] - values[:, :1]])

    def measured(self, name):
        visits = self.cohort.visits[name]
        known = visits.time <= self.visits_until
        return visits.time[known], visits.value[known]

    @cached_property
    def last_visit(self):
        return max(self.measured(marker.name)[0].max(initial=0) for marker in self.model.markers)

    @cached_property
    def history(self):
        """Return the mean of b and a root of its covariance, given the Gaussian markers."""
        precision = np.linalg.inv(self.model.random_covariance)
        pull = np.zeros(len(precision))
        for marker in filter(lambda marker: marker.sigma, self.model.markers):
            times, values = self.measured(marker.name)
            design = self.marker(marker.name, "value", times) / marker.sigma
            precision += design[:, 1:].T @ design[:, 1:]
            pull += design[:, 1:].T @ (values / marker.sigma - design[:, 0])
        covariance = np.linalg.inv(precision)
        return covariance @ pull, np.linalg.cholesky(covariance)

    @cached_property
    def counted(self):
        """Return the family, the rows and the values of each binary or count marker."""
        markers = [marker for marker in self.model.markers if not marker.sigma]
        return [
            (marker.family, self.marker(marker.name, "value", times), values)
            for marker in markers
            for times, values in [self.measured(marker.name)]
        ]

    def log_likelihood(self, z):
        (mean, root), total = self.history, 0
        for family, rows, values in self.counted:
            m = rows[:, 0] + (mean + z @ root.T) @ rows[:, 1:].T
            terms = (
                values * m - np.exp(m) if family == "poisson" else log_expit((2 * values - 1) * m)
            )
            total += terms.sum(axis=-1)
        return total

    def linear(self, coefficients):
        return sum(
            value * np.prod([self.cohort.covariates[n][0, at] for n, at in column.covariates])
            for column, value in self.model.weighted_columns(coefficients)
        )

    def log_hazard(self, event, times, scale=1.0, swap=None, carried=False):
        rows = np.zeros((len(times), 1 + self.model.effect_count))
        rows[:, 0] = log_baseline(event.baseline, times) + self.linear(event.coefficients)
        for link in event.associations:
            alpha = scale * self.linear({link.by: link.alpha})
            kind = (swap or {}).get(link.type, link.type)
            at = (times - link.lag).clip(0)
            if carried:
                last = self.measured(link.marker)[1][-1]
                rows[:, 0] += alpha * last * {"slope": 0, "cumulative": at}.get(kind, 1)
            else:
                rows += alpha * self.marker(link.marker, kind, at)
        return rows

    def hazard(self, event, times, **slips):
        """Return the hazard at these times as a function of standard normal points."""
        rows, (mean, root) = self.log_hazard(event, times, **slips), self.history
        level, gradient = rows[:, 0] + rows[:, 1:] @ mean, rows[:, 1:] @ root
        return lambda z: np.exp((level + z @ gradient.T).clip(max=200))

    def cumulative(self, start, end, rule=fine, **slips):
        """Return H(start, end) of all events, likewise."""
        times, weights = rule(self.model, start, max(start, end))
        hazards = [self.hazard(event, times, **slips) for event in self.model.events]
        return lambda z: sum(hazard(z) for hazard in hazards) @ weights

    def incidence(self, z, end, frozen=False, **slips):
        """Step through time, sharing each step's events in proportion to the hazards."""
        cuts = np.linspace(self.landmark, max(self.landmark, end), STEPS + 1)
        times = np.full(STEPS, cuts[0]) if frozen else (cuts[1:] + cuts[:-1]) / 2
        hazards = [self.hazard(event, times, **slips)(z) for event in self.model.events]
        steps = sum(hazards) * np.diff(cuts)
        failing = np.exp(steps - steps.cumsum(axis=-1)) * -np.expm1(-steps)
        return (failing * hazards[self.event] / sum(hazards)).sum(axis=-1)

    def mode(self, past):
        start = np.zeros(self.model.effect_count)
        return minimize(lambda z: z @ z / 2 + past(z) - self.log_likelihood(z), start, tol=1e-9).x

    def weighted(self, past, points=normal_grid):
        """Return points around the survivors' mode, and their weights."""
        offsets, weights = points(self.model.effect_count)
        centre = self.mode(past)
        logs = np.log(weights) - offsets @ centre - past(centre + offsets)
        logs += self.log_likelihood(centre + offsets)
        weights = np.exp(logs - logs.max())
        return centre + offsets, weights / weights.sum()

    def risks_at(self, z, horizons, **slips):
        if len(self.model.events) > 1:
            return np.array([self.incidence(z, self.landmark + h, **slips) for h in horizons])
        windows = (self.cumulative(self.landmark, self.landmark + h, **slips) for h in horizons)
        return np.array([-np.expm1(-window(z)) for window in windows])

    def past(self, factor=1.0, **slips):
        cumulative = self.cumulative(0.0, self.landmark, **slips)
        return lambda z: factor * cumulative(z)

    def risks(self, horizons, past=None, **slips):
        z, weights = self.weighted(past or self.past(**slips))
        return self.risks_at(z, horizons, **slips) @ weights


def at_mean(one, horizons, updated=1):
    z, weights = one.weighted(one.past(updated))
    return one.risks_at(weights @ z, horizons)


def median(one, horizons):
    """Quasi-random points, with their most even coordinate along the steepest rise of the risk."""
    past, size = one.past(), one.model.effect_count
    points, equal = normal_points(size)
    medians = []
    for horizon in horizons:
        window = one.cumulative(one.landmark, one.landmark + horizon)
        rise = approx_fprime(one.mode(past), window, 1e-6)
        axes = np.linalg.qr(np.column_stack([rise, np.eye(size)]))[0]
        z, weights = one.weighted(past, lambda _, axes=axes: (points @ axes.T, equal))
        order = np.argsort(risks := one.risks_at(z, [horizon])[0])
        medians.append(np.interp(0.5, np.cumsum(weights[order]) - weights[order] / 2, risks[order]))
    return medians


def undivided(one, horizons):
    z, weights = one.weighted(one.past(0))
    return one.risks_at(z, horizons) @ (weights * np.exp(-one.past()(z)))


def frozen(one, horizons):
    z, weights = one.weighted(one.past())
    slip = {"frozen": True} if len(one.model.events) > 1 else {"rule": rectangles(1)}
    return one.risks_at(z, horizons, **slip) @ weights


def from_last_visit(one, horizons):
    return replace(one, landmark=one.last_visit).risks(horizons + one.landmark - one.last_visit)


def alone(one):
    event = one.model.events[one.event]
    return replace(one, model=one.model.model_copy(update={"events": (event,)}), event=0)


WRONG = {
    "plug_in_mean": at_mean,
    "plug_in_mode": lambda one, h: one.risks_at(one.mode(one.past()), h),
    "median_risk": median,
    "no_landmark_update": lambda one, h: one.risks(h, one.past(0)),
    "unconditional_risk": undivided,
    "survival_for_risk": lambda one, h: 1 - one.risks(h),
    "value_for_slope": lambda one, h: one.risks(h, swap={"slope": "value"}),
    "cumulative_for_average": lambda one, h: one.risks(h, swap={"average": "cumulative"}),
    "average_for_cumulative": lambda one, h: one.risks(h, swap={"cumulative": "average"}),
    "frozen_hazard": frozen,
    "last_value_carried_forward": lambda one, h: one.risks(h, carried=True),
    "horizon_as_time": lambda one, h: one.risks(h - one.landmark),
    "landmark_at_last_visit": from_last_visit,
    "future_visits": lambda one, h: replace(one, visits_until=np.inf).risks(h),
    "landmark_update_wrong_hazard": lambda one, h: one.risks(h, one.past(4.0, scale=0.7)),
    "coarse_time_grid": lambda one, h: one.risks(h, rule=trapezoid(3)),
    "competing_events_ignored": lambda one, h: alone(one).risks(h),
}


def each_patient(model, patients, landmark):
    model = load_model(model)
    everyone = read_patients(model, patients, np.inf)
    return [
        Patient(model, everyone.part(at, at + 1), landmark, landmark, event)
        for at in range(len(everyone))
        for event in range(len(model.events))
    ]


def results(answer, model, patients, landmarks=(5,), horizons=(1, 2, 5)):
    rows = [
        (one.cohort.ids[0], one.model.events[one.event].name, landmark, horizon, float(risk))
        for landmark in landmarks
        for one in each_patient(model, patients, landmark)
        for horizon, risk in zip(horizons, answer(one, np.array(horizons, float)), strict=True)
    ]
    return pd.DataFrame(rows, columns=["id", "event", "landmark", "horizon", "risk"])
