"""Nodes and weights in time: a fine rule, and the textbook rules that implementations use."""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.polynomial import legendre
from scipy.special import roots_sh_jacobi, roots_sh_legendre

from jointrisk.cohort import Floats
from jointrisk.validation.wording import counted

Nodes = tuple[Floats, Floats]
"""Times and weights."""
Breaks = tuple[float, ...]
Kind = Literal[
    "left rectangle", "right rectangle", "midpoint", "trapezoid", "Simpson", "Gauss", "Kronrod"
]

FINE_ORDER = 10
_NEWTON_COTES: dict[Kind, tuple[list[float], list[float]]] = {
    "left rectangle": ([0.0], [1]),
    "right rectangle": ([1.0], [1]),
    "midpoint": ([0.5], [1]),
    "trapezoid": ([0.0, 1.0], [1, 1]),
    "Simpson": ([0.0, 0.5, 1.0], [1, 4, 1]),
}


def edges(start: float, end: float, breaks: Breaks) -> Floats:
    return np.array([start, *(time for time in breaks if start < time < end), end])


def graded_edges(start: float, end: float, breaks: Breaks, ratio: float) -> Floats:
    """Cut at the breaks, and in proportion near time 0, where a hazard may be singular."""
    cuts = [np.array([end])]
    for left, right in pairwise(edges(start, end, breaks)):
        count = int(np.ceil((np.log(right) - np.log(left)) / np.log(ratio))) if left else 0
        cuts.append(np.geomspace(left, right, count + 1)[:-1] if count > 1 else np.array([left]))
    return np.sort(np.concatenate(cuts))


def _on_panels(unit: Nodes, starts: Floats, widths: Floats) -> Nodes:
    return (starts[:, None] + widths[:, None] * unit[0]).ravel(), np.outer(widths, unit[1]).ravel()


def _widths(cuts: Floats, length: float) -> Floats:
    """A tiny window keeps its length, which the difference of its ends would lose."""
    return np.diff(cuts) if len(cuts) > 2 else np.array([length])


@lru_cache(maxsize=4096)
def fine_rule(start: float, length: float, breaks: Breaks, powers: tuple[float, ...]) -> Nodes:
    """Integrate t to any of the powers times a function that is smooth between the breaks."""
    if length <= 0:
        return np.empty(0), np.empty(0)
    cuts = graded_edges(start, start + length, breaks, 3)
    widths = _widths(cuts, length)
    if len(widths) == 1:
        cuts, widths = start + np.array([0, length / 2, length]), np.full(2, length / 2)
    times, weights = _on_panels(_unit_rule("Gauss", FINE_ORDER), cuts[:-1], widths)
    if start == 0 and any(powers):
        times[:FINE_ORDER], weights[:FINE_ORDER] = widths[0] * np.array(_from_zero(powers))
    return times, weights


def _from_zero(powers: tuple[float, ...]) -> Nodes:
    """Several hazards share Gauss's nodes in a root of time, which `running_shares` needs."""
    if len(powers) == 1:
        nodes, masses = roots_sh_jacobi(FINE_ORDER, powers[0] + 1, powers[0] + 1)
        return nodes, masses / nodes ** powers[0]
    nodes, weights = _unit_rule("Gauss", FINE_ORDER)
    root = min(3 / min(1 + min(powers), 1), 50)
    return nodes**root, weights * root * nodes ** (root - 1)


@cache
def running_shares(order: int) -> Floats:
    """Return (upper limit, node): the share of each Gauss node's mass in the integral up to one."""
    nodes, weights = legendre.leggauss(order)
    cardinal = np.linalg.inv(legendre.legvander(nodes, order - 1))
    shares: Floats = legendre.legval(nodes, legendre.legint(cardinal, lbnd=-1)).T / weights
    return shares


@dataclass(frozen=True)
class Rule:
    """A textbook rule on equal panels, of a given count or width."""

    kind: Kind
    count: int = 1
    order: int = 0
    """The nodes on a panel, for Gauss and Kronrod."""
    step: float = 0.0
    per_piece: bool = False

    def __str__(self) -> str:
        kind = f"{self.order}-point {self.kind}" if self.order else self.kind
        size = counted(self.count, "panel")
        size = f"panels {self.step:.4g} wide" if self.step else size
        return f"the {kind} rule on {size}{' between knots' * self.per_piece}"

    def on(self, start: float, length: float, breaks: Breaks, until: float = np.inf) -> Nodes:
        """With `until`, interpolate the running integral linearly at that time."""
        if length <= 0:
            return np.empty(0), np.empty(0)
        count = max(1, int(np.ceil(length / self.step - 1e-9))) if self.step else self.count
        cuts = edges(start, start + length, breaks if self.per_piece else ())
        starts, widths = _on_panels(_equal_panels(count), cuts[:-1], _widths(cuts, length))
        used = starts < until
        unit = _unit_rule(self.kind, self.order)
        times, _ = _on_panels(unit, starts[used], widths[used])
        return times, np.outer(np.minimum(widths, until - starts)[used], unit[1]).ravel()


@cache
def _equal_panels(count: int) -> Nodes:
    return np.arange(count) / count, np.full(count, 1 / count)


@cache
def _unit_rule(kind: Kind, order: int) -> Nodes:
    """Return the rule on [0, 1]."""
    if kind == "Gauss":
        return roots_sh_legendre(order)
    if kind == "Kronrod":
        return _kronrod(order // 2)
    nodes, weights = np.array(_NEWTON_COTES[kind])
    return nodes, weights / weights.sum()


def _kronrod(order: int) -> Nodes:
    """Add to Gauss's nodes the roots of the polynomial orthogonal to P_order x^k, k <= order."""
    points, weights = legendre.leggauss(2 * order + 2)
    values = legendre.legvander(points, order + 1)
    products = (values[:, :-1].T * weights * values[:, order]) @ values
    stieltjes = np.append(np.linalg.solve(products[:, :-1], -products[:, -1]), 1)
    nodes = np.sort(np.append(legendre.legroots(stieltjes).real, legendre.leggauss(order)[0]))
    moments = np.eye(len(nodes))[0]
    return (nodes + 1) / 2, np.linalg.solve(legendre.legvander(nodes, 2 * order).T, moments)
