"""Models of every kind, on the shell's small model."""

import pandas as pd

from tests.shell.support import described, spline_baseline

NATURAL = {"type": "natural_spline", "knots": [2], "boundary": [0, 6]}
LOG_TIME = {
    "type": "log_bspline",
    "scale": "log_time",
    "knot_vector": [0.5, 0.5, 0.5, 2, 8, 8, 8],
    "degree": 2,
    "coefficients": [-4.0, -3.8, -3.1, -3.3],
    "below": "linear",
    "above": "linear",
}
WEIBULL = {"type": "weibull", "shape": 1.3, "rate": 0.02}
STRATIFIED = {
    "type": "stratified",
    "by": "sex",
    "strata": {"m": WEIBULL, "f": spline_baseline(0, 9, above="constant")},
}


def link(kind, alpha=0.8, **more):
    return {"marker": "y", "type": kind, "alpha": alpha, **more}


def curved(basis=NATURAL, **changes):
    return described(
        bases={"bend": basis},
        markers__0__fixed={"intercept": 0.5, "bend": [0.9, -0.4], "bend:sex": [0.1, 0.2]},
        markers__0__random=["intercept", "bend"],
        random_covariance=[[1, 0.1, 0], [0.1, 0.8, 0.1], [0, 0.1, 0.6]],
        **changes,
    )


def competing(**changes):
    model = described(**changes)
    other = {"name": "transplant", "baseline": WEIBULL, "associations": [link("value", -0.5)]}
    return model | {"events": [*model["events"], other]}


def with_counts(family):
    model = described(random_covariance=[[1, 0.07, 0.2], [0.07, 0.03, 0], [0.2, 0, 0.5]])
    fixed = {"intercept": 0.1, "time": 0.1}
    model["markers"].append(
        {"name": "z", "family": family, "fixed": fixed, "random": ["intercept"]}
    )
    model["events"][0]["associations"].append({"marker": "z", "type": "value", "alpha": 0.6})
    return model


MODELS = {
    "straight": described(),
    "weibull": described(events__0__baseline=WEIBULL, events__0__associations=[link("value")]),
    "quadratic": curved(
        {"type": "polynomial", "degree": 2, "center": 1},
        events__0__associations=[link("value", 0.05)],
    ),
    "spline": curved(events__0__associations=[link("value"), link("slope", lag=0.5)]),
    "windows": described(
        events__0__associations=[
            link("average", window=1.5, lag=0.5),
            link("cumulative", 0.1, window=2, by="sex"),
        ]
    ),
    "log_time": described(events__0__baseline=LOG_TIME),
    "strata": described(events__0__baseline=STRATIFIED),
    "competing": competing(),
    "binary": with_counts("bernoulli"),
    "counts": with_counts("poisson"),
    "no_effects": described(random_covariance=[], markers__0__random=[]),
    "no_association": described(events__0__associations=[]),
}


def patient(times=(0, 1, 2, 3), values=None, **columns):
    values = [0.5 + 0.3 * time for time in times] if values is None else values
    z = [index % 2 for index in range(len(times))]
    return pd.DataFrame(
        {"id": "a", "time": times, "y": values, "z": z, "age": 60, "sex": "f", **columns}
    )
