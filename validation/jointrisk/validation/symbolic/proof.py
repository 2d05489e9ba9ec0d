"""Symbolic arguments. Each is sound and none is complete: False only means "not shown".

An expression is split into the branches of its Piecewise parts, and each branch is written as a
ratio of polynomials. Whatever is not rational becomes an indeterminate, which can only lose
identities. A claim is made where its denominator is not zero.
"""

from collections import defaultdict
from collections.abc import Iterator

from sympy import (
    QQ,
    Dummy,
    Expr,
    Mul,
    Not,
    Pow,
    S,
    default_sort_key,
    exp,
    exp_polar,
    expand,
    expand_power_base,
    factor_terms,
    together,
)
from sympy.core.relational import Relational
from sympy.polys.rings import PolyElement, PolyRing

from jointrisk.validation.symbolic.claims import Claim


def proves(claim: Claim) -> bool:
    branches = _branches(claim.expression)
    if claim.relation == "= 0":
        return all(_defined(branch) and _reduces_to_zero(branch) for branch in branches)
    return all(_defined(b) and _has_sign(b, strict=claim.relation == "> 0") for b in branches)


def _defined(expression: Expr) -> bool:
    return not expression.has(S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity)


def _branches(expression: Expr) -> Iterator[Expr]:
    """Yield the expression under every truth value of its conditions, possible or not."""
    conditions = expression.atoms(Relational)
    if not conditions:
        yield expression
        return
    chosen = min(conditions, key=default_sort_key)
    for holds in (S.true, S.false):
        yield from _branches(expression.xreplace({chosen: holds, Not(chosen): Not(holds)}))


def _multiplied_out(expression: Expr) -> Expr:
    """Expand inside functions and powers, so that equal ones look alike and exp(x + y) splits."""
    if _is_arithmetic(expression):
        return expression.func(*map(_multiplied_out, expression.args))
    powers = (power for power in expression.atoms(Pow) if not power.exp.is_Integer)
    split = {p: expand_power_base(factor_terms(p.base) ** p.exp) for p in powers}
    # Outside any function or power, a polar number is just its value.
    factors = Mul.make_args(expand(expression.xreplace(split)))
    return Mul(*(expand(exp(f.exp)) if isinstance(f, exp_polar) else f for f in factors))


def _is_arithmetic(expression: Expr) -> bool:
    return bool(
        expression.is_Add or expression.is_Mul or (expression.is_Pow and expression.exp.is_Integer)
    )


def _leaves(expression: Expr) -> Iterator[Expr]:
    if _is_arithmetic(expression):
        for argument in expression.args:
            yield from _leaves(argument)
    elif not expression.is_Rational:
        yield expression


def _as_fraction(expression: Expr) -> tuple[PolyElement, PolyElement, list[Expr]]:
    """Return a numerator, a denominator, and what each of their indeterminates stands for."""
    expression = _multiplied_out(expression)
    names: dict[Expr, Dummy] = defaultdict(Dummy)
    renamed = {}
    for leaf in sorted(set(_leaves(expression)), key=default_sort_key):
        is_reciprocal = isinstance(leaf, exp) and leaf.exp.could_extract_minus_sign()
        renamed[leaf] = 1 / names[exp(-leaf.exp)] if is_reciprocal else names[leaf]
    # A polynomial ring multiplies out many times faster than `expand`.
    ring = PolyRing(list(names.values()), QQ)
    numerator, denominator = together(expression.xreplace(renamed)).as_numer_denom()
    return ring.from_expr(numerator), ring.from_expr(denominator), list(names)


def _reduces_to_zero(expression: Expr) -> bool:
    numerator, denominator, meanings = _as_fraction(expression)
    return bool(denominator) and expand(numerator.as_expr(*meanings)) == 0


def _has_sign(expression: Expr, strict: bool) -> bool:
    """Take the sign from SymPy's assumptions, or else from the terms of a fraction."""
    if expression.is_positive if strict else expression.is_nonnegative:
        return True
    numerator, denominator, meanings = _as_fraction(expression)
    if strict or not all(meaning.is_nonnegative for meaning in meanings):
        return False
    for variable, meaning in zip(numerator.ring.gens, meanings, strict=True):
        if isinstance(meaning, exp) and meaning.exp.is_nonnegative:
            # Such an exponential is 1 + p for some p ≥ 0.
            numerator = numerator.compose(variable, variable + 1)
    return bool(denominator) and all(c > 0 for c in (*numerator.coeffs(), *denominator.coeffs()))
