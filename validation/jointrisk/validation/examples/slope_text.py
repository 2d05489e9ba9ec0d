"""The worked examples of "Predicting Under a Slope Association", through an engine's layers."""

from collections.abc import Sequence

import numpy as np

from jointrisk.cohort import Given
from jointrisk.engine import Engine
from jointrisk.validation.examples import slope_figures as text
from jointrisk.validation.examples.readings import Reading, read, total
from jointrisk.validation.examples.replay import replay_figures
from jointrisk.validation.examples.running import Example, engines, one_patients_points, patients
from jointrisk.validation.examples.slope_figures import given
from jointrisk.validation.models import one_marker_model
from jointrisk.validation.records import NumberResult

_HORIZONS = np.array([text.HORIZON], dtype=float)
_PATIENT = patients(1, text.LANDMARK)


def _risk(
    engine: Engine, slopes: Sequence[float], weights: Sequence[float], after: Given
) -> Reading:
    points = one_patients_points([[slope] for slope in slopes], weights, after)
    return read(engine.risk(_PATIENT, _HORIZONS, points), 0, 0, 0)


def _at_slope(engine: Engine, slope: float) -> dict[str, Reading]:
    effects, times = np.array([[slope]]), np.array([text.LANDMARK, text.HORIZON], dtype=float)
    hazards = engine.hazards(_PATIENT, effects, times)
    factor = read(engine.hazard_ratio(_PATIENT, effects, np.zeros((1, 1)), times), 0, 0, 0)
    return {
        "slope": read(engine.trajectories(_PATIENT, effects, times).slope, 0, 0, 0),
        "exponent": factor.log(),
        "factor": factor,
        "hazard": read(hazards.hazard, 0, 0, 0),
        "survival": read(hazards.survival, 0, 0, 0),
        "cumulative": read(hazards.cumulative_hazard, 0, 0, 1),
        "risk": _risk(engine, [slope], [1], "survival"),
    }


def _exact_values(engine: Engine) -> dict[str, Reading]:
    """Return the unrounded value behind each figure, by the figure's id."""
    values = {f"fixed.{name}": x for name, x in _at_slope(engine, text.FIXED_SLOPE).items()}
    points = one_patients_points([[slope] for slope in text.SLOPES], text.WEIGHTS, "history")
    updated = engine.updated_weights(_PATIENT, points)
    for k, slope, weight in zip(text.POINTS, text.SLOPES, map(given, text.WEIGHTS), strict=True):
        layers = _at_slope(engine, slope)
        values |= {f"{name}-{k}": x for name, x in layers.items()}
        values[f"plug-in.term-{k}"] = weight * layers["slope"]
        values[f"averaged.term-{k}"] = weight * layers["risk"]
        values[f"updated.survival-{k}"] = layers["survival"]
        values[f"updated.mass-{k}"] = weight * layers["survival"]
        values[f"updated.weight-{k}"] = read(updated, k - 1)
        values[f"updated.term-{k}"] = read(updated, k - 1) * layers["risk"]
    values["updated.total"] = total([values[f"updated.mass-{k}"] for k in text.POINTS])
    values["averaged.risk"] = _risk(engine, text.SLOPES, text.WEIGHTS, "survival")
    values["updated.risk"] = _risk(engine, text.SLOPES, text.WEIGHTS, "history")

    mean = total([values[f"plug-in.term-{k}"] for k in text.POINTS])
    values |= {f"plug-in.{name}": x for name, x in _at_slope(engine, float(mean.value)).items()}
    plug_in = engine.plug_in_risk(_PATIENT, _HORIZONS, points, "mean", "history")
    values |= {"plug-in.slope": mean, "plug-in.risk": read(plug_in, 0, 0, 0)}

    for name in ("fixed", "averaged", "updated", "plug-in"):
        values[f"{name}.sum"] = values[f"{name}.percent"] = values[f"{name}.risk"]
    apart = _at_slope(engine, text.SLOPE_DIFFERENCE)
    return values | {"ratio.exponent": apart["exponent"], "ratio.hazard-ratio": apart["factor"]}


def _numbers(prefix: str) -> list[NumberResult]:
    baseline = {"type": "constant", "rate": text.RATE}
    model = one_marker_model(["time"], {"slope": text.ALPHA}, baseline)
    exact = {source: _exact_values(engine) for source, engine in engines(model).items()}
    return replay_figures(prefix, text.figures(), exact)


EXAMPLE = Example(
    "slope-text",
    "source",
    'The figures printed in "Predicting Under a Slope Association"',
    f"h = {text.RATE} exp({text.ALPHA} slope) a year; horizon {text.HORIZON}; a fixed slope of "
    f"{text.FIXED_SLOPE}, then slopes {text.SLOPES} with weights {text.WEIGHTS}; landmark "
    f"{text.LANDMARK}; slopes {text.SLOPE_DIFFERENCE} apart for the hazard ratio.",
    _numbers,
)
