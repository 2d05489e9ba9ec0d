"""Simulated patients, effects and parameter draws for any model."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from jointrisk.api.engines import set_up
from jointrisk.cohort import Floats
from jointrisk.model import CategoryCovariate, Model
from jointrisk.tables import read_covariates

_TIMES = np.linspace(0, 6, 13)
_MOST_VISITS, _MOST_SIMULATED = 9, 10_000


def simulated_patients(model: Model, count: int) -> pd.DataFrame:
    """Return survivors, each with their own covariates, 2 to 9 visits and landmark (column `s`).

    Past 10,000 they are copies whose every number is moved a little, which is quicker.
    """
    random = np.random.default_rng(count)
    first = _survivors(model, min(count, _MOST_SIMULATED), random)
    if count <= _MOST_SIMULATED:
        return first.round(5)
    starts = range(0, count, _MOST_SIMULATED)
    visits = pd.concat(
        [first.assign(id=first["id"] + start) for start in starts], ignore_index=True
    )
    visits = visits[visits["id"] < count]
    stretch, older = random.uniform(0.95, 1.05, (2, count))[:, visits["id"]]
    measured = [marker.name for marker in model.markers if marker.sigma]
    visits[measured] += random.normal(0, 0.05, (len(visits), len(measured)))
    moved = {name: visits[name] * stretch for name in ("time", "s")}
    return visits.assign(**moved, age=visits["age"] * older).round(5)


def _survivors(model: Model, count: int, random: np.random.Generator) -> pd.DataFrame:
    entered = 3 * count + 20
    people = pd.DataFrame({"id": np.arange(entered), "s": random.uniform(1, 6, entered)})
    for name, kind in model.covariates.items():
        category = kind.levels if isinstance(kind, CategoryCovariate) else None
        people[name] = (
            random.choice(category, entered) if category else random.normal(50, 10, entered)
        )
    effects = prior_draws(model, entered, random)
    engine, cohort = (
        set_up(model, "numeric", 1e-4, None).engine,
        read_covariates(model, people, 0, None),
    )
    survival = engine.hazards(cohort, effects, _TIMES).survival.value[:, 0]
    at_landmark = _between(survival, np.arange(entered), people["s"].to_numpy())
    alive = np.flatnonzero(random.random(entered) < at_landmark)[:count]
    if len(alive) < count:
        raise ValueError("too few simulated patients survive to their landmarks")

    owner = np.repeat(np.arange(count), random.integers(2, _MOST_VISITS + 1, count))
    visits = people.iloc[alive[owner]].assign(id=owner).reset_index(drop=True)
    later = np.append(False, owner[1:] == owner[:-1])
    visits["time"] = times = visits["s"].to_numpy() * random.random(len(owner)) * later
    curves = engine.trajectories(cohort.take(alive), effects[alive], _TIMES).value.value
    for index, marker in enumerate(model.markers):
        latent = _between(curves[:, index], owner, times)
        if marker.sigma:
            visits[marker.name] = random.normal(latent, marker.sigma)
        elif marker.family == "bernoulli":
            visits[marker.name] = random.binomial(1, expit(latent))
        else:
            visits[marker.name] = random.poisson(np.exp(latent))
    return visits.sort_values(["id", "time"], ignore_index=True)


def _between(curves: Floats, rows: Any, times: Floats) -> Floats:
    """Interpolate each row's own curve, known at `_TIMES`."""
    left, share = np.divmod(times / _TIMES[1], 1)
    low, high = (curves[rows, left.astype(int) + step] for step in (0, 1))
    values: Floats = low + share * (high - low)
    return values


def prior_draws(model: Model, count: int, random: np.random.Generator) -> Floats:
    return random.multivariate_normal(np.zeros(model.effect_count), model.random_covariance, count)


def simulated_effects(model: Model, patients: int, each: int) -> pd.DataFrame:
    points = prior_draws(model, patients * each, np.random.default_rng(each))
    table = pd.DataFrame(points, columns=[f"b{at + 1}" for at in range(model.effect_count)])
    return table.assign(id=np.repeat(np.arange(patients), each))


def simulated_draws(model: Model, count: int) -> pd.DataFrame:
    """Return draws in which every fitted number varies by about 3%."""
    random = np.random.default_rng(count)
    fitted = dict(_parameters(model.model_dump(mode="json")))
    draws = {place: value * random.lognormal(0, 0.03, count) for place, value in fitted.items()}
    # Scaling the SDs keeps each covariance a covariance.
    scales = random.lognormal(0, 0.03, (model.effect_count, count))
    for i, row in enumerate(model.random_covariance):
        for j in range(i + 1):
            draws[f"/random_covariance/{i}/{j}"] = row[j] * scales[i] * scales[j]
    return pd.DataFrame(draws)


def _parameters(part: Any, place: str = "") -> Iterator[tuple[str, float]]:
    if isinstance(part, dict | list):
        for key, inner in part.items() if isinstance(part, dict) else enumerate(part):
            yield from _parameters(inner, f"{place}/{key}")
    elif isinstance(part, float) and place.startswith(("/markers", "/events")):
        fitted = {"sigma", "fixed", "coefficients", "alpha", "rate", "rates", "shape", "growth"}
        if fitted & set(place.split("/")):
            yield place, part
