"""What an engine is asked, and what it answers. Both engines fill this in separately.

Inputs are checked before they arrive: times and horizons are finite and not negative (but in any
order, and perhaps repeated), and the baseline is defined wherever a question needs it. Every float
stands for `as_written(float)`, and a window ends at the exact sum of landmark and horizon.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from jointrisk.cohort import Cohort, Floats, Given, Points
from jointrisk.model import Model

OK = "ok"

ErrorKind = Literal["bound", "estimate"]
Centre = Literal["mean", "mode"]


def all_ok(shape: tuple[int, ...]) -> NDArray[np.object_]:
    """Return statuses that are one string, where `np.full` would make one for each cell."""
    return np.broadcast_to(np.array(OK, dtype=object), shape).copy()


@dataclass(frozen=True)
class Computed:
    """Three arrays of one shape: float64 from the numeric engine, Decimal from the reference."""

    value: NDArray[Any]
    """NaN only where nothing could be computed; the error is then infinite."""
    error: NDArray[Any]
    """The absolute error of the value as it prints."""
    status: NDArray[Any]
    """OK, or a phrase that says why the accuracy was not reached and what to change."""
    kind: ErrorKind

    def rearranged(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> "Computed":
        return Computed(change(self.value), change(self.error), change(self.status), self.kind)


def joined(parts: Iterable[Computed], length: int) -> Computed:
    """Join along the first axis as the parts arrive, so that no value is held twice."""
    parts, start = iter(parts), 0
    first = next(parts)
    shape = (length, *first.value.shape[1:])
    value, error = (np.empty(shape, first.value.dtype) for _ in range(2))
    status = all_ok(shape)
    for part in chain([first], parts):
        rows = slice(start, start := start + len(part.value))
        value[rows], error[rows] = part.value, part.error
        np.copyto(status[rows], part.status, where=part.status != OK)
    if start != length:
        raise RuntimeError(f"{start:,} of {length:,} results came back")
    return Computed(value, error, status, first.kind)


@dataclass(frozen=True)
class Trajectories:
    """m, m' and the integral of m from 0, each as (patient, marker, time)."""

    value: Computed
    slope: Computed
    integral: Computed


@dataclass(frozen=True)
class Hazards:
    """h0, h, and H from 0, as (patient, event, time). S is from all events: (patient, 1, time)."""

    baseline_hazard: Computed
    hazard: Computed
    cumulative_hazard: Computed
    survival: Computed


@dataclass(frozen=True)
class Posterior:
    """The mean and mode of b as (patient, effect); its covariance as (patient, effect, effect)."""

    mean: Computed
    mode: Computed
    covariance: Computed


class Engine(Protocol):
    """Every layer of one model. `effects` is a known b for each patient: (patient, effect)."""

    @property
    def model(self) -> Model: ...

    def trajectories(self, cohort: Cohort, effects: Floats, times: Floats) -> Trajectories: ...

    def hazards(self, cohort: Cohort, effects: Floats, times: Floats) -> Hazards: ...

    def hazard_ratio(
        self, cohort: Cohort, effects: Floats, versus: Floats, times: Floats
    ) -> Computed:
        """Return h(t | effects) / h(t | versus), baselines cancelled, as (patient, event, time)."""
        ...

    def posterior(self, cohort: Cohort, given: Given) -> Posterior:
        """Describe b given each patient's visits, with or without survival to the landmark."""
        ...

    def updated_weights(self, cohort: Cohort, points: Points) -> Computed:
        """Return each point's normalised weight given survival to the landmark, as (point,)."""
        ...

    def risk(self, cohort: Cohort, horizons: Floats, points: Points | None) -> Computed:
        """Return the dynamic prediction as (patient, event, horizon).

        It averages over the points or, where there are none, over the posterior of b.
        """
        ...

    def risk_by_draw(self, draws: Sequence[Model], cohort: Cohort, horizons: Floats) -> Computed:
        """Return the risk over the posterior of b as (patient, draw, event, horizon).

        The draws differ from the engine's model in their parameters alone.
        """
        ...

    def plug_in_risk(
        self, cohort: Cohort, horizons: Floats, points: Points | None, at: Centre, given: Given
    ) -> Computed:
        """Return the risk at the mean or mode of b, as (patient, event, horizon).

        With points, `at` is "mean", and `given` is "history" only if the points are too.
        """
        ...
