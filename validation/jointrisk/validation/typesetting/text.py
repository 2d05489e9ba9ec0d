"""Equations as plain text."""

from collections.abc import Iterable
from typing import Any

from sympy import Basic, Expr, Float, Integral, S, Symbol
from sympy.core.function import AppliedUndef
from sympy.printing.pretty.pretty_symbology import greek_unicode
from sympy.printing.str import StrPrinter

from jointrisk.validation.typesetting.terms import DIGITS, Readable, rounded

_LINE = 72


def as_text(expression: Basic, digits: int = DIGITS) -> str:
    """Return one line or, for cases and matrices, one for each row."""
    return str(_Text(digits).doprint(expression))


def in_lines(terms: Iterable[Expr], digits: int) -> list[list[Expr]]:
    """Share out a sum's terms, since neither LaTeX nor a browser breaks a long formula."""
    lines: list[list[Expr]] = []
    room = 0
    for term in terms:
        width = len(as_text(term, digits)) + 3
        if width > room:
            lines.append([])
            room = _LINE
        lines[-1].append(term)
        room -= width
    return lines


class _Text(Readable, StrPrinter):  # type: ignore[misc]
    def doprint(self, expression: Basic) -> str:
        return str(super().doprint(expression)).replace("**", "^").replace("*", "·")

    def _print_Float(self, number: Float) -> str:
        return rounded(number, self.digits)

    def _print_Symbol(self, symbol: Symbol) -> str:
        letter, bar, index = symbol.name.partition("_")
        return f"{greek_unicode.get(letter, letter)}{bar}{index}"

    def _print_AppliedUndef(self, call: AppliedUndef) -> str:
        arguments, given = self.arguments(call)
        inside = ", ".join(map(self._print, arguments)) + " | b" * given
        return f"{self._print(Symbol(call.name))}({inside})"

    def _print_Max(self, call: Expr) -> str:
        return f"{type(call).__name__.lower()}({', '.join(map(self._print, call.args[::-1]))})"

    _print_Min = _print_Max

    def _print_Pi(self, _: Expr) -> str:
        return "π"

    def _print_hyper(self, call: Expr) -> str:
        return f"₁F₁({'; '.join(map(self._print, (*call.ap, *call.bq, call.argument)))})"

    def _print_uppergamma(self, call: Expr) -> str:
        return f"Γ({', '.join(map(self._print, call.args))})"

    def _print_Integral(self, integral: Expr) -> str:
        variable, *ends = map(self._print, integral.limits[0])
        span = f"[{', '.join(ends)}]" if ends else ""
        return f"(∫{span} {self._print(integral.function)} d{variable})"

    def _print_Relational(self, relation: Basic) -> str:
        sign = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}.get(relation.rel_op, relation.rel_op)
        left, right = f"{self._print(relation.lhs)} {sign} ", self._print(relation.rhs)
        if isinstance(relation.rhs, Integral):
            right = right[1:-1]
        return left + str(right).replace("\n", "\n" + " " * len(left))

    def _print_And(self, both: Basic) -> str:
        if ends := self.interval(both):
            return " ≤ t < ".join(map(self._print, ends))
        return " and ".join(map(self._print, both.args))

    def _print_Piecewise(self, cases: Expr) -> str:
        return "\n".join(
            f"{{ {self._print(value)},  "
            + ("otherwise" if holds == S.true else f"if {self._print(holds)}")
            for value, holds in cases.args
        )

    def _print_MatrixBase(self, matrix: Any) -> str:
        rows = [[self._print(entry) for entry in row] for row in matrix.tolist()]
        width = max(len(entry) for row in rows for entry in row)
        return "\n".join(f"[ {'  '.join(entry.rjust(width) for entry in row)} ]" for row in rows)

    def _print_Transpose(self, matrix: Expr) -> str:
        return f"{self._print(matrix.arg)}ᵀ"
