"""That the calculation keeps the model's assumptions. Whether they are true is not checked."""

import warnings
from collections.abc import Iterator
from dataclasses import astuple
from decimal import Decimal

import pandas as pd

from jointrisk.draws import read_draws, summarised
from jointrisk.errors import InputWarning
from jointrisk.validation.live.restating import in_time_unit
from jointrisk.validation.report.properties.conditions import Property, different, same
from jointrisk.validation.report.properties.probe import (
    LANDMARK,
    VISITS,
    Probe,
    asking,
    bent,
    in_both_engines,
    line,
)
from jointrisk.validation.report.record import Condition
from jointrisk.validation.vectors.answering import risk_arguments


def _later_follow_up(probe: Probe) -> Iterator[Condition]:
    question = asking("risk", line())
    risk = probe.ask(question)
    yield same("risk without and with a later visit", risk, probe.risk(line(), [*VISITS, (2.5, 9)]))
    for status, end in (("censored", 2.1), ("event", 4.0)):
        rows = [row | {"status": status, "end": end} for row in question["patients"]]
        yield same(f"risk if {status} at {end}", risk, probe.ask(question | {"patients": rows}))
    yield different("risk without the visit at the landmark", risk, probe.risk(line(), VISITS[:-1]))


def _independence(probe: Probe) -> Iterator[Condition]:
    scattered, level = [*VISITS, (1.0, 0.2), (1.0, 1.8)], [*VISITS, (1.0, 1.0), (1.0, 1.0)]
    risks = (probe.risk(line(), visits) for visits in (scattered, level))
    yield same("risks after two histories that say the same about b", *risks)
    unlinked = line({"slope": 0.0})
    yield same("risks with α = 0", probe.risk(unlinked), probe.risk(unlinked, [(0, 5), (2, -5)]))
    for model, compare in ((unlinked, same), (line(), different)):
        means = probe.slope("mean", model), probe.slope("mean", model, given="survival")
        alpha = model.events[0].associations[0].alpha[0]
        yield compare(f"mean slope before and after the update, α = {alpha}", *means)


def _model_as_given(probe: Probe) -> Iterator[Condition]:
    right = probe.risk(bent({"slope": 1.5}))
    for name, other in (
        ("the value in the slope's place", bent({"value": 1.5})),
        ("a straight line in the curve's place", line()),
    ):
        yield different(f"risk, and that with {name}", right, probe.risk(other), rtol=0.01)


def _fit_is_no_forecast(probe: Probe) -> Iterator[Condition]:
    up, down = (bent({"value": 0.8}, bend=bend) for bend in (0.5, -0.5))
    yield same("mean slopes", *(probe.slope("mean", model) for model in (up, down)))
    fits = (probe.at("value", model, (0.1, 0.1), LANDMARK) for model in (up, down))
    yield same("trajectories at the landmark", *fits)
    yield different("risks", probe.risk(up), probe.risk(down), rtol=0.01)


def _knots_as_fitted(probe: Probe) -> Iterator[Condition]:
    def value(knot: float, visits: tuple[tuple[float, float], ...]) -> Condition:
        model = bent({"value": 0.8}, knot)
        found = probe.ask(asking("value", model, visits, effects=[0, 0], time=5.0))
        return same(f"m(5) with a knot at {knot}", found, 0.5 + 0.2 * 5 + 0.25 * (5 - knot))

    yield from (value(3.0, VISITS), value(3.0, ((0.0, 1.0), (40.0, 2.0))), value(1.0, VISITS))


def _units_as_fitted(probe: Probe) -> Iterator[Condition]:
    in_years = asking("risk", line())
    data_in_months = in_time_unit(in_years, 12) | {"model": in_years["model"]}
    risks = probe.ask(in_years), probe.ask(data_in_months)
    yield different("risk, and that with the data alone in months", *risks, rtol=0.01)


def _parameter_draws(probe: Probe) -> Iterator[Condition]:
    drawn = {"/events/0/associations/0/alpha/0": [0.5, 2.5], "/markers/0/sigma": [0.1, 0.9]}
    # The reader warns that the other parameters keep their values, which is meant here.
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        models = read_draws(line(), pd.DataFrame(drawn)).models
    (accuracy,) = astuple(probe.using)
    cohort, horizons, _ = risk_arguments(asking("risk", line()), line())
    of_all = probe.using(models[0]).risk_by_draw(models, cohort, horizons)
    risks = of_all.rearranged(lambda array: array[0])
    mean = Decimal(str(summarised(risks, accuracy, (), 0.5).mean.value[0, 0]))
    pairs = zip(*drawn.values(), strict=True)
    alone = [probe.risk(line({"slope": alpha}, sigma=sigma)) for alpha, sigma in pairs]
    what = "mean over the draws, and of each model's own risk"
    # The draws' risks, their mean and each model's own may all be off by the engine's tolerance.
    yield same(what, mean, sum(alone) / 2, rtol=3 * probe.using.rtol)
    at_mean = probe.risk(line({"slope": 1.5}, sigma=0.5))
    yield different("mean over the draws, and the risk at their mean", mean, at_mean, rtol=0.01)


def properties() -> Iterator[Property]:
    for name, conditions, statement in (
        (
            "later-follow-up",
            _later_follow_up,
            "Visits, events and censoring after the landmark leave the risk as it is; a visit at "
            "the landmark counts",
        ),
        (
            "independence",
            _independence,
            "Measurements and survival bear on each other only through the random effects",
        ),
        (
            "parameter-draws",
            _parameter_draws,
            "Each draw of the parameters gives both the distribution of b and the hazard; the "
            "risks are averaged last",
        ),
        (
            "model-as-given",
            _model_as_given,
            "Another association or trajectory moves the risk by over 1%, far beyond any "
            "integration error",
        ),
        (
            "fit-is-no-forecast",
            _fit_is_no_forecast,
            "Two models that fit the visits identically give risks over 1% apart",
        ),
        (
            "knots-as-fitted",
            _knots_as_fitted,
            "A spline takes its knots from the model, whatever the times of the visits",
        ),
        (
            "units-as-fitted",
            _units_as_fitted,
            "Times are taken in the model's unit: data in another unit give another risk",
        ),
    ):
        yield in_both_engines(f"assumption.{name}", statement, conditions)
