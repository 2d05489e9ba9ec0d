"""The hazard between two times on one piece, in numbers, and how far its exponent can vary."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from flint import arb, arb_mat, ctx, fmpq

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
    rate: fmpq
    shape: fmpq
    atoms: tuple[tuple[fmpq, int], ...]
    """Each (origin, power) stands for (t - origin)^power. A power of -1 has origin < start."""
    coefficients: arb_mat
    """(a, c) is the sum of each atom times its row."""
    event: int
    since: fmpq
    """When this formula starts to hold, which may be before `start`."""

    @property
    def degree(self) -> int:
        return max([1, *(power for _, power in self.atoms)])

    def exponents(self, times: Balls) -> Balls:
        """Return (a, c), one row for each time."""
        values = [(time - origin) ** power for time in times for origin, power in self.atoms]
        return to_array(arb_mat(len(times), len(self.atoms), values) * self.coefficients)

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
        self._degree = segment.degree
        # Poles are expanded with the polynomial, because the two may cancel.
        orders = range(self._degree + 1)
        rows = [[self._term(*atom, order) for atom in segment.atoms] for order in orders]
        self.pole_ratios = []
        for index, (origin, power) in enumerate(segment.atoms):
            if power < 0:
                self.pole_ratios.append(self.half / (self.middle - origin))
                rows.append([arb(0)] * len(segment.atoms))
                rows[-1][index] = self._term(origin, power, self._degree + 1)
        series = to_array(arb_mat(rows) * segment.coefficients)
        self.centre: Balls = series[0]
        if not all(term.rad() < 0.01 for term in self.centre):
            raise Imprecise
        self._sizes = to_matrix(abs(series[1:]))

    def _term(self, origin: fmpq, power: int, order: int) -> arb:
        binomial = (-1) ** order if power < 0 else math.comb(power, order)
        return binomial * arb(self.middle - origin) ** (power - order) * arb(self.half) ** order

    def variation(self, radius: arb) -> Balls:
        """Bound |a - a(middle)| and each |c_i - c_i(middle)| over complex |u| ≤ radius."""
        factors = [radius**order for order in range(1, self._degree + 1)]
        for ratio in self.pole_ratios:
            gap = 1 - radius * ratio
            factors.append(radius ** (self._degree + 1) / gap if gap > 0 else arb.nan())
        return balls((arb_mat([factors]) * self._sizes).entries())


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
