"""The rows on which mistakes are tried, and the measure of how well one fits them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit, logit

from jointrisk.cohort import Floats, Indices
from jointrisk.model import Model
from jointrisk.validation.audit.asking import Asked
from jointrisk.validation.audit.comparison import Comparison
from jointrisk.validation.mistakes import Question, Target, Variant
from jointrisk.validation.mistakes.subjects import Subject

_MOST_CASES, _HORIZONS_OF_A_CASE = 24, 6
_IMPRECISION = 0.1
"""An implementation's smaller faults are taken to be about this share of its discrepancy."""
_MOST_GAIN, _TELLING, _FURTHER_ROW = 14.0, 1e-3, 0.7
"""A match counts to six digits, in cases with some discrepancy, and less in their further rows."""
_OWN_RTOL = 1e-3
"""A mistake that comes this near is within the noise, since a median is found no better."""


@dataclass(frozen=True, eq=False)
class _Several(Question):
    """Cases with horizons of their own. Asking each about everyone's would cost their square."""

    parts: Sequence[Question] = ()

    @cached_property
    def right(self) -> Floats:
        return np.concatenate([part.right for part in self.parts])

    @cached_property
    def subjects(self) -> Sequence[Subject]:
        return [one for part in self.parts for one in part.subjects]


def _question(asked: Asked, cases: list[Indices]) -> tuple[Question, tuple[Indices, ...]]:
    """Return the question, and where the rows of these cases lie in its answers."""
    own = [np.unique(asked.results.horizon[rows]) for rows in cases]
    whole = asked.question(cases, np.unique(np.concatenate(own)))
    case, event, horizon = asked.cells(cases, whole.horizons)
    if len(whole.horizons) == (most := max(map(len, own))):
        return whole, (case, event, horizon)
    pairs = list(zip(cases, own, strict=True))
    parts = [asked.question([rows], np.pad(h, (0, most - len(h)), "edge")) for rows, h in pairs]
    horizon = np.concatenate([asked.cells([rows], h)[2] for rows, h in pairs])
    several = _Several(whole.model, whole.cohort, whole.horizons, whole.all_visits, parts)
    return several, (case, event, horizon)


@dataclass(frozen=True)
class Sample:
    question: Question
    target: Target
    found: Comparison
    """Of these rows alone, in the order of `target.residuals`."""
    own_model: Model | None = None
    """With draws, `question` is about their mean, and this is the model as its file has it."""

    @classmethod
    def of(cls, asked: Asked, found: Comparison) -> Self:
        cases = _chosen(asked, found)
        rows = np.concatenate(cases)
        own = found[rows]
        question, cells = _question(asked, cases)
        reported, scale = np.full((2, *question.right.shape), np.nan)
        reported[cells], scale[cells] = own.risk, _scale(own)
        return cls(question, Target(reported, scale), own, asked.model if asked.draws else None)

    def risks(self, variant: Variant) -> Floats:
        """Return what a variant answers, as (case, event, horizon)."""
        parts = self.question.parts if isinstance(self.question, _Several) else [self.question]
        return np.concatenate([variant.risks(part) for part in parts])

    def flat(self, risks: Floats) -> Floats:
        """Pick from (case, event, horizon) the rows that were reported."""
        picked: Floats = risks[~np.isnan(self.target.reported)]
        return picked

    @cached_property
    def _right(self) -> Floats:
        """(case, event, horizon)"""
        right = self.target.reported.copy()
        right[~np.isnan(right)] = self.found.truth
        return right

    @cached_property
    def _shift(self) -> Floats:
        """What averaging over the draws does to the log odds of the right risks."""
        shift: Floats = logit(self._right) - logit(self.question.right)
        return np.nan_to_num(shift, posinf=0, neginf=0)

    def averaged(self, risks: Floats, sign: int = 1) -> Floats:
        """Take it that averaging over the draws moves a mistake's risks as it does the right."""
        if self.own_model is None:
            return risks
        return np.where((risks > 0) & (risks < 1), expit(logit(risks) + sign * self._shift), risks)

    @property
    def unaveraged_target(self) -> Target:
        """What a search among answers to `question` aims at."""
        return replace(self.target, reported=self.averaged(self.target.reported, -1))

    def share_left(self, risks: Floats) -> float:
        left, whole = (self.target.residuals(each) for each in (risks, self._right))
        return float(np.linalg.norm(left) / np.linalg.norm(whole))

    @cached_property
    def pieces_of_evidence(self) -> float:
        """The cases that share in the discrepancy, and half as much for their further rows."""
        scaled = np.abs(self._right - self.target.reported) / self.target.scale
        scaled = np.nan_to_num(scaled).clip(max=1e9)
        cases, rows = (
            sizes.sum() ** 2 / (sizes**2).sum() for sizes in (scaled.max(axis=(1, 2)), scaled)
        )
        return float(cases + min(rows / cases - 1, 2) / 2)

    def chance_of(self, risks: Floats, fitted: int) -> float:
        """Roughly, of an unrelated mistake coming this near in every case."""
        left, whole = (
            np.fmax.reduce(np.abs(each - self.target.reported) / self.target.scale, axis=(1, 2))
            for each in (risks, self._right)
        )
        gains = np.log(whole / left).clip(-_MOST_GAIN, _MOST_GAIN)
        rows = (~np.isnan(self.target.reported)).sum(axis=(1, 2))
        gains = np.where(whole > _TELLING * whole.max(), gains, 0)
        pieces = 1 + _FURTHER_ROW * np.minimum(rows - 1, 3)
        return float(np.exp(fitted * gains.max() - pieces @ gains))

    def within_noise(self, risks: Floats) -> bool:
        """Whether the results would escape failing if these risks were the right ones."""
        return not self.against(risks).discrepant

    def against(self, risks: Floats) -> Comparison:
        """Compare the results with these risks in the place of the right ones."""
        criteria = replace(self.found.criteria, rtol=0.0)
        size = np.abs(self.found.risk - self.found.truth)
        return replace(
            self.found, criteria=criteria, truth=self.flat(risks), error=_OWN_RTOL * size
        )

    def typical_relative_misfit(self, risks: Floats) -> float:
        """Beyond noise, and against the nearer of 0 and 1."""
        found, wrong = self.found, self.flat(risks)
        off = (np.abs(wrong - found.risk) - found.allowed).clip(0)
        return float(np.median(off / _size(found.risk, wrong)))


def _size(one: Floats, other: Floats) -> Floats:
    """Near 1 it is the chance of survival that an error is large or small against."""
    risk = np.maximum(np.abs(one), np.abs(other))
    survival = np.maximum(np.abs(1 - one), np.abs(1 - other))
    size: Floats = np.minimum(risk, survival + 1e-2).clip(1e-300)
    return size


def _scale(found: Comparison) -> Floats:
    size = _size(found.risk, found.truth)
    typical = np.sqrt(np.mean((found.distance / size).clip(max=1) ** 2))
    noise = np.hypot(found.criteria.se_factor * found.se, found.rounding + found.error)
    scale: Floats = np.hypot(noise, _IMPRECISION * typical * size).clip(1e-300)
    return scale


def _chosen(asked: Asked, found: Comparison) -> list[Indices]:
    """Take in turn the worst cases and others spread over the rest."""
    severity = found.severity
    ranked = sorted(asked.cases, key=lambda rows: -severity[rows].max())
    worst, rest = ranked[: _MOST_CASES // 2], ranked[_MOST_CASES // 2 :]
    others = [rest[at] for at in _spread_over(len(rest), len(worst))]
    in_turn = [rows for at, first in enumerate(worst) for rows in (first, *others[at : at + 1])]
    chosen: list[Indices] = []
    for rows in in_turn:
        own = np.unique(asked.results.horizon[rows])
        own = own[_spread_over(len(own), _HORIZONS_OF_A_CASE)]
        kept = rows[np.isin(asked.results.horizon[rows], own)]
        chosen.append(kept if chosen else np.union1d(kept, rows[severity[rows].argmax()]))
    return chosen


def _spread_over(length: int, count: int) -> Indices:
    return np.linspace(0, length - 1, min(length, count)).round().astype(np.intp)
