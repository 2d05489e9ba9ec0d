"""Equations, and users' text, as LaTeX."""

import re

from sympy import Basic, Expr, Float, Symbol
from sympy.core.function import AppliedUndef
from sympy.printing.latex import LatexPrinter

from jointrisk.text import printable
from jointrisk.validation.typesetting.terms import DIGITS, Readable, is_negative, rounded, unsigned
from jointrisk.validation.typesetting.text import in_lines

_LATEX_TEXT = {
    **{char: f"\\{char}" for char in "#$%&_{}"},
    **{char: f"{{{char}}}" for char in "[]`'-"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def as_latex(expression: Basic, digits: int = DIGITS) -> str:
    """Return what goes inside a maths environment; it needs amsmath."""
    latex = str(_Latex(digits).doprint(expression))
    # A long sum starts on the line of its equals sign.
    return latex.replace(r"= \begin{aligned}", r"= \begin{aligned}[t]")


def latex_text(text: str) -> str:
    """Escape text, so that LaTeX prints it and runs none of it."""
    return "".join(_LATEX_TEXT.get(char, char) for char in printable(text))


class _Latex(Readable, LatexPrinter):  # type: ignore[misc]
    def _print_Float(self, number: Float) -> str:
        return re.sub(r"e\+?(.*)", r" \\cdot 10^{\1}", rounded(number, self.digits))

    def _print_Add(self, total: Expr, order: str | None = None) -> str:
        def signed(term: Expr) -> str:
            return f"{'-' if is_negative(term) else '+'} {self._print(unsigned(term))}"

        lines = [
            " ".join(map(signed, line))
            for line in in_lines(self._as_ordered_terms(total), self.digits)
        ]
        joined = r" \\ &".join(lines).removeprefix("+ ")
        return rf"\begin{{aligned}} &{joined} \end{{aligned}}" if lines[1:] else joined

    def _print_AppliedUndef(self, call: AppliedUndef, exp: str | None = None) -> str:
        arguments, given = self.arguments(call)
        inside = ", ".join(map(self._print, arguments)) + r" \mid b" * given
        name = self._print(Symbol(call.name)).replace("′", "'")
        return rf"{name}({inside})" + (f"^{{{exp}}}" if exp else "")

    def _print_ExpBase(self, call: Expr, exp: str | None = None) -> str:
        return rf"\exp\left({self._print(call.args[0])}\right)" + (f"^{{{exp}}}" if exp else "")

    def _print_And(self, both: Basic) -> str:
        if ends := self.interval(both):
            return r" \leq t < ".join(map(self._print, ends))
        return r" \text{ and } ".join(map(self._print, both.args))
