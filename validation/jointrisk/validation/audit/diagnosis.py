"""Which known mistakes explain a discrepancy, best first."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import log

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.validation.audit.candidates import candidates
from jointrisk.validation.audit.decoys import Decoy, best_decoy
from jointrisk.validation.audit.records import Diagnosis
from jointrisk.validation.audit.sample import Sample
from jointrisk.validation.mistakes import Mistake, Variant
from jointrisk.validation.wording import counted

_MOST_LEFT_AS_NOISE, _MOST_LEFT_AS_ROUNDING = 0.6, 0.8
"""Shares of the discrepancy, for a mistake against which the results would not fail."""
_MOST_ERRORS_IF_FITTED = 1.5
"""In standard errors. A fit brings many an unrelated fault within the verdict's wide limits."""
_CASES_FOR_EACH_FITTED, _MOST_LEFT_IF_OVERFITTED = 3, 1e-3
_MOST_RELATIVE_MISFIT = 0.5
"""Risks that are all far too low are not explained by a mistake that makes them 0."""
_COINCIDENCES = 200
"""Roughly the number of variants, over the accepted chance that one fits by accident."""
_EXACT = 2e-4
"""Smaller shares differ by the errors of the integrals."""
_SAME, _TIE = 0.1, 3.0
"""Differences of scores within which the order means nothing, and little."""
_RULED_OUT = 3.0
"""A mistake that leaves this many times as much as the best is not listed."""


@dataclass(frozen=True)
class Fit:
    mistake: Mistake
    variant: Variant
    risks: Floats
    share_left: float
    within_noise: bool
    score: float


def diagnose(sample: Sample) -> tuple[tuple[Diagnosis, ...], Decoy | None]:
    """Return the mistakes that explain the results, and the best slip without a name, if sought."""
    applicable = list(candidates(sample))
    fits = [fit for each in applicable for fit in _explaining(sample, each, each.variants)]
    decoy = None
    # Nothing can do better than a listed variant that is exact.
    if not any(fit.share_left <= _EXACT for fit in fits):
        for mistake in applicable:
            if mistake.search:
                found = tuple(mistake.search(sample.question, sample.target))
                fits += _explaining(sample, mistake, found)
        decoy = best_decoy(sample)
        bar = _score(sample, decoy.share_left, fitted=1, chosen_from=1)
        fits = [fit for fit in fits if fit.score < bar or fit.share_left <= _EXACT]
    # Of equally good fits, a mistake's typical form comes before another's rarer one.
    equal = min((fit.score for fit in fits), default=0.0) + _SAME
    fits.sort(key=lambda fit: (max(fit.score, equal), fit.variant != fit.mistake.variants[0]))
    best_of_each = {fit.mistake.name: fit for fit in reversed(fits)}
    ranked = [fit for fit in fits if best_of_each[fit.mistake.name] is fit]
    return tuple(_described(sample, ranked)), decoy


def _score(sample: Sample, share_left: float, fitted: int, chosen_from: int) -> float:
    """Like an information criterion: lower is better, and tuning has a price."""
    pieces = sample.pieces_of_evidence
    price = fitted * (2 + log(pieces)) + 2 * log(chosen_from)
    return 2 * pieces * log(max(share_left, _EXACT)) + price


def _explaining(sample: Sample, mistake: Mistake, variants: tuple[Variant, ...]) -> Iterator[Fit]:
    simulated = sample.found.criteria.monte_carlo
    most_if_quiet = _MOST_LEFT_AS_NOISE if simulated else _MOST_LEFT_AS_ROUNDING
    for variant in variants:
        risks = variant.risks(sample.question)
        share = sample.share_left(risks)
        if not share <= most_if_quiet:
            continue
        quiet = sample.within_noise(risks)
        most = most_if_quiet if quiet else _most_left(sample, variant)
        if variant.fitted and sample.against(risks).joint_distance > _MOST_ERRORS_IF_FITTED:
            most = min(most, variant.most_left)
        by_chance = _COINCIDENCES * variant.chosen_from * sample.chance_of(risks, variant.fitted)
        near = sample.typical_relative_misfit(risks) <= _MOST_RELATIVE_MISFIT
        if share <= most and by_chance <= 1 and near:
            score = _score(sample, share, variant.fitted, variant.chosen_from)
            yield Fit(mistake, variant, risks, share, quiet, score)


def _most_left(sample: Sample, variant: Variant) -> float:
    overfitted = len(sample.question.cohort) < _CASES_FOR_EACH_FITTED * variant.fitted
    return _MOST_LEFT_IF_OVERFITTED if overfitted else variant.most_left


def _described(sample: Sample, ranked: list[Fit]) -> Iterator[Diagnosis]:
    rank, leader = 0, -np.inf
    for fit in ranked:
        if fit.share_left > _RULED_OUT * max(ranked[0].share_left, _EXACT):
            continue
        if fit.score > leader + _TIE:
            rank, leader = rank + 1, fit.score
        found = sample.found
        left = float(np.abs(sample.flat(fit.risks) - found.risk).max())
        evidence = (
            f"On {counted(len(found.risk), 'row')}, the results are up to "
            f"{found.distance.max():.2g} from the right risks and up to {left:.2g} from this "
            f"mistake's. {_remainder(fit, approximate=sample.own_model is not None)}"
        )
        mistake, label = fit.mistake, fit.variant.label
        yield Diagnosis(
            mistake.name, rank, mistake.description, label, fit.share_left, left, evidence
        )


def _remainder(fit: Fit, *, approximate: bool) -> str:
    if fit.share_left <= _EXACT:
        return "It accounts for the whole discrepancy."
    other = "which may be the approximation's" if approximate else "which has another cause"
    cause = "which noise or rounding can explain" if fit.within_noise else other
    return f"It leaves {100 * fit.share_left:.2g}% of the discrepancy, {cause}."
