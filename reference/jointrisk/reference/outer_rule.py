"""The integral over time of each event's hazard times survival from all (docs/proof.md, step 9)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from flint import arb, ctx, fmpq

from jointrisk.reference.balls import (
    Balls,
    OutOfReach,
    exact_midpoint,
    exponentials,
    half_power,
    plus_minus,
)
from jointrisk.reference.nodes import gauss_legendre
from jointrisk.reference.segments import Segment
from jointrisk.reference.time_rule import Panel, TimeRule, time_rule

MAX_HALVINGS = 1000
MAX_RULE_BITS = 2e6
"""The most that the number of time rules times their bits may be."""

_Node = tuple[fmpq, arb, dict[int, TimeRule]]
"""A time, then the `slack` and `shares` of its `Stop`."""


@dataclass(frozen=True)
class Stop:
    """A node. With S the survival from the landmark to it, event k gains shares[k] (S + slack)."""

    window: int
    gap: TimeRule
    """The cumulative hazard of all events since the stop before."""
    slack: arb
    shares: dict[int, TimeRule]

    @property
    def rules(self) -> list[TimeRule]:
        return [self.gap, *self.shares.values()]


def outer_rule(
    windows: Sequence[Sequence[Segment]], box: Balls, bits: int, most_rules: float = math.inf
) -> list[Stop]:
    """Return stops whose sums hold the incidences for every real x in the box."""
    segments = [segment for window in windows for segment in window]
    first = min((segment.start for segment in segments), default=fmpq(0))
    planned, rules, survival = [], 0, arb(1)
    for index, window in enumerate(windows):
        for start, end in pairwise(sorted({at for s in window for at in (s.start, s.end)})):
            stretch = _clipped(window, start, end)
            for count, nodes, left in _panels(stretch, first, survival, box, bits):
                planned.append((index, nodes))
                rules, survival = rules + count * (1 + len(stretch)), left
                if rules > min(most_rules, MAX_RULE_BITS / bits):
                    raise OutOfReach
    stops, last = [], first
    for index, nodes in planned:
        for time, slack, shares in nodes:
            gap = time_rule(_clipped(segments, last, time), box, bits + 4)
            stops.append(Stop(index, gap, plus_minus(slack), shares))
            last = time
    return stops


def _clipped(segments: Sequence[Segment], start: fmpq, end: fmpq) -> list[Segment]:
    parts = (replace(s, start=max(s.start, start), end=min(s.end, end)) for s in segments)
    return [part for part in parts if part.start < part.end]


def _panels(
    stretch: Sequence[Segment], first: fmpq, survival: arb, box: Balls, bits: int
) -> Iterator[tuple[int, Iterator[_Node], arb]]:
    """Cover the segments between two breaks, given a bound on survival to the first.

    For each panel, yield its count, its nodes still unmade, and a bound on survival to its end.
    """
    if not stretch:
        return
    origin = max(first, *(segment.since for segment in stretch))
    pending = [(stretch[0].start, stretch[0].end)]
    whole = OuterPanel(stretch, origin, box)
    while pending:
        start, end = pending.pop()
        panel = OuterPanel(_clipped(stretch, start, end), origin, box)
        needed, (least, largest) = panel.bits_beside(whole, bits), panel.integral_range()
        # Over the panel, survival falls by no more than it is, nor than the cumulative hazard.
        fall = largest.min(survival)
        if fall * largest.max(arb(1)) < half_power(needed):
            count, nodes = 1, panel.single_node(fall, needed)
        elif (plan := panel.plan(needed))[0] <= 24 + needed / 2:
            count = math.ceil(plan[0])
            nodes = panel.gauss_nodes(count, plan[1])
        elif len(pending) > MAX_HALVINGS:
            raise OutOfReach
        else:
            pending += [((start + end) / 2, end), (start, (start + end) / 2)]
            continue
        survival = (survival * (-least).exp()).abs_upper()
        yield count, nodes, survival


class OuterPanel:
    """The events' segments over one interval. Their formulas hold from `origin` on."""

    def __init__(self, segments: Sequence[Segment], origin: fmpq, box: Balls) -> None:
        self._segments, self._box = segments, box
        self._panels = [Panel(s, s.start, s.end, box) for s in segments]
        self._series = self._panels[0].series
        self._room = (self._series.middle - origin) / self._series.half

    def bits_beside(self, whole: "OuterPanel", bits: int) -> int:
        """Guess how many bits are left to find, on a small part of the whole."""
        pairs = zip(self._panels, whole._panels, strict=True)
        share = max(float((part.mass() / all_.mass()).abs_upper().log()) for part, all_ in pairs)
        return min(bits, max(4, bits + 12 + round(share / math.log(2))))

    def integral_range(self) -> tuple[arb, arb]:
        """Bound the cumulative hazard of all events over the panel, from below and above."""
        least, largest = zip(*(panel.integral_range() for panel in self._panels), strict=True)
        return sum(least, arb(0)), sum(largest, arb(0))

    def single_node(self, fall: arb, bits: int) -> Iterator[_Node]:
        shares = {
            segment.event: time_rule([segment], self._box, bits) for segment in self._segments
        }
        yield self._series.start, fall, shares

    def plan(self, bits: int) -> tuple[float, arb]:
        """Return about the fewest nodes that give the bits, and the ellipse that shows it."""
        best, ellipse = (math.inf, arb(1)), arb(1.25)
        while best[0] > 1 and not any(panel.weighted for panel in self._panels):
            constant = max(float(panel.log_constant(ellipse, arb(1))) for panel in self._panels)
            needed = constant + float(self.log_growth(ellipse)) + bits * math.log(2)
            if not (count := needed / 2 / math.log(ellipse)) < best[0]:
                break
            best, ellipse = (count, ellipse), (ellipse**1.25).mid()
        return best

    def gauss_nodes(self, count: int, ellipse: arb) -> Iterator[_Node]:
        series, growth = self._series, self.log_growth(ellipse).exp()
        error, by_event = arb(0), {}
        for segment, panel in zip(self._segments, self._panels, strict=True):
            times, weights, bound = panel.rule(count, ellipse)
            exponents = segment.exponents(times)
            by_event[segment.event] = weights * exponentials(exponents[:, 0]), exponents[:, 1:]
            error = error.max(bound * growth)
        steepest = self._largest_hazard(arb(1)) * series.half
        for j, node in reversed(list(enumerate(gauss_legendre(count, ctx.prec)[0]))):
            shares = {k: TimeRule(w[[j]], c[[j]], arb(0)) for k, (w, c) in by_event.items()}
            # Survival is taken at a rational time beside the node.
            time = series.middle + series.half * exact_midpoint(node)
            yield time, error + steepest * node.rad(), shares

    def log_growth(self, ellipse: arb) -> arb:
        """Bound the log of |survival| on a Bernstein ellipse."""
        wide, high = (ellipse + 1 / ellipse) / 2, (ellipse - 1 / ellipse) / 2
        for back in (arb(self._room).min(wide * factor).lower() for factor in (3, 1.5, 1.15)):
            angle = (high / (back**2 - wide**2).sqrt()).atan()
            turns = (panel.spread(back + high) - panel.spread(back) for panel in self._panels)
            if back > wide and all(angle + turn < arb.pi() / 2 for turn in turns):
                return arb(0)
        return self._largest_hazard(wide) * self._series.half * (wide - 1 + high)

    def _largest_hazard(self, radius: arb) -> arb:
        return sum((panel.largest_hazard(radius) for panel in self._panels), arb(0))
