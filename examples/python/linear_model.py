"""A small joint model, written apart from jointrisk, for it to test.

jointrisk live --function examples/python/linear_model.py:answer --allow-unsupported
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Data = dict[str, Any]
Floats = NDArray[np.float64]

AXIS = np.linspace(-8, 8, 49)
GRID = np.array([(first, second) for first in AXIS for second in AXIS])
NODES, WEIGHTS = np.polynomial.legendre.leggauss(40)


class Patient:
    """One marker, m(t) = level + slope * t, and a Weibull baseline. b has a row for each point."""

    def __init__(self, model: Data, rows: list[Data]) -> None:
        self.model, self.rows = model, rows
        (self.marker,), (self.event,) = model["markers"], model["events"]
        fixed = dict(self.marker["fixed"])
        (slope,) = fixed.pop("time")
        self.line = np.array([self.total(fixed), slope])

    def total(self, coefficients: Data) -> float:
        known = {"intercept": 1, **self.rows[0]}
        return sum(beta * known[term] for term, (beta,) in coefficients.items())

    def trajectory(self, kind: str, times: Floats, b: Floats) -> Floats:
        level, slope = (self.line + b).T[:, :, None]
        return level + slope * times if kind == "value" else slope + 0 * times

    def hazard(self, times: Floats, b: Floats) -> Floats:
        shape, rate = (self.event["baseline"][key] for key in ("shape", "rate"))
        exponent = np.full((len(b), len(times)), self.total(self.event["coefficients"]), float)
        for link in self.event["associations"]:
            exponent += link["alpha"][0] * self.trajectory(link["type"], times, b)
        return rate * shape * times ** (shape - 1) * np.exp(exponent)

    def cumulative_hazard(self, start: float, length: float, b: Floats) -> Floats:
        u = (NODES + 1) / 2  # t = start + length * u^4 smooths the Weibull power at time 0
        return self.hazard(start + length * u**4, b) @ (2 * length * u**3 * WEIGHTS)

    def given_history(self, landmark: float) -> tuple[Floats, Floats]:
        """Return points and weights for b given the measurements, which is Gaussian."""
        name, variance = self.marker["name"], self.marker["sigma"] ** 2
        seen = [row for row in self.rows if row[name] is not None and row["time"] <= landmark]
        design = np.array([(1, row["time"]) for row in seen]).reshape(-1, 2)
        residuals = np.array([row[name] for row in seen]) - design @ self.line
        precision = np.linalg.inv(self.model["random_covariance"]) + design.T @ design / variance
        covariance = np.linalg.inv(precision)
        mean = covariance @ design.T @ residuals / variance
        return mean + GRID @ np.linalg.cholesky(covariance).T, np.exp(-(GRID**2).sum(axis=1) / 2)

    def risk(self, landmark: float, horizon: float) -> float:
        b, weights = self.given_history(landmark)
        weights = weights * np.exp(-self.cumulative_hazard(0, landmark, b))
        risks = -np.expm1(-self.cumulative_hazard(landmark, horizon, b))
        return float(np.average(risks, weights=weights))


def answer(question: Data) -> ArrayLike:
    tables: dict[str, list[Data]] = {}
    for row in question["patients"]:
        tables.setdefault(row["id"], []).append(row)
    patients = [Patient(question["model"], rows) for rows in tables.values()]
    if question["quantity"] == "risk":
        return [patient.risk(question["landmark"], question["horizon"]) for patient in patients]
    (patient,), time, b = patients, question["time"], np.array([question["effects"]])
    if question["quantity"] == "cumulative_hazard":
        return patient.cumulative_hazard(0, time, b).item()
    if question["quantity"] == "hazard":
        return patient.hazard(np.array([time]), b).item()
    return patient.trajectory(question["quantity"], np.array([time]), b).item()


answer.supports = [
    *("value", "slope", "hazard", "cumulative_hazard", "risk"),
    *("baseline_weibull", "association_value", "association_slope", "covariate_number"),
    *("no_measurements", "several_patients"),
]
