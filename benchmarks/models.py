"""Models of many kinds, none of which is among the cases that the engines were tuned on."""

from typing import Any

import numpy as np

from jointrisk import Model, load_model

Part = dict[str, Any]

_WEIBULL = {"type": "weibull", "shape": 1.35, "rate": 0.002}
_LOG_TIME = {
    "type": "log_bspline",
    "scale": "log_time",
    "knot_vector": [0.1, 0.1, 0.1, 0.1, 2, 5, 12, 12, 12, 12],
    "degree": 3,
    "coefficients": [-6.2, -6.0, -5.6, -5.5, -5.1, -5.2],
    "below": "linear",
    "above": "linear",
}
_KNOTS = {"bend": [3.0], "wave": [2.0, 5.0]}


def _marker(name: str, term: str = "time", family: str = "gaussian") -> Part:
    rise = [0.12] if term == "time" else [0.8] * (len(_KNOTS[term]) + 1)
    noise = {"sigma": 0.4} if family == "gaussian" else {}
    fixed = {"intercept": 0.3, term: rise, "arm": -0.2}
    return {"name": name, "family": family, **noise, "fixed": fixed, "random": ["intercept", term]}


def _link(marker: str, kind: str, alpha: float, **more: float) -> Part:
    return {"marker": marker, "type": kind, "alpha": alpha, **more}


def _event(name: str, *links: Part, baseline: Part = _WEIBULL) -> Part:
    coefficients = {"age": 0.035, "arm": -0.3}
    return {"name": name, "baseline": baseline, "coefficients": coefficients, "associations": links}


def _model(markers: list[Part], *events: Part) -> Model:
    terms = [marker["random"][1] for marker in markers]
    sds = np.concatenate(
        [[0.9, *([0.16] if term == "time" else [1.1] * (len(_KNOTS[term]) + 1))] for term in terms]
    )
    correlation = 0.25 + 0.75 * np.eye(len(sds))
    return load_model(
        {
            "format": 1,
            "random_covariance": (correlation * np.outer(sds, sds)).round(6).tolist(),
            "covariates": {
                "age": {"type": "number"},
                "arm": {"type": "category", "levels": ["control", "treated"]},
            },
            "bases": {
                name: {"type": "natural_spline", "knots": knots, "boundary": [0, 12]}
                for name, knots in _KNOTS.items()
                if name in terms
            },
            "markers": markers,
            "events": events,
        }
    )


_VALUE, _SLOPE, _SECOND = (
    _link("y", "value", 0.9),
    _link("y", "slope", 1.6),
    _link("z", "value", 0.5),
)
_DEATH = _event("death", _VALUE, _SLOPE)
_OF_BOTH = _event("death", _VALUE, _SECOND)
_BY_ARM = {"type": "stratified", "by": "arm", "strata": {"control": _WEIBULL, "treated": _LOG_TIME}}

LINE = _model([_marker("y")], _DEATH)
RANK_3 = _model([_marker("y", "bend")], _DEATH)
RANK_4 = _model([_marker("y", "wave")], _DEATH)
EIGHT_EFFECTS = _model(
    [_marker("y", "wave"), _marker("z", "wave")], _event("death", _VALUE, _SLOPE, _SECOND)
)
COMPETING = _model([_marker("y")], _DEATH, _event("transplant", _link("y", "value", -0.4)))
BINARY = _model([_marker("y", family="bernoulli")], _DEATH)
COUNTS = _model([_marker("y", family="poisson")], _DEATH)
MIXED = _model([_marker("y"), _marker("z", family="bernoulli")], _OF_BOTH)
STRATA = _model(
    [_marker("y")], _event("death", _link("y", "average", 0.9, window=2, lag=0.5), baseline=_BY_ARM)
)
