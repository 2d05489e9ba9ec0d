"""What the numeric engine promises for a scenario, checked against the reference."""

import math
from dataclasses import dataclass

from tests.properties.domain import Difficulty, difficulty
from tests.properties.layers import AVERAGES, TRAJECTORIES, compare, questions

TIGHT = 1e-12
LOOSE = (1e-3, 1e-5, 1e-7, 1e-9)
"""At a loose tolerance the stated error is quadrature's; at the tight one, mostly rounding's."""

SIGNED = (*TRAJECTORIES, "b given")
"""Layers that can be 0 by cancellation, and are held to rtol on the scale of their terms."""
OVER_POINTS = ("updated weights", "risk over points", "plug-in risk over points")

MOST_SPREAD = {3: 3.0, 4: 1.0}
"""By rank. The reference needs minutes to average over more, so those layers are left out."""
WIDE = {1: 12.0, 2: 8.0, 3: 1.0, 4: 0.3}
"""The same with competing events or counts."""


@dataclass(frozen=True)
class Outcome:
    difficulty: Difficulty
    rows: dict
    """The comparisons for each tolerance."""
    answers: dict
    """The reference's, for each question."""

    def strain(self):
        return max((row.strain for rows in self.rows.values() for row in rows), default=0.0)

    def broken(self):
        """Return each promise that does not hold, with the comparison that shows it."""
        return [
            (complaint, row)
            for rtol, rows in self.rows.items()
            for row in rows
            if (complaint := self._complaint(row, rtol))
        ]

    def promised(self, row):
        """exp(-H) has H times the relative error of H, so it keeps rtol only while H is small."""
        if not self.difficulty.inside:
            return False
        if row.layer == "S":
            return float(row.exact) >= 0.1
        if row.layer in OVER_POINTS:
            return self.difficulty.point_hazard <= 1
        if row.layer.startswith("b given survival"):
            return self.difficulty.past_hazard <= 10
        return True

    def _complaint(self, row, rtol):
        if not row.strain <= 1:
            return "the stated error is below the true one"
        if not row.reached:
            return self.promised(row) and "rtol is not reached inside the domain"
        if math.isnan(row.value):
            return "NaN is passed off as a value"
        if not row.layer.startswith(SIGNED) and not row.stated <= rtol * row.value:
            return "rtol is claimed but not met"
        return None


def examine(scenario, most_spread=MOST_SPREAD, only=None, frozen=None):
    """`frozen` is a record of the long run, whose answers spare the reference."""
    known = frozen and frozen.get("difficulty")
    hardness = Difficulty(**known) if known else difficulty(scenario)
    answers = dict(frozen["answers"]) if frozen else {}
    names = set(only or questions(scenario))
    if hardness.wide:
        most_spread = {rank: min(most, most_spread.get(rank, 30)) for rank, most in WIDE.items()}
    stiff = hardness.rank > 1 and hardness.rival_hazard > 1000
    if stiff or not hardness.spread <= most_spread.get(hardness.rank, 30):
        names -= {*AVERAGES, *["b given history"] * bool(hardness.counts)}
    loose = LOOSE[len(scenario.visits) % len(LOOSE)]
    return Outcome(hardness, compare(scenario, (TIGHT, loose), names, answers), answers)
