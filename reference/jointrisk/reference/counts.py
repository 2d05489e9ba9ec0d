"""The visits of binary and count markers, in numbers (docs/proof.md, step 8).

They multiply the density by exp(-V), with V = Σ ψ(η) - observed η over the visits.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np
from flint import arb
from sympy import Symbol, exp

from jointrisk.model import Family
from jointrisk.reference import formulas
from jointrisk.reference.axes import MAX_ANGLE
from jointrisk.reference.balls import Balls, balls, exponentials, identity, product, uppers
from jointrisk.reference.compiler import Compiled, compiled
from jointrisk.reference.grid import Grid
from jointrisk.reference.time_rule import TimeRule

_PREDICTOR, _GROWTH = Symbol("eta", real=True), Symbol("e", positive=True)


@cache
def _compiled_cumulant(family: Family, order: int) -> Compiled:
    derivative = formulas.cumulant(family, _PREDICTOR).diff(_PREDICTOR, order)
    return compiled(derivative.subs(exp(_PREDICTOR), _GROWTH).together())


def _cumulant(family: Family, order: int, growth: Any) -> Any:
    """Return a derivative of ψ from exp(η), which factorises on a grid."""
    return _compiled_cumulant(family, order)({_GROWTH: growth})


@dataclass(frozen=True)
class Counts:
    """Each visit's linear predictor is η = level + direction·x."""

    families: Sequence[Family]
    observed: Balls
    levels: Balls
    directions: Balls
    """(visit, axis)"""

    def __len__(self) -> int:
        return len(self.families)

    def substituted(self, origin: Balls, axes: Balls | None = None) -> Self:
        """Put origin + axes·x in the place of x. Without axes, only the origin moves."""
        directions = product(self.directions, identity(len(origin)) if axes is None else axes)
        return replace(self, levels=self.levels + self.directions @ origin, directions=directions)

    def cumulants(self, order: int) -> Balls:
        """Return a derivative of each visit's ψ, at x = 0."""
        growths = exponentials(self.levels + arb(0))
        return balls(_cumulant(f, order, e) for f, e in zip(self.families, growths, strict=True))

    def tilt(self) -> Balls:
        """Return the gradient of the linear part of V."""
        return -self.observed @ self.directions

    def as_hazard(self) -> tuple[Balls, Balls]:
        """Return the masses and directions of a hazard that grows as fast off the real line."""
        halved = np.where(self._binary[:, None], self.directions / 2, self.directions)
        return np.where(self._binary, 1, self.cumulants(0)), halved

    def slope_bounds(self) -> Balls:
        return balls(max(uppers(column), default=arb(0)) for column in self.as_hazard()[1].T)

    def gradient_sizes(self) -> tuple[arb, arb]:
        """Bound |∂V/∂x_i| over the slope bound, as a hazard's mass at 0 and as a constant."""
        constants: Balls = np.where(
            self._binary, balls([2 + 2 / arb(MAX_ANGLE).cos()]), self.observed
        )
        return sum(self.cumulants(0)[~self._binary], arb(0)), sum(constants, arb(0))

    def on(self, grid: Grid, order: int) -> Iterator[list[Balls]]:
        """Yield a derivative of each visit's ψ, block by block."""
        growths = exponentials(self.levels)
        sums = [
            grid.sums(TimeRule(growths[[j]], self.directions[[j]], arb(0)))
            for j in range(len(self))
        ]
        for _ in range(grid.block_count):
            yield [_cumulant(f, order, next(e)) for f, e in zip(self.families, sums, strict=True)]

    @property
    def _binary(self) -> Any:
        return np.array([family == "bernoulli" for family in self.families], dtype=bool)
