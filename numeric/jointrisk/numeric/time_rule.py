"""A quadrature rule in time, adapted to the hazards of a batch of rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jointrisk.cohort import Floats, Indices, Mask
from jointrisk.numeric.hazard import LogHazard
from jointrisk.numeric.panels import Panels
from jointrisk.numeric.rounding import EPS, UNDERFLOW
from jointrisk.numeric.trials import highest_log_integral, orders_for, trial

_SHARED_SPLITS, _OWN_SPLITS = 32, 400
"""Extra panels for a batch, which all its rows pay for, and for a row on its own."""

MOST_MISFIT = 1e-2
"""Two rules that differ by more say nothing of how wrong both are."""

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
    competing = len(hazards) > 1
    rules, errors = [], []
    for hazard in hazards:
        panels, orders, error = _refined(panels.of(hazard), probes, size, target, sway, competing)
        rules.append(TimeRule.on(panels, orders))
        errors.append(error)
    return Adapted(panels, TimeRule.total(rules), *np.max(errors, axis=0))


def _yardstick(panels: Panels, integral: Floats, competing: bool) -> Floats:
    """Return the log integral that each panel's is weighed against, as (row, probe, panel)."""
    integral, firsts = np.where(panels.used[:, None], integral, -np.inf), panels.window_starts()
    peak = np.maximum.reduceat(integral, firsts, axis=-1)
    peak[..., 1:] = np.maximum.accumulate(peak[..., 1:], axis=-1)
    yardstick: Floats = peak[..., panels.window]
    if competing:
        # A later peak does not count, since another event may leave nobody to meet it. And
        # however large an earlier one is, a panel thins out those at risk of other events.
        ahead = panels.window > 0
        so_far = np.maximum.accumulate(integral[..., ahead], axis=-1)
        yardstick[..., ahead] = np.clip(so_far, np.log(UNDERFLOW), 0)
    return yardstick


def _refined(
    panels: Panels,
    probes: Floats,
    size: Floats,
    target: Floats,
    sway: Floats | float,
    competing: bool,
) -> tuple[Panels, Indices, Floats]:
    """Return one event's panels, their orders, and the three errors of `Adapted`."""
    most, polished = most_panels(panels, len(probes)), False
    orders = orders_for(panels.hazard, target)
    while True:
        misfit, integral, generous = trial(panels, probes, orders)
        used, yardstick = panels.used, _yardstick(panels, integral, competing) - 2 * sway
        log_share = (generous - yardstick).max(axis=1)
        # A panel is not ignored on the word of nodes that do not resolve it.
        if (slight := used & (log_share < -_NEGLIGIBLE)).any():
            some = np.logical_or.reduce(slight)
            highest = highest_log_integral(panels[some], probes) - yardstick[..., some]
            log_share[slight] = highest.max(axis=1)[slight[:, some]]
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
    error = np.where(misfit < MOST_MISFIT, 2 * misfit, np.inf)
    unresolved = np.where(misfit <= allowed, 0, error)
    # The largest of the panels' errors stands for their sum, and small ones may line up.
    noise *= np.exp(np.fmin(log_share + max(3, np.log(2 * len(panels))), 0))
    errors = np.maximum.reduceat([error, noise, unresolved], panels.window_starts(), axis=2)
    return panels, np.array(orders)[choice], errors
