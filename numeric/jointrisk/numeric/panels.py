"""Stretches of time on which the hazard is analytic, and Gauss nodes on them."""

from dataclasses import dataclass, replace
from decimal import localcontext
from typing import Self

import numpy as np

from jointrisk.cohort import Floats, Indices, Mask
from jointrisk.numeric.affine import WHOLE, decimals
from jointrisk.numeric.gauss import power_rules
from jointrisk.numeric.hazard import LogHazard
from jointrisk.numeric.piecewise import ONE
from jointrisk.numeric.rounding import MEAN_NOISE, SMALLEST

_GRADING = 7
"""A panel is at most this many times as wide as its distance from a singularity."""


@dataclass(frozen=True)
class Panels:
    """Arrays of (row, panel), with one row where all share a landmark. Unused panels have width 0.

    Window 0 ends at the landmark, and window j + 1 at horizon j.
    """

    hazard: LogHazard
    window: Indices
    """(panel,), in increasing order."""
    piece: Indices
    offset: Floats
    width: Floats

    def __len__(self) -> int:
        return len(self.window)

    def __getitem__(self, chosen: Indices | Mask | slice) -> Self:
        offset, width = self.offset[:, chosen], self.width[:, chosen]
        return type(self)(self.hazard, self.window[chosen], self.piece[:, chosen], offset, width)

    @property
    def used(self) -> Mask:
        used: Mask = (self.width > 0) & self.hazard.active[self.piece]
        return used

    @property
    def from_singularity(self) -> Mask:
        """Where a panel starts at time 0, at which some event's hazard is a power of t."""
        return np.equal(self._distance(), 0) & (self.width > 0)

    def of(self, hazard: LogHazard) -> Self:
        """Return the same panels for another event."""
        return self if hazard is self.hazard else replace(self, hazard=hazard)

    @property
    def shared(self) -> bool:
        return len(self.piece) == 1

    def for_rows(self, rows: Indices | slice) -> Self:
        if self.shared:
            return self
        return replace(
            self, piece=self.piece[rows], offset=self.offset[rows], width=self.width[rows]
        )

    def window_starts(self) -> Indices:
        return np.searchsorted(self.window, np.arange(self.window[0], self.window[-1] + 1))

    @classmethod
    def covering(cls, hazard: LogHazard, landmark: Floats, horizons: Floats, past: bool) -> Self:
        """Cut the windows at every break. Horizons increase; `past` includes window 0."""
        landmarks, rows = np.unique(landmark, return_inverse=True)
        starts = hazard.starts
        # In decimals, so that 0.1 + 0.2 ends exactly on a break at 0.3, and a tiny horizon keeps
        # its digits.
        with localcontext(WHOLE):
            ends = decimals(landmarks)[:, None] + decimals(np.append(0, horizons))
            begins = np.column_stack([ends[:, 0] * (not past), ends[:, :-1]])
            first = np.searchsorted(starts, begins, side="right") - 1
            last = np.searchsorted(starts, ends, side="left") - 1
            counts = np.maximum((last - first).max(axis=0) + 1, 1)
            window = np.repeat(np.arange(len(counts)), counts)
            wanted = first[:, window] + np.concatenate([np.arange(count) for count in counts])
            piece = np.minimum(wanted, len(starts) - 1)
            left = np.maximum(starts[piece], begins[:, window])
            right = np.minimum(np.append(starts[1:], ends.max())[piece], ends[:, window])
            used = wanted <= last[:, window]
            offset = np.where(used, (left - starts[piece]).astype(float), 0)
            width = np.where(used, (right - left).astype(float), 0)
        rows = rows if len(landmarks) > 1 else rows[:1]
        panels = cls(hazard, window, piece[rows], offset[rows], width[rows])
        while (close := panels._near_singularity()).any():
            panels = panels.split(np.logical_or.reduce(close))
        return panels

    def split(self, chosen: Mask) -> Self:
        """Cut the chosen panels in two: in the middle, or in proportion near a singularity."""
        distance = self._distance()
        proportional = np.sqrt(distance) * np.sqrt(distance + self.width) - distance
        cut = np.where(self._near_singularity(), proportional, self.width / 2)
        halves = self[np.repeat(np.arange(len(self)), 1 + chosen)]
        second = np.cumsum(1 + chosen)[chosen] - 1
        halves.width[:, second - 1] = cut[:, chosen]
        halves.width[:, second] -= cut[:, chosen]
        halves.offset[:, second] += cut[:, chosen]
        return halves

    def nodes(self, orders: tuple[int, ...]) -> tuple[Floats, Floats]:
        """Lay rules of these orders side by side on every panel.

        Return the terms' functions as (row, panel, node, term), and log weights, the power of t
        included, as (row, panel, node). Those of an unused panel are finite and mean nothing.
        """
        hazard = self.hazard
        width = np.where(self.width > 0, self.width, 1)[..., None]
        start = hazard.float_starts[self.piece][..., None]
        nodes, log_weights = power_rules(orders, ONE)
        offset = self.offset[..., None] + self.width[..., None] * nodes
        log_weights = log_weights + np.log(width)
        if hazard.logarithmic:
            times = start + self.offset[..., None] + width * nodes
            log_weights += hazard.log_time_part(self.piece, times)
            if (hazard.power or hazard.stretch > 1) and (from_zero := self.from_singularity).any():
                nodes, own_weights = power_rules(orders, hazard.rule_shape)
                offset[from_zero] = width[from_zero] * nodes**hazard.stretch
                own_weights = own_weights + np.log(hazard.stretch)
                log_weights[from_zero] = own_weights + hazard.shape * np.log(width[from_zero])
        return hazard.functions(self.piece, offset), log_weights

    def samples(self, places: Floats) -> tuple[Floats, Floats]:
        """Return the same at these shares of every panel's width, each with all its weight."""
        hazard, width = self.hazard, self.width[..., None]
        offset = self.offset[..., None] + width * places
        times = hazard.float_starts[self.piece][..., None] + offset
        log_weights = np.where(
            self.from_singularity[..., None],
            hazard.shape * np.log(width) - np.log(hazard.shape),
            np.log(width) + hazard.log_time_part(self.piece, times),
        )
        return hazard.functions(self.piece, offset), log_weights

    def noise(self, level_size: Floats) -> Floats:
        """Return the relative rounding error of each panel's integral, as (row, panel)."""
        ends = np.stack([self.offset, self.offset + self.width], axis=-1)
        width = np.where(self.width > 0, self.width, 1)
        last_time = self.hazard.float_starts[self.piece] + self.offset + width
        weight_size = np.abs(np.log(width)) + SMALLEST / width
        if self.hazard.logarithmic:
            weight_size += self.hazard.log_time_size(self.piece, last_time[..., None])[..., 0]
        size = (self.hazard.sizes(self.piece, ends).max(axis=2) @ level_size[..., None])[..., 0]
        noise: Floats = MEAN_NOISE * (size + weight_size + 2)
        return noise

    def _distance(self) -> Floats:
        distance: Floats = self.hazard.singularity_distance[self.piece] + self.offset
        return distance

    def _near_singularity(self) -> Mask:
        distance = self._distance()
        return (distance > 0) & (self.width > _GRADING * distance) & np.isfinite(self.width)
