"""What another implementation is asked: plain JSON data, the same in files and in live tests."""

from typing import Any

from jointrisk.model import Model

Question = dict[str, Any]
"""A `quantity`, a `model`, and that quantity's arguments."""

Row = dict[str, Any]

LAYERS = {
    "basis": ("basis",),
    "trajectory": ("value", "slope", "integral"),
    "hazard": ("baseline_hazard", "hazard"),
    "cumulative_hazard": ("cumulative_hazard",),
    "survival": ("survival",),
    "posterior": ("posterior_mean", "posterior_mode", "posterior_covariance"),
    "risk": ("risk", "risk_over_points"),
}
"""The quantities, in the order in which they build on each other."""

REFUSAL = "refusal"
"""The last layer: questions that have no answer."""
EVERY_LAYER = (*LAYERS, REFUSAL)

LAYER_OF = {quantity: layer for layer, quantities in LAYERS.items() for quantity in quantities}


def spelt_out(model: Model) -> dict[str, Any]:
    """Describe a model with every default filled in and no list written as a bare value.

    The default `scale` is left out, so that a question without log time is as in version 1.
    """
    described = model.model_dump(mode="json", exclude={"metadata"}, exclude_none=True)
    for event in described["events"]:
        for baseline in baselines_in(event["baseline"]):
            if baseline.get("scale") == "time":
                del baseline["scale"]
    return described


def baselines_in(described: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the description of a baseline or, with strata, that of each stratum's."""
    if described["type"] != "stratified":
        return [described]
    return [each for stratum in described["strata"].values() for each in baselines_in(stratum)]


def patient_ids(question: Question) -> list[str]:
    """Return the ids in order of first appearance, which is the order of the answers."""
    return list(dict.fromkeys(row["id"] for row in question.get("patients", ())))


def measurements(question: Question) -> list[tuple[str, float]]:
    """Return the marker and the time of each measurement, later ones included."""
    names = [marker["name"] for marker in question["model"]["markers"]]
    rows = question.get("patients", ())
    return [(name, row["time"]) for row in rows for name in names if row[name] is not None]


def measured(question: Question) -> set[str]:
    """Return the markers that have a measurement up to the landmark."""
    return {marker for marker, time in measurements(question) if time <= question["landmark"]}


def uses_history(question: Question) -> bool:
    return question["quantity"] == "risk" or LAYER_OF[question["quantity"]] == "posterior"
