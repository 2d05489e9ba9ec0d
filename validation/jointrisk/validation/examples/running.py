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
from jointrisk.validation.examples.readings import (
    ARITHMETIC,
    Reading,
    disagreements,
    recorded,
    reread,
)
from jointrisk.validation.models import MARKER
from jointrisk.validation.records import (
    ExampleResult,
    FigureResult,
    NumberResult,
    Printed,
    Value,
    crash,
)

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


def problems_with(values: Sequence[Value], printed: Printed | None = None) -> tuple[str, ...]:
    """Judge a number from what is recorded of it, so that a stored run can be judged again."""
    readings = {value.source: reread(value) for value in values}
    with localcontext(ARITHMETIC):
        problems = disagreements(readings, _WIDEST)
        for each in printed.replays if printed else ():
            if printed and each.figure != printed.figure:
                problems.append(
                    f"{each.source}: the replay gives {each.figure}, not {printed.figure}"
                )
            if each.unrounded and not reread(each.unrounded).agrees_with(readings[each.source]):
                problems.append(
                    f"{each.source}: the text's arithmetic without rounding gives another value"
                )
    return tuple(problems)


def judged(
    id_: str, quantity: str, readings: Mapping[str, Reading], printed: Printed | None = None
) -> NumberResult:
    values = tuple(recorded(*pair) for pair in readings.items())
    problems = problems_with(values, printed)
    number = NumberResult(id_, "fail" if problems else "pass", quantity, values, problems)
    return FigureResult(**vars(number), printed=printed) if printed else number
