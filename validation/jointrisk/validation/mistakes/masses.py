"""Any hazard, right or wrong, as masses at nodes in time."""

from dataclasses import dataclass
from math import log
from typing import Self

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.validation.mistakes.time_rules import FINE_ORDER, running_shares

_SURELY = 1e200
"""A mass beyond this changes no risk, and might overflow."""


@dataclass(frozen=True)
class Masses:
    """A cumulative hazard as the sum of exp(level + direction·z), by node in time and by event."""

    level: Floats
    direction: Floats
    """(mass, direction)"""
    events: int

    @classmethod
    def of(cls, weights: Floats, log_hazard: Floats) -> Self:
        """Take the log hazard as (node, event, 1 + direction)."""
        _, events, columns = log_hazard.shape
        flat = log_hazard.reshape(-1, columns)
        return cls(np.log(weights).repeat(events) + flat[:, 0], flat[:, 1:], events)

    def at(self, z: Floats) -> Floats:
        masses: Floats = np.exp(self.level + self.direction @ z)
        return masses

    def times(self, factor: float) -> Self:
        kept = slice(None if factor else 0)
        return type(self)(self.level[kept] + log(factor or 1), self.direction[kept], self.events)

    def of_event(self, event: int) -> Self:
        own = slice(event, None, self.events)
        return type(self)(self.level[own], self.direction[own], 1)

    def shares(self, z: Floats) -> Floats:
        """Return (event, point): which event comes first, given that one comes.

        The nodes are those of `fine_rule`, or a single one for a constant hazard.
        """
        order = min(len(self.level) // self.events, FINE_ORDER)
        masses = np.exp(self.level[:, None] + self.direction @ z.T).clip(max=_SURELY)
        masses = masses.reshape(-1, order, self.events, len(z))
        of_all = masses.sum(axis=2)
        running = running_shares(order) @ of_all
        running[1:] += np.cumsum(of_all.sum(axis=1, keepdims=True), axis=0)[:-1]
        alive = np.exp(running.min(axis=(0, 1)) - running)
        first = np.einsum("pnez,pnz->ez", masses, alive)
        shares: Floats = first / first.sum(axis=0).clip(1e-300)
        return shares
