"""The hazard between two times on one piece, in numbers, and how far its exponent can vary."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from flint import arb, arb_mat, arb_poly, ctx, fmpq

from jointrisk.reference.balls import (
    Balls,
    Imprecise,
    Number,
    balls,
    half_power,
    identity,
    to_array,
    to_matrix,
    uppers,
)


@dataclass(frozen=True)
class Segment:
    """h(t | x) = rate shape t^(shape - 1) exp(a(t) + c(t)·x) from start to end."""

    start: fmpq
    end: fmpq
    rate: Number
    shape: Number
    atoms: tuple[tuple[fmpq, int], ...]
    """Each (origin, power) stands for (t - origin)^power. A power of -1 has origin < start."""
    coefficients: arb_mat
    """(a, c) is the sum of each atom times its row, and a has the bend too."""
    event: int
    since: fmpq
    """When this formula starts to hold, which may be before `start`."""
    bend: arb_poly | None = None
    """A polynomial in log t. With one, since > 0."""

    @property
    def has_power(self) -> bool:
        return not self.shape == 1  # noqa: SIM201 (a ball around 1 is neither equal nor unequal)

    @property
    def has_poles(self) -> bool:
        return any(power < 0 for _, power in self.atoms)

    @property
    def degree(self) -> int:
        return max([1, *(power for _, power in self.atoms)])

    def exponents(self, times: Balls) -> Balls:
        """Return (a, c), one row for each time."""
        values = [(time - origin) ** power for time in times for origin, power in self.atoms]
        rows = to_array(arb_mat(len(times), len(self.atoms), values) * self.coefficients)
        if self.bend is not None:
            rows[:, 0] += balls(self.bend(arb(time).log()) for time in times)
        return rows

    def evenly_spaced(self, cells: int) -> list[fmpq]:
        return [self.start + (self.end - self.start) * j / cells for j in range(cells + 1)]


def substituted(
    segments: Iterable[Segment], origin: Iterable[Number], axes: Balls | None = None
) -> list[Segment]:
    """Put origin + axes·x in the place of x. Without axes, only the origin moves."""
    first = balls([fmpq(1), *origin])
    axes = identity(len(first) - 1) if axes is None else axes
    rest = np.vstack([np.zeros(axes.shape[1], dtype=object), axes])
    change = to_matrix(np.column_stack([first, rest]))
    return [replace(segment, coefficients=segment.coefficients * change) for segment in segments]


class Expansion:
    """The Taylor series of (a, c) in u, where t = middle + u half (docs/proof.md, step 5)."""

    def __init__(self, segment: Segment, start: fmpq, end: fmpq) -> None:
        self.start, self.end = start, end
        self.middle, self.half = (start + end) / 2, (end - start) / 2
        self._expand(segment, self.middle, self.half)

    def _expand(self, segment: Segment, about: Number, unit: Number) -> None:
        """Find the series in v, where t = about + v unit."""

        def term(origin: fmpq, power: int, order: int) -> arb:
            binomial = (-1) ** order if power < 0 else math.comb(power, order)
            if not binomial:
                return arb(0)
            return binomial * arb(about - origin) ** (power - order) * arb(unit) ** order

        self._degree = segment.degree
        # Poles are expanded with the polynomial, because the two may cancel.
        orders = range(self._degree + 1)
        rows = [[term(*atom, order) for atom in segment.atoms] for order in orders]
        self.pole_ratios = []
        for index, (origin, power) in enumerate(segment.atoms):
            if power < 0:
                self.pole_ratios.append(unit / (about - origin))
                rows.append([arb(0)] * len(segment.atoms))
                rows[-1][index] = term(origin, power, self._degree + 1)
        series = to_array(arb_mat(rows) * segment.coefficients)
        self.centre: Balls = series[0]
        self._bend_sizes = None
        if segment.bend is not None:
            level, *rest = segment.bend(arb_poly([arb(about).log(), 1])).coeffs() or [arb(0)]
            self.centre[0] += level
            self._bend_sizes = arb_poly([0, *uppers(rest)])
        if not all(term.rad() < 0.01 for term in self.centre):
            raise Imprecise
        self._sizes = to_matrix(abs(series[1:]))

    def log_reach(self, radius: arb) -> arb:
        """Bound how far log t moves, over complex |u| ≤ radius."""
        return -(-radius * (self.half / self.middle)).log1p()

    def _reach(self, radius: arb) -> arb:
        """Bound |v| there."""
        return radius

    def variation(self, radius: arb) -> Balls:
        """Bound how far a and each c_i move from u = 0, over complex |u| ≤ radius."""
        reach = self._reach(radius)
        factors = [reach**order for order in range(1, self._degree + 1)]
        for ratio in self.pole_ratios:
            gap = 1 - reach * ratio
            factors.append(reach ** (self._degree + 1) / gap if gap > 0 else arb.nan())
        bounds = balls((arb_mat([factors]) * self._sizes).entries())
        if self._bend_sizes is not None:
            bounds[0] += self._bend_sizes(self.log_reach(radius))
        return bounds


class LogExpansion(Expansion):
    """The same where log t, and not t, is linear in u. It needs start > 0."""

    def __init__(self, segment: Segment, start: fmpq, end: fmpq) -> None:
        self.start, self.end = start, end
        self.mean, self.log_half = arb(start * end).sqrt(), arb(end / start).log() / 2
        # A simple number near the geometric mean, at which to split.
        self.middle = fmpq(2) ** round(float(self.mean.log()) / math.log(2))
        self._expand(segment, self.mean, self.mean)

    def log_reach(self, radius: arb) -> arb:
        return radius * self.log_half

    def _reach(self, radius: arb) -> arb:
        return self.log_reach(radius).expm1()


def slope_bounds(segments: Iterable[Segment], size: int) -> Balls:
    """Return, for each axis, a positive bound on |c_i(t)| over the segments."""
    bounds = balls([arb(0)] * size)
    for segment in segments:
        for cell in _cells(segment):
            bounds = np.maximum(bounds, uppers(abs(cell.centre) + cell.variation(arb(1)))[1:])
    return balls(half_power(ctx.prec) if bound == 0 else bound for bound in bounds)


def _cells(segment: Segment) -> Iterator[Expansion]:
    """Cover a segment finely enough for the series to give tight bounds."""
    pending = list(pairwise(segment.evenly_spaced(segment.degree)))
    while pending:
        cell = Expansion(segment, *pending.pop())
        if any(4 * ratio > 1 for ratio in cell.pole_ratios):
            pending += [(cell.start, cell.middle), (cell.middle, cell.end)]
        else:
            yield cell
