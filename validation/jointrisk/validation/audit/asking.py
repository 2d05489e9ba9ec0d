"""The questions that the rows answer, put to the engines."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jointrisk.cohort import Cohort, Floats, Indices
from jointrisk.engine import Engine
from jointrisk.model import Model
from jointrisk.tables import Results
from jointrisk.validation.audit.records import Value
from jointrisk.validation.audit.runs import groups
from jointrisk.validation.mistakes import Question
from jointrisk.validation.mistakes.question import at_landmarks

_UNKNOWN = Value(0.5, 0.5)


@dataclass(frozen=True)
class Asked:
    """A case is one patient at one landmark. Its rows lie together, by event and horizon."""

    model: Model
    everyone: Cohort
    """With every visit."""
    results: Results

    @cached_property
    def cases(self) -> list[Indices]:
        """The rows of each case."""
        first, _ = groups(self.results.patient, self.results.landmark)
        return np.split(np.arange(len(self.results.risk)), first)[1:]

    def question(self, cases: list[Indices], horizons: Floats) -> Question:
        first = self.results[np.array([rows[0] for rows in cases])]
        return Question.of(self.model, self.everyone, first.landmark, horizons, first.patient)

    def cells(self, cases: list[Indices], horizons: Floats) -> tuple[Indices, Indices, Indices]:
        """Return where the rows of these cases lie in (case, event, horizon)."""
        rows = np.concatenate(cases)
        case = np.repeat(np.arange(len(cases)), list(map(len, cases)))
        return case, self.results.event[rows], np.searchsorted(horizons, self.results.horizon[rows])

    def risks(self, engine: Engine, cases: list[Indices]) -> list[Value]:
        """Answer the rows of these cases in turn, in one call for each set of horizons."""
        alike = defaultdict(list)
        for rows in cases:
            alike[tuple(np.unique(self.results.horizon[rows]))].append(rows)
        found: dict[int, Value] = {}
        for horizons, members in alike.items():
            first = self.results[np.array([rows[0] for rows in members])]
            cohort = at_landmarks(self.everyone, first.patient, first.landmark)
            risks = engine.risk(cohort, np.array(horizons), None)
            rows = np.concatenate(members)
            cells = self.cells(members, np.array(horizons))
            values = _values(risks.value[cells], risks.error[cells])
            found.update(zip(rows.tolist(), values, strict=True))
        return [found[row] for rows in cases for row in rows.tolist()]


def _values(risks: NDArray[Any], errors: NDArray[Any]) -> list[Value]:
    value, error = risks.astype(float), errors.astype(float)
    # The last terms cover the step from decimals to floats, of this value and of the reported one.
    inexact = (risks != 0) | (errors != 0)
    error = np.where(inexact, error * (1 + 1e-15) + 2 * np.spacing(value), 0)
    pairs = zip(value.tolist(), error.tolist(), strict=True)
    return [Value(*pair) if pair[1] < _UNKNOWN.error else _UNKNOWN for pair in pairs]
