"""The same question about a risk in other units, or from another origin."""

from copy import deepcopy
from math import exp, log, prod
from typing import Any

from jointrisk.model import LinearSpline, Model, Polynomial, load_model
from jointrisk.validation.generated.numbers import times_exactly
from jointrisk.validation.vectors.questions import Question, baselines_in

Part = dict[str, Any]


def in_time_unit(question: Question, factor: float) -> Question:
    """Multiply every time by the factor."""
    model, new = load_model(question["model"]), deepcopy(question)
    described = new["model"]
    described["time_unit"] = f"1/{factor:g} {model.time_unit}".strip()

    def stretch(part: Part, *keys: str) -> None:
        for key in part.keys() & keys:
            if isinstance(part[key], list):
                part[key] = [times_exactly(time, factor) for time in part[key]]
            else:
                part[key] = times_exactly(part[key], factor)

    def shrinkage(term: str) -> list[float]:
        """What each coefficient of a term is multiplied by, as its column grows."""
        return [
            prod(factor ** -_power_of_time(model, *each) for each in column.time)
            for column in model.columns(term)
        ]

    stretch(new, "landmark", "horizon")
    for row in new["patients"]:
        stretch(row, "time")
    for basis in described["bases"].values():
        stretch(basis, "center", "knots", "boundary", "breaks")
        for piece in (piece for column in basis.get("coefficients", ()) for piece in column):
            piece[:] = [value / factor**power for power, value in enumerate(piece)]
    for marker in described["markers"]:
        for term, values in marker["fixed"].items():
            values[:] = [v * by for v, by in zip(values, shrinkage(term), strict=True)]
    terms = [term for marker in model.markers for term in marker.random]
    _scale_effects(described, [by for term in terms for by in shrinkage(term)])
    for event in described["events"]:
        for baseline in baselines_in(event["baseline"]):
            stretch(baseline, "breaks", "knot_vector")
            _scale_baseline(baseline, factor ** -baseline.get("shape", 1))
            if "growth" in baseline:
                baseline["growth"] /= factor
        for association in event["associations"]:
            stretch(association, "lag", "window")
            by = {"slope": factor, "cumulative": 1 / factor}.get(association["type"], 1)
            association["alpha"] = [alpha * by for alpha in association["alpha"]]
    return new


def in_marker_unit(question: Question, factor: float) -> Question:
    """Multiply the first marker, a Gaussian one, by the factor."""
    model, new = load_model(question["model"]), deepcopy(question)
    marker = new["model"]["markers"][0]
    name = marker["name"]
    for row in new["patients"]:
        row[name] = None if row[name] is None else times_exactly(row[name], factor)
    marker["sigma"] *= factor
    for values in marker["fixed"].values():
        values[:] = [value * factor for value in values]
    own = len(model.random_columns(name))
    _scale_effects(new["model"], [factor] * own + [1.0] * (model.effect_count - own))
    for event in new["model"]["events"]:
        for association in (each for each in event["associations"] if each["marker"] == name):
            association["alpha"] = [alpha / factor for alpha in association["alpha"]]
    return new


def from_covariate_origin(question: Question, name: str, origin: float) -> Question:
    """Subtract the origin from a numeric covariate that is in no random term.

    Since x = (x - origin) + origin, each term with x hands `origin` times its coefficients to the
    same term without x.
    """
    new = deepcopy(question)

    def without(term: str) -> str | None:
        rest = [each for each in term.split(":") if each != name]
        return (":".join(rest) or "intercept") if name in term.split(":") else None

    def hand_over(coefficients: dict[str, list[float]]) -> None:
        for term, values in list(coefficients.items()):
            if rest := without(term):
                before = coefficients.get(rest, [0.0] * len(values))
                coefficients[rest] = [a + origin * b for a, b in zip(before, values, strict=True)]

    for row in new["patients"]:
        row[name] -= origin
    for marker in new["model"]["markers"]:
        hand_over(marker["fixed"])
    for event in new["model"]["events"]:
        hand_over(event["coefficients"])
        (level,) = event["coefficients"].pop("intercept", [0])
        for baseline in baselines_in(event["baseline"]):
            _scale_baseline(baseline, exp(level))
        event["associations"] += [
            {**each, "by": rest, "alpha": [origin * alpha for alpha in each["alpha"]]}
            for each in event["associations"]
            if (rest := without(each["by"]))
        ]
    return new


def _power_of_time(model: Model, name: str, column: int) -> int:
    """Other bases keep their values when their knots are stretched."""
    basis = model.bases.get(name)
    if isinstance(basis, Polynomial):
        return column + 1
    return int(basis is None or isinstance(basis, LinearSpline))


def _scale_effects(described: Part, factors: list[float]) -> None:
    described["random_covariance"] = [
        [entry * (above * beside) for entry, beside in zip(row, factors, strict=True)]
        for row, above in zip(described["random_covariance"], factors, strict=True)
    ]


def _scale_baseline(baseline: Part, factor: float) -> None:
    if "rate" in baseline:
        baseline["rate"] *= factor
    elif "rates" in baseline:
        baseline["rates"] = [rate * factor for rate in baseline["rates"]]
    else:
        baseline["coefficients"] = [value + log(factor) for value in baseline["coefficients"]]
