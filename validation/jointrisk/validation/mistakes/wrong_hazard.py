"""Weights updated with another hazard than the one that gives the risk.

That hazard has a level for each event, and a scale for each alpha. Both are fitted to the results.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from scipy.optimize import least_squares

from jointrisk.cohort import Floats
from jointrisk.validation.mistakes.masses import Masses
from jointrisk.validation.mistakes.question import Question
from jointrisk.validation.mistakes.subjects import Subject, single_alphas
from jointrisk.validation.mistakes.unit import Mistake, Target, Variant, for_each

_STARTS = ((0.0, 1.0), (3.0, 1.0), (1.0, 2.5), (2.0, 0.3))
"""The log of the level among typical patients, and every scale."""
_MOST_LEVEL, _MOST_SCALE = 25.0, 50.0
_ROUGH, _FINE = 1e-3, 1e-7
_FIRST_PATIENTS = 8
_PROMISING = 0.6
"""The share of the discrepancy that a rough fit may leave and still be finished."""
_NUDGE = 1e-6


def _past(one: Subject, levels: Floats, scales: Floats) -> Masses:
    """Take the log of each event's level, and the scales as (event, term)."""
    times, weights = one.fine(0.0, one.landmark)
    log_hazard = (scales[..., None] * one.terms(times)).sum(axis=2)
    log_hazard[..., 0] += levels
    return Masses.of(weights, log_hazard)


class _Fit:
    """The parameters are the logs of the levels at typical values of the terms, then the scales."""

    def __init__(self, question: Question, target: Target) -> None:
        self.subjects, self.target, self.events = question.subjects, target, question.model.events
        self.alphas = [list(single_alphas(event)) for event in self.events]
        self.typical = np.nanmedian(
            [one.terms(np.array([0.75 * one.landmark]))[0, ..., 0] for one in self.subjects], axis=0
        )
        terms = np.arange(self.typical.shape[1])
        self.scaled = np.array([(terms > 0) & (terms <= len(own)) for own in self.alphas])

    def parameters(self, level: float, scale: float) -> Floats:
        return np.repeat([level, scale], [len(self.events), self.scaled.sum()])

    def hazard(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Return the arguments of `_past`."""
        scales = np.ones(self.scaled.shape)
        levels, scales[self.scaled] = np.split(parameters, [len(self.events)])
        return levels - np.where(self.scaled, (scales - 1) * self.typical, 0).sum(axis=1), scales

    def described(self, parameters: Floats) -> Iterator[str]:
        each = zip(self.events, self.alphas, *self.hazard(parameters), strict=True)
        for event, alphas, level, scales in each:
            # A hazard that is the same for every b leaves the weights alone.
            if alphas:
                whose = f"for {event.name}, " * (len(self.events) > 1)
                yield f"{whose}the baseline times {np.exp(level):.3g}" + "".join(
                    f", the {alpha.type} alpha of {alpha.marker} times {scale:.3g}"
                    for alpha, scale in zip(alphas, scales[1:], strict=False)
                )

    def solved(
        self, start: Floats, subjects: Sequence[Subject], tolerance: float
    ) -> tuple[float, Floats]:
        """Return the length of the residuals, and the parameters."""
        nudges = _NUDGE * np.eye(1 + len(start), len(start), -1)

        @lru_cache(maxsize=1)
        def residuals(*parameters: float) -> Floats:
            """At the parameters and at each nudge, on one grid so that differences are smooth."""
            risks = [self._risks(one, parameters + nudges, tolerance) for one in subjects]
            return np.array([self.target.residuals(each) for each in np.stack(risks, axis=1)])

        limits = self.parameters(_MOST_LEVEL, _MOST_SCALE)
        found = least_squares(  # type: ignore[operator, unused-ignore]
            lambda x: residuals(*x)[0],
            start,
            lambda x: (residuals(*x)[1:] - residuals(*x)[0]).T / _NUDGE,
            bounds=(-limits, limits),
            ftol=1e-3,
            xtol=tolerance,
            gtol=None,
            max_nfev=25,
        )
        return float(np.linalg.norm(found.fun)), found.x

    def _risks(self, one: Subject, settings: Floats, tolerance: float) -> Floats:
        pasts = [_past(one, *self.hazard(each)) for each in settings]
        grid = one.grid(pasts[0], one.ahead, tolerance)
        weights = grid.weights_after(np.array([grid.total(past) for past in pasts]))
        return np.tensordot(weights, grid.risks_at_nodes(one.ahead), ((1, 2), (2, 3)))


def _search(question: Question, target: Target) -> Iterator[Variant]:
    fit = _Fit(question, target)
    starts = [fit.parameters(level, scale) for level, scale in _STARTS]
    few = question.subjects[: _FIRST_PATIENTS + len(starts[0]) - 1]
    misfit, best = min((fit.solved(start, few, _ROUGH) for start in starts), key=lambda x: x[0])
    if misfit < _PROMISING * np.linalg.norm(target.residuals(question.right[: len(few)])):
        _, best = fit.solved(best, question.subjects, _FINE)
    yield Variant(
        "; ".join(fit.described(best)),
        lambda asked: asked.each(lambda one: one.risk_given(_past(one, *fit.hazard(best)))),
        fitted=len(best),
        most_left=0.2,
    )


LANDMARK_UPDATE_WRONG_HAZARD = Mistake(
    "landmark_update_wrong_hazard",
    "It reweights b for survival with a hazard of another level or association strength than the "
    "one that gives the risk.",
    (for_each("the baseline times 10", lambda one: one.risk_given(one.past.times(10))),),
    applies=lambda question: bool(
        question.cohort.landmark.any() and any(any(each.alpha) for each in question.associations)
    ),
    search=_search,
)
