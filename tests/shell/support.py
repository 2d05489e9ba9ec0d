"""Small models and tables that the shell's tests share."""

from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jointrisk import load_model, predict
from jointrisk.cohort import Cohort

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests" / "cases"
ABSENT = object()

BASE = {
    "format": 1,
    "random_covariance": [[1.0, 0.07], [0.07, 0.03]],
    "covariates": {"age": {"type": "number"}, "sex": {"type": "category", "levels": ["m", "f"]}},
    "markers": [
        {
            "name": "y",
            "sigma": 0.35,
            "fixed": {"intercept": 0.5, "time": 0.2},
            "random": ["intercept", "time"],
        }
    ],
    "events": [
        {
            "name": "death",
            "baseline": {"type": "constant", "rate": 0.02},
            "coefficients": {"age": 0.01, "sex": -0.2},
            "associations": [{"marker": "y", "type": "slope", "alpha": 2.0}],
        }
    ],
}

VISITS = """\
id,time,y,age,sex
b,0,0.1,50.5,f
b,1.5,0.7,50.5,f
a,0,-0.25,61,m
a,1,NA,61,m
a,2,1.125,61,m
a,4,2,61,m
"""


def described(**changes: Any) -> dict[str, Any]:
    """Return BASE with changes: `events__0__name="x"` sets ["events"][0]["name"]."""
    description = deepcopy(BASE)
    for path, value in changes.items():
        *steps, last = (int(step) if step.isdigit() else step for step in path.split("__"))
        node = description
        for step in steps:
            node = node[step]
        if value is ABSENT:
            del node[last]
        else:
            node[last] = value
    return description


def without_covariates(**changes: Any) -> dict[str, Any]:
    return described(covariates={}, events__0__coefficients={}, **changes)


def spline_baseline(first: float, last: float, **rules: str) -> dict[str, Any]:
    return {
        "type": "log_bspline",
        "knot_vector": [first, first, last, last],
        "degree": 1,
        "coefficients": [-4.0, -3.0],
        **rules,
    }


MODEL = load_model(BASE)


def visits(**columns: Any) -> pd.DataFrame:
    """Return VISITS as a frame, with any columns replaced."""
    return pd.DataFrame(
        {
            "id": ["b", "b", "a", "a", "a", "a"],
            "time": [0, 1.5, 0, 1, 2, 4],
            "y": [0.1, 0.7, -0.25, np.nan, 1.125, 2],
            "age": [50.5, 50.5, 61, 61, 61, 61],
            "sex": ["f", "f", "m", "m", "m", "m"],
            **columns,
        }
    )


def points(**columns: Any) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "id": ["a", "b", "a", "b"],
            "weight": [3, 1, 1, 1],
            "b1": [0.5, 0.0, -0.5, 0.25],
            "b2": [0.3, 0.1, -0.1, -0.2],
            **columns,
        }
    )


def risks(model: Any = MODEL, patients: Any = None, **options: Any) -> np.ndarray:
    options = {"landmark": 3, "horizon": 2, **options}
    table = predict(model, visits() if patients is None else patients, **options)
    return table["risk"].to_numpy(dtype=float)


def contents(cohort: Cohort) -> dict[str, Any]:
    """Return a cohort as lists, which compare exactly."""
    return {
        "ids": cohort.ids.tolist(),
        "landmark": cohort.landmark.tolist(),
        **{name: columns.tolist() for name, columns in cohort.covariates.items()},
        **{
            name: list(zip(each.patient.tolist(), each.time, each.value, strict=True))
            for name, each in cohort.visits.items()
        },
    }
