"""Cumulative hazards, weights and risks where b is known, or is one of a few points."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq
from sympy import symbols

from jointrisk.reference import formulas
from jointrisk.reference.balls import Number, balls, half_power
from jointrisk.reference.closed_forms import END, LEVEL, LINEAR, QUADRATIC, SHAPE, START, family
from jointrisk.reference.compiler import Compiled, Values, compiled
from jointrisk.reference.hazard import HazardPiece
from jointrisk.reference.outer_rule import Stop, outer_rule
from jointrisk.reference.patient import Patient
from jointrisk.reference.segments import Segment, substituted
from jointrisk.reference.time_rule import time_rule

_WEIGHT, _HAZARD = symbols("w H")
_SURVIVAL = compiled(formulas.survival(_HAZARD))
_RISK = compiled(formulas.conditional_risk(_HAZARD))
_SURVIVING_WEIGHT = compiled(formulas.surviving_weight(_WEIGHT, _HAZARD))


def survival(cumulative_hazard: Any) -> Any:
    return _SURVIVAL({_HAZARD: cumulative_hazard})


def conditional_risk(within: Any) -> Any:
    return _RISK({_HAZARD: within})


def surviving_weight(weight: Any, before: Any) -> Any:
    return _SURVIVING_WEIGHT({_WEIGHT: weight, _HAZARD: before})


def cumulative_hazards(
    patient: Patient,
    effects: Sequence[Number],
    start: fmpq,
    ends: Iterable[fmpq],
    bits: int,
    events: Sequence[int] = (),
) -> Iterator[Number]:
    """Yield H(start, end | b) for each of the increasing ends: by default, of all events."""
    values = patient.values(effects)
    total: Number = fmpq(0)
    for end in ends:
        for span in patient.spans(start, end, events or patient.events):
            part = closed_form(span.piece, span.start, span.end, values, bits)
            if part is None:
                known = _at([patient.segment(span, values)], effects)
                part = time_rule(known, balls([]), bits + 2).total()
            total = total + part
        yield total
        start = end


def _at(segments: Sequence[Segment], effects: Sequence[Number]) -> list[Segment]:
    return substituted(segments, effects, np.empty((len(effects), 0)))


def closed_form(
    piece: HazardPiece, start: fmpq, end: fmpq, values: Values, bits: int
) -> Number | None:
    """Return the piece's integral to the bits, or None if no closed form gives it."""
    if not piece.has_closed_form:
        return None
    generic = {SHAPE: compiled(piece.shape)(values), START: start, END: end}
    for symbol, coefficient in zip((LEVEL, LINEAR, QUADRATIC), piece.quadratic, strict=True):
        generic[symbol] = compiled(coefficient)(values)
    # Special functions are slow on wide balls, and no precision would narrow the result.
    if not arb(generic[LINEAR] * end + generic[QUADRATIC] * end**2).rad() < half_power(20):
        return None
    # A closed form cancels near its singular limit, and over a short interval.
    for precision in (ctx.prec, 4 * ctx.prec, 16 * ctx.prec):
        with ctx.workprec(precision):
            for applies, integral in _compiled_forms(piece.shape != 1):
                if applies(generic):
                    part: Number = compiled(piece.rate)(values) * integral(generic)
                    if arb(part).rel_accuracy_bits() > bits:
                        return part
    return None


@cache
def _compiled_forms(weibull: bool) -> list[tuple[Compiled, Compiled]]:
    return [(compiled(form.condition), compiled(form.integral)) for form in family(weibull)]


def normalised(weights: Sequence[Number]) -> list[Number]:
    total = sum(weights, fmpq(0))
    return [weight / total for weight in weights]


def updated_weights(
    patient: Patient, weights: Sequence[fmpq], points: Sequence[Sequence[Number]], bits: int
) -> list[Number]:
    """Return the normalised weights given survival to the landmark."""
    before = {
        index: next(cumulative_hazards(patient, point, fmpq(0), [patient.landmark], bits))
        for index, point in enumerate(points)
        if weights[index] > 0
    }
    # The least hazard cancels in the ratio; taking it out first lets it be huge.
    least = min(before, key=lambda index: arb(before[index]).mid())
    masses: list[Number] = list(weights)
    for index in before.keys() - {least}:
        masses[index] = surviving_weight(weights[index], before[index] - before[least])
    return normalised(masses)


def incidences(
    stops: Sequence[Stop], sums: Iterator[Any], windows: int, events: int
) -> Iterator[Any]:
    """Yield each event's risk at each horizon in turn. `sums` gives each stop's rules in turn."""
    so_far: Any = arb(0)
    risks: list[Any] = [fmpq(0)] * events
    for window in range(windows):
        for stop in (stop for stop in stops if stop.window == window):
            so_far = so_far + next(sums)
            alive = survival(so_far) + stop.slack
            for event in stop.shares:
                risks[event] = alive * next(sums) + risks[event]
        yield from risks


def _risks(
    patient: Patient, effects: Sequence[Number], horizons: Sequence[fmpq], bits: int
) -> Iterator[Number]:
    if len(patient.events) == 1:
        ends = [patient.landmark + horizon for horizon in horizons]
        within = cumulative_hazards(patient, effects, patient.landmark, ends, bits)
        return map(conditional_risk, within)
    windows = [_at(window, effects) for window in patient.windows(horizons)]
    stops = outer_rule(windows, balls([]), bits + 2)
    sums = (rule.total() for stop in stops for rule in stop.rules)
    return incidences(stops, sums, len(windows), len(patient.events))


def averaged_risks(
    patient: Patient,
    weights: Sequence[Number],
    points: Sequence[Sequence[Number]],
    horizons: Sequence[fmpq],
    bits: int,
) -> Iterator[Number]:
    """Yield each event's risk at each increasing horizon, under weights given survival."""
    risks = [
        (weight, _risks(patient, point, horizons, bits))
        for weight, point in zip(weights, points, strict=True)
        if not weight == 0  # noqa: SIM201 (a ball around 0 is neither equal nor unequal to it)
    ]
    for _ in range(len(horizons) * len(patient.events)):
        yield sum((weight * next(risk) for weight, risk in risks), fmpq(0))
