"""What the three notations share: rounding, signs, and the order of a sum's terms."""

from decimal import Context, Decimal
from typing import Any

from sympy import Basic, Expr, Float, Function, Ge, Lt, Mul, Symbol, default_sort_key
from sympy.core.function import AppliedUndef

from jointrisk.reference.notation import TIME

DIGITS = 6
EFFECTS = Symbol("b")
"""All the random effects. As a function's last argument it prints as a condition: h(t | b)."""


def rounded(number: Any, digits: int = DIGITS) -> str:
    """Return a number to so many significant digits, without trailing zeros."""
    short = Context(prec=digits).normalize(Decimal(str(Float(number, digits + 20))))
    return f"{short:f}" if -5 <= short.adjusted() < max(digits, 6) else f"{short:e}"


def _place(term: Expr) -> tuple[Any, ...]:
    """Fixed terms come before random ones, and low powers of t before high ones."""
    names = [each.name for each in term.atoms(Symbol, AppliedUndef)]
    numbered = sorted((name.partition("_")[0], len(name), name) for name in names)
    effects = [each for each in numbered if each[0] == "b"]
    weights = [each for each in numbered if each[0] in ("alpha", "beta", "gamma", "theta")]
    powers = (factor.as_base_exp() for factor in Mul.make_args(term) if factor.has(TIME))
    degree = sum(power if power.is_number else 1 for _, power in powers)
    late = "Delta" in names or "epsilon" in names
    return effects, late, bool(term.atoms(Function)), degree, weights, numbered


def is_negative(term: Expr) -> bool:
    return bool(term.as_coeff_Mul()[0] < 0)


def unsigned(term: Expr) -> Expr:
    number, rest = term.as_coeff_Mul()
    if number >= 0:
        return term
    plain = number == -1 or rest == 1
    return -term if plain else Mul(-number, *Mul.make_args(rest), evaluate=False)


class Readable:
    """What the three printers share."""

    def __init__(self, digits: int) -> None:
        super().__init__()
        self.digits = digits

    def _as_ordered_terms(self, expression: Expr, order: str | None = None) -> list[Expr]:
        terms = sorted(expression.args, key=lambda term: (_place(term), default_sort_key(term)))
        swapped = [is_negative(term) for term in terms] == [True, False]
        return terms[::-1] if swapped else terms

    @staticmethod
    def arguments(call: AppliedUndef) -> tuple[tuple[Expr, ...], bool]:
        """Return the arguments before the bar, and whether there is one."""
        given = len(call.args) > 1 and call.args[-1] == EFFECTS
        return call.args[: -1 if given else None], given

    @staticmethod
    def interval(both: Basic) -> tuple[Expr, Expr] | None:
        """Recognise start ≤ t < end."""
        ends = {type(each): each.rhs for each in both.args if each.lhs == TIME}
        return (ends[Ge], ends[Lt]) if set(ends) == {Ge, Lt} else None
