"""The formulas of each event's baseline, hazard and cumulative hazard."""

from collections.abc import Iterator

from sympy import Add, Expr, Function, Integral, Max, Min, S, exp

from jointrisk.model import Association, LogBSpline
from jointrisk.reference.notation import TIME, exact
from jointrisk.validation.specification.closed_forms import closed_form_formulas
from jointrisk.validation.specification.layers import Layers
from jointrisk.validation.specification.pieces import by_piece, hazard_pieces
from jointrisk.validation.specification.records import INNER_TIME, Formula, equation
from jointrisk.validation.typesetting import EFFECTS, rounded


def hazards(layers: Layers) -> Iterator[Formula]:
    stand_ins = zip(layers.log_hazards.notation.effects, layers.links, strict=True)
    features = {effect: _feature(layers, link) for effect, link in stand_ins}
    for event in layers.model.events:
        own = [at for at, (owner, *_) in enumerate(layers.strata) if owner is event]
        baseline, hazard = layers.of_event("h_0", event)(TIME), layers.of_event("h", event)
        yield from (_baseline(layers, at, baseline) for at in own)
        exponent = layers.log_hazards.pieces(event.name)[0].exponent.xreplace(features)
        kinds = {link.type for link in event.associations}
        yield Formula(
            "hazard",
            f"The hazard of {event.name}."
            + " A prime is the derivative in time." * ("slope" in kinds)
            + " An average over no time is the value at time 0." * ("average" in kinds),
            (equation(hazard(TIME, EFFECTS), baseline * exp(exponent, evaluate=False)),),
        )
        yield from closed_form_formulas(
            event.name,
            hazard,
            layers.of_event("H", event),
            [(layers.strata[at][1], layers.pieces[at]) for at in own],
            layers.constants,
            # Stand-ins for strata number their coefficients anew.
            written_out=len(layers.strata) == len(layers.model.events),
        )


def _feature(layers: Layers, link: Association) -> Expr:
    at = Max(TIME - exact(link.lag), 0) if link.lag else TIME
    if link.type in ("value", "slope"):
        return layers.of_marker("m" if link.type == "value" else "m′", link.marker)(at)
    window = None if link.window is None else exact(link.window)
    start = S.Zero if window is None else Max(TIME - exact(link.lag) - window, 0)
    area = Integral(layers.of_marker("m", link.marker)(INNER_TIME), (INNER_TIME, start, at))
    if link.type == "cumulative":
        return area
    return area / (at if window is None else Min(at, window))


def _baseline(layers: Layers, at: int, name: Expr) -> Formula:
    event, stratum, baseline = layers.strata[at]
    caption = f"The baseline hazard of {event.name}{stratum and ' where '}{stratum}."
    pieces = hazard_pieces(layers.baselines, str(at))
    if not isinstance(baseline, LogBSpline):
        values = [piece.baseline_hazard for piece, _ in pieces]
        value = by_piece([start for _, (start, _) in pieces[1:]], values, {})
        return Formula("baseline", caption, (equation(name, value),))
    first = sum(len(b.coefficients) for *_, b in layers.strata[:at] if isinstance(b, LogBSpline))
    thetas = [each for each in layers.baselines.notation.parameters if "theta" in each.name]
    weights = thetas[first:] if layers.symbolic else map(exact, baseline.coefficients)
    splines = (Function(f"N_{j + 1}")(TIME) for j in range(len(baseline.coefficients)))
    total = Add(*(weight * spline for weight, spline in zip(weights, splines, strict=False)))
    caption += _spline_in_words(baseline)
    return Formula("baseline", caption, (equation(name, exp(total, evaluate=False)),))


def _spline_in_words(baseline: LogBSpline) -> str:
    logs = baseline.scale == "log_time"
    knots = ", ".join(rounded(exact(knot)) for knot in baseline.knot_vector)
    rules = {
        None: "is not defined",
        "constant": "keeps its value at the end",
        "linear": "follows its tangent at the end",
        "polynomial": "continues its end piece",
    }
    first, last = (rounded(exact(end)) for end in baseline.span)
    return (
        f" The functions N are the B-splines of degree {baseline.degree} in "
        f"{'log t, on the logs of' if logs else 't, on'} the knots {knots}. Before {first} their "
        f"weighted sum {rules[baseline.below]}; after {last} it {rules[baseline.above]}."
    )
