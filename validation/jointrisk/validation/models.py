"""A short way to describe the one-marker models that the checks use."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jointrisk.model import Model

MARKER = "marker"

Fields = Mapping[str, Any]


def one_marker_model(
    random: Sequence[str],
    alphas: Mapping[str, float],
    baseline: Fields,
    *,
    fixed: Fields | None = None,
    bases: Mapping[str, Fields] | None = None,
    covariance: Sequence[Sequence[float]] | None = None,
    sigma: float = 1.0,
    gamma: float | None = None,
    lag: float = 0.0,
    window: float | None = None,
) -> Model:
    """`alphas` is by association type. A `gamma` brings the covariate w. D is I unless given."""
    marker = {"name": MARKER, "sigma": sigma, "fixed": fixed or {}, "random": list(random)}
    event = {
        "name": "event",
        "baseline": baseline,
        "coefficients": {} if gamma is None else {"w": gamma},
        "associations": [
            {"marker": MARKER, "type": kind, "alpha": alpha, "lag": lag, "window": window}
            for kind, alpha in alphas.items()
        ],
    }
    return Model.model_validate(
        {
            "format": 1,
            "random_covariance": np.eye(len(random)) if covariance is None else covariance,
            "covariates": {} if gamma is None else {"w": {"type": "number"}},
            "bases": bases or {},
            "markers": [marker],
            "events": [event],
        }
    )
