"""The checks that the source texts recommend for any prediction, made on both engines."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import product

import numpy as np

from jointrisk.model import as_written
from jointrisk.validation.examples.readings import read
from jointrisk.validation.examples.running import one_patients_points, patients
from jointrisk.validation.live.restating import in_marker_unit, in_time_unit
from jointrisk.validation.report.properties.conditions import (
    Property,
    at_most,
    below,
    between_0_and_1,
    different,
    rising,
    same,
)
from jointrisk.validation.report.properties.probe import (
    HORIZON,
    LANDMARK,
    POINTS,
    VISITS,
    WEIGHTS,
    Probe,
    asking,
    bent,
    in_both_engines,
    line,
)
from jointrisk.validation.report.record import Condition

_ALPHAS = {"value": 0.8, "slope": 1.5, "cumulative": 0.1}
_FAR_OUT = ((-3.0, -1.2), (0.0, 0.0), (3.0, 1.2))
"""Four standard deviations either way."""
_TIMES = (0.5, 2.0, 3.0, 6.0)


def _hazard_not_negative(probe: Probe) -> Iterator[Condition]:
    for kind, alpha in _ALPHAS.items():
        model = bent({kind: -alpha})
        hazards = [probe.at("hazard", model, *point) for point in product(_FAR_OUT, _TIMES)]
        yield at_most(f"least hazard, {kind} association", 0, min(hazards))


def _survival(probe: Probe) -> Iterator[Condition]:
    model = bent({"value": _ALPHAS["value"]})
    for effects in _FAR_OUT:
        curve = [probe.at("survival", model, effects, time) for time in (0.0, *_TIMES)]
        yield same("survival at time 0", curve[0], 1, rtol=0)
        yield from between_0_and_1("survival", curve)
        yield from rising("survival at a later and an earlier time", curve[::-1])


def _risk(probe: Probe) -> Iterator[Condition]:
    for kind, alpha in _ALPHAS.items():
        curve = [probe.risk(bent({kind: alpha}), horizon=each) for each in (0, 1e-6, 1, 3, 10)]
        yield same("risk over a horizon of 0", curve[0], 0)
        yield from between_0_and_1(f"risk, {kind} association", curve)
        yield from rising("risk over a shorter and a longer horizon", curve)


def _weights(probe: Probe) -> Iterator[Condition]:
    tenfold = [10 * weight for weight in WEIGHTS]
    points = one_patients_points(POINTS, tenfold, "history")
    computed = probe.using(line()).updated_weights(patients(1, LANDMARK), points)
    updated = [read(computed, at).value for at in range(len(POINTS))]
    yield from between_0_and_1("weight", updated)
    yield same("sum of the weights", sum(updated), 1)
    risks = (probe.risk_over(line(), POINTS, each, "history") for each in (WEIGHTS, tenfold))
    yield same("risk with weights that sum to 1 and to 10", *risks)
    gains = [new / as_written(old) for new, old in zip(updated, WEIGHTS, strict=True)]
    yield from rising("gain in weight of a steeper and a flatter slope", gains[::-1])


def _slope_and_hazard(probe: Probe) -> Iterator[Condition]:
    for alpha in (1.5, -1.5):
        hazards = [probe.at("hazard", line({"slope": alpha}), b, LANDMARK) for b in POINTS]
        yield from rising(f"hazards in order, α = {alpha}", hazards[:: int(np.sign(alpha))])
        apart = as_written(POINTS[2][1]) - as_written(POINTS[0][1])
        yield same("log hazard ratio", (hazards[2] / hazards[0]).ln(), as_written(alpha) * apart)


def _same_level(probe: Probe) -> Iterator[Condition]:
    flat, steep = (0.4, 0.0), (-0.4, 0.4)
    for quantity, model, compare in (
        ("value", line(), same),
        ("hazard", line({"value": 0.8}), same),
        ("hazard", line(), below),
    ):
        what = f"{quantity} under a {model.events[0].associations[0].type} association"
        yield compare(what, *(probe.at(quantity, model, b, LANDMARK) for b in (flat, steep)))


def _whole_history(probe: Probe) -> Iterator[Condition]:
    model, from_above = line({"value": 0.8}), ((0.0, 2.4), (0.7, 2.0), (1.3, 1.8), VISITS[-1])
    yield different("risks after two histories", probe.risk(model), probe.risk(model, from_above))


def _average(probe: Probe) -> Iterator[Condition]:
    model, weights = bent({"value": 0.8, "slope": 1.5}), [as_written(each) for each in WEIGHTS]

    def mean(values: list[Decimal]) -> Decimal:
        return sum((w * value for w, value in zip(weights, values, strict=True)), Decimal(0))

    start, end = (
        [probe.at("survival", model, b, time) for b in POINTS]
        for time in (LANDMARK, LANDMARK + HORIZON)
    )
    averaged = probe.risk_over(model, POINTS, WEIGHTS)
    within = [1 - later / earlier for earlier, later in zip(start, end, strict=True)]
    yield same("risk, and the weighted sum of 1 - S(s + Δ) / S(s)", averaged, mean(within))
    updated = probe.risk_over(model, POINTS, WEIGHTS, "history")
    yield same("risk, and the ratio form", updated, (mean(start) - mean(end)) / mean(start))
    yield different("risk with and without the landmark update", updated, averaged)
    centre = np.dot(WEIGHTS, POINTS).tolist()
    yield different("risk, and that of the mean curve", averaged, probe.risk_over(model, [centre]))


def _plug_in_gap(probe: Probe) -> Iterator[Condition]:
    def gap(alpha: float, spread: float) -> Decimal:
        model = line({"slope": alpha})
        averaged = probe.risk_over(model, [(0, -spread), (0, spread)], (1, 1))
        return averaged - probe.risk_over(model, [(0, 0)])

    yield from rising("gap as the slopes spread", [gap(1, each) for each in (0.1, 0.2, 0.4)])
    yield from rising("gap as α grows", [gap(each, 0.2) for each in (0.5, 1, 2)])


def _slope_spread(probe: Probe) -> Iterator[Condition]:
    def variance(times: tuple[float, ...], sigma: float = 0.3) -> Decimal:
        return probe.slope("covariance", line(sigma=sigma), [(time, 1.0) for time in times])

    spread_out = (0.0, 0.7, 1.3, 2.0)
    usual = variance(spread_out)
    yield below("variance, visits spread out and close", usual, variance((0.9, 1.0, 1.1, 1.2)))
    yield below("variance, four visits and two", usual, variance(spread_out[::2]))
    yield below("variance, less noise and more", usual, variance(spread_out, sigma=1.0))


def _units(probe: Probe) -> Iterator[Condition]:
    model = bent(_ALPHAS)
    risk = asking("risk", model)
    in_years = probe.ask(risk)
    yield same("risk in years and in months", in_years, probe.ask(in_time_unit(risk, 12)))
    yield same("risk in two units of the marker", in_years, probe.ask(in_marker_unit(risk, 17.1)))
    hazard = asking("hazard", model, effects=[0.3, 0.0], time=4.0)
    a_month = probe.ask(in_time_unit(hazard, 12) | {"time": 48.0})
    yield same("hazard a year, and 12 times that a month", probe.ask(hazard), 12 * a_month)


def properties() -> Iterator[Property]:
    for name, conditions, statement in (
        ("hazard-not-negative", _hazard_not_negative, "The hazard is not negative, even far out"),
        ("survival", _survival, "Survival starts at 1, stays within [0, 1] and falls with time"),
        ("risk", _risk, "The risk starts at 0, stays within [0, 1] and grows with the horizon"),
        (
            "weights",
            _weights,
            "Updated weights are not negative, sum to 1, and shift towards the lower hazards",
        ),
        (
            "slope-and-hazard",
            _slope_and_hazard,
            "A larger slope moves the log hazard by α a unit, in the direction of α's sign",
        ),
        (
            "same-level",
            _same_level,
            "At one level, two slopes give two hazards under a slope association, and one under "
            "a value association",
        ),
        (
            "whole-history",
            _whole_history,
            "Two histories that end in the same measurement give different risks",
        ),
        (
            "average",
            _average,
            "The risk is the weighted sum over the draws, equals the ratio form, and is not the "
            "risk of the mean trajectory",
        ),
        ("plug-in-gap", _plug_in_gap, "A plug-in is further off as α or the slopes' spread grows"),
        (
            "slope-spread",
            _slope_spread,
            "Few, close or noisy visits leave the slope's distribution wider",
        ),
        (
            "units",
            _units,
            "A change of units leaves the risk as it is, and the hazard is per unit of time",
        ),
    ):
        yield in_both_engines(f"behaviour.{name}", statement, conditions)
