"""What every worked example needs: both engines, patients, and a verdict on each number."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal, localcontext
from typing import Literal

import numpy as np

from jointrisk.cohort import Cohort, Given, Points, Visits
from jointrisk.engine import Engine
from jointrisk.model import Model
from jointrisk.numeric import NumericEngine
from jointrisk.reference import ReferenceEngine
from jointrisk.validation.examples.readings import ARITHMETIC, Reading, disagreements, recorded
from jointrisk.validation.models import MARKER
from jointrisk.validation.records import ExampleResult, NumberResult, crash

DIGITS, RTOL = 30, 1e-12

_WIDEST = {
    "reference": Decimal(10) ** (1 - DIGITS),
    "numeric": Decimal(str(RTOL)),
    "independent": Decimal(10) ** (1 - DIGITS),
}


@dataclass(frozen=True)
class Example:
    id: str
    origin: Literal["source", "ours"]
    title: str
    setting: str
    numbers: Callable[[str], Sequence[NumberResult]]
    """Takes the example's id, with which the id of each number begins."""

    def run(self) -> ExampleResult:
        try:
            with localcontext(ARITHMETIC):
                numbers = tuple(self.numbers(self.id))
        except Exception as error:
            numbers = (NumberResult(self.id, "fail", "the whole example", (), (crash(error),)),)
        return ExampleResult(self.id, self.origin, self.title, self.setting, numbers)


def engines(model: Model) -> dict[str, Engine]:
    return {"reference": ReferenceEngine(model, DIGITS), "numeric": NumericEngine(model, RTOL)}


def patients(count: int, landmark: float, visits: Sequence[tuple[float, float]] = ()) -> Cohort:
    """Return patients without covariates. The (time, value) visits are the first patient's."""
    times, values = np.array(visits, dtype=float).reshape(-1, 2).T
    return Cohort(
        ids=np.array([str(index) for index in range(count)], dtype=object),
        landmark=np.full(count, float(landmark)),
        covariates={},
        visits={MARKER: Visits(np.zeros(len(visits), dtype=np.intp), times, values)},
    )


def one_patients_points(
    effects: Sequence[Sequence[float]], weights: Sequence[float], given: Given
) -> Points:
    owner = np.zeros(len(weights), dtype=np.intp)
    return Points(owner, np.array(weights, dtype=float), np.array(effects, dtype=float), given)


def judged(
    id_: str, quantity: str, readings: Mapping[str, Reading], more_problems: Sequence[str] = ()
) -> NumberResult:
    problems = (*disagreements(readings, _WIDEST), *more_problems)
    return NumberResult(id_, "fail" if problems else "pass", quantity, recorded(readings), problems)
