"""Risks and moments summed over a grid of the random effects."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.numeric.grid_blocks import blocks
from jointrisk.numeric.grid_plan import Plan
from jointrisk.numeric.survivors import Survivors

_DOUBT = 4.0
"""The error of a sum is this many times the difference between the two grids.

The errors of Gauss-Hermite rules oscillate with the order, so two may agree by accident. Those of
the first moments are out of phase with them, and their differences count too.
"""


@dataclass(frozen=True)
class Sums:
    """Averages over the survivors' distribution, and what the error estimate needs from it."""

    averages: Floats
    """(row, quantity, ...)"""
    mass: Floats
    hazard_shift: Floats
    """How far the past cumulative hazard is, on average, from its value at the centre."""
    doubt: Floats
    """The error that the comparison with the coarse grid shows, or 0 without one.

    Infinite where no comparison is to be believed."""


def relative_doubt(by_kind: Floats) -> Floats:
    """Return each row's doubt from its sums as (row, quantity, kind of `Block.shares`)."""
    differences = np.abs(by_kind[..., 1:])
    differences[..., :1] *= _DOUBT
    relative = np.where(differences == 0, 0, differences / np.abs(by_kind[..., :1]))
    doubt: Floats = relative.max(axis=(1, 2), initial=0)
    return doubt


def kinds_of(plan: Plan) -> int:
    compared = np.count_nonzero(plan.compared[0])
    return int(2 + compared if compared else 1)


def risk_sums(found: Survivors, plan: Plan) -> Sums:
    """Average 1 - exp(-H(s, s + horizon)) for each horizon, as (row, horizon, the one event)."""
    # Quantity 0 is the denominator, and the others are negated.
    windows = list(pairwise(found.edges[1:].tolist()))
    totals = np.zeros((len(found), 1 + len(windows), kinds_of(plan)))
    excess = np.zeros(totals.shape[:2])
    for block in blocks(found, plan):
        rows, lines, places = block.weight.shape
        by_line = np.empty((rows, 1 + len(windows), lines))
        tilted = np.multiply(block.excess, block.weight, out=block.excess).reshape(rows, -1)
        np.matmul(block.weight, np.ones(places), out=by_line[:, 0])
        excess[block.rows, 0] += tilted.sum(axis=1)
        terms = np.empty_like(block.weight)
        for column, (start, stop) in enumerate(windows, 1):
            factors = block.line_factor[..., start:stop], block.along_factor[:, start:stop]
            if column == 1:
                log_survival = np.matmul(*factors)
            else:
                log_survival += np.matmul(*factors, out=terms)
            np.expm1(log_survival, out=terms)
            np.vecdot(terms, block.weight, out=by_line[:, column])
            excess[block.rows, column] += np.vecdot(terms.reshape(rows, -1), tilted)
        # Summed alike, so that a later horizon cannot round to a smaller risk.
        totals[block.rows] += np.vecdot(by_line[:, :, None], block.shares.T)
    sums = totals[..., 0]
    # The excess was summed over both grids.
    both = sums if totals.shape[2] == 1 else 2 * sums - totals[..., 1]
    shift = np.abs(np.where(both == 0, 0, excess / both)).max(axis=1)
    risks = np.abs(sums[:, 1:, None]) / sums[:, :1, None]
    return Sums(risks, sums[:, 0], shift, relative_doubt(totals))


def moment_sums(found: Survivors, plan: Plan) -> Sums:
    """Average u, and then u u' row by row. The doubt is absolute."""
    axes, kinds = plan.counts.shape[1], min(kinds_of(plan), 2)
    # The products of (1, u) with itself hold the mass and both moments.
    totals = np.zeros((len(found), kinds, 1 + axes, 1 + axes))
    excess = np.zeros(len(found))
    for block in blocks(found, plan):
        powers = block.along[..., None] ** np.arange(3)
        by_line = (block.weight @ powers)[:, None] * block.shares.T[:kinds, :, None]
        places = np.concatenate([np.ones_like(block.lines[..., :1]), block.lines], axis=2)[:, None]
        products = (places * by_line[..., :1]).swapaxes(2, 3) @ places
        products[..., 1, :] = products[..., 1] = (by_line[..., None, :, 1] @ places)[..., 0, :]
        products[..., 1, 1] = by_line[..., 2].sum(axis=2)
        totals[block.rows] += products
        excess[block.rows] += np.vecdot(block.weight, block.excess) @ block.shares[:, 0]
    mass = totals[:, 0, 0, 0]
    averages = totals / mass[:, None, None, None]
    moments = np.column_stack(
        [averages[:, 0, 0, 1:], averages[:, 0, 1:, 1:].reshape(len(mass), -1)]
    )
    doubt = _DOUBT * np.abs(averages[:, 1:]).max(axis=(1, 2, 3), initial=0)
    return Sums(moments, mass, np.abs(excess / mass), doubt)
