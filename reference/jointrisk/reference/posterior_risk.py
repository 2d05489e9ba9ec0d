"""The dynamic prediction, averaged over the posterior of b (docs/proof.md, step 2)."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise

import numpy as np
from flint import arb, fmpq

from jointrisk.reference.balls import ANY_PROBABILITY, Balls, Number, OutOfReach, balls, midpoints
from jointrisk.reference.cubature import ROUGH_BITS, Cubature, best_cubature, rough_sizes
from jointrisk.reference.grid import Envelope, Grid
from jointrisk.reference.known_effects import averaged_risks, conditional_risk
from jointrisk.reference.patient import Patient
from jointrisk.reference.segments import Segment, slope_bounds
from jointrisk.reference.survivors import History, Survivors
from jointrisk.reference.time_rule import TimeRule, time_rule


class Risks:
    """The risk at each horizon, as a function of x."""

    def __init__(self, survivors: Survivors) -> None:
        self.survivors = survivors
        size, windows = survivors.size, survivors.windows
        tilts = list(accumulate((slope_bounds(window, size) for window in windows), np.maximum))
        self.slopes = np.maximum(survivors.slopes, tilts[-1])
        centre = balls([arb(0)] * size)
        within = list(accumulate(time_rule(w, centre, ROUGH_BITS).total() for w in windows))
        # |1 - exp(-A)| is at most 2, and at most |A|, which keeps a tiny risk's digits.
        flat = survivors.envelope(arb(2))
        least = [
            min(flat, tilted, key=lambda envelope: envelope.mass().mid())
            for tilted in map(survivors.envelope, within, tilts)
        ]
        self.envelopes: Sequence[Sequence[Envelope]] = [[flat] * len(windows), least]
        self.at_centre = conditional_risk(balls(within))

    def rules(self, box: Balls, bits: int) -> list[TimeRule]:
        windows = [time_rule(window, box, bits) for window in self.survivors.windows]
        return [self.survivors.hazard_rule(box, bits), *windows]

    def values(self, grid: Grid, sums: list[Iterator[Balls]]) -> Iterator[Sequence[Balls]]:
        for windows in zip(*sums, strict=True):
            yield [conditional_risk(within) for within in accumulate(windows)]


def posterior_risks(
    patient: Patient, horizons: Sequence[fmpq], bits: int, work_limit: float
) -> Iterator[Number]:
    """Yield the risk at each increasing horizon; then raise `OutOfReach` if any falls short."""
    history = History(patient)
    if history.root.size == 0:
        yield from averaged_risks(patient, [fmpq(1)], [list(history.mean)], horizons, bits)
        return
    times = [patient.landmark + horizon for horizon in (fmpq(0), *horizons)]
    windows = [patient.segments(start, end) for start, end in pairwise(times)]
    while windows and not windows[0]:
        yield fmpq(0)
        windows.pop(0)
    plans = _plans(history, windows, bits, work_limit) if windows else []
    for count, cubature in plans:
        for risk in cubature.averages() if cubature else [arb.nan()] * count:
            yield risk.intersection(ANY_PROBABILITY) if risk.is_finite() else risk
    if any(_bits_of(cubature) < bits for _, cubature in plans):
        raise OutOfReach


def _plans(
    history: History, windows: list[list[Segment]], bits: int, work_limit: float
) -> list[tuple[int, Cubature | None]]:
    """Use one grid for all horizons, unless the long ones would cost the short ones digits."""
    together = _plan(history, windows, bits, work_limit)
    half = len(windows) // 2
    if half and _bits_of(together) < bits:
        early = _plans(history, windows[:half], bits, work_limit)
        if _bits_of(early[0][1]) >= min(bits, 1.5 * _bits_of(together)):
            late = [list(chain(*windows[: half + 1])), *windows[half + 1 :]]
            return early + _plans(history, late, bits, work_limit)
    return [(len(windows), together)]


def _plan(
    history: History, windows: list[list[Segment]], bits: int, work_limit: float
) -> Cubature | None:
    try:
        risks = Risks(Survivors(history, windows))
    except OutOfReach:
        return None
    sizes = rough_sizes(risks, midpoints(risks.at_centre / 2), work_limit)
    return best_cubature(risks, sizes, bits, work_limit)


def _bits_of(cubature: Cubature | None) -> int:
    return cubature.bits if cubature else 0
