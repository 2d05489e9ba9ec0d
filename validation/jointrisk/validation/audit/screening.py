"""The numeric engine's value for every row, and the noise that each row is allowed."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import chdtri

from jointrisk.cohort import Floats
from jointrisk.engine import Engine
from jointrisk.errors import OptionError
from jointrisk.model import Model
from jointrisk.numeric.stratified import numeric_engine
from jointrisk.validation.audit.asking import Asked
from jointrisk.validation.audit.comparison import Comparison
from jointrisk.validation.audit.records import Criteria, Row, Value
from jointrisk.validation.audit.spread import Noise, could_be_counts, noise_of, spreads
from jointrisk.validation.mistakes.rewriting import with_endless_baselines

USUAL_SAMPLE_SIZE = 200
"""The default of JM, JMbayes2 and rstanarm."""
_CHEAP_EFFECTS = 2
_TOO_QUIET, _QUIET_BY_CHANCE = 0.05, 1e-3
"""Differences below this many standard errors, and too small for chance, are not that noise."""


def screened(
    asked: Asked, criteria: Criteria, sample_size: int | None
) -> tuple[Criteria, list[Row], float | None]:
    """Return the criteria that apply, the rows, and the simulations that their errors imply."""
    if criteria.monte_carlo and sample_size is not None:
        raise OptionError("sample_size", "applies to results without a column se or several runs")
    if criteria.monte_carlo or not len(asked.results.risk):
        return criteria, *_screened(asked, criteria)
    if sample_size or (sample_size is None and asked.draws):
        simulated = replace(
            criteria,
            monte_carlo=True,
            degrees_of_freedom=None,
            sample_size=sample_size or USUAL_SAMPLE_SIZE,
            sample_size_assumed=not sample_size,
        )
        rows, implied = _screened(asked, simulated)
        if sample_size or _look_simulated(criteria, rows):
            return simulated, rows, implied
    return criteria, *_screened(asked, criteria)


def _look_simulated(exact: Criteria, rows: list[Row]) -> bool:
    if not Comparison.of(exact, [replace(row, se=0.0) for row in rows]).outside.any():
        return False
    found = Comparison.of(exact, rows)
    patients = found.patient.max() + 1
    by_chance = np.sqrt(chdtri(patients, 1 - _QUIET_BY_CHANCE) / patients)
    return bool(found.joint_distance > min(_TOO_QUIET, by_chance))


def _rtol(model: Model, criteria: Criteria) -> float:
    """More digits than the verdict needs are worth reporting only while they cost little."""
    if criteria.monte_carlo:
        return 1e-4 if criteria.parameter_draws else 1e-6
    needed = min(max(criteria.rtol / 100, 1e-14), 1e-8)
    cheap = model.effect_count <= _CHEAP_EFFECTS and not criteria.parameter_draws
    return min(needed, 1e-12) if cheap else needed


def _numeric(rtol: float, model: Model) -> Engine:
    return numeric_engine(with_endless_baselines(model), rtol)


def _screened(asked: Asked, criteria: Criteria) -> tuple[list[Row], float | None]:
    results, rtol = asked.results, _rtol(asked.model, criteria)
    values, over_draws = asked.risks(partial(_numeric, rtol), rtol, asked.cases)
    noise, se_of_draws = Noise(results.se, None), np.zeros(len(values))
    if criteria.monte_carlo and values:
        over_draws = np.nan_to_num(over_draws)
        noise = _noise(asked, criteria, values, over_draws)
        # The results may rest on other draws from the same distribution.
        se_of_draws = over_draws / np.sqrt(criteria.parameter_draws or 1)
    se = np.hypot(noise.se, se_of_draws)
    events = [asked.model.events[at].name for at in results.event]
    numbers = results.landmark, results.horizon, results.place, results.risk, results.rounding, se
    ids = asked.everyone.ids[results.patient]
    cells = zip(ids, events, *(c.tolist() for c in numbers), strict=True)
    return [
        Row(id_, event, landmark, horizon, place, risk, rounding, error, value, None, of_draws)
        for (id_, event, landmark, horizon, place, risk, rounding, error), value, of_draws in zip(
            cells, values, se_of_draws.tolist(), strict=True
        )
    ], noise.draws


def _noise(asked: Asked, criteria: Criteria, values: list[Value], over_draws: Floats) -> Noise:
    results, expected = asked.results, np.array([each.value for each in values])
    # No risk in [0, 1] varies more than a coin.
    most = np.sqrt(expected * (1 - expected).clip(0))
    if (size := criteria.sample_size) and could_be_counts(results.risk, results.rounding, size):
        # One event among rare ones is many standard errors, but no surprise.
        return Noise(np.fmax(most / np.sqrt(size), (most > 0) / size), size)
    scale = most if criteria.sample_size else results.se
    over_b, skew = spreads(asked, np.abs(results.risk - expected) / (scale + 1e-300))
    sd = np.hypot(over_b, over_draws)
    if size:
        return Noise(np.fmin(sd, most) / np.sqrt(size), size)
    # A risk's skewness grows about as its spread does.
    skew = np.where(over_b > 0, skew * sd / over_b, skew)
    return noise_of(results.se, expected, sd, skew, from_runs=bool(criteria.degrees_of_freedom))
