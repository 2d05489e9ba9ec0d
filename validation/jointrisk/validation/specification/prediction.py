"""The formulas from survival at a known b to the dynamic prediction."""

from collections.abc import Iterator

from sympy import Add, Expr, Function, Integral, MatrixSymbol, S, Symbol

from jointrisk.reference import formulas
from jointrisk.reference.notation import HORIZON, LANDMARK, TIME
from jointrisk.validation.specification.layers import Layers
from jointrisk.validation.specification.records import INNER_TIME, Formula, equation
from jointrisk.validation.typesetting import EFFECTS

_HISTORY, _SURVIVORS = Function("p")(EFFECTS), Function("p_s")(EFFECTS)


def prediction(layers: Layers) -> Iterator[Formula]:
    events, end = layers.model.events, LANDMARK + HORIZON
    closed = all(piece.has_closed_form for pieces in layers.pieces for piece, _ in pieces)

    def of_all(start: Expr, end: Expr) -> Expr:
        return Add(*(layers.of_event("H", event)(start, end, EFFECTS) for event in events))

    survival = Function("S")
    yield Formula(
        "survival",
        f"Survival{' from all events' * (len(events) > 1)} at a known b.",
        (equation(survival(TIME, EFFECTS), formulas.survival(of_all(S.Zero, TIME))),),
        closed,
    )
    known = [layers.of_event("r", event)(EFFECTS) for event in events]
    if len(events) == 1:
        risks = [formulas.conditional_risk(of_all(LANDMARK, end))]
    else:
        hazards = (layers.of_event("h", event)(INNER_TIME, EFFECTS) for event in events)
        so_far = of_all(LANDMARK, INNER_TIME)
        risks = [formulas.incidence(each, so_far, INNER_TIME, LANDMARK, end) for each in hazards]
    yield Formula(
        "risk_at_known_effects",
        "The risk within the horizon at a known b, given survival to the landmark."
        + " With competing events it is each one's cumulative incidence." * (len(events) > 1),
        tuple(map(equation, known, risks)),
        closed and len(events) == 1,
    )
    predictions = [layers.of_event("R", event)(LANDMARK, HORIZON) for event in events]
    effects = layers.whole.notation.effects
    if not any(piece.exponent.has(*effects) for pieces in layers.pieces for piece, _ in pieces):
        yield Formula(
            "prediction",
            "The dynamic prediction. No hazard depends on b, so there is nothing to average.",
            tuple(map(equation, predictions, known)),
            closed and len(events) == 1,
        )
        return
    yield _given_history(layers)
    weight = _HISTORY * survival(LANDMARK, EFFECTS)
    yield Formula(
        "landmark_update",
        "The landmark update: the density of b given survival to the landmark too.",
        (equation(_SURVIVORS, weight / Integral(weight, EFFECTS)),),
        False,
    )
    averages = (Integral(risk * _SURVIVORS, EFFECTS) for risk in known)
    yield Formula(
        "prediction",
        "The dynamic prediction: the risk averaged over that density.",
        tuple(map(equation, predictions, averages)),
        False,
    )


def _given_history(layers: Layers) -> Formula:
    if any(marker.family != "gaussian" for marker in layers.model.markers):
        weight = Function("L")(EFFECTS) * Function("p_0")(EFFECTS)
        return Formula(
            "given_history",
            "The density of b given the measurements up to the landmark: their likelihood L "
            "times the normal density of the random effects, normalised.",
            (equation(_HISTORY, weight / Integral(weight, EFFECTS)),),
            False,
        )
    size, visits = layers.model.effect_count, Symbol("n", integer=True, positive=True)
    prior, design = MatrixSymbol("D", size, size), MatrixSymbol("Z", visits, size)
    mean, covariance = formulas.gaussian_posterior(prior, design, MatrixSymbol("e", visits, 1))
    spread = MatrixSymbol("V", size, size)
    return Formula(
        "given_history",
        "Given the measurements up to the landmark, the density p of b is normal with "
        "covariance V and mean M. Each measurement has a row in Z (the factors of b in its "
        "trajectory) and in e (its value less the fixed part), both over its noise SD.",
        (
            equation(spread, covariance),
            equation(MatrixSymbol("M", size, 1), mean.subs(covariance, spread)),
        ),
        True,
    )
