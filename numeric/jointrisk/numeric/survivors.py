"""Each patient's hazard around the mode of b given survival, along its principal axes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from jointrisk.cohort import Floats, Indices, Mask
from jointrisk.numeric.hazard import LogHazard
from jointrisk.numeric.history import History
from jointrisk.numeric.mode import find_mode
from jointrisk.numeric.panels import Panels
from jointrisk.numeric.potential import LARGEST_EXPONENT, Potential, curvature
from jointrisk.numeric.rounding import UNDERFLOW
from jointrisk.numeric.subjects import Subjects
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
    event: Mask
    """(node, event)"""
    counts: Sequence[Potential] = ()
    """Of binary and count markers, in u."""

    def __len__(self) -> int:
        return len(self.centre)

    def __getitem__(self, rows: Indices) -> Self:
        arrays = (self.log_mass, self.direction, self.centre, self.axes)
        log_mass, direction, centre, axes = (array[rows] for array in arrays)
        counts = [each[rows] for each in self.counts]
        return type(self)(log_mass, direction, centre, axes, self.edges, self.event, counts)

    @property
    def past(self) -> slice:
        return slice(self.edges[1])

    @property
    def competing(self) -> bool:
        return len(self.event.T) > 1

    @cached_property
    def past_masses(self) -> Floats:
        return np.exp(self.log_mass[:, self.past])

    @cached_property
    def past_hazard(self) -> Floats:
        """H(0, s) at the centre."""
        hazard: Floats = self.past_masses.sum(axis=1)
        return hazard

    def mode(self) -> Floats:
        mode: Floats = (self.axes @ self.centre[..., None])[..., 0]
        return mode

    @cached_property
    def tilt(self) -> Floats:
        """Return the slope of the part of minus the log weight that is linear in u."""
        pulls = ((each.observed[:, None] @ each.direction)[:, 0] for each in self.counts)
        tilt: Floats = self.centre - sum(pulls)
        return tilt

    @cached_property
    def spread(self) -> Floats:
        """Return the largest SD of a log hazard up to the end of each window: (row, window)."""
        squares = np.maximum.reduceat((self.direction**2).sum(axis=1), self.edges[:-1], axis=1)
        spread: Floats = np.sqrt(np.maximum.accumulate(squares, axis=1))
        return spread

    @cached_property
    def strength(self) -> Floats:
        """Return the steepest slope in u of the log of the risk at each horizon: (row, window).

        With one event it is the spread. A competing event's risk also falls as the others' hazards
        rise, by an amount that is guessed here.
        """
        strength = self.spread.copy()
        if self.competing:
            strength[:, 1:] *= 2 + self.whole_ahead
        return strength

    @cached_property
    def at_risk(self) -> Mask:
        """Return (row, horizon, event): False where the hazard is 0 all the way."""
        return self._up_to_each_horizon((self.log_mass != -np.inf).astype(float)) > 0

    def central_risk(self) -> Floats:
        """Return the risk at the centre as (row, horizon, event), or less where events compete."""
        ahead = self._ahead
        risk: Floats = -np.expm1(-ahead) * np.exp(ahead - self.whole_ahead[..., None])
        return risk

    def least(self, risks: Floats) -> Floats:
        """Return each row's smallest risk, of those that are not exactly 0."""
        least: Floats = np.where(self.at_risk, risks, 1).min(axis=(1, 2), initial=1)
        return least

    @cached_property
    def furthest_drift(self) -> Floats:
        """How far from the centre the u lie that make up each row's smallest risk."""
        return drift(self.strength[:, -1], self.least(self.central_risk()))

    @cached_property
    def whole_ahead(self) -> Floats:
        """H(s, s + horizon) of all events at the centre, or less if huge: (row, horizon)."""
        whole: Floats = self._ahead.sum(axis=2)
        return whole

    @cached_property
    def _ahead(self) -> Floats:
        return np.minimum(self._up_to_each_horizon(np.exp(self.log_mass)), LARGEST_EXPONENT)

    def _up_to_each_horizon(self, values: Floats) -> Floats:
        by_event = values[..., None]
        if self.competing:
            by_event = np.where(self.event, by_event, 0)
        return np.add.reduceat(by_event, self.edges[:-1], axis=1)[:, 1:].cumsum(axis=1)


def drift(strength: Floats, risk: Floats) -> Floats:
    """Return how far from the centre the u lie that make up a risk.

    It is also how fast the log of the risk changes when z's distribution is shifted.
    """
    by_rarity: Floats = np.sqrt(-2 * np.log(np.minimum(np.maximum(risk, UNDERFLOW), 1)))
    return np.minimum(strength, by_rarity, dtype=np.float64)


def _centred(
    rule: TimeRule, subjects: Subjects, counts: Sequence[Potential], start: Floats, precision: float
) -> Survivors:
    log_mass = rule.log_masses(subjects.level)
    direction = rule.functions @ subjects.loading
    past = np.s_[:, : rule.edges[1]]
    survival = Potential(log_mass[past], direction[past], np.zeros_like(log_mass[past]))
    mode = find_mode([survival, *counts], start, precision)
    log_mass += (direction @ mode[..., None])[..., 0]
    gram = direction.swapaxes(1, 2) @ direction
    for each in counts:
        # A visit weighs as much as a few time nodes, or more where it pins its predictor down.
        gram += curvature(each.direction, 8 * (0.25 + each.moments(mode)[1]))
    axes = np.linalg.eigh(np.where(np.isfinite(gram), gram, 0))[1][..., ::-1]
    return Survivors(
        log_mass,
        axes.swapaxes(1, 2) @ direction.swapaxes(1, 2),
        (mode[:, None] @ axes)[:, 0],
        axes,
        rule.edges,
        rule.event,
        [each.about(mode, axes) for each in counts],
    )


def about_mode(subjects: Subjects, found: Survivors) -> Subjects:
    """Return the rows with u in the place of z, and their rounding where the risks are made."""
    reach = np.linalg.norm(found.centre, axis=1) + found.furthest_drift + 1
    return replace(
        subjects,
        level=subjects.level_at(found.mode()),
        level_size=subjects.level_size + subjects.loading_size * reach[:, None],
        loading=subjects.loading @ found.axes,
    )


def _adapted(
    hazards: Sequence[LogHazard],
    panels: Panels,
    subjects: Subjects,
    rough: Survivors,
    target: float,
) -> Adapted:
    strength, centred = rough.strength, about_mode(subjects, rough)
    radius = _PROBE_RADIUS + rough.furthest_drift
    steep = (np.abs(rough.direction).max(axis=2) > _FLAT).any(axis=0)
    arms = centred.loading[..., steep].swapaxes(1, 2) * radius[:, None, None]
    middle = centred.level[:, None]
    probes = np.concatenate([middle, middle + arms, middle - arms], axis=1)
    targets = np.full(strength.shape, target, dtype=float)
    targets[:, 0] /= (1 + strength[:, -1]) * (2 + rough.past_hazard)
    sway = (strength[:, -1] * radius)[:, None, None]
    return adapt(hazards, panels, probes, centred.level_size, targets, sway)


def survivors(
    hazards: Sequence[LogHazard],
    subjects: Subjects,
    history: History,
    horizons: Floats,
    target: float,
    precision: float = 1e-2,
) -> tuple[Survivors, Adapted]:
    """Find the mode and a time rule together: each is needed to find the other."""
    counts = [each.potential() for each in history.counts]
    if counts:
        # Large counts leave a peak that is far narrower than the prior.
        precision = min(precision, 1e-5)
    panels = Panels.covering(hazards[0], subjects.landmark, horizons, past=True)
    origin = np.zeros((len(subjects), subjects.loading.shape[2]))
    orders = np.full(len(panels), _FIRST_ORDER)
    rule = TimeRule.total([TimeRule.on(panels.of(hazard), orders) for hazard in hazards])
    found = _centred(rule, subjects, counts, origin, 0.1)
    for _ in range(_MOST_ROUNDS):
        before = found.mode()
        time = _adapted(hazards, panels, subjects, found, target)
        found = _centred(time.rule, subjects, counts, before, precision)
        unsettled = np.linalg.norm(found.mode() - before, axis=1) > 0.5
        if not unsettled.any():
            break
    found.centre[unsettled] = np.nan
    return found, time
