"""The domain of docs/accuracy.md, in which the numeric engine must reach a tolerance of 1e-12."""

from dataclasses import dataclass

import numpy as np

import jointrisk
from tests.properties.layers import ask

_TIMES = 48


@dataclass(frozen=True)
class Difficulty:
    rank: int
    spread: float
    """The largest SD of the log hazard given the history, up to the last horizon."""
    size: float
    """The largest sum of the absolute values of the log hazard's parts."""
    past_hazard: float
    """H(0, s) at the mean of b given the history."""
    point_hazard: float
    """The largest H(0, s) among the weighted points."""
    signal: float
    """The root of the sum of the squared measurements over sigma."""

    @property
    def inside(self):
        return (
            self.rank <= 4
            and self.spread <= (8 if self.rank <= 2 else 2.5)
            and self.size <= 120
            and self.past_hazard <= 1000
            and self.signal <= 300
        )


def difficulty(scenario):
    """Measure it with the pointwise layers and the Gaussian posterior alone."""
    q, model = scenario.model.effect_count, scenario.model
    times = scenario.end * np.append(1e-3, np.arange(1, _TIMES + 1) / _TIMES)

    def values(function, **arguments):
        return ask(scenario, function, arguments).value.to_numpy()

    history = values(jointrisk.posterior, landmark=scenario.landmark, given="history")
    mean, covariance = history[:q], history[2 * q :].reshape(q, q)
    variances, axes = np.linalg.eigh(_balanced(covariance))
    steps = (np.sqrt(np.diag(covariance))[:, None] * axes * np.sqrt(variances.clip(0))).T
    effects = [mean, *(point[1:] for point in scenario.points)]

    def layer(name, b, at=times):
        return values(jointrisk.layers, effects=b, times=at, quantities=name)

    with np.errstate(all="ignore"):
        slopes = np.log(
            [values(jointrisk.hazard_ratio, effects=b, versus=0 * b, times=times) for b in steps]
        )
        baseline, hazards = np.log(layer("h0", mean)), np.log([layer("h", b) for b in effects])
        parts = np.where(np.isneginf(baseline), 0, np.abs(baseline) + np.abs(hazards - baseline))
    if not np.isfinite(slopes).all():
        return Difficulty(q, np.inf, np.inf, np.inf, np.inf, np.inf)
    past, *at_points = (layer("H", b, scenario.landmark).item() for b in effects)
    signals = [value / model.marker(name).sigma for _, name, value in scenario.visits]
    return Difficulty(
        rank=int(np.linalg.matrix_rank(slopes, tol=1e-7)),
        spread=float(np.linalg.norm(slopes, axis=0).max()),
        size=float(parts.max()),
        past_hazard=float(past),
        point_hazard=float(np.max(at_points)),
        signal=float(np.linalg.norm(signals)),
    )


def _balanced(covariance):
    sd = np.sqrt(np.diag(covariance))
    sd = np.where(sd > 0, sd, 1)
    return covariance / sd / sd[:, None]
