"""The questions that the rows answer, put to the engines."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jointrisk.cohort import Cohort, Floats, Indices
from jointrisk.draws import Draws, summarised
from jointrisk.engine import Computed
from jointrisk.model import Model
from jointrisk.running.parts import Build, draws_in_parts, risks_in_parts, rows_at_a_time
from jointrisk.running.workers import IN_PROCESS
from jointrisk.tables import Results
from jointrisk.validation.audit.records import Value
from jointrisk.validation.audit.runs import groups
from jointrisk.validation.mistakes import Question
from jointrisk.validation.mistakes.question import at_landmarks

UNKNOWN = Value(0.5, 0.5)
_POOLED_RISKS = 128


@dataclass(frozen=True)
class Asked:
    """A case is one patient at one landmark. Its rows lie together, by event and horizon."""

    model: Model
    everyone: Cohort
    """With every visit."""
    results: Results
    draws: Draws | None = None

    @cached_property
    def cases(self) -> list[Indices]:
        """The rows of each case."""
        first, _ = groups(self.results.patient, self.results.landmark)
        return np.split(np.arange(len(self.results.risk)), first)[1:]

    def question(self, cases: list[Indices], horizons: Floats) -> Question:
        first = self.results[np.array([rows[0] for rows in cases])]
        return Question.of(
            self.central_model, self.everyone, first.landmark, horizons, first.patient
        )

    def cells(self, cases: list[Indices], horizons: Floats) -> tuple[Indices, Indices, Indices]:
        """Return where the rows of these cases lie in (case, event, horizon)."""
        rows = np.concatenate(cases)
        case = np.repeat(np.arange(len(cases)), list(map(len, cases)))
        return case, self.results.event[rows], np.searchsorted(horizons, self.results.horizon[rows])

    @property
    def central_model(self) -> Model:
        """Stands for all the draws where only a rough answer is needed."""
        return self.draws.centre if self.draws else self.model

    def risks(
        self, build: Build, accuracy: float, cases: list[Indices]
    ) -> tuple[list[Value], Floats]:
        """Answer the rows of these cases in turn, and give each one's SD over the draws.

        `accuracy` is that of the engines that `build` makes. Without draws, these must reach any
        case's landmark plus any other's horizon.
        """
        alike = defaultdict(list)
        for rows in cases:
            alike[tuple(sorted(set(self.results.horizon[rows].tolist())))].append(rows)
        found: dict[int, tuple[Value, float]] = {}
        for horizons, members in alike.items() if self.draws else _pooled(alike):
            first = self.results[np.array([rows[0] for rows in members])]
            cohort = at_landmarks(self.everyone, first.patient, first.landmark)
            risks, sd = self._risks(build, accuracy, cohort, np.array(horizons))
            cells = self.cells(members, np.array(horizons))
            answers = zip(_values(risks.value[cells], risks.error[cells]), sd[cells], strict=True)
            found.update(zip(np.concatenate(members).tolist(), answers, strict=True))
        in_turn = [found[row] for rows in cases for row in rows.tolist()]
        return [value for value, _ in in_turn], np.array([sd for _, sd in in_turn])

    def _risks(
        self, build: Build, accuracy: float, cohort: Cohort, horizons: Floats
    ) -> tuple[Computed, Floats]:
        rows = rows_at_a_time(self.model, reference=False)
        if not (draws := self.draws):
            risks = risks_in_parts(build, self.model, cohort, horizons, None, rows, IN_PROCESS)
            return risks, np.zeros(risks.value.shape)
        summarise = partial(summarised, accuracy=accuracy, places=draws.places, level=0.5)
        found = draws_in_parts(build, draws.models, cohort, horizons, summarise, rows, IN_PROCESS)
        return found.mean, found.sd


def _pooled(
    alike: Mapping[tuple[float, ...], list[Indices]],
) -> Iterator[tuple[tuple[float, ...], list[Indices]]]:
    """Join small sets of cases: a few needless risks cost less than a call for each set."""
    horizons: set[float] = set()
    members: list[Indices] = []
    for own, cases in sorted(alike.items(), key=lambda item: item[0][-1]):
        if members and len(horizons.union(own)) * (len(members) + len(cases)) > _POOLED_RISKS:
            yield tuple(sorted(horizons)), members
            horizons, members = set(), []
        horizons.update(own)
        members += cases
    if members:
        yield tuple(sorted(horizons)), members


def _values(risks: NDArray[Any], errors: NDArray[Any]) -> list[Value]:
    value, error = risks.astype(float), errors.astype(float)
    # The last terms cover the step from decimals to floats, of this value and of the reported one.
    inexact = (risks != 0) | (errors != 0)
    error = np.where(inexact, error * (1 + 1e-15) + 2 * np.spacing(value), 0)
    pairs = zip(value.tolist(), error.tolist(), strict=True)
    return [Value(*pair) if pair[1] < UNKNOWN.error else UNKNOWN for pair in pairs]
