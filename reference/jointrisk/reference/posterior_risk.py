"""The dynamic prediction, averaged over the posterior of b (docs/proof.md, step 2)."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, compress, repeat
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq

from jointrisk.reference.axes import MAX_ANGLE
from jointrisk.reference.balls import ANY_PROBABILITY, Balls, Number, OutOfReach, balls, midpoints
from jointrisk.reference.cubature import ROUGH_BITS, Cubature, best_cubature, rough_sizes
from jointrisk.reference.grid import Envelope, Grid
from jointrisk.reference.known_effects import averaged_risks, conditional_risk, incidences
from jointrisk.reference.outer_rule import Stop, outer_rule
from jointrisk.reference.patient import Patient
from jointrisk.reference.segments import Segment, slope_bounds
from jointrisk.reference.survivors import History, Survivors
from jointrisk.reference.time_rule import TimeRule, time_rule

Windows = list[list[Segment]]


class Risks:
    """The risk at each horizon, as a function of x. Risks that are exactly 0 are not listed."""

    def __init__(self, survivors: Survivors, events: int = 1) -> None:
        self.survivors, self._events = survivors, events
        size, centre = survivors.size, balls([arb(0)] * survivors.size)
        parts = [
            [[segment for segment in window if segment.event == event] for event in range(events)]
            for window in survivors.windows
        ]
        self.listed = np.logical_or.accumulate([list(map(bool, row)) for row in parts]).ravel()
        slopes = np.array([[slope_bounds(part, size) for part in row] for row in parts])
        tilts = np.maximum.accumulate(slopes).reshape(-1, size)[self.listed]
        self.slopes = np.maximum(survivors.slopes, tilts.max(axis=0))
        totals = [[time_rule(part, centre, ROUGH_BITS).total() for part in row] for row in parts]
        within = np.cumsum(np.array(totals), axis=0)
        # A risk is at most a constant, and at most its event's H, which keeps a tiny one's digits.
        flat = survivors.envelope(arb(2) if events == 1 else 1 / arb(MAX_ANGLE).cos())
        least = [
            min(flat, tilted, key=lambda envelope: envelope.mass().mid())
            for tilted in map(survivors.envelope, within.ravel()[self.listed], tilts)
        ]
        self.envelopes: Sequence[Sequence[Envelope]] = [[flat] * len(least), least]
        of_all = within.sum(axis=1)
        self.at_centre = (within.T * (conditional_risk(of_all) / of_all)).T.ravel()[self.listed]
        self._stops: list[Stop] = []

    def rules(self, box: Balls, bits: int, most: float) -> list[TimeRule]:
        if self._events == 1:
            ahead = [time_rule(window, box, bits) for window in self.survivors.windows]
        else:
            self._stops = outer_rule(self.survivors.windows, box, bits, most)
            ahead = [rule for stop in self._stops for rule in stop.rules]
        return [self.survivors.hazard_rule(box, bits), *ahead]

    def values(self, grid: Grid, sums: list[Iterator[Balls]]) -> Iterator[Sequence[Balls]]:
        for _ in range(grid.block_count):
            block = map(next, sums)
            if self._events == 1:
                yield [conditional_risk(within) for within in accumulate(block)]
            else:
                risks = incidences(self._stops, block, len(self.survivors.windows), self._events)
                yield list(compress(risks, self.listed))


class _Plan(NamedTuple):
    """For some horizons in a row."""

    listed: Sequence[bool]
    cubature: Cubature | None

    @property
    def bits(self) -> int:
        return self.cubature.bits if self.cubature else 0


def posterior_risks(
    patient: Patient, horizons: Sequence[fmpq], bits: int, work_limit: float
) -> Iterator[Number]:
    """Yield each event's risk at each increasing horizon; then raise if any falls short."""
    history = History(patient)
    if history.root.size == 0:
        yield from averaged_risks(patient, [fmpq(1)], [list(history.mean)], horizons, bits)
        return
    windows, events = patient.windows(horizons), len(patient.events)
    while windows and not windows[0]:
        yield from [fmpq(0)] * events
        windows.pop(0)
    plans = _plans(partial(_plan, history, events, bits, work_limit), windows, bits)
    for listed, cubature in plans:
        risks = iter(cubature.averages()) if cubature else repeat(arb.nan())
        for is_listed in listed:
            risk = next(risks) if is_listed else arb(0)
            yield risk.intersection(ANY_PROBABILITY) if risk.is_finite() else risk
    if any(plan.bits < bits for plan in plans):
        raise OutOfReach


def _plans(plan: Callable[[Windows], _Plan], windows: Windows, bits: int) -> list[_Plan]:
    """Use one grid for all horizons, unless the long ones would cost the short ones digits."""
    if not windows:
        return []
    together = plan(windows)
    half = len(windows) // 2
    if half and together.bits < bits:
        early = _plans(plan, windows[:half], bits)
        if early[0].bits >= min(bits, 1.5 * together.bits):
            late = [list(chain(*windows[: half + 1])), *windows[half + 1 :]]
            return early + _plans(plan, late, bits)
    return [together]


def _plan(history: History, events: int, bits: int, work_limit: float, windows: Windows) -> _Plan:
    try:
        risks = Risks(Survivors(history, windows), events)
    except OutOfReach:
        return _Plan([True] * events * len(windows), None)
    sizes = rough_sizes(risks, midpoints(risks.at_centre / 2), work_limit)
    return _Plan(risks.listed.tolist(), best_cubature(risks, sizes, bits, work_limit))
