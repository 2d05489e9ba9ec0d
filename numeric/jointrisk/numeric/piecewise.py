"""Piecewise polynomials on t >= 0 with exact coefficients.

A model is prepared once in rational arithmetic and rounded once, so that the decimals in its file
and their float64 neighbours cannot be told apart by cancellation.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Context
from fractions import Fraction
from itertools import pairwise, zip_longest

from jointrisk.model import as_written

Powers = tuple[Fraction, ...]
"""Coefficients of a polynomial, lowest power first. Empty is zero."""

ZERO, ONE = Fraction(0), Fraction(1)


def exact(number: float) -> Fraction:
    return Fraction(as_written(number))


def exact_log(number: float) -> Fraction:
    """Return the logarithm to far more digits than a float64 keeps."""
    return Fraction(as_written(number).ln(Context(prec=40)))


def add(left: Powers, right: Powers) -> Powers:
    if not left or not right:
        return left or right
    return tuple(a + b for a, b in zip_longest(left, right, fillvalue=ZERO))


def multiply(left: Powers, right: Powers) -> Powers:
    if not any(left) or not any(right):
        return ()
    product = [ZERO] * (len(left) + len(right) - 1)
    for i, a in enumerate(left):
        for j, b in enumerate(right):
            product[i + j] += a * b
    return tuple(product)


def shifted(powers: Powers, distance: Fraction) -> Powers:
    """Return p(x + distance), by repeated synthetic division."""
    if not distance or len(powers) < 2:
        return powers
    result = list(powers)
    for done in range(len(result) - 1):
        for power in range(len(result) - 2, done - 1, -1):
            result[power] += distance * result[power + 1]
    return tuple(result)


@dataclass(frozen=True)
class Piecewise:
    """Piece i holds from starts[i] on, in powers of t - starts[i]. The first start is 0."""

    starts: tuple[Fraction, ...]
    pieces: tuple[Powers, ...]

    @staticmethod
    def polynomial(*powers: Fraction) -> "Piecewise":
        return Piecewise((ZERO,), (powers,))

    @staticmethod
    def from_breaks(breaks: Sequence[Fraction], pieces: Sequence[Powers]) -> "Piecewise":
        """Take each piece in powers of t minus its left break, the first from the first break."""
        origins = [breaks[0] if breaks else ZERO, *breaks]
        first = bisect_right(breaks, ZERO)
        at_zero = shifted(pieces[first], -origins[first])
        return Piecewise((ZERO, *breaks[first:]), (at_zero, *pieces[first + 1 :]))

    def on(self, starts: tuple[Fraction, ...]) -> list[Powers]:
        """Return the pieces over a finer set of starts."""
        if starts == self.starts:
            return list(self.pieces)
        found = [(bisect_right(self.starts, start) - 1, start) for start in starts]
        return [shifted(self.pieces[index], start - self.starts[index]) for index, start in found]

    def __add__(self, other: "Piecewise") -> "Piecewise":
        starts = common_starts([self, other])
        return Piecewise(starts, tuple(map(add, self.on(starts), other.on(starts))))

    def __mul__(self, other: "Piecewise") -> "Piecewise":
        starts = common_starts([self, other])
        return Piecewise(starts, tuple(map(multiply, self.on(starts), other.on(starts))))

    def scaled(self, factor: Fraction) -> "Piecewise":
        return Piecewise(self.starts, tuple(multiply(piece, (factor,)) for piece in self.pieces))

    def derivative(self) -> "Piecewise":
        pieces = (tuple(k * c for k, c in enumerate(piece))[1:] for piece in self.pieces)
        return Piecewise(self.starts, tuple(pieces))

    def integral(self) -> "Piecewise":
        """Return the integral from 0."""
        rises = [tuple(c / k for k, c in enumerate(piece, 1)) for piece in self.pieces]
        pieces = [(ZERO, *rises[0])]
        for (left, right), rise in zip(pairwise(self.starts), rises[1:], strict=True):
            pieces.append((shifted(pieces[-1], right - left)[0], *rise))
        return Piecewise(self.starts, tuple(pieces))

    def delayed(self, lag: Fraction) -> "Piecewise":
        """Return f(max(t - lag, 0))."""
        if not lag:
            return self
        starts = (ZERO, *(start + lag for start in self.starts))
        return Piecewise(starts, (self.pieces[0][:1], *self.pieces))


def common_starts(functions: Iterable[Piecewise]) -> tuple[Fraction, ...]:
    # Hashing and sorting fractions is slow, and the columns of a basis have the same starts.
    starts: tuple[Fraction, ...] = (ZERO,)
    for function in functions:
        if len(starts) == 1:
            starts = function.starts
        elif len(function.starts) > 1 and function.starts != starts:
            starts = tuple(sorted({*starts, *function.starts}))
    return starts
