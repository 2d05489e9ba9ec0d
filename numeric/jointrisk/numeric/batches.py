"""Batches of rows that share a time rule, without any row suffering from its company."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from jointrisk.cohort import Floats, Indices, Mask
from jointrisk.numeric.arrays import Arrays
from jointrisk.numeric.hazard import LogHazard
from jointrisk.numeric.rounding import LOST_TO_ROUNDING, TOO_MANY_NODES, TOO_STEEP
from jointrisk.numeric.subjects import Subjects

_MOST_ROWS, _MOST_CELLS = 1024, 2**19
"""Of a batch. A cell is a term of a hazard on a panel of a row."""
_ENOUGH_KNOWN, _ENOUGH_UNCERTAIN = 32, 192
"""Rows of one landmark share their nodes in time, which for so many pays for their own batch."""


@dataclass(frozen=True)
class Attempt(Arrays):
    """Arrays of (row, quantity, ...). The masks say which limit on work cut a value short."""

    value: Floats
    error: Floats
    out_of_panels: Mask
    out_of_nodes: Mask

    @staticmethod
    def zeros(*shape: int) -> "Attempt":
        return Attempt(
            np.zeros(shape), np.zeros(shape), np.zeros(shape, bool), np.zeros(shape, bool)
        )

    @staticmethod
    def without_grid(value: Floats, error: Floats, out_of_panels: Mask) -> "Attempt":
        return Attempt(value, error, out_of_panels, np.zeros_like(out_of_panels))

    def cut_short(self) -> Mask:
        """Return, for each row, whether any of its values was."""
        cut = (self.out_of_panels | self.out_of_nodes).reshape(len(self.value), -1)
        return np.asarray(cut.any(axis=1))

    def cause(self) -> NDArray[np.object_]:
        causes = np.array([LOST_TO_ROUNDING, TOO_MANY_NODES, TOO_STEEP], dtype=object)
        return causes[np.where(self.out_of_panels, 2, self.out_of_nodes)]


def in_batches(
    solve: Callable[[Indices], Attempt],
    hazards: Sequence[LogHazard],
    subjects: Subjects,
    *shape: int,
) -> Attempt:
    """Solve all rows, and then on its own each row that a limit on work cut short.

    The first of a row's `shape` counts its horizons.
    """
    cells = sum((shape[0] + len(each.starts)) * len(each.slots) for each in hazards)
    size = min(max(_MOST_CELLS // cells, 1), _MOST_ROWS)
    result = Attempt.zeros(len(subjects), *shape)
    for rows in _batches(subjects, size):
        result.overwrite((rows, slice(None)), together := solve(rows))
        if len(rows) > 1:
            for row in rows[together.cut_short(), None]:
                result.overwrite((row, slice(None)), solve(row))
    return result


def _batches(subjects: Subjects, size: int) -> Iterator[Indices]:
    """Near landmarks cross the same breaks, so they leave few panels unused."""
    order = np.argsort(subjects.landmark, kind="stable")
    counts = np.unique(subjects.landmark, return_counts=True)[1]
    enough = _ENOUGH_UNCERTAIN if subjects.loading.size else _ENOUGH_KNOWN
    ends, common = np.cumsum(counts), counts >= enough
    groups = [
        order[end - count : end] for end, count in zip(ends[common], counts[common], strict=True)
    ]
    for group in (*groups, order[~np.repeat(common, counts)]):
        yield from (group[first : first + size] for first in range(0, len(group), size))
