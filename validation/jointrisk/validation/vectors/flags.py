"""What it means to fail a vector, and how hard it is."""

from collections.abc import Collection
from itertools import pairwise
from typing import Literal, get_args

from jointrisk.model import LogBSpline, Model, PiecewiseConstant, load_model
from jointrisk.validation.generated.features import REFINEMENTS
from jointrisk.validation.vectors.questions import (
    LAYER_OF,
    Question,
    measured,
    measurements,
    uses_history,
)

Difficulty = Literal["easy", "medium", "hard"]
DIFFICULTIES: tuple[Difficulty, ...] = get_args(Difficulty)

CONVENTIONS = {
    "time_zero": "The time or the landmark is 0, where a limit or an empty integral is needed.",
    "zero_horizon": "The horizon is 0, so the risk is exactly 0.",
    "visit_at_landmark": "A visit falls on the landmark, and counts.",
    "visit_after_landmark": "A visit follows the landmark, and must be left out.",
    "missing_value": "A marker is missing at a visit. Only that measurement is skipped.",
    "tied_times": "Two measurements share a time, and both count.",
    "unsorted_rows": "The visits are not in order of time.",
    "given_survival": "The distribution of b must be updated for survival to the landmark.",
    "already_given_survival": "The weights allow for survival, and must not be updated again.",
    "time_in_days": "Time is in days, so a fixed step or tolerance in time is on the wrong scale.",
    "survival_from_all_events": "Survival is from all events, so their hazards add up.",
    "cumulative_incidence": "The risk is the integral of h times survival from all events.",
    "linear_predictor": "m(t) of a binary or count marker is the logit or the log of its mean.",
    "posterior_not_normal": "Binary or count data make b non-normal even given the history alone.",
}

CORNERS = {
    "at_break": "The time is on a knot or break, which belongs to the piece on its right.",
    "across_break": "The integral crosses a knot, break or lag. Split it there.",
    "outside_boundary": "A spline is needed outside its boundary, where its type sets the rule.",
    "outside_baseline_span": "The baseline is needed where `below` or `above` sets the rule.",
    "before_lag": "The time is before a lag, so the marker is taken at time 0.",
    "window_cut_short": "A window would reach back past time 0, and stops there.",
    "zero_hazard": "The hazard is 0 for a while, so its log is not finite and a risk can be 0.",
}

TRAPS = {
    "tiny_risk": "The risk is far below 1e-8, and 1 - exp(-H) loses it. Use expm1.",
    "tiny_horizon": "The window is so short that H(s + horizon) - H(s) cancels. Integrate over it.",
    "long_horizon": "The hazard changes by orders of magnitude within the window.",
    "infinite_hazard": "The hazard is infinite at time 0, which slows a Gauss rule.",
    "survival_underflows": "Survival to the landmark is below 1e-308. Keep weights in logs.",
    "survivors_far_from_history": "Survival moves b far from where the history puts it.",
    "wide_posterior": "The log hazard varies so much with b that a small grid is not enough.",
    "narrow_posterior": "The history pins b down, and a grid scaled to the prior misses it.",
    "outlier": "A measurement is so far off that the likelihood underflows. Work in logs.",
    "singular_covariance": "D is singular or nearly so. Do not invert it.",
    "removable_singularity": "A closed form divides by a coefficient that is 0 or nearly 0.",
    "large_offset": "A covariate is far from 0, and its factor offsets a tiny baseline.",
    "swift_rival": "A competing event ends nearly all survival early in the window.",
    "one_sided_history": "Every binary value is 0, so b has one long tail, unlike a normal law.",
    "tiny_window": "The window is so short that a difference of two integrals of m cancels.",
    "knot_near_zero": "A spline in log t starts near 0, which slows a Gauss rule in t.",
    "large_count": "Counts are in the thousands. Keep the likelihood in logs, and find its mode.",
}

FAULTS = {
    "invalid_model": "The model describes no distribution, or does not follow the format.",
    "invalid_data": "The patient table or the points do not fit the model.",
    "invalid_time": "The landmark or the horizon is negative, or the baseline is undefined there.",
}

FLAGS = CONVENTIONS | CORNERS | TRAPS | FAULTS

_TAKES_MORE = {
    "three_effects",
    "two_markers",
    "lag",
    "by",
    "competing_events",
    "family_bernoulli",
    "family_poisson",
    *REFINEMENTS,
}


def difficulty_of(flags: Collection[str], features: Collection[str]) -> Difficulty:
    if TRAPS.keys() & flags:
        return "hard"
    return "medium" if CORNERS.keys() & flags or _TAKES_MORE.intersection(features) else "easy"


def visible_flags(question: Question) -> set[str]:
    """Return the flags that can be read off a valid question."""
    model = load_model(question["model"])
    model = model.in_stratum({by: question["patients"][0][by] for by in model.stratifiers})
    present = {
        "time_zero": question.get("time", question.get("landmark")) == 0,
        "zero_horizon": question.get("horizon") == 0,
        "given_survival": question.get("given") == "survival"
        or question.get("weights_given") == "history",
        "already_given_survival": question.get("weights_given") == "survival",
        **(_of_history(question) if uses_history(question) else {}),
        **_of_times(question, model),
        **_of_events_and_families(question, model),
    }
    return {flag for flag, holds in present.items() if holds}


def _of_events_and_families(question: Question, model: Model) -> dict[str, bool]:
    layer, competing = LAYER_OF[question["quantity"]], len(model.events) > 1
    linked = {marker.name for marker in model.markers if marker.family != "gaussian"}
    in_hazard = {link.marker for event in model.events for link in event.associations}
    return {
        "survival_from_all_events": competing
        and (layer == "survival" or question.get("given") == "survival"),
        "cumulative_incidence": competing and layer == "risk",
        "linear_predictor": question.get("marker") in linked
        or (question["quantity"] in ("hazard", "cumulative_hazard") and bool(linked & in_hazard)),
        "posterior_not_normal": uses_history(question) and bool(linked & measured(question)),
    }


def _of_history(question: Question) -> dict[str, bool]:
    taken, rows = measurements(question), question["patients"]
    return {
        "visit_at_landmark": any(time == question["landmark"] for _, time in taken),
        "visit_after_landmark": any(time > question["landmark"] for _, time in taken),
        "missing_value": len(taken) < len(rows) * len(question["model"]["markers"]),
        "tied_times": len(set(taken)) < len(taken),
        "unsorted_rows": any(a["time"] > b["time"] for a, b in pairwise(rows)),
    }


def _of_times(question: Question, model: Model) -> dict[str, bool]:
    quantity = question["quantity"]
    if question.get("given") == "history":
        return {}
    end = question.get("time", question.get("landmark", 0) + question.get("horizon", 0))
    pointwise = quantity in ("basis", "value", "slope", "baseline_hazard", "hazard")
    start = end if pointwise else 0
    if question.get("weights_given") == "survival":
        start = question["landmark"]

    bases = [] if quantity == "baseline_hazard" else list(model.bases.values())
    events = [] if LAYER_OF[quantity] in ("basis", "trajectory") else model.events
    baselines = [event.baseline for event in events]
    links = [a for e in events for a in e.associations if quantity != "baseline_hazard"]
    lags = [link.lag for link in links if link.lag]
    full_windows = [link.lag + link.window for link in links if link.window]
    breaks = [
        time
        for part in (*bases, *baselines)
        for field in ("knots", "breaks", "knot_vector")
        for time in getattr(part, field, ())
    ]
    boundaries = [basis.boundary for basis in bases if hasattr(basis, "boundary")]
    spans = [baseline.span for baseline in baselines if isinstance(baseline, LogBSpline)]
    return {
        "at_break": end in breaks,
        "across_break": any(start < time < end for time in (*breaks, *lags, *full_windows)),
        "outside_boundary": any(start < first or end > last for first, last in boundaries),
        "outside_baseline_span": any(start < first or end > last for first, last in spans),
        "before_lag": pointwise and any(end < lag for lag in lags),
        "window_cut_short": any(start < time for time in full_windows),
        "zero_hazard": any(isinstance(b, PiecewiseConstant) and 0 in b.rates for b in baselines),
    }
