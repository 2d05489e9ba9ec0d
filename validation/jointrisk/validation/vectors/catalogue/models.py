"""The models that the vectors are about: one plain model, changed in as few ways as possible."""

from collections.abc import Sequence
from typing import Any

Part = dict[str, Any]

WEIBULL = {"type": "weibull", "shape": 1.3, "rate": 0.012}
COVARIATES = {"age": {"type": "number"}, "arm": {"type": "category", "levels": ["a", "b", "c"]}}
D2 = [[0.64, 0.045], [0.045, 0.0225]]
D3 = [[0.5, 0.03, -0.01], [0.03, 0.02, -0.004], [-0.01, -0.004, 0.01]]
D4 = [
    [0.5, 0.03, -0.08, -0.004],
    [0.03, 0.02, -0.006, -0.002],
    [-0.08, -0.006, 0.12, 0.002],
    [-0.004, -0.002, 0.002, 0.0016],
]


def link(kind: str, alpha: float | list[float], marker: str = "y", **more: Any) -> Part:
    return {"marker": marker, "type": kind, "alpha": alpha, **more}


def constant(rate: float) -> Part:
    return {"type": "constant", "rate": rate}


def joint(
    *links: Part,
    baseline: Part = WEIBULL,
    fixed: Part | None = None,
    random: tuple[str, ...] = ("intercept", "time"),
    covariance: list[list[float]] = D2,
    sigma: float = 0.35,
    gamma: Part | None = None,
    curve: Part | None = None,
    second: Part | None = None,
    unit: str = "year",
    family: str = "gaussian",
    rivals: Sequence[Part] = (),
) -> Part:
    """Describe a model of the marker y. It has the covariates that `gamma` names."""
    fixed = fixed or {"intercept": 0.45, "time": 0.17}
    noise = {"sigma": sigma} if family == "gaussian" else {"family": family}
    marker = {"name": "y", **noise, "fixed": fixed, "random": random}
    event = {"name": "death", "baseline": baseline, "coefficients": gamma or {}}
    return {
        "format": 1,
        "time_unit": unit,
        "random_covariance": covariance,
        "covariates": {name: kind for name, kind in COVARIATES.items() if name in (gamma or {})},
        "bases": {"curve": curve} if curve else {},
        "markers": [marker, *([second] if second else [])],
        "events": [{**event, "associations": list(links)}, *rivals],
    }


def rival(baseline: Part, *links: Part, name: str = "transplant", **more: Any) -> Part:
    return {"name": name, "baseline": baseline, "associations": list(links), **more}


def curved(curve: Part, beta: list[float], *links: Part, **more: Any) -> Part:
    return joint(*links, curve=curve, fixed={"intercept": 0.45, "time": 0.1, "curve": beta}, **more)


def log_bspline(knots: Sequence[float], degree: int, logs: list[float], **rules: str) -> Part:
    described = {"knot_vector": knots, "degree": degree, "coefficients": logs}
    return {"type": "log_bspline", **described, **rules}


VALUE, SLOPE = link("value", 1.1), link("slope", 2.4)
CUMULATIVE, AVERAGE = link("cumulative", 0.21), link("average", 1.25)

PARABOLA = {"type": "polynomial", "degree": 2, "center": 2}
BENT = {"type": "linear_spline", "knots": [2, 4]}
CUBIC = {"type": "bspline", "knots": [2, 4], "boundary": [0, 7]}
QUADRATIC = {"type": "bspline", "knots": [2, 2, 4], "boundary": [0.5, 6], "degree": 2}
NATURAL = {"type": "natural_spline", "knots": [2, 4], "boundary": [0.25, 6]}
PIECES = {
    "type": "piecewise_polynomial",
    "breaks": [2, 4],
    "coefficients": [
        [[0.2, 0.1], [0.5, -0.1, 0.04], [0.46]],
        [[0], [0, 0.3], [0.6, 0.3, 0, -0.01]],
    ],
}

STEPS = {"type": "piecewise_constant", "breaks": [2, 4], "rates": [0.011, 0.034, 0.02]}
CLAMPED = [0, 0, 0, 0, 2, 4, 9, 9, 9, 9], 3, [-4.6, -4.1, -4.4, -3.5, -3.9, -3.2]
SHORT = [0.5, 0.5, 0.5, 2, 4, 6, 6, 6], 2, [-4.5, -4.2, -3.7, -4, -3.6]
EVEN = [-4, -2, 0, 2, 4, 6, 8, 10, 12], 2, [-4.8, -4.3, -4.4, -3.8, -3.9, -3.4]

Z = {"name": "z", "sigma": 0.2, "fixed": {"intercept": 3.5, "time": -0.08}}
AGE, ARM = {"age": 0.021}, {"arm": [-0.35, 0.2]}

ORDINARY = {
    "value": joint(VALUE),
    "slope": joint(SLOPE),
    "value_slope": joint(link("value", 0.9), link("slope", 1.8)),
    "cumulative": joint(CUMULATIVE),
    "average": joint(AVERAGE),
    "no_association": joint(),
    "protective": joint(link("value", -0.8), baseline={**WEIBULL, "rate": 0.11}),
    "constant_value": joint(VALUE, baseline=constant(0.018)),
    "constant_slope": joint(SLOPE, baseline=constant(0.04)),
    "gompertz": joint(VALUE, baseline={"type": "gompertz", "rate": 0.011, "growth": 0.14}),
    "gompertz_falling": joint(AVERAGE, baseline={"type": "gompertz", "rate": 0.06, "growth": -0.3}),
    "steps": joint(VALUE, baseline=STEPS),
    "steps_with_gap": joint(SLOPE, baseline={**STEPS, "rates": [0.05, 0, 0.08]}),
    "spline_baseline": joint(VALUE, baseline=log_bspline(*CLAMPED)),
    "spline_baseline_even": joint(VALUE, baseline=log_bspline(*EVEN, above="polynomial")),
    "spline_baseline_held": joint(
        VALUE, baseline=log_bspline(*SHORT, below="constant", above="constant")
    ),
    "spline_baseline_continued": joint(
        SLOPE, baseline=log_bspline(*SHORT, below="polynomial", above="polynomial")
    ),
    "age": joint(
        VALUE,
        baseline={**WEIBULL, "rate": 0.004},
        gamma=AGE,
        fixed={"intercept": 0.1, "time": 0.17, "age": 0.006},
    ),
    "arm": joint(VALUE, gamma=ARM, fixed={"intercept": 0.45, "time": 0.17, "arm": [-0.2, 0.15]}),
    "interactions": joint(
        VALUE,
        baseline={**WEIBULL, "rate": 0.004},
        gamma={**AGE, **ARM, "age:arm": [0.004, -0.003]},
        fixed={"intercept": 0.45, "time": 0.06, "time:age": 0.002, "time:arm": [-0.05, 0.03]},
    ),
    "by_arm": joint(
        link("value", 0.9),
        link("value", [0.3, -0.2], by="arm"),
        link("slope", [-0.7, 1.3], by="arm"),
        gamma=ARM,
    ),
    "by_age": joint(
        link("value", 0.3),
        link("value", 0.012, by="age"),
        baseline={**WEIBULL, "rate": 0.004},
        gamma=AGE,
    ),
    "lagged_value": joint(link("value", 1.1, lag=1.5)),
    "lagged_integrals": joint(link("cumulative", 0.12, lag=1), link("average", 0.6, lag=2.5)),
    "lagged_slope": curved(BENT, [0.15, -0.2], link("slope", 2.4, lag=1.5)),
    "random_intercept": joint(VALUE, random=("intercept",), covariance=[[0.64]]),
    "random_slope": joint(VALUE, random=("time",), covariance=[[0.04]]),
    "uncorrelated": joint(VALUE, covariance=[[0.64, 0], [0, 0.0225]]),
    "parabola": curved(PARABOLA, [0.04, 0.012], link("value", 0.8), link("slope", 1.5)),
    "bent_value": curved(BENT, [0.15, -0.2], VALUE),
    "bent_cumulative": curved(BENT, [0.15, -0.2], CUMULATIVE),
    "bspline": curved(CUBIC, [0.1, -0.15, 0.4, 0.3, 0.55], link("value", 0.8), link("slope", 1.2)),
    "bspline_double_knot": curved(QUADRATIC, [0.2, 0.1, 0.45, 0.3, 0.5], AVERAGE),
    "natural_spline": curved(NATURAL, [0.35, 0.2, 0.5], link("value", 0.8), link("slope", 1.2)),
    "pieces": curved(PIECES, [0.6, 0.4], VALUE),
    "spline_by_arm": joint(
        VALUE,
        curve=BENT,
        gamma=ARM,
        fixed={"intercept": 0.45, "time": 0.12, "curve:arm": [0.11, -0.07, -0.04, 0.09]},
    ),
    "two_intercepts": joint(
        VALUE,
        link("value", -0.6, "z"),
        baseline={**WEIBULL, "rate": 0.09},
        random=("intercept",),
        second={**Z, "random": ["intercept"]},
        covariance=[[0.64, -0.1], [-0.1, 0.12]],
    ),
    "two_markers": joint(
        link("value", 0.9),
        link("value", -0.6, "z"),
        baseline={**WEIBULL, "rate": 0.09},
        second={**Z, "random": ["intercept", "time"]},
        covariance=D4,
    ),
    "random_bend": curved(
        {"type": "linear_spline", "knots": [2]},
        [0.08],
        link("value", 0.8),
        random=("intercept", "time", "curve"),
        covariance=D3,
    ),
    "random_natural_spline": joint(
        link("value", 0.8),
        curve={"type": "natural_spline", "knots": [3], "boundary": [0, 8]},
        fixed={"intercept": 0.45, "curve": [1.3, 0.9]},
        random=("intercept", "curve"),
        covariance=[[0.5, 0.15, 0.08], [0.15, 0.6, 0.2], [0.08, 0.2, 0.3]],
    ),
    "four_directions": joint(
        link("value", 0.8),
        link("slope", 0.9),
        curve={"type": "natural_spline", "knots": [2, 4], "boundary": [0, 8]},
        fixed={"intercept": 0.45, "curve": [0.8, 1.4, 1.1]},
        random=("intercept", "curve"),
        covariance=[
            [0.5, 0.08, 0.1, 0.05],
            [0.08, 0.2, 0.1, 0.06],
            [0.1, 0.1, 0.3, 0.09],
            [0.05, 0.06, 0.09, 0.15],
        ],
    ),
}

INTERCEPT: Part = {"random": ("intercept",), "covariance": [[0.64]]}
TRANSPLANT = rival(constant(0.06), link("value", -0.5))

COMPETING = {
    "competing": joint(VALUE, rivals=[TRANSPLANT]),
    "competing_constant": joint(baseline=constant(0.04), rivals=[rival(constant(0.11))]),
    "competing_age": joint(
        SLOPE,
        gamma=AGE,
        rivals=[rival({**WEIBULL, "shape": 1.8}, link("slope", -1.5), coefficients={"age": -0.01})],
    ),
    "competing_three": joint(
        VALUE,
        rivals=[
            rival(STEPS, link("average", -0.5)),
            rival(log_bspline(*CLAMPED), link("cumulative", 0.1), name="withdrawal"),
        ],
        **INTERCEPT,
    ),
}
BINARY = {
    "binary": joint(VALUE, family="bernoulli"),
    "binary_intercept": joint(link("value", 0.7), CUMULATIVE, family="bernoulli", **INTERCEPT),
}
COUNT = {
    "count": joint(link("value", 0.9), link("slope", 1.8), family="poisson"),
    "count_competing": joint(VALUE, family="poisson", rivals=[TRANSPLANT], **INTERCEPT),
}
MIXED = {
    "gaussian_and_binary": joint(
        VALUE,
        link("value", 0.4, "z"),
        random=("intercept",),
        second={
            "name": "z",
            "family": "bernoulli",
            "fixed": {"intercept": -0.8, "time": 0.2},
            "random": ["intercept"],
        },
        covariance=[[0.64, 0.3], [0.3, 1.5]],
    ),
}

WINDOWED = {
    "window_cumulative": joint(link("cumulative", 0.6, window=1.5)),
    "window_average": joint(link("average", 1.25, window=1.5)),
    "window_lagged": curved(
        BENT,
        [0.15, -0.2],
        link("average", 0.7, window=2.5, lag=1),
        link("cumulative", 0.4, window=1),
    ),
}

NEAR_ZERO = [*[1.49e-8] * 4, 2, 4, *[9] * 4], 3, [-9.5, -7.4, -5.1, -3.9, -4.1, -3.3]
BASELINE_FORMS = {
    "spline_baseline_linear": joint(
        VALUE, baseline=log_bspline(*SHORT, below="linear", above="linear")
    ),
    "log_time_held": joint(
        VALUE, baseline=log_bspline(*SHORT, below="constant", above="constant", scale="log_time")
    ),
    "log_time_linear": joint(
        SLOPE, baseline=log_bspline(*SHORT, below="linear", above="linear", scale="log_time")
    ),
    "log_time_continued": joint(
        VALUE, baseline=log_bspline(*SHORT, below="constant", above="polynomial", scale="log_time")
    ),
}


def by_arm(a: Part, b: Part, c: Part) -> Part:
    return {"type": "stratified", "by": "arm", "strata": {"c": c, "a": a, "b": b}}


STRATIFIED = {
    "strata_weibull": joint(
        VALUE,
        baseline=by_arm(*({**WEIBULL, "shape": k, "rate": 0.014 / k**2} for k in (1.3, 1, 1.7))),
        gamma=AGE | ARM,
    ),
    "strata_mixed": joint(
        SLOPE, baseline=by_arm(STEPS, log_bspline(*CLAMPED), WEIBULL), gamma={"arm": [0, 0]}
    ),
}

SPECIAL = {
    "window_tiny": joint(link("average", 1.25, window=1e-12)),
    "log_time_near_zero": joint(
        VALUE, baseline=log_bspline(*NEAR_ZERO, below="linear", scale="log_time")
    ),
    "days": joint(
        link("value", 0.9),
        link("slope", 650),
        baseline={**WEIBULL, "rate": 5.6e-6},
        fixed={"intercept": 0.45, "time": 0.00047},
        covariance=[[0.64, 0.00012], [0.00012, 1.7e-7]],
        unit="day",
    ),
    "rare": joint(VALUE, baseline={**WEIBULL, "rate": 3e-19}),
    "very_rare": joint(SLOPE, baseline={**WEIBULL, "rate": 2e-120}),
    "early": joint(VALUE, baseline={"type": "weibull", "shape": 0.45, "rate": 0.04}),
    "very_early": joint(SLOPE, baseline={"type": "weibull", "shape": 0.08, "rate": 0.2}),
    "doomed": joint(link("slope", 0.12), baseline=constant(410)),
    "few_survive": joint(link("value", 0.9), link("slope", 1.5), baseline=constant(22)),
    "strong_slope": joint(link("slope", 24), baseline={**WEIBULL, "rate": 0.0008}),
    "strong_value": joint(link("value", 3.1), baseline={**WEIBULL, "rate": 0.0006}),
    "precise": joint(VALUE, sigma=0.002),
    "nearly_singular": joint(VALUE, covariance=[[0.64, 0.11999999], [0.11999999, 0.0225]]),
    "singular": joint(VALUE, covariance=[[0.64, 0.12], [0.12, 0.0225]]),
    "zero_variance": joint(VALUE, covariance=[[0.64, 0], [0, 0]]),
    "flat": joint(VALUE, baseline=constant(0.03), fixed={"intercept": 0.45, "time": -0.08}),
    "nearly_flat": joint(SLOPE, baseline={"type": "gompertz", "rate": 0.03, "growth": 3e-14}),
    "birth_year": joint(VALUE, baseline={**WEIBULL, "rate": 1e-215}, gamma={"age": 0.249}),
    "rare_beside_common": joint(
        VALUE, baseline={**WEIBULL, "rate": 3e-19}, rivals=[TRANSPLANT], **INTERCEPT
    ),
    "swift_rival": joint(VALUE, rivals=[rival(constant(60), link("value", 0.05))], **INTERCEPT),
    "early_rival": joint(
        VALUE, rivals=[rival({"type": "weibull", "shape": 0.45, "rate": 0.1})], **INTERCEPT
    ),
    "binary_wide": joint(
        link("value", 0.4), family="bernoulli", random=("intercept",), covariance=[[16]]
    ),
    "count_large": joint(
        link("value", 0.3), family="poisson", fixed={"intercept": 7, "time": 0.1}, **INTERCEPT
    ),
}

MODELS = (
    ORDINARY | COMPETING | BINARY | COUNT | MIXED | WINDOWED | BASELINE_FORMS | STRATIFIED | SPECIAL
)
