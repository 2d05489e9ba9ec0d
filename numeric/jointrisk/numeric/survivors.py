"""Each patient's hazard around the mode of b given survival, along its principal axes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from jointrisk.cohort import Floats, Indices
from jointrisk.numeric.hazard import LogHazard, Subjects
from jointrisk.numeric.mode import find_mode
from jointrisk.numeric.panels import Panels
from jointrisk.numeric.rounding import UNDERFLOW
from jointrisk.numeric.time_rule import Adapted, TimeRule, adapt

_FIRST_ORDER = 4
_PROBE_RADIUS = 6.0
"""A Gauss rule of order n errs like |z|^(2n), and at order 16 its average is its value at 3.4."""
_FLAT = 1e-7
"""An axis that moves the log hazard less than this needs no probes of its own."""
_MOST_ROUNDS = 6


@dataclass(frozen=True)
class Survivors:
    """The hazard's mass at a time node is exp(log_mass + direction·u), z = axes (centre + u)."""

    log_mass: Floats
    """(row, node)"""
    direction: Floats
    """(row, axis, node), the strongest axis first."""
    centre: Floats
    axes: Floats
    edges: Indices

    def __len__(self) -> int:
        return len(self.centre)

    def __getitem__(self, rows: Indices) -> Self:
        arrays = (self.log_mass, self.direction, self.centre, self.axes)
        log_mass, direction, centre, axes = (array[rows] for array in arrays)
        return type(self)(log_mass, direction, centre, axes, self.edges)

    @property
    def past(self) -> slice:
        return slice(self.edges[1])

    def past_masses(self) -> Floats:
        return np.exp(self.log_mass[:, self.past])

    def mode(self) -> Floats:
        mode: Floats = (self.axes @ self.centre[..., None])[..., 0]
        return mode

    def strength(self) -> Floats:
        """Return the largest SD of the log hazard up to the end of each window: (row, window)."""
        squares = np.maximum.reduceat((self.direction**2).sum(axis=1), self.edges[:-1], axis=1)
        return np.sqrt(np.maximum.accumulate(squares, axis=1))

    def central_risk(self) -> Floats:
        """Return the risk at the centre, as (row, horizon)."""
        windows = np.add.reduceat(np.exp(self.log_mass), self.edges[:-1], axis=1)
        risk: Floats = -np.expm1(-np.cumsum(windows[:, 1:], axis=1))
        return risk


def drift(strength: Floats, risk: Floats) -> Floats:
    """Return how far from the centre the u lie that make up a risk.

    It is also how fast the log of the risk changes when z's distribution is shifted.
    """
    by_rarity: Floats = np.sqrt(-2 * np.log(np.maximum(risk, UNDERFLOW)))
    return np.minimum(strength, by_rarity, dtype=np.float64)


def _centred(rule: TimeRule, subjects: Subjects, start: Floats, precision: float) -> Survivors:
    log_mass = rule.log_masses(subjects.level)
    direction = rule.functions @ subjects.loading
    past = slice(rule.edges[1])
    mode = find_mode(log_mass[:, past], direction[:, past], start, precision)
    log_mass += (direction @ mode[..., None])[..., 0]
    direction = direction.swapaxes(1, 2)
    gram = np.nan_to_num(direction @ direction.swapaxes(1, 2), posinf=0, neginf=0)
    axes = np.linalg.eigh(gram)[1][..., ::-1]
    centre = (mode[:, None] @ axes)[:, 0]
    return Survivors(log_mass, axes.swapaxes(1, 2) @ direction, centre, axes, rule.edges)


def _adapted(panels: Panels, subjects: Subjects, rough: Survivors, target: float) -> Adapted:
    strength = rough.strength()
    shift = drift(strength[:, -1], rough.central_risk().min(axis=1, initial=1))
    radius = _PROBE_RADIUS + shift
    steep = (np.abs(rough.direction).max(axis=2) > _FLAT).any(axis=0)
    arms = (subjects.loading @ rough.axes[..., steep]).swapaxes(1, 2) * radius[:, None, None]
    middle = (subjects.level + (subjects.loading @ rough.mode()[..., None])[..., 0])[:, None]
    probes = np.concatenate([middle, middle + arms, middle - arms], axis=1)
    reach = np.linalg.norm(rough.centre, axis=1) + shift + 1
    size = subjects.level_size + subjects.loading_size * reach[:, None]
    targets = np.full(strength.shape, target, dtype=float)
    targets[:, 0] /= (1 + strength[:, -1]) * (2 + rough.past_masses().sum(axis=1))
    return adapt(panels, probes, size, targets, (strength[:, -1] * radius)[:, None, None])


def survivors(
    hazard: LogHazard, subjects: Subjects, horizons: Floats, target: float, precision: float = 1e-2
) -> tuple[Survivors, Adapted]:
    """Find the mode and a time rule together: each is needed to find the other."""
    panels = Panels.covering(hazard, subjects.landmark, horizons, past=True)
    origin = np.zeros((len(subjects), subjects.loading.shape[2]))
    rule = TimeRule.on(panels, np.full(len(panels), _FIRST_ORDER))
    found = _centred(rule, subjects, origin, 0.1)
    for _ in range(_MOST_ROUNDS):
        before = found.mode()
        time = _adapted(panels, subjects, found, target)
        found = _centred(time.rule, subjects, before, precision)
        unsettled = np.linalg.norm(found.mode() - before, axis=1) > 0.5
        if not unsettled.any():
            break
    found.centre[unsettled] = np.nan
    return found, time
