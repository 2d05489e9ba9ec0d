"""A quadrature rule in time, adapted to the hazards of a batch of rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jointrisk.cohort import Floats, Indices, Mask
from jointrisk.numeric.hazard import LogHazard
from jointrisk.numeric.panels import Panels
from jointrisk.numeric.rounding import EPS
from jointrisk.numeric.trials import orders_for, trial

_SHARED_SPLITS, _OWN_SPLITS = 32, 400
"""Extra panels for a batch, which all its rows pay for, and for a row on its own."""

_NEGLIGIBLE = 45.0
"""A panel this many e-folds below the integral that it is part of cannot matter."""


@dataclass(frozen=True)
class TimeRule:
    """The hazard's mass at a node is exp(log_weight + functions·(level + loading z))."""

    functions: Floats
    """(row or 1, node, term)"""
    log_weight: Floats
    """(row or 1, node); minus infinity at an unused node."""
    edges: Indices
    """Window j has the nodes from edges[j] up to edges[j + 1]."""
    event: Mask
    """(node, event): whose hazard each node holds."""

    @staticmethod
    def on(panels: Panels, orders: Indices) -> "TimeRule":
        distinct, choice = np.unique(orders, return_inverse=True)
        functions, log_weight = panels.nodes(tuple(distinct.tolist()))
        panel, node = np.nonzero(choice[:, None] == np.repeat(np.arange(len(distinct)), distinct))
        used = panels.used[:, panel]
        return TimeRule(
            np.where(used[..., None], functions[:, panel, node], 0),
            np.where(used, log_weight[:, panel, node], -np.inf),
            np.searchsorted(panels.window[panel], np.arange(panels.window[-1] + 2)),
            np.ones((len(panel), 1), dtype=bool),
        )

    @staticmethod
    def total(rules: Sequence["TimeRule"]) -> "TimeRule":
        """Return the rule for the sum of the events' hazards."""
        if len(rules) == 1:
            return rules[0]
        windows = [np.repeat(np.arange(len(rule.edges) - 1), np.diff(rule.edges)) for rule in rules]
        order = np.argsort(np.concatenate(windows), kind="stable")
        return TimeRule(
            np.concatenate([rule.functions for rule in rules], axis=1)[:, order],
            np.concatenate([rule.log_weight for rule in rules], axis=1)[:, order],
            np.sum([rule.edges for rule in rules], axis=0),
            np.repeat(np.eye(len(rules), dtype=bool), list(map(len, windows)), axis=0)[order],
        )

    def log_masses(self, level: Floats) -> Floats:
        """Return (row, node)."""
        masses: Floats = (self.functions @ level[..., None])[..., 0] + self.log_weight
        return masses


@dataclass(frozen=True)
class Adapted:
    """A rule, and the errors of the hazard's integral over each window: (row, window).

    They are relative to H(0, s) for the first window, and to H(s, its end) for the others.
    """

    panels: Panels
    rule: TimeRule
    quadrature_error: Floats
    rounding_error: Floats
    unresolved: Floats
    """The part of the quadrature error that more panels would have removed."""


def most_panels(panels: Panels, rows: int) -> int:
    return len(panels) + (_OWN_SPLITS if rows == 1 else _SHARED_SPLITS)


def adapt(
    hazards: Sequence[LogHazard],
    panels: Panels,
    probes: Floats,
    size: Floats,
    target: Floats,
    sway: Floats | float = 0.0,
) -> Adapted:
    """Split panels and pick orders until each panel is right to `target` at every probe.

    `probes` is (row, probe, term): levels that stand for all the b that matter. `size` is their
    rounding scale, (row, term), and `target` is (row, window). Between the probes the log hazard
    may differ from theirs by up to `sway`, (row, 1, 1).
    """
    # A stretch that is nothing beside a later peak still thins out those at risk of other events.
    ceiling = 0 if len(hazards) > 1 else np.inf
    rules, errors = [], []
    for hazard in hazards:
        panels, orders, error = _refined(panels.of(hazard), probes, size, target, sway, ceiling)
        rules.append(TimeRule.on(panels, orders))
        errors.append(error)
    return Adapted(panels, TimeRule.total(rules), *np.max(errors, axis=0))


def _refined(
    panels: Panels,
    probes: Floats,
    size: Floats,
    target: Floats,
    sway: Floats | float,
    ceiling: float,
) -> tuple[Panels, Indices, Floats]:
    """Return one event's panels, their orders, and the three errors of `Adapted`.

    After the landmark, a panel is weighed against a log integral of at most `ceiling`.
    """
    most, polished = most_panels(panels, len(probes)), False
    orders = orders_for(target)
    while True:
        misfit, integral, generous = trial(panels, probes, orders)
        used, firsts = panels.used, panels.window_starts()
        peak = np.maximum.reduceat(np.where(used[:, None], integral, -np.inf), firsts, axis=-1)
        peak[..., 1:] = np.minimum(np.maximum.accumulate(peak[..., 1:], axis=-1), ceiling)
        log_share = (generous + 2 * sway - peak[..., panels.window]).max(axis=1)
        matters = used & ~(log_share < -_NEGLIGIBLE)
        misfit = np.where(matters[..., None], misfit, 0)
        noise = np.where(matters, panels.noise(size), 0)
        # No order gets below the rounding of the comparison itself, which the best one shows.
        floor = np.minimum(2 * misfit[..., -1] + 4 * EPS, noise)
        allowed = np.maximum(target[:, panels.window], floor)
        # A row that overflowed is lost already, and must not ask for panels.
        hopeless = ~np.isfinite(noise) | ~np.isfinite(generous.sum(axis=1))
        too_coarse = (~(misfit <= allowed[..., None]) & ~hopeless[..., None]).any(axis=0)
        failing = too_coarse[:, -1]
        if not failing.any() and not polished:
            # The noise is generous, so a misfit near it may still go with one more split.
            nearly = misfit[..., -1] > np.maximum(target[:, panels.window], noise / 8)
            failing, polished = np.logical_or.reduce(nearly), True
        if not failing.any() or len(panels) + failing.sum() > most:
            break
        panels = panels.split(failing)
    choice = np.minimum(too_coarse.sum(axis=1), misfit.shape[2] - 1)
    misfit = misfit[:, np.arange(len(panels)), choice]
    # Two rules that differ in the first digits say nothing of how wrong both are.
    error = np.where(misfit < 1e-2, 2 * misfit, np.inf)
    unresolved = np.where(misfit <= allowed, 0, error)
    noise *= np.exp(np.fmin(log_share + 3, 0))
    errors = np.maximum.reduceat([error, noise, unresolved], firsts, axis=2)
    return panels, np.array(orders)[choice], errors
