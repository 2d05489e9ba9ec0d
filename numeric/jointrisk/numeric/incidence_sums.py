"""Averages of competing events' incidences over a grid of the random effects."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from jointrisk.cohort import Floats, Indices
from jointrisk.numeric.grid_plan import Plan
from jointrisk.numeric.grid_sums import Sums, blocks
from jointrisk.numeric.hazard import LogHazard, Subjects
from jointrisk.numeric.incidence import ORDERS, incidences
from jointrisk.numeric.panels import Panels
from jointrisk.numeric.rounding import EPS
from jointrisk.numeric.survivors import Survivors, about_mode

_THINNING = 5
_USUAL_SPLITS = 4


def _nodes(found: Survivors, plan: Plan, stride: int) -> Iterator[tuple[slice, Floats, Floats]]:
    for block in blocks(found, plan):
        lefts, rights = (slice(min(n, stride) // 2, None, stride) for n in block.weight.shape[1:])
        weight, excess = block.weight[:, lefts, rights], block.excess[:, lefts, rights]
        u = block.left_nodes[:, lefts, None] + block.right_nodes[:, None, rights]
        rows, *_, axes = u.shape
        weights = np.stack([weight, weight * excess], axis=-1).reshape(rows, -1, 2)
        yield block.rows, np.moveaxis(u, -1, 1).reshape(rows, axes, -1), weights


class IncidenceSums:
    """An `Adder`. It keeps, as (row, horizon, event), what each row's last sums found in time."""

    def __init__(
        self,
        hazards: Sequence[LogHazard],
        subjects: Subjects,
        found: Survivors,
        panels: Panels,
        target: float,
    ) -> None:
        self._hazards, self._found, self._panels, self._target = hazards, found, panels, target
        self._centred = about_mode(subjects, found)
        shape = len(found), len(found.edges) - 2, len(hazards)
        self.depth, self.error = np.zeros(shape), np.zeros(shape)
        self.unresolved = np.zeros(shape, dtype=bool)

    @property
    def exponentials(self) -> int:
        """About what a node of the grid costs."""
        return sum(ORDERS) * (len(self._hazards) + 1) * (len(self._panels) + _USUAL_SPLITS)

    def __call__(self, rows: Indices, plan: Plan) -> Sums:
        found, panels = self._found[rows], self._panels.for_rows(rows)
        # A thinned grid finds most of the splits at little cost.
        for stride in (_THINNING, 1):
            nodes = partial(_nodes, found, plan, stride)
            sums = incidences(self._hazards, panels, self._centred[rows], nodes, self._target)
            panels = sums.panels
        totals = np.zeros((len(rows), 2))
        for some, _, weights in nodes():
            totals[some] += np.ascontiguousarray(weights.swapaxes(1, 2)).sum(axis=2)
        mass = totals[:, 0, None, None]
        summing = EPS * np.sqrt(plan.counts[0].prod()) / 4
        self.depth[rows] = sums.depth / mass
        self.error[rows] = (sums.error + summing * sums.value) / mass
        self.unresolved[rows] = sums.unresolved
        shifts = np.where(sums.value > 0, np.abs(sums.others[0]) / sums.value, 0)
        shift = np.maximum(shifts.max(axis=(1, 2)), np.abs(totals[:, 1] / totals[:, 0]))
        return Sums(sums.value / mass, totals[:, 0], shift + sums.deepest)
