"""The mean, mode and covariance of b given survival (docs/proof.md, steps 6 and 7)."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement

import numpy as np
from flint import arb

from jointrisk.reference.axes import MAX_ANGLE
from jointrisk.reference.balls import Balls, Number, OutOfReach, balls, identity, product
from jointrisk.reference.cubature import best_cubature, rough_sizes
from jointrisk.reference.grid import Envelope, Grid
from jointrisk.reference.survivors import History, Survivors
from jointrisk.reference.time_rule import TimeRule


class Derivatives:
    """Each ∂U/∂x_i, then x_j ∂U/∂x_i for each pair: Stein's identity turns them into moments.

    Unlike x and x xᵀ they shrink with U, so a tiny update keeps its digits.
    """

    def __init__(self, survivors: Survivors, with_pairs: bool) -> None:
        self.survivors = survivors
        self.slopes = slopes = survivors.slopes
        weakest_first = sorted(range(survivors.size), key=lambda axis: slopes[axis])
        self.pairs = list(combinations_with_replacement(weakest_first, 2)) if with_pairs else []
        means, constant = survivors.counts.gradient_sizes()
        hazard = survivors.peak.hazard + means
        # H is at most exponential in x, and the weight also holds it under a constant.
        flat = self._envelopes((2 + hazard) / arb(MAX_ANGLE).cos() + constant, 0)
        tilted = self._envelopes(hazard + constant, slopes)
        self.envelopes: Sequence[Sequence[Envelope]] = [flat, tilted]

    def sizes(self, work_limit: float) -> Balls:
        """Return one size for all, since each moment of b mixes the axes."""
        slope, count = max(self.slopes), len(self.envelopes[0])
        guess = (self.survivors.peak.load * slope).min(arb(1)) * slope.min(arb(1)) / 4
        size = max(rough_sizes(self, balls([guess.mid()] * count), work_limit))
        return balls([size / 16] * count)

    def _envelopes(self, scale: arb, tilts: Balls | int) -> list[Envelope]:
        """Return those of the functions, from that of the weight times H."""
        envelopes = [self.survivors.envelope(scale * slope, tilts) for slope in self.slopes]
        for i, j in self.pairs:
            more = self.slopes[j].min(arb(0.25))
            steeper = tilts + identity(self.survivors.size)[j] * more
            envelopes.append(self.survivors.envelope(scale * self.slopes[i] * 2 / more, steeper))
        return envelopes

    def rules(self, box: Balls, bits: int, most: float) -> list[TimeRule]:
        hazard = self.survivors.hazard_rule(box + 1 / self.slopes, bits + 4)
        return [hazard, *(hazard.derivative(*axis) for axis in enumerate(self.slopes))]

    def values(self, grid: Grid, sums: list[Iterator[Balls]]) -> Iterator[Sequence[Balls]]:
        coordinates = zip(*map(grid.coordinates, range(len(sums))), strict=True)
        counts, of_hazard = self.survivors.counts, zip(*sums, strict=True)
        for derivatives, means, x in zip(of_hazard, counts.on(grid, 1), coordinates, strict=True):
            for mean, observed, direction in zip(
                means, counts.observed, counts.directions, strict=True
            ):
                derivatives = tuple(derivatives + np.outer(direction, mean - observed))
            yield [*derivatives, *(x[j] * derivatives[i] for i, j in self.pairs)]


def survival_mode(history: History, bits: int) -> Balls:
    if not history.updated.any():
        return history.mean
    survivors = Survivors(history, bits=bits + 16)
    return np.where(
        history.updated, history.mean + survivors.axes @ survivors.peak.mode(), history.mean
    )


def survival_moments(
    history: History, bits: int, work_limit: float, *, with_covariance: bool
) -> tuple[list[Number], bool]:
    """Return the mean, then any covariance row by row, and whether the bits were within reach."""
    mean, covariance, complete = history.mean, history.covariance, True
    if history.updated.any():
        survivors = Survivors(history)
        derivatives = Derivatives(survivors, with_covariance)
        cubature = best_cubature(derivatives, derivatives.sizes(work_limit), bits, work_limit)
        if cubature is None:
            raise OutOfReach
        complete = cubature.bits == bits
        gradient, mixed = np.split(cubature.averages(), [survivors.size])
        mean_x = -gradient - survivors.peak.point
        loss = identity(survivors.size)
        for (i, j), moment in zip(derivatives.pairs, mixed, strict=True):
            loss[i, j] = loss[j, i] = moment - mean_x[j] * gradient[i]
        axes = survivors.axes
        mean = np.where(history.updated, mean - axes @ gradient, mean)
        both = np.outer(history.updated, history.updated)
        covariance = np.where(both, covariance - product(product(axes, loss), axes.T), covariance)
    return [*mean, *(covariance.flat if with_covariance else ())], complete
