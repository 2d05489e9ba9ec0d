"""The distribution of b before and after the landmark update (docs/proof.md, steps 1 and 2)."""

import math
from collections.abc import Sequence

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from jointrisk.cohort import Given
from jointrisk.reference.balls import Balls, OutOfReach, balls, product, to_array, uppers
from jointrisk.reference.grid import Envelope
from jointrisk.reference.mode import find_peak
from jointrisk.reference.patient import Patient
from jointrisk.reference.segments import Segment, slope_bounds, substituted
from jointrisk.reference.time_rule import TimeRule, time_rule
from jointrisk.reference.whitening import rotation, square_root

PEAK_BITS = 20
"""The bounds hold about any centre, so a rough peak serves."""

MAX_HAZARD_BITS = 4096


class History:
    """b given the Gaussian markers alone is mean + root·z, with z standard normal.

    `before` is the hazard that the patient is known to have survived, and `counts` holds the
    visits of the other markers.
    """

    def __init__(self, patient: Patient, given: Given = "survival") -> None:
        self.mean, self.covariance = patient.gaussian_posterior()
        self.root = square_root(self.covariance, patient.prior())
        self.counts = patient.counts()
        # A part of H(0, s) that is the same for every b cancels in the update.
        segments = patient.segments(fmpq(0), patient.landmark) if given == "survival" else []
        moved = [self._moved_by(to_array(segment.coefficients)[:, 1:]) for segment in segments]
        self.before = [s for s, effects in zip(segments, moved, strict=True) if effects.any()]
        self.updated = np.any([self._moved_by(self.counts.directions), *moved], axis=0)
        """False for the effects that are independent of H(0, s) and the counts."""

    def _moved_by(self, directions: Balls) -> NDArray[np.bool_]:
        return np.asarray(~(product(directions, self.covariance) == 0).all(axis=0))


class Survivors:
    """b = mean + axes·z, where z has density proportional to φ(z) exp(-U), with U = H(0, s) + V.

    The weight of x = z - peak.point is φ(x) exp(-peak.point·x - U(x) + U(0)). `windows` holds
    the hazard between one horizon and the next, and `counts` gives V; both are in x.
    """

    def __init__(
        self, history: History, windows: Sequence[Sequence[Segment]] = (), bits: int = PEAK_BITS
    ) -> None:
        everything = [*history.before, *(segment for window in windows for segment in window)]
        whitened = history.counts.substituted(history.mean, history.root)
        # A larger count pins its direction down more.
        pinned = whitened.directions * balls(arb(1 + y).sqrt() for y in whitened.observed)[:, None]
        turn = rotation(substituted(everything, history.mean, history.root), pinned)
        self.axes = product(history.root, turn)
        self.size = len(turn)
        before = substituted(history.before, history.mean, self.axes)
        counts = history.counts.substituted(history.mean, self.axes)
        self.slopes = np.maximum(slope_bounds(before, self.size), counts.slope_bounds())
        rough = find_peak(before, counts, balls([arb(0)] * self.size), self.slopes, PEAK_BITS)
        # The weight needs U to an absolute error, not a relative one.
        self.hazard_bits = _bits_in(rough.load)
        self.peak = rough
        if bits + self.hazard_bits > PEAK_BITS + 8:
            self.peak = find_peak(before, counts, rough.point, self.slopes, bits + self.hazard_bits)
        self._before = substituted(before, self.peak.point)
        self.counts = counts.substituted(self.peak.point)
        centre = history.mean + self.axes @ self.peak.point
        self.windows = [substituted(window, centre, self.axes) for window in windows]

    def hazard_rule(self, box: Balls, bits: int) -> TimeRule:
        """Return the sum for H(0, s | x) that gives the weight to about the bits."""
        return time_rule(self._before, box, bits + self.hazard_bits + 4)

    def envelope(self, scale: arb, tilts: Balls | int = 0) -> Envelope:
        """Return the envelope of the weight times a function under scale exp(Σ tilts |Re x|)."""
        return Envelope(scale.abs_upper(), uppers(abs(self.peak.gradient) + tilts))


def _bits_in(size: arb) -> int:
    bits = float(size.abs_upper().log1p()) / math.log(2)
    if not bits < MAX_HAZARD_BITS:
        raise OutOfReach
    return math.ceil(bits)
