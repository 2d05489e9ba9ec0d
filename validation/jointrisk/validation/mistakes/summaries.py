"""Another summary over b in the place of the mean risk."""

from functools import partial

import numpy as np
from scipy.optimize import brentq

from jointrisk.cohort import Floats, Given
from jointrisk.engine import Centre
from jointrisk.validation.mistakes.grids import Grid, even_axis, survivors_mode
from jointrisk.validation.mistakes.masses import Masses
from jointrisk.validation.mistakes.question import Question
from jointrisk.validation.mistakes.subjects import Subject
from jointrisk.validation.mistakes.unit import Mistake, Variant, for_each

_GIVEN: dict[Given, str] = {
    "survival": "b given the history and survival",
    "history": "b given the history alone",
}
_LINE = even_axis(6.0, 0.03)


def _plug_in(at: Centre, given: Given, question: Question) -> Floats:
    return question.engine.plug_in_risk(question.cohort, question.horizons, None, at, given).value


def _median_risk(one: Subject, past: Masses, window: Masses, event: int) -> float:
    """Cut the lines that run up the risk's gradient into cells, and find the middle level."""
    centre = survivors_mode(one.counts, past)
    own, of_all = (each.direction.T @ each.at(centre) for each in (window.of_event(event), window))
    # Roughly, the other events take their share from half way through the window.
    gradient = own - (of_all - own) * window.of_event(event).at(centre).sum() / 2
    if not np.abs(gradient).max() > 0:
        return float(one.risk_given(past, [window])[event, 0])
    grid = Grid.around(one.counts, past, [window], 1e-5, (gradient / np.abs(gradient).max(), _LINE))
    level = np.log(-np.log1p(-grid.risks_at_nodes([window])[event, 0].clip(1e-300, 1 - 1e-16)))
    if not np.isfinite(level + grid.weights).all():
        return np.nan
    mass = (grid.weights[1:] + grid.weights[:-1]).ravel() / 2
    low = np.minimum(level[1:], level[:-1]).ravel()
    rise = np.abs(np.diff(level, axis=0)).ravel() + 1e-12

    def excess(cut: float) -> float:
        return float(mass @ ((cut - low) / rise).clip(0, 1) - mass.sum() / 2)

    return float(-np.expm1(-np.exp(brentq(excess, level.min() - 1, level.max() + 1, xtol=1e-8))))


def _median(given: Given, one: Subject) -> Floats:
    past, events = one.past.times(given == "survival"), range(one.events)
    return np.array([[_median_risk(one, past, each, k) for each in one.ahead] for k in events])


PLUG_IN_MEAN = Mistake(
    "plug_in_mean",
    "It takes the risk at the mean of b, instead of averaging the risk over b.",
    tuple(Variant(label, partial(_plug_in, "mean", given)) for given, label in _GIVEN.items()),
)
PLUG_IN_MODE = Mistake(
    "plug_in_mode",
    "It takes the risk at the mode of b, instead of averaging the risk over b.",
    tuple(Variant(label, partial(_plug_in, "mode", given)) for given, label in _GIVEN.items()),
)
MEDIAN_RISK = Mistake(
    "median_risk",
    "It reports the median of the risk over b, instead of the mean.",
    tuple(for_each(label, partial(_median, given)) for given, label in _GIVEN.items()),
)
