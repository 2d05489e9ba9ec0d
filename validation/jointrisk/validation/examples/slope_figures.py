"""Every figure that "Predicting Under a Slope Association" computes, as printed and in order."""

from collections.abc import Iterator
from functools import partial

from jointrisk.model import as_written
from jointrisk.validation.examples.readings import Reading, total
from jointrisk.validation.examples.replay import Arithmetic, Figure

RATE, ALPHA, HORIZON, LANDMARK = 0.04, 0.7, 2, 1
FIXED_SLOPE, SLOPE_DIFFERENCE = 0.5, 0.4
SLOPES, WEIGHTS = (-0.2, 0.3, 0.8), (0.2, 0.5, 0.3)
POINTS = (1, 2, 3)


def given(number: float) -> Reading:
    return Reading(as_written(number))


def _times(number: float, operand: str) -> Arithmetic:
    return Arithmetic(f"{number} × {{}}", partial(Reading.__mul__, given(number)), (operand,))


def _exponential(operand: str) -> Arithmetic:
    return Arithmetic("exp({})", Reading.exp, (operand,))


def _hazard(operand: str) -> Arithmetic:
    return Arithmetic(f"{RATE} exp({{}})", lambda x: given(RATE) * x.exp(), (operand,))


def _risk(operand: str, years: int = 1) -> Arithmetic:
    written = "1 - exp(-{})" if years == 1 else f"1 - exp(-{years} × {{}})"
    return Arithmetic(written, lambda x: given(1) - (-given(years) * x).exp(), (operand,))


def _sum(operand: str) -> Arithmetic:
    return Arithmetic("{} + {} + {}", lambda *x: total(x), tuple(f"{operand}-{k}" for k in POINTS))


def _same(operand: str) -> Arithmetic:
    return Arithmetic("{}", lambda x: x, (operand,))


def _fixed_slope() -> Iterator[Figure]:
    for name, quantity, printed, shown in (
        ("exponent", "α × slope", "0.35", None),
        ("factor", "exp(α × slope)", "1.4191", _exponential("fixed.exponent")),
        ("hazard", "hazard", "0.05676", _times(RATE, "fixed.factor")),
        ("cumulative", "two-year H", "0.11352", _times(HORIZON, "fixed.hazard")),
        ("risk", "risk", "0.1073", _risk("fixed.cumulative")),
        ("percent", "risk in percent", "10.73%", _same("fixed.risk")),
    ):
        yield Figure(f"fixed.{name}", f"fixed slope: {quantity}", printed, shown)


def _three_slopes() -> Iterator[Figure]:
    printed = (
        ("-0.14", "0.03477", "0.06955", "0.06719"),
        ("0.21", "0.04935", "0.09869", "0.09398"),
        ("0.56", "0.07003", "0.14005", "0.13069"),
    )
    for k, slope, (exponent, hazard, cumulative, risk) in zip(POINTS, SLOPES, printed, strict=True):
        at = f"slope {slope}"
        yield Figure(f"exponent-{k}", f"{at}: α × slope", exponent)
        yield Figure(f"hazard-{k}", f"{at}: hazard", hazard, _hazard(f"exponent-{k}"))
        doubled = _times(HORIZON, f"hazard-{k}")
        yield Figure(
            f"cumulative-{k}", f"{at}: two-year H", cumulative, doubled, from_rounded=False
        )
        yield Figure(f"risk-{k}", f"{at}: risk", risk, _risk(f"cumulative-{k}"))


def _weighted_risk(name: str, printed: tuple[str, str, str]) -> Iterator[Figure]:
    yield Figure(f"{name}.sum", f"{name}: sum of terms", printed[0], _sum(f"{name}.term"))
    yield Figure(f"{name}.risk", f"{name}: risk", printed[1], _same(f"{name}.sum"))
    yield Figure(f"{name}.percent", f"{name}: risk in percent", printed[2], _same(f"{name}.risk"))


def _averaged() -> Iterator[Figure]:
    for k, weight, printed in zip(
        POINTS, WEIGHTS, ("0.013438", "0.046990", "0.039207"), strict=True
    ):
        shown = _times(weight, f"risk-{k}")
        yield Figure(f"averaged.term-{k}", f"averaged: weight × risk {k}", printed, shown)
    yield from _weighted_risk("averaged", ("0.099635", "0.09964", "9.964%"))


def _updated() -> Iterator[Figure]:
    for k, printed in zip(POINTS, ("0.96582", "0.95185", "0.93237"), strict=True):
        shown = Arithmetic("exp(-{})", lambda h: (-h).exp(), (f"hazard-{k}",))
        quantity = f"updated: one-year survival {k}"
        yield Figure(f"updated.survival-{k}", quantity, printed, shown, from_rounded=False)
    for k, weight, printed in zip(
        POINTS, WEIGHTS, ("0.193164", "0.475925", "0.279711"), strict=True
    ):
        shown = _times(weight, f"updated.survival-{k}")
        yield Figure(f"updated.mass-{k}", f"updated: weight × survival {k}", printed, shown)
    yield Figure("updated.total", "updated: sum of masses", "0.948800", _sum("updated.mass"))
    for k, printed in zip(POINTS, ("0.2036", "0.5016", "0.2948"), strict=True):
        shown = Arithmetic("{} / {}", Reading.__truediv__, (f"updated.mass-{k}", "updated.total"))
        yield Figure(f"updated.weight-{k}", f"updated: weight {k}", printed, shown)
    for k, printed in zip(POINTS, ("0.013680", "0.047140", "0.038527"), strict=True):
        shown = Arithmetic("{} × {}", Reading.__mul__, (f"updated.weight-{k}", f"risk-{k}"))
        yield Figure(f"updated.term-{k}", f"updated: weight × risk {k}", printed, shown)
    yield from _weighted_risk("updated", ("0.099347", "0.09935", "9.935%"))


def _plug_in() -> Iterator[Figure]:
    yield Figure("plug-in.slope", "plug-in: mean slope", "0.35")
    yield Figure("plug-in.exponent", "plug-in: α × slope", "0.245", _times(ALPHA, "plug-in.slope"))
    yield Figure("plug-in.hazard", "plug-in: hazard", "0.05110", _hazard("plug-in.exponent"))
    shown = _risk("plug-in.hazard", HORIZON)
    yield Figure("plug-in.risk", "plug-in: risk", "0.09716", shown, from_rounded=False)
    yield Figure("plug-in.percent", "plug-in: risk in percent", "9.716%", _same("plug-in.risk"))


def figures() -> list[Figure]:
    return [
        *_fixed_slope(),
        *_three_slopes(),
        *_averaged(),
        *_updated(),
        *_plug_in(),
        Figure("ratio.exponent", "α × slope difference", "0.28"),
        Figure("ratio.hazard-ratio", "hazard ratio", "1.323", _exponential("ratio.exponent")),
    ]
