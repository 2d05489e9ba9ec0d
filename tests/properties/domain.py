"""The domain of docs/accuracy.md, in which the numeric engine must reach a tolerance of 1e-12."""

from dataclasses import dataclass, replace

import numpy as np

import jointrisk
from tests.properties.layers import ask

_TIMES = 48


@dataclass(frozen=True)
class Difficulty:
    rank: int
    wide: bool = False
    """Whether events compete, or a binary or count marker is measured."""
    spread: float = np.inf
    """The largest SD of a log hazard or a count's predictor, given the Gaussian markers."""
    size: float = np.inf
    """The largest sum of the absolute values of a log hazard's parts."""
    past_hazard: float = np.inf
    """H(0, s) at the mean of b given the history."""
    point_hazard: float = np.inf
    """The largest H(0, s) among the weighted points."""
    signal: float = np.inf
    """The greatest length over sigma of the measurements, their fixed parts or their prior SDs."""
    tension: float = np.inf
    """The length of the residuals over sigma, times that of the prior SDs over sigma."""
    counts: float = 0
    """The sum of the counts, with at least 1 for each count or binary value."""
    rival_hazard: float = 0
    """Where events compete, the largest H(0, s + horizon) at the mean of b or a weighted point."""

    @property
    def inside(self):
        return (
            self.rank <= (2 if self.wide else 4)
            and self.spread <= (8 if self.rank <= 2 else 2.5)
            and self.size <= 120
            and self.past_hazard <= 100
            and self.signal <= 300
            and self.tension <= 1000
            and self.counts <= 1000
            and self.rival_hazard <= 10
        )


def difficulty(scenario):
    """Measure it with the pointwise layers and the posterior given the history."""
    q, model = scenario.model.effect_count, scenario.model
    times = scenario.end * np.append(1e-3, np.arange(1, _TIMES + 1) / _TIMES)
    visits = [visit for visit in scenario.visits if visit[0] <= scenario.landmark]
    sigmas = np.array([model.marker(name).sigma or np.nan for _, name, _ in visits])
    measured, gaussian = np.array([value for _, _, value in visits]), ~np.isnan(sigmas)
    competing = len(model.events) > 1
    wide = bool(competing or not gaussian.all())

    def values(function, of=scenario, **arguments):
        return ask(of, function, arguments).value.to_numpy()

    def layer(name, b, at=times):
        return values(jointrisk.layers, effects=b, times=at, quantities=name)

    def at_visits(b):
        every = layer("m", b, [0, *(time for time, _, _ in visits)]).reshape(len(model.markers), -1)
        names = [marker.name for marker in model.markers]
        return np.array([every[names.index(v[1]), 1 + at] for at, v in enumerate(visits)])

    def length(terms):
        return float(np.linalg.norm((terms / sigmas)[..., gaussian]))

    def given_history(of):
        return values(jointrisk.posterior, of, landmark=scenario.landmark, given="history")

    history = given_history(scenario)
    mean = history[:q]
    if not gaussian.all():
        kept = [visit for visit, keep in zip(visits, gaussian, strict=True) if keep]
        history = given_history(replace(scenario, visits=kept))
    if not np.isfinite([*mean, *history]).all():
        return Difficulty(q, wide)
    steps = _steps(history[2 * q :].reshape(q, q))
    effects = [mean, *(point[1:] for point in scenario.points)]
    with np.errstate(all="ignore"):
        fixed = at_visits(0 * mean)
        slopes = np.log(
            [values(jointrisk.hazard_ratio, effects=b, versus=0 * b, times=times) for b in steps]
        )
        if not gaussian.all():
            slopes = np.hstack([slopes, [(at_visits(b) - fixed)[~gaussian] for b in steps]])
        baseline, hazards = np.log(layer("h0", mean)), np.log([layer("h", b) for b in effects])
        parts = np.where(np.isneginf(baseline), 0, np.abs(baseline) + np.abs(hazards - baseline))
        ends = [scenario.landmark, scenario.end]
        past, whole = np.array([layer("H", b, ends).reshape(-1, 2).sum(0) for b in effects]).T
    if not np.isfinite(slopes).all():
        return Difficulty(q, wide)
    prior = [at_visits(b) - fixed for b in _steps(np.array(model.random_covariance))]
    prior_length = length(np.reshape(prior, (q, len(visits))))
    return Difficulty(
        rank=int(np.linalg.matrix_rank(slopes, tol=1e-7)),
        wide=wide,
        spread=float(np.linalg.norm(slopes, axis=0).max()),
        size=float(parts.max()),
        past_hazard=float(past[0]),
        point_hazard=float(past[1:].max()),
        signal=max(length(measured), length(fixed), prior_length),
        tension=length(measured - at_visits(mean)) * prior_length,
        counts=float(np.maximum(measured[~gaussian], 1).sum()),
        rival_hazard=float(whole.max()) if competing else 0,
    )


def _steps(covariance):
    """Return rows whose outer products sum to the covariance."""
    sd = np.sqrt(np.diag(covariance))
    scale = np.where(sd > 0, sd, 1)
    variances, axes = np.linalg.eigh(covariance / scale / scale[:, None])
    return (sd[:, None] * axes * np.sqrt(variances.clip(0))).T
