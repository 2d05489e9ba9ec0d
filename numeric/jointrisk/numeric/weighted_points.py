"""Averages over weighted points, and the update of their weights for survival."""

from dataclasses import dataclass

import numpy as np

from jointrisk.cohort import Floats, Indices, Points
from jointrisk.numeric.known_effects import absolute_error
from jointrisk.numeric.rounding import EPS, NOISE, UNDERFLOW, exponential


@dataclass(frozen=True)
class Weights:
    """Weights that sum to one for each patient."""

    patient: Indices
    value: Floats
    slack: Floats
    """The error of each weight before normalising, relative to its patient's total."""

    @staticmethod
    def of(points: Points, past_hazard: Floats, relative_error: Floats) -> "Weights":
        """Multiply the points' weights by exp(-past_hazard), for a hazard with this error."""
        patient, present = points.patient, points.weight > 0
        firsts = _firsts(patient)
        # A point with no rival keeps all the weight, however unlikely its survival.
        alone = np.add.reduceat(present.astype(int), firsts)[patient] == 1
        log_given = np.log(points.weight / np.maximum.reduceat(points.weight, firsts)[patient])
        log_weight = np.where(present & ~alone, log_given - past_hazard, log_given)
        heaviest = np.lexsort((-log_weight, patient))[firsts]
        own_error = absolute_error(past_hazard, relative_error) + NOISE * (1 + np.abs(log_given))
        # Weights are taken relative to the heaviest, which is then exact.
        slack = own_error + own_error[heaviest][patient]
        slack[heaviest] = 0
        log_weight -= log_weight[heaviest][patient]
        value, error = exponential(log_weight, slack)
        # A hazard that overflows, and is known to, leaves no survivor beside a finite one.
        error[np.isneginf(log_weight) & (relative_error < 1)] = UNDERFLOW
        error[~present] = 0
        total = np.add.reduceat(value, firsts)[patient]
        return Weights(patient, value / total, error / total)

    def error(self) -> Floats:
        total_slack = np.add.reduceat(self.slack, _firsts(self.patient))[self.patient]
        return self.slack + self.value * (total_slack + 2 * NOISE)

    def average(self, values: Floats, errors: Floats) -> tuple[Floats, Floats]:
        """Average (point, quantity) to (patient, quantity), and return the error too."""
        firsts = _firsts(self.patient)
        weight, slack = self.value[:, None], self.slack[:, None]
        # A point without weight may have overflowed, and must not spoil the sum.
        values, errors = (np.where(weight + slack == 0, 0, array) for array in (values, errors))
        total = np.add.reduceat(np.broadcast_to(weight, values.shape).copy(), firsts)
        mean = np.add.reduceat(weight * values, firsts) / total
        summing = EPS * (2 + np.sqrt(np.diff(firsts, append=len(weight))))[self.patient, None]
        parts = (weight + slack) * errors + slack * np.abs(values - mean[self.patient])
        return mean, np.add.reduceat(parts + summing * weight * np.abs(values), firsts)


def _firsts(patient: Indices) -> Indices:
    return np.flatnonzero(np.diff(patient, prepend=-1))
