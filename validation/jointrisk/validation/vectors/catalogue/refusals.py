"""Questions that have no answer. Each is a valid vector, its twin, with one fault put in."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from jointrisk.validation.vectors.questions import Question

ABSENT = object()


@dataclass(frozen=True)
class Refusal:
    name: str
    twin: str
    flag: str
    place: Sequence[str | int]
    """The way from the question to the value that is changed."""
    value: Any

    def spoilt(self, twin: Question) -> Question:
        question = deepcopy(twin)
        node: Any = question
        for step in self.place[:-1]:
            node = node[step]
        if self.value is ABSENT:
            del node[self.place[-1]]
        else:
            node[self.place[-1]] = self.value
        return question


def _model(name: str, model: str, place: Sequence[str | int], value: Any) -> Refusal:
    return Refusal(name, f"{model}.risk.1", "invalid_model", ("model", *place), value)


def _visit(name: str, model: str, column: str, value: Any) -> Refusal:
    return Refusal(name, f"{model}.risk.1", "invalid_data", ("patients", 1, column), value)


def _weights(name: str, *weights: float) -> Refusal:
    points = [{"weight": weight, "effects": [0.1 * at, 0.05]} for at, weight in enumerate(weights)]
    return Refusal(name, "value.risk_over_points.2", "invalid_data", ("points",), points)


_D, _MARKER = ("random_covariance",), ("markers", 0)
_BASELINE, _LINK = ("events", 0, "baseline"), ("events", 0, "associations", 0)

REFUSALS = (
    Refusal("negative_horizon", "value.risk.1", "invalid_time", ("horizon",), -1.0),
    Refusal("negative_landmark", "value.risk.1", "invalid_time", ("landmark",), -0.5),
    Refusal("past_baseline_span", "spline_baseline.risk.1", "invalid_time", ("horizon",), 6.001),
    Refusal(
        "before_baseline_span",
        "spline_baseline_held.risk.1",
        "invalid_time",
        ("model", *_BASELINE, "below"),
        ABSENT,
    ),
    _model("correlation_above_one", "value", _D, [[0.64, 0.125], [0.125, 0.0225]]),
    _model("negative_variance", "value", _D, [[0.64, 0.0], [0.0, -0.001]]),
    _model("asymmetric_covariance", "value", _D, [[0.64, 0.045], [-0.045, 0.0225]]),
    _model("covariance_of_wrong_size", "value", _D, [[0.64]]),
    _model("negative_sigma", "value", (*_MARKER, "sigma"), -0.35),
    _model("negative_rate", "value", (*_BASELINE, "rate"), -0.012),
    _model("zero_shape", "value", (*_BASELINE, "shape"), 0.0),
    _model("too_few_rates", "steps", (*_BASELINE, "rates"), [0.011, 0.034]),
    _model("unsorted_breaks", "steps", (*_BASELINE, "breaks"), [4.0, 2.0]),
    _model("too_many_coefficients", "value", (*_MARKER, "fixed", "time"), [0.17, 0.02]),
    _model("unknown_term", "value", (*_MARKER, "fixed", "weight"), [0.01]),
    _model("unknown_marker", "value", (*_LINK, "marker"), "x"),
    _model("unknown_association", "value", (*_LINK, "type"), "level"),
    _model("misspelt_key", "value", (*_LINK, "lagg"), 1.5),
    _model("negative_lag", "lagged_value", (*_LINK, "lag"), -1.5),
    _model("knot_outside_boundary", "natural_spline", ("bases", "curve", "knots"), [2.0, 6.5]),
    _visit("negative_visit_time", "value", "time", -0.5),
    _visit("measurement_without_time", "value", "time", None),
    _visit("missing_covariate", "age", "age", None),
    _visit("varying_covariate", "age", "age", 59.0),
    Refusal("unknown_level", "arm.risk.4", "invalid_data", ("patients", 0, "arm"), "d"),
    _weights("negative_weight", 0.7, -0.2, 0.5),
    _weights("zero_weights", 0.0, 0.0),
    _visit("binary_value_of_two", "binary", "y", 2),
    _visit("fractional_binary_value", "binary", "y", 0.5),
    _visit("negative_count", "count", "y", -1),
    _visit("fractional_count", "count", "y", 2.5),
    _model("sigma_on_count_marker", "count", (*_MARKER, "sigma"), 0.35),
    _model("gaussian_marker_without_sigma", "value", (*_MARKER, "sigma"), ABSENT),
    _model("unknown_family", "count", (*_MARKER, "family"), "gamma"),
    _model("repeated_event_name", "competing", ("events", 1, "name"), "death"),
    Refusal(
        "past_rival_baseline_span", "competing_three.risk.1", "invalid_time", ("horizon",), 7.0
    ),
    _model("zero_window", "window_average", (*_LINK, "window"), 0.0),
    _model("window_on_value", "window_average", (*_LINK, "type"), "value"),
    _model("log_time_knot_at_zero", "log_time_held", (*_BASELINE, "knot_vector", 0), 0.0),
    _model("log_time_polynomial_below", "log_time_held", (*_BASELINE, "below"), "polynomial"),
    _model("log_time_infinite_integral", "log_time_linear", (*_BASELINE, "coefficients", 0), -3.0),
    _model("missing_stratum", "strata_weibull", (*_BASELINE, "strata", "c"), ABSENT),
    _model("strata_by_number", "strata_weibull", (*_BASELINE, "by"), "age"),
    Refusal("past_own_stratum_span", "strata_mixed.risk.1", "invalid_time", ("horizon",), 7.0),
)
