"""How far each row is from the right risk, and how far it may be."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import chdtri, ndtri, stdtrit

from jointrisk.cohort import Floats, Indices, Mask
from jointrisk.validation.audit.records import Criteria, Row

SHARE_OF_ALARMS = 0.3
"""For each of three tests: the worst row, all rows together, and falls with the horizon."""
_SMALLEST_NORMAL = float(np.finfo(np.float64).smallest_normal)


@dataclass(frozen=True)
class Comparison:
    """Arrays over the rows. `truth` is right to within `error`."""

    criteria: Criteria
    patient: Indices
    risk: Floats
    rounding: Floats
    se: Floats
    truth: Floats
    error: Floats
    se_of_draws: Floats

    @classmethod
    def of(cls, criteria: Criteria, rows: Sequence[Row], *, sharpest: bool = False) -> Self:
        """Compare with what each row is judged by, or with the value that has the most digits."""
        codes: dict[str, int] = {}
        patient = np.array([codes.setdefault(row.id, len(codes)) for row in rows], dtype=np.intp)
        values = ((row, row.expected if sharpest else row.evidence) for row in rows)
        cells = [
            (row.risk, row.rounding, row.se, of.value, of.error, row.se_of_draws)
            for row, of in values
        ]
        return cls(criteria, patient, *np.array(cells).reshape(-1, 6).T)

    def __getitem__(self, rows: Indices) -> Self:
        numbers = self.risk, self.rounding, self.se, self.truth, self.error, self.se_of_draws
        return type(self)(self.criteria, self.patient[rows], *(each[rows] for each in numbers))

    def quantile(self, tail: float) -> float:
        """Return how many true standard errors are exceeded, on one side, with this chance."""
        freedom = self.criteria.degrees_of_freedom
        return -float(ndtri(tail) if freedom is None else stdtrit(freedom, tail))

    @cached_property
    def row_limit(self) -> float:
        """In reported standard errors. Bonferroni's rule holds however the rows are correlated."""
        alarms = SHARE_OF_ALARMS * self.criteria.false_alarm_rate
        return self.criteria.se_factor * self.quantile(alarms / (2 * len(self.risk)))

    @cached_property
    def joint_limit(self) -> float:
        """For `joint_distance`, if each patient's rows move as one.

        Either patients are independent, or they share draws and the standard errors are at most
        half as bad as `se_factor` allows.
        """
        alarms, factor = SHARE_OF_ALARMS * self.criteria.false_alarm_rate, self.criteria.se_factor
        patients = len(np.unique(self.patient[self.se > 0])) or 1
        independent = factor * float(np.sqrt(chdtri(patients, alarms) / patients))
        return max(independent, max(1, factor / 2) * self.quantile(alarms / 2))

    @cached_property
    def distance(self) -> Floats:
        return np.abs(self.risk - self.truth)

    @cached_property
    def tolerance(self) -> Floats:
        return self.criteria.rtol * self.truth + max(self.criteria.atol, _SMALLEST_NORMAL)

    @cached_property
    def allowed(self) -> Floats:
        return self.tolerance + self.rounding + self.row_limit * self.se

    @cached_property
    def _doubt(self) -> Floats:
        return self.error * (1 + self.criteria.rtol)

    @property
    def outside(self) -> Mask:
        return self.distance - self._doubt > self.allowed

    @property
    def undecided(self) -> Mask:
        return ~self.outside & (self.distance + self._doubt > self.allowed)

    @property
    def severity(self) -> Floats:
        """The share of its allowance that each row uses."""
        share: Floats = (self.distance - self.error).clip(0) / self.allowed
        return share

    @cached_property
    def excess(self) -> Floats:
        """What only noise can excuse."""
        return (self.distance - self._doubt - self.tolerance - self.rounding).clip(0)

    @cached_property
    def joint_distance(self) -> float:
        """The root mean square of the excess in standard errors, with patients counting equally."""
        noisy = self.se > 0
        patient = np.unique(self.patient[noisy], return_inverse=True)[1]
        squares = np.bincount(patient, (self.excess[noisy] / self.se[noisy]) ** 2)
        return float(np.sqrt(np.mean(squares / np.bincount(patient)))) if noisy.any() else 0.0

    @property
    def discrepant(self) -> bool:
        return bool(self.outside.any()) or self.joint_distance > self.joint_limit

    @cached_property
    def margin_limit(self) -> float:
        """A wrong pass needs the one wrong row to look right, so more rows add no chances."""
        return self.criteria.se_factor * self.quantile(self.criteria.false_alarm_rate)

    @cached_property
    def own_se(self) -> Floats:
        """Noise in the parameters' draws may excuse a difference, but it hides none."""
        own: Floats = np.where(
            self.se_of_draws > 0, np.sqrt((self.se**2 - self.se_of_draws**2).clip(0)), self.se
        )
        return own

    @property
    def not_ruled_out(self) -> Floats:
        """The largest error that each Monte Carlo row may hide."""
        return self.distance + self.error + self.rounding + self.margin_limit * self.own_se
