"""Averages of competing events' incidences over a grid of the random effects."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from jointrisk.cohort import Floats, Indices
from jointrisk.numeric.grid_blocks import blocks, compared_reach
from jointrisk.numeric.grid_plan import Plan
from jointrisk.numeric.grid_sums import Sums, kinds_of, relative_doubt
from jointrisk.numeric.hazard import LogHazard
from jointrisk.numeric.incidence import ORDERS, incidences
from jointrisk.numeric.late_parts import late_parts
from jointrisk.numeric.panels import Panels
from jointrisk.numeric.rounding import EPS
from jointrisk.numeric.subjects import Subjects
from jointrisk.numeric.survivors import Survivors, about_mode

_THINNING = 5
_USUAL_SPLITS = 4
_MOST_IN_SIGHT = 10.0
"""Up to this H(s, s + horizon) at the centre, any grid has nodes where the late events are."""


def _nodes(found: Survivors, plan: Plan, stride: int) -> Iterator[tuple[slice, Floats, Floats]]:
    """The kinds of weight are those of `Block.shares`, and then the first times the excess."""
    for block in blocks(found, plan):
        places = slice(min(block.along.shape[1], stride) // 2, None, stride)
        lines = slice(min(len(block.shares), stride) // 2, None, stride)
        weight, excess = block.weight[:, lines, places], block.excess[:, lines, places]
        u = np.repeat(block.lines[:, lines].swapaxes(1, 2)[..., None], weight.shape[2], axis=3)
        u[:, 0] = block.along[:, None, places]
        weights = weight[..., None] * block.shares[lines, None]
        weights = np.concatenate([weights, weights[..., :1] * excess[..., None]], axis=3)
        yield block.rows, u.reshape(*u.shape[:2], -1), weights.reshape(len(u), -1, weights.shape[3])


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
        totals = sums.weight
        mass = totals[:, 0, None, None]
        summing = EPS * np.sqrt(plan.counts[0].prod()) / 4
        self.depth[rows] = sums.depth / mass
        self.error[rows] = (sums.error + summing * sums.value) / mass
        self.unresolved[rows] = sums.unresolved
        shifts = np.where(sums.value > 0, np.abs(sums.others[-1]) / sums.value, 0)
        shift = np.maximum(shifts.max(axis=(1, 2)), np.abs(totals[:, -1] / totals[:, 0]))
        by_kind = np.stack([sums.value, *sums.others[:-1]], axis=-1)
        by_kind = np.hstack([totals[:, None, :-1], by_kind.reshape(len(rows), -1, kinds_of(plan))])
        deepest, doubt = sums.deepest, relative_doubt(by_kind)
        if len(deep := np.flatnonzero(found.whole_ahead[:, -1] > _MOST_IN_SIGHT)):
            own = panels.for_rows(deep), self._centred[rows[deep]], sums.value[deep]
            late = late_parts(self._hazards, *own, self._target / 4)
            deepest[deep] = np.maximum(deepest[deep], late.depth)
            # Two rules agree on what lies beyond or between their nodes, which are π / √n apart.
            blind = late.reach > compared_reach(found, plan)[deep]
            blind |= plan.compared[deep] & (late.curvature > plan.coarse[deep])
            doubt[deep] += np.where(blind.any(axis=1), np.inf, late.left_out)
        return Sums(sums.value / mass, totals[:, 0], shift + deepest, doubt)
