"""Which known mistakes explain a discrepancy, best first."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import log

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.validation.audit.records import Diagnosis
from jointrisk.validation.audit.sample import Sample
from jointrisk.validation.audit.wording import counted
from jointrisk.validation.mistakes import MISTAKES, Mistake, Variant

_MOST_LEFT_AS_NOISE = 0.5
_MOST_RELATIVE_MISFIT = 0.5
"""Risks that are all far too low are not explained by a mistake that makes them 0."""
_COINCIDENCES = 200
"""Roughly the number of variants, over the accepted chance that one fits by accident."""
_EXACT = 2e-4
"""Smaller shares differ by the errors of the integrals."""
_TIE, _RULED_OUT = 2.0, 3.0
"""A difference of scores, and a ratio of shares."""


@dataclass(frozen=True)
class Fit:
    mistake: Mistake
    variant: Variant
    risks: Floats
    share_left: float
    within_noise: bool
    score: float
    """Like an information criterion: lower is better, and tuning has a price."""


def diagnose(sample: Sample) -> tuple[Diagnosis, ...]:
    applicable = [mistake for mistake in MISTAKES.values() if mistake.applies(sample.question)]
    fits = [fit for each in applicable for fit in _explaining(sample, each, each.variants)]
    # No search can do better than a listed variant that is exact.
    if not any(fit.share_left <= _EXACT for fit in fits):
        for mistake in applicable:
            if mistake.search:
                found = tuple(mistake.search(sample.question, sample.target))
                fits += _explaining(sample, mistake, found)
    # Of equally good fits, a mistake's typical form comes before another's rarer one.
    fits.sort(key=lambda fit: (round(fit.score, 3), fit.variant != fit.mistake.variants[0]))
    best_of_each = {fit.mistake.name: fit for fit in reversed(fits)}
    ranked = [fit for fit in fits if best_of_each[fit.mistake.name] is fit]
    return tuple(_described(sample, ranked))


def _explaining(sample: Sample, mistake: Mistake, variants: tuple[Variant, ...]) -> Iterator[Fit]:
    for variant in variants:
        risks = variant.risks(sample.question)[:, 0]
        share, pieces = sample.share_left(risks), sample.pieces_of_evidence
        if not share <= _MOST_LEFT_AS_NOISE:
            continue
        quiet = sample.within_noise(risks)
        most = _MOST_LEFT_AS_NOISE if quiet else variant.most_left
        by_chance = _COINCIDENCES * variant.chosen_from * sample.chance_of(risks, variant.fitted)
        near = sample.typical_relative_misfit(risks) <= _MOST_RELATIVE_MISFIT
        if share <= most and by_chance <= 1 and near:
            price = variant.fitted * (2 + log(pieces)) + 2 * log(variant.chosen_from)
            score = 2 * pieces * log(max(share, _EXACT)) + price
            yield Fit(mistake, variant, risks, share, quiet, score)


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
            f"mistake's. {_remainder(fit)}"
        )
        complete = fit.within_noise or fit.share_left <= _EXACT
        mistake, label = fit.mistake, fit.variant.label
        yield Diagnosis(
            mistake.name, rank, mistake.description, label, fit.share_left, left, complete, evidence
        )


def _remainder(fit: Fit) -> str:
    if fit.share_left <= _EXACT:
        return "It accounts for the whole discrepancy."
    cause = "which noise or rounding can explain" if fit.within_noise else "which has another cause"
    return f"It leaves {100 * fit.share_left:.2g}% of the discrepancy, {cause}."
