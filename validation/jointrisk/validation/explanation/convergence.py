"""Textbook rules on successively finer grids, with their error split between the two integrals.

With R(time rule, effect rule) the risk and * the engine's own integration, the effect rule's error
is R(*, effects) - R(*, *) and the time rule's is R(time, effects) - R(*, effects).
"""

from collections.abc import Iterator
from functools import reduce
from itertools import product
from math import factorial, prod

import numpy as np
from scipy.special import roots_hermitenorm, softmax

from jointrisk.cohort import Floats
from jointrisk.validation.explanation.patient import Patient
from jointrisk.validation.explanation.records import Convergence, Refinement
from jointrisk.validation.mistakes.grids import survivors_mode
from jointrisk.validation.mistakes.masses import Masses
from jointrisk.validation.mistakes.time_rules import Rule

_LEVELS = (
    (1, 1, 1),
    (2, 2, 16),
    (4, 3, 81),
    (8, 5, 256),
    (16, 8, 625),
    (32, 13, 1300),
    (64, 21, 2500),
)
"""Panels between knots, nodes along a direction of b, and the most nodes of b in all."""
_SURELY = 1e200


def convergence(patient: Patient, right: Floats) -> Iterator[Convergence]:
    """Refine at the longest horizon that the engine answered; `right` is (event, horizon)."""
    answered = np.flatnonzero(np.isfinite(right).all(axis=0) & (patient.horizons > 0))
    centre = survivors_mode(patient.subject.counts, patient.subject.past)
    if not len(answered) or not np.isfinite(centre).all():
        return
    column = answered[patient.horizons[answered].argmax()]
    longest, horizon = patient.horizons[[column]], float(patient.horizons[column])
    axes, strengths = _axes(patient, centre)
    levels = []
    for panels, nodes, most in _LEVELS:
        z, log_weights = _hermite(patient, centre, axes, _counts(strengths, nodes, most))
        exact_in_time = patient.risks_over(z, softmax(log_weights), "history", longest)[:, 0]
        time_nodes, risks = _by_midpoints(patient, horizon, z, log_weights, panels)
        columns = np.column_stack([risks, risks - exact_in_time, exact_in_time - right[:, column]])
        levels.append([Refinement(time_nodes, len(z), *row) for row in columns.tolist()])
    for event, own in zip(patient.model.events, zip(*levels, strict=True), strict=True):
        yield Convergence(event.name, horizon, own)


def _axes(patient: Patient, centre: Floats) -> tuple[Floats, Floats]:
    """Return axes scaled to the curvature at the mode, and how much the hazard varies on each."""
    one, directions = patient.subject, patient.directions
    hessian = one.counts.derivatives(centre)[1]
    hessian += (one.past.direction.T * one.past.at(centre)) @ one.past.direction
    curvatures, turn = np.linalg.eigh(directions.T @ hessian @ directions)
    scaled = directions @ turn / np.sqrt(1 + curvatures.clip(0))
    rows = patient.gradients
    axes = scaled @ np.linalg.eigh((rows @ scaled).T @ (rows @ scaled))[1]
    return axes, np.abs(rows @ axes).max(axis=0)


def _counts(strengths: Floats, nodes: int, most: int) -> list[int]:
    """Take nodes away where they do least, until there are few enough."""
    counts = [nodes] * len(strengths)

    def loss(axis: int) -> float:
        left = counts[axis] - 1
        return float((strengths[axis] ** 2 / 2) ** left / factorial(left)) if left else np.inf

    while prod(counts) > most:
        counts[min(range(len(counts)), key=loss)] -= 1
    return counts


def _hermite(
    patient: Patient, centre: Floats, axes: Floats, counts: list[int]
) -> tuple[Floats, Floats]:
    """Return values of z, and the logs of their weights given the history, but for a constant."""
    rules = [roots_hermitenorm(count) for count in counts]
    x = np.array(list(product(*(nodes for nodes, _ in rules))))
    log_weights = reduce(np.add.outer, (np.log(weights) for _, weights in rules), np.zeros(1))
    z = centre + x @ axes.T
    likelihood = patient.subject.counts.log_likelihood(z, np.zeros((1, len(centre))))[:, 0]
    return z, log_weights.ravel() + ((x**2).sum(axis=1) - (z**2).sum(axis=1)) / 2 + likelihood


def _by_midpoints(
    patient: Patient, horizon: float, z: Floats, log_weights: Floats, panels: int
) -> tuple[int, Floats]:
    """Hold each hazard at its value in the middle of a panel. Return the nodes and the risks."""
    one, rule = patient.subject, Rule("midpoint", panels, per_piece=True)
    windows = (0.0, one.landmark), (one.landmark, horizon)
    past, ahead = (_by_panel(one.masses(rule.on(*each, one.breaks)), z) for each in windows)
    of_all = ahead.sum(axis=1, keepdims=True)
    so_far = np.concatenate([np.zeros_like(of_all[:1]), of_all[:-1].cumsum(axis=0)])
    risks = (np.exp(-so_far) * -np.expm1(-of_all) * ahead / of_all.clip(1e-300)).sum(axis=0)
    return len(past) + len(ahead), risks @ softmax(log_weights - past.sum(axis=(0, 1)))


def _by_panel(masses: Masses, z: Floats) -> Floats:
    """Return (panel, event, point)."""
    values: Floats = np.exp(masses.level[:, None] + masses.direction @ z.T).clip(max=_SURELY)
    return values.reshape(-1, masses.events, len(z))
