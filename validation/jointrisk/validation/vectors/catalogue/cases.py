"""Which questions are asked about which model."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from jointrisk.model import load_model
from jointrisk.validation.vectors.catalogue.models import (
    BASELINE_FORMS,
    BINARY,
    COMPETING,
    COUNT,
    MIXED,
    MODELS,
    ORDINARY,
    STRATIFIED,
    WINDOWED,
)
from jointrisk.validation.vectors.records import Asked

EFFECTS = (0.4, 0.08, -0.15, 0.03)
"""The known b: as many of these as the model has random effects."""

DIGITS = 30
FEWER_DIGITS = {
    "random_bend": 20,
    "random_natural_spline": 20,
    "four_directions": 14,
    **{name: 16 for name, model in MODELS.items() if len(model["events"]) > 1},
}
"""Averages over three or four directions of b, or of incidences, take the reference far longer."""

WINDOWS = (
    ("rising", 3, 2),
    ("steady", 3, 5),
    ("untidy", 2, 1),
    ("one_visit", 1.5, 4),
    ("rising", 5, 2.5),
)
EDGE_WINDOWS = (("unmeasured", 2, 3), ("one_visit", 0, 4), ("rising", 3, 0), ("untidy", 3.5, 0.5))
WITH_EDGES = ("value", "slope", "average", "constant_slope", "steps", "two_intercepts")
WITH_POSTERIOR = (
    *("value", "value_slope", "cumulative", "steps", "age", "interactions", "random_intercept"),
    *("natural_spline", "two_markers", "random_bend"),
)
WITH_TRAJECTORY = (
    *("value", "age", "arm", "interactions", "parabola", "bent_value", "bspline"),
    *("bspline_double_knot", "natural_spline", "pieces", "spline_by_arm", "two_markers"),
    *("random_bend", "random_natural_spline"),
)
WITH_BASIS = (
    "parabola",
    "bent_value",
    "bspline",
    "bspline_double_knot",
    "natural_spline",
    "pieces",
)
WITH_BASELINE = (
    *("value", "constant_value", "gompertz", "steps", "steps_with_gap", "spline_baseline"),
    *("spline_baseline_even", "spline_baseline_held", "spline_baseline_continued"),
)
WITH_POINTS = ("value", "slope", "cumulative", "average", "constant_slope", "arm", "bent_value")

PLAIN_BUT_FOR_ONE_TRAIT = (
    *("rising", "tied", "repeated", "gaps", "reversed", "on_landmark", "past_landmark"),
    *("quarterly", "unmeasured"),
)


@dataclass(frozen=True)
class Case:
    id: str
    asked: Asked
    flags: tuple[str, ...]
    """Those that cannot be read off the question."""
    digits: int


Entry = tuple[Asked, tuple[str, ...]]


def cases() -> Iterator[Case]:
    counts: Counter[str] = Counter()
    wide = ((asked, ()) for asked in (*_competing(), *_other_families()))
    first = *_ordinary(), *_special(), *_one_trait_each(), *wide, *_wide_traps()
    for asked, flags in (*first, *((asked, ()) for asked in _refined()), *_refined_traps()):
        counts[stem := f"{asked.model}.{asked.quantity}"] += 1
        averages = asked.quantity == "risk" or asked.given == "survival"
        digits = FEWER_DIGITS.get(asked.model, DIGITS) if averages else DIGITS
        yield Case(f"{stem}.{counts[stem]}", asked, flags, digits)


def _known(model: str, quantity: str, patients: str, time: float, **more: Any) -> Asked:
    effects = list(EFFECTS[: len(MODELS[model]["random_covariance"])])
    if model == "days":
        effects[1] = 0.0002
    owner = more or {"event": "death"}
    return Asked(
        quantity=quantity, model=model, patients=patients, effects=effects, time=time, **owner
    )


def _risk(model: str, patients: str, landmark: float, horizon: float, **more: Any) -> Asked:
    window = {"event": "death", "landmark": landmark, "horizon": horizon, **more}
    quantity = "risk_over_points" if "points" in more else "risk"
    return Asked(quantity=quantity, model=model, patients=patients, **window)


def _posterior(model: str, patients: str, landmark: float, given: str) -> Iterator[Asked]:
    last = len(MODELS[model]["random_covariance"])
    shared: dict[str, Any] = {"model": model, "patients": patients, "landmark": landmark}
    shared["given"] = given
    for row in sorted({1, last}):
        yield Asked(quantity="posterior_mean", row=row, **shared)
        yield Asked(quantity="posterior_covariance", row=row, column=last, **shared)
    normal = all("sigma" in marker for marker in MODELS[model]["markers"])
    if given == "survival" or not normal:
        yield Asked(quantity="posterior_mode", row=last, **shared)


def _ordinary() -> Iterator[Entry]:
    for model in ORDINARY:
        yield from ((asked, ()) for asked in _every_layer(model))


def _every_layer(model: str) -> Iterator[Asked]:
    described = load_model(ORDINARY[model])
    if model in WITH_BASIS:
        for time in (0, 0.8, 2, 3.3, 8):
            for column in range(1, described.bases["curve"].width + 1):
                yield Asked(quantity="basis", model=model, basis="curve", column=column, time=time)
    if model in WITH_TRAJECTORY:
        marker = described.markers[-1].name
        for patients, time in (("rising", 0), ("untidy", 2), ("steady", 3.3), ("rising", 8)):
            for quantity in ("value", "slope", "integral"):
                yield _known(model, quantity, patients, time, marker=marker)
    if model in WITH_BASELINE:
        for time in (0.2, 2, 3.3, 8):
            yield _known(model, "baseline_hazard", "rising", time)
    for patients, time in (("rising", 0.8), ("untidy", 4), ("steady", 8)):
        yield _known(model, "hazard", patients, time)
    if model == "gompertz_falling":
        yield _known(model, "hazard", "rising", 0)
    for patients, time in (("untidy", 1.7), ("rising", 8)):
        yield _known(model, "cumulative_hazard", patients, time)
    yield _known(model, "survival", "rising", 5)
    if model in WITH_POSTERIOR:
        yield from _posterior(model, "untidy", 2, "history")
        yield from _posterior(model, "steady", 3, "survival")
    if model in WITH_EDGES:
        yield _known(model, "cumulative_hazard", "rising", 0)
        yield _known(model, "survival", "rising", 0)
    for window in (*WINDOWS, *(EDGE_WINDOWS if model in WITH_EDGES else ())):
        yield _risk(model, *window)
    if model in WITH_POINTS:
        yield _risk(model, "rising", 3, 2, points="known", weights_given="survival")
        yield _risk(model, "untidy", 4, 2, points="three", weights_given="history")
        yield _risk(model, "untidy", 4, 2, points="three", weights_given="survival")
        yield _risk(model, "steady", 2, 5, points="counts", weights_given="history")


def _flagged(flag: str, *questions: Asked) -> Iterator[Entry]:
    return ((asked, (flag,)) for asked in questions)


def _special() -> Iterator[Entry]:
    def risks(model: str, *windows: tuple[str, float, float]) -> list[Asked]:
        return [_risk(model, *window) for window in windows]

    def over_points(model: str, horizon: float) -> Asked:
        return _risk(model, "rising", 3, horizon, points="three", weights_given="history")

    yield from _flagged(
        "time_in_days",
        _known("days", "slope", "in_days", 900, marker="y"),
        *(_known("days", name, "in_days", 1500) for name in ("hazard", "cumulative_hazard")),
        *risks("days", ("in_days", 1096, 730), ("in_days", 731, 30), ("in_days", 365.25, 1826.25)),
    )
    for model in ("rare", "very_rare"):
        yield from _flagged("tiny_risk", *risks(model, *WINDOWS[:3]), over_points(model, 2))
    for model in ("value", "slope", "steps"):
        short = risks(model, ("rising", 3, 1e-11), ("untidy", 2, 2.5e-14))
        yield from _flagged("tiny_horizon", *short, over_points(model, 1e-12))
    for model in ("value", "cumulative", "gompertz"):
        yield from _flagged("long_horizon", *risks(model, ("steady", 3, 22)))
    for model in ("early", "very_early"):
        yield from _flagged(
            "infinite_hazard",
            *(_known(model, "cumulative_hazard", "rising", time) for time in (1e-9, 3)),
            _known(model, "survival", "rising", 3),
            *risks(model, ("one_visit", 0, 2), ("one_visit", 1e-7, 2), ("rising", 3, 2)),
        )
    yield from _flagged(
        "survival_underflows",
        *_posterior("doomed", "rising", 3, "survival"),
        *risks("doomed", ("rising", 3, 0.001), ("steady", 5, 0.004)),
        over_points("doomed", 0.002),
    )
    yield from _flagged(
        "survivors_far_from_history",
        *_posterior("few_survive", "one_visit", 4, "survival"),
        *risks("few_survive", ("one_visit", 4, 0.5), ("rising", 3, 0.05), ("unmeasured", 2, 1)),
    )
    for model in ("strong_slope", "strong_value"):
        wide = risks(model, ("one_visit", 1, 3), ("unmeasured", 0.5, 2), ("one_visit", 0, 5))
        yield from _flagged("wide_posterior", *wide)
    for model, patients in (("precise", "rising"), ("value", "many_visits")):
        yield from _flagged(
            "narrow_posterior",
            *_posterior(model, patients, 3, "history"),
            *risks(model, (patients, 3, 2), (patients, 4, 4)),
        )
    for model in ("value", "slope"):
        yield from _flagged("outlier", *risks(model, ("outlier", 3, 2), ("outlier", 2.5, 0.5)))
    for model in ("nearly_singular", "singular", "zero_variance"):
        yield from _flagged(
            "singular_covariance",
            *_posterior(model, "rising", 3, "history"),
            *risks(model, *WINDOWS[:2]),
        )
    for model in ("flat", "nearly_flat"):
        yield from _flagged(
            "removable_singularity",
            *(_known(model, name, "rising", 5) for name in ("cumulative_hazard", "survival")),
            _risk(model, "rising", 3, 2, points="known", weights_given="survival"),
        )
    yield from _flagged(
        "large_offset",
        *(_known("birth_year", name, "born_1968", 4) for name in ("hazard", "cumulative_hazard")),
        *risks("birth_year", ("born_1968", 3, 2)),
    )


def _one_trait_each() -> Iterator[Entry]:
    """Traits that always came together could not be told apart as the cause of a failure."""
    for model in ("value", "slope", "two_intercepts"):
        for patients in PLAIN_BUT_FOR_ONE_TRAIT:
            yield from ((asked, ()) for asked in _posterior(model, patients, 3, "history"))
            if patients not in ("rising", "unmeasured"):
                yield _risk(model, patients, 3, 2), ()
        yield from ((asked, ()) for asked in _posterior(model, "rising", 3, "survival"))
    for model in ("lagged_value", "lagged_integrals", "lagged_slope"):
        yield from ((_known(model, "hazard", "rising", time), ()) for time in (0.3, 1.5, 3.5))


def _events(model: str) -> list[str]:
    return [event["name"] for event in MODELS[model]["events"]]


def _incidences(
    model: str, patients: str, landmark: float, horizon: float, **points: str
) -> Iterator[Asked]:
    return (_risk(model, patients, landmark, horizon, event=e, **points) for e in _events(model))


def _competing() -> Iterator[Asked]:
    for model in COMPETING:
        for quantity in ("baseline_hazard", "hazard", "cumulative_hazard"):
            yield from (_known(model, quantity, "rising", 5, event=e) for e in _events(model))
        for patients, time in (("untidy", 1.7), ("rising", 5)):
            yield _known(model, "survival", patients, time, event=None)
        yield from _posterior(model, "steady", 3, "survival")
        for window in WINDOWS[:3]:
            yield from _incidences(model, *window)
    for window in EDGE_WINDOWS[:3]:
        yield from _incidences("competing", *window)
    for points, given in (("known", "survival"), ("three", "history"), ("three", "survival")):
        yield from _incidences("competing", "rising", 3, 2, points=points, weights_given=given)


def _other_families() -> Iterator[Asked]:
    for models, tidy, untidy in (
        (BINARY, "yes_no", "yes_no_untidy"),
        (COUNT, "counted", "counted_untidy"),
        (MIXED, "mixed", "unmeasured"),
    ):
        for model in models:
            marker = MODELS[model]["markers"][-1]["name"]
            for quantity in ("value", "slope", "integral"):
                yield _known(model, quantity, tidy, 3.3, marker=marker)
            for quantity in ("hazard", "cumulative_hazard"):
                yield _known(model, quantity, tidy, 4)
            for given in ("history", "survival"):
                yield from _posterior(model, tidy, 3, given)
            for window in ((tidy, 3, 2), (untidy, 2, 5), (tidy, 0, 4)):
                yield from _incidences(model, *window)


def _wide_traps() -> Iterator[Entry]:
    yield from _flagged("tiny_risk", _risk("rare_beside_common", "rising", 3, 2))
    yield from _flagged("tiny_horizon", *_incidences("competing", "rising", 3, 1e-11))
    yield from _flagged("swift_rival", *_incidences("swift_rival", "one_visit", 0.5, 5))
    yield from _flagged("infinite_hazard", *_incidences("early_rival", "one_visit", 0, 2))
    for flag, model, patients in (
        ("one_sided_history", "binary_wide", "always_no"),
        ("large_count", "count_large", "thousands"),
    ):
        history = _posterior(model, patients, 3, "history")
        yield from _flagged(flag, *history, _risk(model, patients, 3, 2))


def _refined() -> Iterator[Asked]:
    """The patients rising, steady and untidy are in three different strata."""
    for model in (*WINDOWED, *BASELINE_FORMS, *STRATIFIED):
        moments = ("rising", 0.2), ("untidy", 1.5), ("steady", 3.3), ("rising", 8)
        layers = ("hazard", "cumulative_hazard")
        for quantity in layers if model in WINDOWED else ("baseline_hazard", *layers):
            yield from (_known(model, quantity, *moment) for moment in moments)
        if model in WINDOWED:
            yield _known(model, "hazard", "rising", 0)
        yield _known(model, "survival", "rising", 5)
        yield from (_risk(model, *window) for window in WINDOWS)
        yield _risk(model, "untidy", 4, 2, points="three", weights_given="history")
    # Only another stratum's baseline ends before this window does.
    yield _risk("strata_mixed", "steady", 3, 7)


def _refined_traps() -> Iterator[Entry]:
    for flag, model in (("tiny_window", "window_tiny"), ("knot_near_zero", "log_time_near_zero")):
        yield from _flagged(
            flag,
            *(_known(model, "cumulative_hazard", "rising", time) for time in (1e-5, 3)),
            _risk(model, "rising", 3, 2),
            _risk(model, "one_visit", 0, 2),
        )
