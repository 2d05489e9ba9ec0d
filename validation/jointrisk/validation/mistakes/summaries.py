"""Another summary over b in the place of the mean risk."""

from functools import partial

import numpy as np
from scipy.optimize import brentq

from jointrisk.cohort import Floats, Given
from jointrisk.engine import Centre
from jointrisk.validation.mistakes.grids import Grid, Masses, even_axis, survivors_mode
from jointrisk.validation.mistakes.question import Question
from jointrisk.validation.mistakes.unit import Mistake, Variant

_GIVEN: dict[Given, str] = {
    "survival": "b given the history and survival",
    "history": "b given the history alone",
}
_LINE = even_axis(6.0, 0.03)


def _plug_in(at: Centre, given: Given, question: Question) -> Floats:
    risks = question.engine.plug_in_risk(question.cohort, question.horizons, None, at, given)
    return risks.value[:, 0]


def _median_risk(past: Masses, window: Masses) -> float:
    """Cut the lines that run up the hazard's gradient into cells, and find the middle level."""
    gradient = window.direction.T @ window.at(survivors_mode(past))
    length = np.linalg.norm(gradient)
    if not length > 0:
        return float(Grid.around(past, [window]).risks([window])[0])
    grid = Grid.around(past, [window], 1e-5, line=(gradient / length, _LINE))
    level = np.log(grid.total(window))
    if not np.isfinite(level + grid.weights).all():
        return np.nan
    mass = (grid.weights[1:] + grid.weights[:-1]).ravel() / 2
    low = np.minimum(level[1:], level[:-1]).ravel()
    rise = np.abs(np.diff(level, axis=0)).ravel() + 1e-12

    def excess(cut: float) -> float:
        return float(mass @ ((cut - low) / rise).clip(0, 1) - mass.sum() / 2)

    return float(-np.expm1(-np.exp(brentq(excess, level.min() - 1, level.max() + 1, xtol=1e-8))))


def _median(given: Given, question: Question) -> Floats:
    return question.each(
        lambda one: np.array(
            [_median_risk(one.past.times(given == "survival"), window) for window in one.ahead]
        )
    )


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
    tuple(Variant(label, partial(_median, given)) for given, label in _GIVEN.items()),
)
