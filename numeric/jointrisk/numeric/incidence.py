"""Competing events: the integral of each one's hazard times survival from all, over time.

On a panel, the hazard up to each Gauss node comes from the interpolant through those nodes. Two
orders are compared at every value of b, and a panel is split while they differ on average. As a
parameter moves, their difference passes through 0, so they are compared on two moments as well.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache, reduce
from itertools import product

import numpy as np
from numpy.polynomial import legendre

from jointrisk.cohort import Floats, Mask
from jointrisk.numeric.gauss import power_rule, power_rules
from jointrisk.numeric.hazard import LogHazard
from jointrisk.numeric.panels import Panels
from jointrisk.numeric.piecewise import ONE
from jointrisk.numeric.potential import LARGEST_EXPONENT
from jointrisk.numeric.rounding import NOISE
from jointrisk.numeric.subjects import Subjects
from jointrisk.numeric.time_rule import MOST_MISFIT, most_panels

ORDERS = _LOW, _HIGH = 12, 16
_MOMENT_SHARE = 1 / 16
"""A moment's difference is an error of the low order, which is far more than the high one's."""
_BLOCK, _LEAST_STEP = 2**16, 128
"""Masses at a time, to stay in the cache, and nodes at a time."""

Nodes = Callable[[], Iterable[tuple[slice, Floats, Floats]]]
"""Yields some rows, their u as (row, axis, node), and weights as (row, node, kind)."""


@dataclass(frozen=True)
class Incidences:
    """Weighted sums, as (row, horizon, event), under the first kind of weight."""

    panels: Panels
    value: Floats
    depth: Floats
    """The sum of H(s, T) for the event's T: how much a relative error in H is magnified."""
    error: Floats
    """From these panels and their rounding, but for that of H, which `depth` magnifies."""
    unresolved: Mask
    at_risk: Mask
    """False where the event's hazard is 0 all the way."""
    others: list[Floats]
    """The value under each further kind of weight."""
    weight: Floats
    """(row, kind): the sums of the weights themselves."""
    deepest: Floats
    """(row,): the largest mean H(s, T) of a panel, scaled down as its share nears the target.

    A small late part of a risk varies faster with b than the mean over the whole would say.
    """


@cache
def _running_shares() -> Floats:
    """Entry (i, j) is minus the share of node j's mass that comes before node i of its order."""
    shares = np.zeros((_LOW + _HIGH,) * 2)
    for order, place in ((_LOW, slice(_LOW)), (_HIGH, slice(_LOW, None))):
        x = 2 * power_rule(order, ONE)[0] - 1
        integrals = legendre.legval(x, legendre.legint(np.diag(np.arange(order) + 0.5), lbnd=-1))
        shares[place, place] = -(legendre.legvander(x, order - 1) @ integrals).T
    return shares


@lru_cache(maxsize=256)
def _contrasts(shape: Fraction) -> Floats:
    """Return what gives the high order's sum, and its difference from the low one's in moments."""
    x = 2 * power_rules(ORDERS, shape)[0] - 1
    sign = np.repeat([-1.0, 1.0], ORDERS)
    return np.array([sign > 0, sign, *(_MOMENT_SHARE * sign * [x, 2 * x**2 - 1])])


def _at_nodes(masses: Floats, singular: Mask, at_zero: Floats) -> Floats:
    """From masses as (event, row, panel, time, node), return each panel's part, depth and doubt.

    `at_zero` holds each event's `_contrasts` for the singular panels.
    """
    high = np.s_[..., _LOW:, :]
    total, own = masses.sum(axis=0), masses[high].sum(axis=-2)
    whole, first_share = own.sum(axis=0), masses[..., _LOW, :] / total[..., _LOW, :]
    # Where a panel is too coarse for its b, the interpolant may stray far below 0.
    log_alive = np.minimum(_running_shares() @ total, 0, out=total)
    failing = np.multiply(masses, np.exp(log_alive), out=masses)
    contrasts = _contrasts(ONE)
    if singular.any():
        contrasts = np.where(singular[..., None, None], at_zero, contrasts)
    part, *differences = np.moveaxis(np.abs(contrasts @ failing), -2, 0)
    before = np.zeros_like(whole)
    np.cumsum(whole[:, :-1], axis=1, out=before[:, 1:])
    depth = part * before - np.einsum("erptn,rptn->erpn", failing[high], log_alive[high])
    # Both orders miss events that come before their first nodes, but the sum is known.
    missing = np.abs(part.sum(axis=0) + np.expm1(-whole))
    doubt = missing * np.fmax(np.fmax(first_share, own / whole), 0)
    doubt += reduce(np.maximum, differences)
    if singular.any():
        # At a power of t each event has nodes of its own, so only the panel's total is known.
        doubt += np.where(singular[..., None], own * np.minimum(whole, 1), 0)
    parts: Floats = np.stack([part, depth, doubt]) * np.exp(-before)
    return parts


def log_masses(
    hazards: Sequence[LogHazard], panels: Panels, rows: Subjects, orders: tuple[int, ...]
) -> Floats:
    """Return (event, row, panel, time, 1 + axis): the log masses at u = 0, and their slopes."""
    level_and_loading = np.concatenate([rows.level[..., None], rows.loading], axis=2)
    exponents = []
    for own in map(panels.of, hazards):
        functions, log_weight = own.nodes(orders)
        exponent = np.where(own.used[..., None, None], functions, 0) @ level_and_loading[:, None]
        exponent[..., 0] += np.where(own.used[..., None], log_weight, -np.inf)
        exponents.append(exponent)
    return np.stack(exponents)


def _sums(
    hazards: Sequence[LogHazard], panels: Panels, rows: Subjects, nodes: Nodes
) -> tuple[Floats, Floats]:
    """Return the weighted sums of `_at_nodes` as (3, event, row, panel, kind), and the weights'."""
    table = log_masses(hazards, panels, rows, ORDERS)
    singular = np.broadcast_to(panels.from_singularity, (len(rows), len(panels)))
    at_zero = np.array([_contrasts(hazard.rule_shape) for hazard in hazards])[:, None, None]
    step = max(_LEAST_STEP, _BLOCK // table[:, 0, ..., 0].size)
    totals = None
    for some, u, weights in nodes():
        if totals is None:
            totals = np.zeros((3, len(hazards), len(rows), len(panels), weights.shape[2]))
            weight = np.zeros((len(rows), weights.shape[2]))
        weight[some] += np.ascontiguousarray(weights.swapaxes(1, 2)).sum(axis=2)
        row_step = max(1, step // u.shape[2])
        for start, first in product(range(0, len(u), row_step), range(0, u.shape[2], step)):
            here, part = slice(start, start + row_step), slice(first, first + step)
            own_table = table[:, some][:, here]
            exponent = own_table[..., 1:] @ u[here, None, :, part]
            exponent += own_table[..., :1]
            masses = np.exp(np.minimum(exponent, LARGEST_EXPONENT, out=exponent), out=exponent)
            parts = _at_nodes(masses, singular[some][here], at_zero)
            totals[:, :, some][:, :, here] += parts @ weights[here, part]
    assert totals is not None
    return totals, weight


def incidences(
    hazards: Sequence[LogHazard], panels: Panels, rows: Subjects, nodes: Nodes, target: float
) -> Incidences:
    """Refine panels on which each hazard's own integral is already right."""
    panels = panels[panels.window > 0]
    most = most_panels(panels, len(rows))

    def by_horizon(values: Floats) -> Floats:
        return np.cumsum(np.add.reduceat(values, panels.window_starts(), axis=-1), axis=-1)

    while True:
        sums, weight = _sums(hazards, panels, rows, nodes)
        part, depth, doubt = sums[..., 0]
        noise = np.array([panels.of(hazard).noise(rows.level_size) for hazard in hazards])
        rounding = np.where(part > 0, (noise + 2 * NOISE) * (part + depth), 0)
        allowed = rounding + by_horizon(part)[..., panels.window - 1] * target / len(panels)
        failing = doubt > allowed
        chosen = failing.any(axis=(0, 1))
        if not chosen.any() or len(panels) + chosen.sum() > most:
            break
        panels = panels.split(chosen)
    doubt = np.where(failing & (doubt > MOST_MISFIT * part), np.inf, doubt)
    share = part / by_horizon(part)[..., panels.window - 1]
    scaled = depth / part * (1 - np.log(share) / np.log(target))
    deepest = np.where(share > target, scaled, 0).max(axis=(0, 2))
    used = np.broadcast_to([panels.of(hazard).used for hazard in hazards], part.shape)
    doubt += np.where(part > 0, noise * part + 2 * NOISE * (part + depth), 0)
    tables = [part, depth, doubt, failing, used, *np.moveaxis(sums[0, ..., 1:], -1, 0)]
    value, depth, error, failures, uses, *others = np.moveaxis(by_horizon(np.array(tables)), 1, -1)
    return Incidences(panels, value, depth, error, failures > 0, uses > 0, others, weight, deepest)
