"""The search for a point at which a claim is false. Finding none shows nothing."""

from random import Random

from sympy import Expr, Rational, S, Symbol
from sympy.core.evalf import PrecisionExhausted

from jointrisk.validation.symbolic.claims import Claim

_DIGITS, _WORKING_DIGITS = 15, 60


def counterexample(claim: Claim, attempt: int) -> str | None:
    """Try one point, the same in every run, and describe it if the claim is false there."""
    if claim.expression in (S.NaN, S.ComplexInfinity):
        return "the expression has no value"
    random = Random(attempt)
    point = {s: _allowed_value(s, random) for s in sorted(claim.expression.free_symbols, key=str)}
    if None in point.values():
        return None
    try:
        # Strict evaluation refuses a value that is only the noise of a cancellation.
        value = claim.expression.xreplace(point).evalf(_DIGITS, maxn=_WORKING_DIGITS, strict=True)
    except PrecisionExhausted:
        return None
    if not _contradicts(value, claim):
        return None
    where = ", ".join(f"{symbol} = {number}" for symbol, number in point.items())
    return f"{value.evalf(6)} should be {claim.relation}" + (f", at {where}" if where else "")


def _allowed_value(symbol: Symbol, random: Random) -> Rational | None:
    size = Rational(random.randint(1, 40), 23)
    candidates = random.sample([size, -size], 2)
    assumed = symbol.assumptions0.items()
    return next(
        (x for x in candidates if all(getattr(x, f"is_{k}") == v for k, v in assumed)), None
    )


def _contradicts(value: Expr, claim: Claim) -> bool:
    if not all(part.is_Number and part.is_finite for part in value.as_real_imag()):
        return False
    if claim.relation == "= 0":
        return not value.is_zero
    return bool(value.is_negative or (claim.relation == "> 0" and value.is_zero))
