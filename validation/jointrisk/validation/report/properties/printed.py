"""That the formulas which a report prints are those that the engines compute."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from sympy import Expr, Function, Lambda, Rational, Symbol

from jointrisk.reference.notation import TIME
from jointrisk.validation.report.formulas import general_model, general_specification
from jointrisk.validation.report.properties.conditions import Property, same
from jointrisk.validation.report.properties.probe import Probe, asking, in_both_engines
from jointrisk.validation.report.record import Condition

_AT = {"b_1": 0.25, "b_2": -0.125, "w_1": 2.0}
_TIMES = (2, 5)

Values = dict[tuple[str, int], float]


def _evaluated() -> Values:
    """Put each printed formula into the next, and the parameters' values into them all."""
    written = general_specification()
    values = {each.symbol.name: each.value for each in written.symbols if each.value is not None}
    values |= {name: Rational(value) for name, value in _AT.items()}
    defined: dict[str, Lambda] = {}

    def spelt_out(key: str) -> Expr:
        (equation,) = next(each for each in written.formulas if each.key == key).equations
        symbols = equation.rhs.atoms(Symbol)
        value = equation.rhs.xreplace({x: values[x.name] for x in symbols if x.name in values})
        for name, function in defined.items():
            value = value.replace(Function(name), function)
        defined[equation.lhs.name] = Lambda(TIME, value)
        return value

    spelt_out("basis")
    found = {"value": spelt_out("trajectory"), "baseline_hazard": spelt_out("baseline")}
    defined["m′"] = Lambda(TIME, found["value"].diff(TIME))
    found["hazard"] = spelt_out("hazard")
    return {
        (name, t): float(x.xreplace({TIME: Rational(t)}).doit())
        for name, x in found.items()
        for t in _TIMES
    }


def _general_model(values: Callable[[], Values], probe: Probe) -> Iterator[Condition]:
    for (quantity, time), printed in values().items():
        question = asking(quantity, general_model(), effects=[_AT["b_1"], _AT["b_2"]], time=time)
        found = probe.ask(question | {"patients": [{"id": "1", "w": _AT["w_1"]}]})
        yield same(f"{quantity.replace('_', ' ')} at {time}", found, printed)


def properties() -> Iterator[Property]:
    statement = "The printed trajectory, baseline and hazard evaluate to the engines' values"
    conditions = partial(_general_model, cache(_evaluated))
    yield in_both_engines("specification.general-model", statement, conditions)
