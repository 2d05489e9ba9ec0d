"""Nodes and weights in time: a fine rule, and the textbook rules that implementations use."""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.polynomial import legendre
from scipy.special import roots_sh_jacobi, roots_sh_legendre

from jointrisk.cohort import Floats

Nodes = tuple[Floats, Floats]
"""Times and weights."""
Breaks = tuple[float, ...]
Kind = Literal[
    "left rectangle", "right rectangle", "midpoint", "trapezoid", "Simpson", "Gauss", "Kronrod"
]

FINE_ORDER = 10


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
def fine_rule(start: float, length: float, breaks: Breaks, power: float) -> Nodes:
    """Integrate t^power times a function that is smooth between the breaks."""
    if length <= 0:
        return np.empty(0), np.empty(0)
    cuts = graded_edges(start, start + length, breaks, 3)
    widths = _widths(cuts, length)
    if len(widths) == 1:
        cuts, widths = start + np.array([0, length / 2, length]), np.full(2, length / 2)
    times, weights = _on_panels(_unit_rule("Gauss", FINE_ORDER), cuts[:-1], widths)
    if start == 0 and power:
        nodes, masses = roots_sh_jacobi(FINE_ORDER, power + 1, power + 1)
        times[:FINE_ORDER] = widths[0] * nodes
        weights[:FINE_ORDER] = widths[0] * masses / nodes**power
    return times, weights


@dataclass(frozen=True)
class Rule:
    """A textbook rule, sized by a count or by a step."""

    kind: Kind
    count: int = 0
    """Nodes for Gauss and Kronrod, and equal intervals for the others."""
    step: float = 0.0
    per_piece: bool = False

    def __str__(self) -> str:
        unit = "node" if self.kind in ("Gauss", "Kronrod") else "interval"
        size = f"{self.count} {unit}{'s' * (self.count != 1)}"
        if self.step:
            size = f"steps of {self.step:.4g}"
        kind = "Gauss–Kronrod" if self.kind == "Kronrod" else self.kind
        return f"the {kind} rule with {size}{' between knots' * self.per_piece}"

    def on(self, start: float, length: float, breaks: Breaks) -> Nodes:
        if length <= 0:
            return np.empty(0), np.empty(0)
        count = max(1, int(np.ceil(length / self.step - 1e-9))) if self.step else self.count
        cuts = edges(start, start + length, breaks if self.per_piece else ())
        return _on_panels(_unit_rule(self.kind, count), cuts[:-1], _widths(cuts, length))


@cache
def _unit_rule(kind: Kind, count: int) -> Nodes:
    """Return the rule on [0, 1]."""
    if kind == "Gauss":
        return roots_sh_legendre(count)
    if kind == "Kronrod":
        return _kronrod(count // 2)
    if kind in ("trapezoid", "Simpson"):
        count += count % 2 * (kind == "Simpson")
        weights = np.resize([2.0, 4.0] if kind == "Simpson" else [2.0], count + 1)
        weights[[0, -1]] = 1
        return np.arange(count + 1) / count, weights / weights.sum()
    offset = {"left rectangle": 0.0, "midpoint": 0.5, "right rectangle": 1.0}[kind]
    return (np.arange(count) + offset) / count, np.full(count, 1 / count)


def _kronrod(order: int) -> Nodes:
    """Add to Gauss's nodes the roots of the polynomial orthogonal to P_order x^k, k <= order."""
    points, weights = legendre.leggauss(2 * order + 2)
    values = legendre.legvander(points, order + 1)
    products = (values[:, :-1].T * weights * values[:, order]) @ values
    stieltjes = np.append(np.linalg.solve(products[:, :-1], -products[:, -1]), 1)
    nodes = np.sort(np.append(legendre.legroots(stieltjes).real, legendre.leggauss(order)[0]))
    moments = np.eye(len(nodes))[0]
    return (nodes + 1) / 2, np.linalg.solve(legendre.legvander(nodes, 2 * order).T, moments)
