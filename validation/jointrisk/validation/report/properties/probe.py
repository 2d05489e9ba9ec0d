"""An invented patient and model, and short questions about them for either engine."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from jointrisk.cohort import Given
from jointrisk.model import Model
from jointrisk.validation.models import MARKER, one_marker_model
from jointrisk.validation.report.properties.conditions import Property
from jointrisk.validation.report.record import Condition
from jointrisk.validation.vectors.answering import Numeric, Reference, answer
from jointrisk.validation.vectors.questions import Question, spelt_out

LANDMARK, HORIZON = 2.0, 3.0
VISITS = ((0.0, 0.6), (0.7, 0.9), (1.3, 0.8), (2.0, 1.4))
POINTS, WEIGHTS = ((0.3, -0.2), (0.0, 0.1), (-0.1, 0.4)), (0.2, 0.5, 0.3)

Visits = Sequence[tuple[float, float]]


def line(alphas: Mapping[str, float] | None = None, **changes: Any) -> Model:
    """Return a straight line with a slope association and a Weibull baseline, unless changed."""
    usual: dict[str, Any] = {
        "random": ["intercept", "time"],
        "baseline": {"type": "weibull", "shape": 1.2, "rate": 0.03},
        "fixed": {"intercept": 0.5, "time": 0.2},
        "covariance": [[0.5, 0.04], [0.04, 0.09]],
        "sigma": 0.3,
    }
    return one_marker_model(alphas=alphas or {"slope": 1.5}, **(usual | changes))


def bent(alphas: Mapping[str, float], knot: float = 3.0, bend: float = 0.25) -> Model:
    return line(
        alphas,
        bases={"bend": {"type": "linear_spline", "knots": [knot]}},
        fixed={"intercept": 0.5, "time": 0.2, "bend": bend},
    )


def asking(quantity: str, model: Model, visits: Visits = VISITS, **arguments: Any) -> Question:
    return {
        "quantity": quantity,
        "model": spelt_out(model),
        "patients": [{"id": "1", "time": time, MARKER: value} for time, value in visits],
        "marker": MARKER,
        "event": model.events[0].name,
        "landmark": LANDMARK,
        "horizon": HORIZON,
        **arguments,
    }


@dataclass(frozen=True)
class Probe:
    """It asks as a user does, through the readers of models and tables."""

    using: Numeric | Reference

    def ask(self, question: Question) -> Decimal:
        found = answer(question, self.using)
        if not found.value.is_finite():
            raise ArithmeticError(f"the engine returned {found.value}")
        return found.value

    def at(self, quantity: str, model: Model, effects: Sequence[float], time: float) -> Decimal:
        return self.ask(asking(quantity, model, effects=effects, time=time))

    def risk(self, model: Model, visits: Visits = VISITS, **window: float) -> Decimal:
        return self.ask(asking("risk", model, visits, **window))

    def risk_over(
        self,
        model: Model,
        points: Sequence[Sequence[float]],
        weights: Sequence[float] = (1,),
        given: Given = "survival",
    ) -> Decimal:
        listed = [{"weight": w, "effects": b} for b, w in zip(points, weights, strict=True)]
        return self.ask(asking("risk_over_points", model, points=listed, weights_given=given))

    def effect(self, number: int, model: Model) -> Decimal:
        """Return the mean of a random effect, given the visits and survival."""
        return self.ask(asking("posterior_mean", model, given="survival", row=number))

    def slope(
        self, summary: str, model: Model, visits: Visits = VISITS, given: Given = "history"
    ) -> Decimal:
        """Return the "mean" or the "covariance" of the random slope."""
        place = {"row": 2, "column": 2} if summary == "covariance" else {"row": 2}
        return self.ask(asking(f"posterior_{summary}", model, visits, given=given, **place))


def in_both_engines(
    id_: str, statement: str, conditions: Callable[[Probe], Iterable[Condition]]
) -> Property:
    def both() -> Iterator[Condition]:
        for name, using in (("reference", Reference(14)), ("numeric", Numeric(1e-12))):
            for each in conditions(Probe(using)):
                yield replace(each, what=f"{name}: {each.what}")

    return Property(id_, statement, both)
