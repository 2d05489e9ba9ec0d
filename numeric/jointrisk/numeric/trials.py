"""Gauss rules of several orders tried on every panel, each measured against the highest."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.numeric.hazard import LogHazard
from jointrisk.numeric.panels import Panels

_ALL_ORDERS = (2, 4, 6, 8, 10, 13, 16, 20, 24)
_LOW_ORDERS = (2, 3, 4, 6, 8, 11)
_LOOSE = 1e-7
_MOST_LOW_DEGREE = 100
"""A higher power of a rule's variable can lie nearly all beyond the low orders' last nodes."""
_BLOCK = 2**16

_PLACES = (1 - np.cos(np.linspace(0, np.pi, 97))) / 2
"""Between these, a polynomial of degree 25 or less overshoots by under a twentieth of its range."""


def orders_for(hazard: LogHazard, target: Floats) -> tuple[int, ...]:
    """Return the orders worth trying. The last two only measure the others."""
    loose = np.fmin.reduce(target, axis=None) >= _LOOSE
    low = loose and hazard.degree * hazard.stretch <= _MOST_LOW_DEGREE
    return _LOW_ORDERS if low else _ALL_ORDERS


@cache
def _members(orders: tuple[int, ...]) -> Floats:
    return np.repeat(np.eye(len(orders)), orders, axis=1)


def _exponents(functions: Floats, log_weight: Floats, probes: Floats) -> Floats:
    """Return (panel, node, probe, row): NumPy is quick where the last axis is the long one."""
    own_rows, count, nodes, terms = functions.shape
    flat = functions.reshape(own_rows, count * nodes, terms)
    if own_rows == 1:
        exponent: Floats = flat[0] @ probes.T.reshape(terms, -1)
    else:
        exponent = np.ascontiguousarray((flat @ probes.swapaxes(1, 2)).transpose(1, 2, 0))
    exponent = exponent.reshape(count, nodes, -1, len(probes))
    exponent += log_weight.transpose(1, 2, 0)[:, :, None]
    return exponent


def _row_blocks(panels: Panels, probes: Floats, nodes: int) -> Iterator[slice]:
    step = max(1, _BLOCK // (len(panels) * nodes * probes.shape[1]))
    return (slice(first, first + step) for first in range(0, len(probes), step))


def trial(panels: Panels, probes: Floats, orders: tuple[int, ...]) -> tuple[Floats, Floats, Floats]:
    """Integrate every panel at every probe, as (row, probe, term), with all the orders.

    Return each usable order's relative error as (row, panel, order), and as (row, probe, panel)
    the log of the integral and a generous value for it, which allows for a peak between nodes.
    """
    rows, probe_count, _ = probes.shape
    misfit = np.empty((len(panels), len(orders) - 1, rows))
    integral, generous = np.empty((2, len(panels), probe_count, rows))
    shared = panels.nodes(orders) if panels.shared else None
    for some in _row_blocks(panels, probes, sum(orders)):
        exponent = _exponents(*(shared or panels.for_rows(some).nodes(orders)), probes[some])
        top = exponent.max(axis=1)
        exponent -= top[:, None]
        generous[..., some] = top - exponent.min(axis=1) / 10
        sums = _members(orders) @ np.exp(exponent, out=exponent).reshape(*exponent.shape[:2], -1)
        sums = sums.reshape(len(panels), len(orders), probe_count, -1)
        misfit[..., some] = np.abs(sums[:, :-1] / sums[:, -1:] - 1).max(axis=2)
        integral[..., some] = top + np.log(sums[:, -1])
    # An order may agree by accident, but hardly together with all the higher ones. There are
    # always two: as a peak moves, the difference between any two rules passes through 0.
    for order in reversed(range(len(orders) - 2)):
        np.maximum(misfit[:, order], misfit[:, order + 1], out=misfit[:, order])
    return misfit[:, :-1].transpose(2, 0, 1), integral.T, generous.T


def highest_log_integral(panels: Panels, probes: Floats) -> Floats:
    """Return (row, probe, panel): more than the log of the integral, wherever its mass lies.

    The Gauss nodes can miss a steep rise at a panel's end, most of all those for a power of t,
    which crowd to one side.
    """
    highest = np.empty((len(panels), probes.shape[1], len(probes)))
    for some in _row_blocks(panels, probes, len(_PLACES)):
        exponent = _exponents(*panels.for_rows(some).samples(_PLACES), probes[some])
        top = exponent.max(axis=1)
        highest[..., some] = top + (top - exponent.min(axis=1)) / 10
    return highest.T
