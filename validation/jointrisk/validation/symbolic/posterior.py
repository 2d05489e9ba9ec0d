"""The statement about the Gaussian posterior of the random effects."""

from collections.abc import Iterator

from sympy import Add, Expr, Matrix, Symbol

from jointrisk.reference.notation import TIME
from jointrisk.validation.models import MARKER
from jointrisk.validation.symbolic.claims import Claim, Statement, equal
from jointrisk.validation.symbolic.subjects import LINE, parameters, symbolic


def symbolic_visits(count: int) -> list[tuple[str, Expr, Expr]]:
    return [
        (MARKER, Symbol(f"t_{visit}", nonnegative=True), Symbol(f"y_{visit}", real=True))
        for visit in range(1, count + 1)
    ]


def _completed_square(wrong: bool) -> Iterator[Claim]:
    """With E = -log(prior × likelihood), V ∇E = b - μ says E = (b - μ)ᵀ V⁻¹ (b - μ) / 2 + const."""
    for random, count in ((LINE[:1], 3), (LINE, 1), (LINE, 2)):
        model = symbolic(random, [], fixed=dict.fromkeys(LINE, 1))
        visits, b = symbolic_visits(count), Matrix(model.notation.effects)
        (sigma,) = parameters(model, "sigma")
        misfit = Add(*((y - model.trajectory().subs(TIME, t)) ** 2 for _, t, y in visits))
        prior = (b.T * model.prior.adjugate() * b)[0] / model.prior.det()
        energy = (prior + misfit / (sigma if wrong else sigma**2)) / 2
        mean, covariance = model.posterior(visits)
        yield from map(equal, covariance * Matrix([energy.diff(each) for each in b]), b - mean)


def statements() -> Iterator[Statement]:
    yield Statement(
        "posterior.completed-square",
        "completing the square in prior × likelihood gives the posterior's mean and covariance",
        "a random intercept with 3 visits; intercept and slope with 1 and 2 visits; D invertible",
        "the likelihood divides by σ instead of σ²",
        _completed_square,
    )
