"""Plain slips without a name. A known mistake is named only if it fits better than these do.

Under noise, one of thousands of quadrature rules will imitate a wrong coefficient well enough.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
from scipy.optimize import minimize_scalar

from jointrisk.cohort import Floats
from jointrisk.validation.audit.sample import Sample
from jointrisk.validation.mistakes.masses import Masses
from jointrisk.validation.mistakes.subjects import Subject

_NUDGE = 0.02


@dataclass(frozen=True)
class Decoy:
    cause: str
    share_left: float


def _with_terms(
    one: Subject, scale: Floats | float = 1.0, level: Floats | float = 0.0, delay: float = 0.0
) -> Floats:
    """The scale of the markers' terms and the log of the level may differ between events."""

    def masses(start: float, length: float) -> Masses:
        times, weights = one.fine(start, length)
        of_markers = one.smooth((times - delay).clip(0))[:, :, 1:].sum(axis=2)
        log_hazard = one.terms(times)[:, :, 0] + np.reshape(scale, (-1, 1)) * of_markers
        log_hazard[..., 0] += level
        return Masses.of(weights, log_hazard)

    ahead = [masses(one.landmark, horizon) for horizon in one.horizons]
    return one.risk_given(masses(0.0, one.landmark), ahead)


def _step(one: Subject) -> float:
    return _NUDGE * float(one.horizons.max())


_SLIPS: Mapping[str, Callable[[Subject], Floats]] = {
    "a wrong level of the hazard": partial(_with_terms, level=_NUDGE),
    "wrong alphas": partial(_with_terms, scale=1 + _NUDGE),
    "a wrong lag": lambda one: _with_terms(one, delay=_step(one)),
    "a shifted landmark": lambda one: replace(
        one, landmark=max(one.landmark - _step(one), 0.0) or one.landmark + _step(one)
    ).right(),
    "horizons of a wrong length": lambda one: replace(
        one, horizons=one.horizons * (1 - _NUDGE)
    ).right(),
}


def best_decoy(sample: Sample) -> Decoy:
    return min(_decoys(sample), key=lambda decoy: decoy.share_left)


def _decoys(sample: Sample) -> Iterator[Decoy]:
    """Fit the size of each slip, taking its effect on log(-log(1 - risk)) to be proportional."""

    def share_left(risks: Floats) -> float:
        return sample.share_left(sample.averaged(risks))

    def least(risks: Callable[[float], Floats]) -> float:
        found = minimize_scalar(lambda size: share_left(risks(size)), bracket=(0.0, 0.1))  # type: ignore[arg-type]
        return float(np.fmin(found.fun, 1))

    def along(nudged: Floats) -> float:
        change = np.nan_to_num(np.log(np.log1p(-nudged) / base), posinf=0, neginf=0) / _NUDGE
        return least(lambda size: -np.expm1(np.log1p(-right) * np.exp(size * change)))

    question = sample.question
    right, base = question.right.clip(0, 1), np.log1p(-question.each(Subject.right))
    yield Decoy("a factor on the risks", least(lambda size: right * np.exp(size)))
    for cause, slip in _SLIPS.items():
        yield Decoy(cause, along(question.each(slip)))
    events = [event.name for event in question.model.events]
    if len(events) == 1:
        return
    of_any = np.broadcast_to(right.sum(axis=1, keepdims=True), right.shape)
    yield Decoy("reporting the risk of any event for each", share_left(of_any))
    for name, nudge in zip(events, _NUDGE * np.eye(len(events)), strict=True):
        level, alphas = partial(_with_terms, level=nudge), partial(_with_terms, scale=1 + nudge)
        yield Decoy(f"a wrong level of the hazard of {name}", along(question.each(level)))
        yield Decoy(f"wrong alphas for {name}", along(question.each(alphas)))
    for first, second in combinations(range(len(events)), 2):
        exchanged = right.copy()
        exchanged[:, [first, second]] = right[:, [second, first]]
        cause = f"exchanging the names {events[first]} and {events[second]}"
        yield Decoy(cause, share_left(exchanged))
