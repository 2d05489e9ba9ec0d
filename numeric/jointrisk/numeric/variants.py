"""Models that differ in their parameters alone, prepared as one.

A row is then a patient under one of the models, and a parameter that varies is one more covariate
of that row. A parameter that does not vary stays exact, as all do where there is one model.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from jointrisk.cohort import Cohort, Floats, Indices
from jointrisk.model import Factor, Model
from jointrisk.numeric.piecewise import ONE, exact, exact_log

_PARAMETERS = ":"
"""No covariate can have this name. Its first column says which model a row is under."""


class Parameter(NamedTuple):
    """An exact number times some columns of the rows."""

    number: Fraction
    columns: tuple[Factor, ...] = ()


class Variants:
    def __init__(self, models: Sequence[Model]) -> None:
        self.models, self.first = models, models[0]
        self._columns: dict[bytes, tuple[int, Floats]] = {}
        self._column(np.arange(len(models), dtype=float))

    def parameter(self, values: Sequence[float], *, logarithm: bool = False) -> Parameter:
        """Return what stands for a parameter, or for its log, given its value in each model."""
        if len(set(values)) == 1:
            return Parameter(exact_log(values[0]) if logarithm else exact(values[0]))
        return Parameter(ONE, self._column(np.log(values) if logarithm else np.array(values)))

    def parameters(self, of: Callable[[Model], Sequence[float]]) -> list[Parameter]:
        return [self.parameter(values) for values in zip(*map(of, self.models), strict=True)]

    def rows(self, cohort: Cohort) -> Cohort:
        """Return each patient under each model in turn. Ask for all parameters before this."""
        rows = cohort.take(np.repeat(np.arange(len(cohort)), len(self.models)))
        table = np.column_stack([column for _, column in self._columns.values()])
        covariates = {**rows.covariates, _PARAMETERS: np.tile(table, (len(cohort), 1))}
        return replace(rows, covariates=covariates)

    def of_rows(self, values: Floats, rows: Cohort, which: Indices | slice = slice(None)) -> Floats:
        """Turn (model, ...) into (row or 1, ...)."""
        if len(self.models) == 1:
            return values
        return values[rows.covariates[_PARAMETERS][which, 0].astype(np.intp)]

    def _column(self, values: Floats) -> tuple[Factor, ...]:
        position, _ = self._columns.setdefault(values.tobytes(), (len(self._columns), values))
        return ((_PARAMETERS, position),)
