"""From cumulative hazards to a prediction: the formulas that are the same for every model.

`before` is H(0, s | b) and `within` is H(s, s + Δ | b), one for each support point.
"""

from collections.abc import Sequence

from sympy import Add, Expr, Identity, Integral, MatrixExpr, Symbol, exp, log

from jointrisk.model import Family


def survival(cumulative_hazard: Expr) -> Expr:
    return exp(-cumulative_hazard)


def conditional_risk(within: Expr) -> Expr:
    """Return the risk at a known b."""
    return 1 - survival(within)


def incidence(hazard: Expr, so_far: Expr, time: Symbol, start: Expr, end: Expr) -> Expr:
    """Return one event's risk at a known b, from its hazard and all events' H(start, time)."""
    return Integral(hazard * survival(so_far), (time, start, end))


def cumulant(family: Family, predictor: Expr) -> Expr:
    """Return ψ, where a binary value or count y has log likelihood y η - ψ(η) plus a constant."""
    return {"bernoulli": log(1 + exp(predictor)), "poisson": exp(predictor)}[family]


def surviving_weight(weight: Expr, before: Expr) -> Expr:
    """Return a point's weight given survival to the landmark, not yet normalised."""
    return weight * survival(before)


def updated_weights(weights: Sequence[Expr], before: Sequence[Expr]) -> list[Expr]:
    masses = [surviving_weight(*point) for point in zip(weights, before, strict=True)]
    return [mass / Add(*masses) for mass in masses]


def average(weights: Sequence[Expr], risks: Sequence[Expr]) -> Expr:
    """Return the risk under normalised weights that already account for survival."""
    return Add(*(weight * risk for weight, risk in zip(weights, risks, strict=True)))


def ratio_risk(weights: Sequence[Expr], before: Sequence[Expr], within: Sequence[Expr]) -> Expr:
    """Return P(s < T ≤ s + Δ) / P(T > s) under weights from the marker history alone."""
    points = list(zip(weights, before, within, strict=True))
    failing = Add(*(w * (survival(h) - survival(h + more)) for w, h, more in points))
    return failing / Add(*(w * survival(h) for w, h, _ in points))


def gaussian_posterior(
    prior: MatrixExpr, design: MatrixExpr, residuals: MatrixExpr
) -> tuple[MatrixExpr, MatrixExpr]:
    """Return the mean and covariance of b ~ N(0, prior) given residuals ~ N(design b, I).

    The prior is never inverted, so it may be singular.
    """
    covariance = (Identity(prior.rows) + prior * design.T * design) ** -1 * prior
    return covariance * design.T * residuals, covariance
