"""Every layer of a scenario from either engine, and how far the numeric one is off."""

import math
import warnings
from dataclasses import dataclass
from decimal import Decimal
from unittest.mock import patch

import numpy as np

import jointrisk
from jointrisk.engine import OK
from jointrisk.reference.engine import WORK_LIMIT, ReferenceEngine

REFERENCE_DIGITS = 17
"""Two more than the smallest error that the numeric engine ever states."""

AVERAGES = ("b given survival", "plug-in risk", "risk")
"""The questions that may integrate over b."""

TRAJECTORIES = ("m", "slope", "integral")

PLUG_INS = [(at, given) for at in ("mode", "mean") for given in ("survival", "history")]


def questions(scenario):
    """Return, by name, the public function and arguments that give each group of layers."""
    first, second = (point[1:] for point in scenario.points[:2])
    times = sorted({0.0, scenario.landmark, *(scenario.landmark + h for h in scenario.horizons)})
    ahead = {"landmark": scenario.landmark, "horizon": scenario.horizons}
    # Each scenario takes one of the variants, which are costly and share nearly all their code.
    turn = len(scenario.visits) + len(scenario.points)
    at, given = PLUG_INS[turn % 4]
    points = {"effects": scenario.effects, "weights_given": "history"}
    return {
        "": (jointrisk.layers, {"effects": first, "times": times}),
        "hazard ratio": (
            jointrisk.hazard_ratio,
            {"effects": first, "versus": second, "times": times},
        ),
        "updated weights": (jointrisk.updated_weights, {"landmark": scenario.landmark, **points}),
        "risk at a known b": (jointrisk.predict, {**ahead, "effects": first}),
        "risk over points": (
            jointrisk.predict,
            {**ahead, **points, "weights_given": ("history", "survival")[turn % 3 == 0]},
        ),
        "plug-in risk over points": (
            jointrisk.plug_in_risk,
            {**ahead, **points, "at": "mean", "given": given},
        ),
        **{
            f"b given {known}": (
                jointrisk.posterior,
                {"landmark": scenario.landmark, "given": known},
            )
            for known in dict.fromkeys(["history", given])
        },
        "plug-in risk": (jointrisk.plug_in_risk, {**ahead, "at": at, "given": given}),
        "risk": (jointrisk.predict, ahead),
    }


def ask(scenario, function, arguments, **options):
    """Return the frame, with the column of numbers renamed to `value`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", jointrisk.AccuracyWarning)
        warnings.simplefilter("ignore", jointrisk.InputWarning)
        frame = function(scenario.model, scenario.patients, **arguments, **options)
    return frame.rename(columns={frame.columns[frame.columns.get_loc("error") - 1]: "value"})


@dataclass(frozen=True)
class Comparison:
    """One number from the numeric engine beside the reference's enclosure of it."""

    layer: str
    value: float
    stated: float
    status: str
    exact: Decimal
    exact_error: Decimal
    scale: Decimal
    """What the error is relative to: the value itself, unless the layer may cancel to 0."""

    @property
    def true_error(self):
        """The least error that the enclosure allows."""
        printed = Decimal(repr(self.value))
        if printed.is_nan() or printed == self.exact:
            return Decimal(0)
        return max(abs(printed - self.exact) - self.exact_error, Decimal(0))

    @property
    def strain(self):
        """The true error over the stated one: above 1, the engine has lied."""
        if not self.true_error:
            return 0.0
        return float(self.true_error / Decimal(self.stated)) if self.stated else np.inf

    @property
    def reached(self):
        return self.status == OK


def _reference(model, digits):
    """Wide models get a second or two for a grid, which may leave them fewer digits."""
    wide = len(model.events) > 1 or any(marker.sigma is None for marker in model.markers)
    return ReferenceEngine(model, digits, WORK_LIMIT / (25 if wide else 1))


def compare(scenario, rtols, names, answers):
    """Return comparisons for each tolerance, wherever the reference is sharp enough to judge.

    `answers` holds the reference's by question, and is filled in where it lacks one.
    """
    found = {rtol: [] for rtol in rtols}
    for name, question in questions(scenario).items():
        if name not in names:
            continue
        frames = {rtol: ask(scenario, *question, rtol=rtol) for rtol in rtols}
        if all(frame.value.isna().all() for frame in frames.values()):
            # A refusal needs no judge, and the reference would take minutes over it.
            exact = [["NaN", "0", False]] * len(frames[rtols[0]])
        elif (exact := answers.get(name)) is None:
            with patch("jointrisk.reference.ReferenceEngine", _reference):
                frame = ask(scenario, *question, engine="reference", digits=REFERENCE_DIGITS)
            exact = [[str(r.value), str(r.error), r.status == OK] for r in frame.itertuples()]
            answers[name] = exact
        values = [Decimal(value) for value, _, _ in exact]
        for rtol, frame in frames.items():
            scales = _scales(values, frame.get("quantity", ""), scenario.model.effect_count)
            for row, truth, scale in zip(frame.itertuples(), exact, scales, strict=True):
                layer = ": ".join(filter(None, [name, getattr(row, "quantity", "")]))
                value, error, has_digits = Decimal(truth[0]), Decimal(truth[1]), truth[2]
                if has_digits or 100 * error < row.error or math.isnan(row.value):
                    numbers = row.value, row.error, row.status, value, error, scale
                    found[rtol].append(Comparison(layer, *numbers))
    return found


def _scales(values, quantity, effects):
    sizes, quantity = np.abs(values), np.asarray(quantity)
    if "covariance" in quantity:
        sd = np.sqrt(sizes[2 * effects :: effects + 1])
        return [*(sizes[: 2 * effects] + np.tile(sd, 2)), *np.outer(sd, sd).flat]
    for layer in TRAJECTORIES:
        if layer in quantity:
            sizes[quantity == layer] = sizes[quantity == layer].max()
    return sizes
