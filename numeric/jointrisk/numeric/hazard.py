"""The events' log hazards."""

from bisect import bisect_right

import numpy as np

from jointrisk.cohort import Floats, Indices
from jointrisk.numeric.affine import Affine, rounded
from jointrisk.numeric.baselines import BaselineForm, baseline_form
from jointrisk.numeric.piecewise import ONE, ZERO, Piecewise, common_starts
from jointrisk.numeric.rounding import SMALLEST
from jointrisk.numeric.terms import Role, Terms, collected, relative_hazard_terms
from jointrisk.numeric.variants import Variants


class LogHazard(Affine):
    """log h(t | b) = the affine function + a polynomial in log t, on the active pieces."""

    def __init__(self, baseline: BaselineForm, terms: Terms) -> None:
        super().__init__(terms)
        self.stretch = baseline.stretch
        self.rule_shape = baseline.shape * baseline.stretch
        """That of the `power_rule` on a panel from time 0."""
        self.shape = rounded(baseline.shape)
        self.power = rounded(baseline.shape - 1)
        self.active = np.array([any(piece) for piece in baseline.active.on(self.exact_starts)])
        self.singularity_distance = self.pole_distance.min(axis=1)
        """How far before each piece's start the hazard stops being analytic."""
        later = [start for start, _ in baseline.logarithmic]
        pieces = [(ONE, (ZERO, baseline.shape - 1)), *baseline.logarithmic]
        own = [pieces[bisect_right(later, start)] for start in self.exact_starts]
        self._origins = np.array([rounded(origin) for origin, _ in own])
        self._log_powers = np.zeros((len(own), max(len(powers) for _, powers in own) - 1))
        for row, (_, powers) in zip(self._log_powers, own, strict=True):
            row[: len(powers) - 1] = [rounded(each) for each in powers[1:]]
        self._with_log = np.asarray(self._log_powers.any(axis=1))
        self.logarithmic = bool(self._with_log.any()) or self.stretch > 1
        from_zero = np.where(self._with_log | (self.stretch > 1), self.float_starts, np.inf)
        self.singularity_distance = np.minimum(self.singularity_distance, from_zero)

    def log_time_part(self, piece: Indices, times: Floats) -> Floats:
        """Return the polynomial in log t. `times` has one more axis than `piece`."""
        part, logs = np.zeros(times.shape), self._logs(piece, times)
        for coefficients in self._log_powers.T[::-1]:
            part = (part + coefficients[piece][..., None]) * logs
        return part

    def log_time_size(self, piece: Indices, times: Floats) -> Floats:
        """Return what its rounding error is proportional to, that of the times included."""
        size, logs = np.zeros(times.shape), np.abs(self._logs(piece, times))
        of_log = logs + 1 + SMALLEST / np.where(times > 0, times, 1)
        for lower, coefficients in enumerate(np.abs(self._log_powers.T)):
            size += (lower + 1) * coefficients[piece][..., None] * logs**lower * of_log
        return size

    def _logs(self, piece: Indices, times: Floats) -> Floats:
        ratios = times / self._origins[piece][..., None]
        return np.log(np.where(self._with_log[piece][..., None], ratios, 1))


def log_hazards(variants: Variants) -> list[LogHazard]:
    """Give the events the same terms, pieces and singularities, so that they can share panels."""
    baselines = [baseline_form(variants, event) for event in range(len(variants.first.events))]
    own_terms = [
        collected([*baseline.terms, *relative_hazard_terms(variants, event)])
        for event, baseline in enumerate(baselines)
    ]
    starts = common_starts(function for terms in own_terms for function in terms.values())
    zero = Piecewise(starts, ((),) * len(starts))
    padding = dict.fromkeys((role for terms in own_terms for role in terms), zero)
    hazards = [
        LogHazard(baseline, padding | terms | {Role(): terms[Role()] + zero})
        for baseline, terms in zip(baselines, own_terms, strict=True)
    ]
    nearest = np.min([hazard.singularity_distance for hazard in hazards], axis=0)
    for hazard in hazards:
        hazard.singularity_distance = nearest
    return hazards
