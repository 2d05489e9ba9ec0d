"""The prediction as one would first write it: `dblquad` over b, around `quad` over time.

It uses nothing of jointrisk, and knows one kind of model: a straight line with a random intercept
and slope, a Weibull baseline, value and slope associations, and age and sex in the hazard.
"""

from collections.abc import Sequence
from math import exp, expm1
from typing import Any

import numpy as np
import pandas as pd
from scipy.integrate import dblquad, quad

TOLERANCE = 1e-10
_REACH = 8.0
"""In SDs of b given the visits. The normal density is 1e-14 of its peak there."""


def risks(
    model: dict[str, Any],
    visits: pd.DataFrame,
    landmark: float,
    horizons: Sequence[float],
    tolerance: float = TOLERANCE,
) -> list[float]:
    (marker,), (event,) = model["markers"], model["events"]
    known = visits[visits["time"] <= landmark].dropna(subset=marker["name"])
    beta = np.ravel([marker["fixed"]["intercept"], marker["fixed"]["time"]])
    design = np.column_stack([np.ones(len(known)), known["time"]]) / marker["sigma"]
    residuals = known[marker["name"]].to_numpy() / marker["sigma"] - design @ beta
    covariance = np.linalg.inv(np.linalg.inv(model["random_covariance"]) + design.T @ design)
    mean_intercept, mean_slope = (beta + covariance @ design.T @ residuals).tolist()
    (l11, _), (l21, l22) = np.linalg.cholesky(covariance).tolist()

    gamma = {name: np.asarray(value).item() for name, value in event["coefficients"].items()}
    alpha = {link["type"]: np.asarray(link["alpha"]).item() for link in event["associations"]}
    first = visits.iloc[0]
    linear = float(gamma["age"] * first["age"] + gamma["sex"] * (first["sex"] == "f"))
    shape, rate = event["baseline"]["shape"], event["baseline"]["rate"]
    on_value, on_slope = alpha["value"], alpha["slope"]

    def hazard(t: float, intercept: float, slope: float) -> float:
        exponent = linear + on_value * (intercept + slope * t) + on_slope * slope
        value: float = rate * shape * t ** (shape - 1) * exp(exponent)
        return value

    def cumulative(start: float, end: float, z1: float, z2: float) -> float:
        line = mean_intercept + l11 * z1, mean_slope + l21 * z1 + l22 * z2
        return quad(hazard, start, end, line, epsabs=tolerance, epsrel=tolerance)[0]

    def integrand(z2: float, z1: float, horizon: float | None) -> float:
        alive = exp(-(z1 * z1 + z2 * z2) / 2 - cumulative(0, landmark, z1, z2))
        if horizon is None:
            return alive
        return alive * -expm1(-cumulative(landmark, landmark + horizon, z1, z2))

    def integral(horizon: float | None) -> float:
        square = -_REACH, _REACH, -_REACH, _REACH
        return dblquad(integrand, *square, args=(horizon,), epsabs=tolerance, epsrel=tolerance)[0]

    survival = integral(None)
    return [integral(horizon) / survival for horizon in horizons]
