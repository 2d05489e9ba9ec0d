"""SymPy equations as plain text, LaTeX or MathML, with their numbers rounded.

Equations hold our own symbols only. Users' names are in captions, which `latex_text` escapes.
"""

import re
from decimal import Context, Decimal
from html import escape, unescape
from typing import Any

from sympy import (
    Add,
    Basic,
    Expr,
    Float,
    Function,
    Ge,
    Integral,
    Lt,
    Mul,
    Pow,
    S,
    Symbol,
    default_sort_key,
)
from sympy.core.function import AppliedUndef
from sympy.printing.latex import LatexPrinter
from sympy.printing.mathml import MathMLPresentationPrinter
from sympy.printing.pretty.pretty_symbology import greek_unicode
from sympy.printing.str import StrPrinter

from jointrisk.reference.notation import TIME
from jointrisk.text import printable

DIGITS = 6
_LINE = 72
EFFECTS = Symbol("b")
"""All the random effects. As a function's last argument it prints as a condition: h(t | b)."""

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


def as_text(expression: Basic, digits: int = DIGITS) -> str:
    """Return one line or, for cases and matrices, one for each row."""
    return str(_Text(digits).doprint(expression))


def as_latex(expression: Basic, digits: int = DIGITS) -> str:
    """Return what goes inside a maths environment; it needs amsmath."""
    latex = str(_Latex(digits).doprint(expression))
    # A long sum starts on the line of its equals sign.
    return latex.replace(r"= \begin{aligned}", r"= \begin{aligned}[t]")


def as_mathml(expression: Basic, digits: int = DIGITS, *, block: bool = True) -> str:
    """Return a whole <math> element, in the MathML Core that browsers render."""
    inner = _MathML(digits)._print(expression).toxml()
    return f'<math display="{"block" if block else "inline"}">{inner}</math>'


def latex_text(text: str) -> str:
    """Escape text, so that LaTeX prints it and runs none of it."""
    return "".join(_LATEX_TEXT.get(char, char) for char in printable(text))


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


def _is_negative(term: Expr) -> bool:
    return bool(term.as_coeff_Mul()[0] < 0)


def _unsigned(term: Expr) -> Expr:
    number, rest = term.as_coeff_Mul()
    if number >= 0:
        return term
    plain = number == -1 or rest == 1
    return -term if plain else Mul(-number, *Mul.make_args(rest), evaluate=False)


class _Readable:
    """What the three printers share."""

    def __init__(self, digits: int) -> None:
        super().__init__()
        self.digits = digits

    def _as_ordered_terms(self, expression: Expr, order: str | None = None) -> list[Expr]:
        terms = sorted(expression.args, key=lambda term: (_place(term), default_sort_key(term)))
        swapped = [_is_negative(term) for term in terms] == [True, False]
        return terms[::-1] if swapped else terms

    def lines(self, total: Expr) -> list[list[Expr]]:
        """Share out a sum's terms, since neither LaTeX nor a browser breaks a long formula."""
        lines: list[list[Expr]] = []
        room = 0
        for term in self._as_ordered_terms(total):
            width = len(as_text(term, self.digits)) + 3
            if width > room:
                lines.append([])
                room = _LINE
            lines[-1].append(term)
            room -= width
        return lines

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


class _Text(_Readable, StrPrinter):  # type: ignore[misc]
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


class _Latex(_Readable, LatexPrinter):  # type: ignore[misc]
    def _print_Float(self, number: Float) -> str:
        return re.sub(r"e\+?(.*)", r" \\cdot 10^{\1}", rounded(number, self.digits))

    def _print_Add(self, total: Expr, order: str | None = None) -> str:
        def signed(term: Expr) -> str:
            return f"{'-' if _is_negative(term) else '+'} {self._print(_unsigned(term))}"

        lines = [" ".join(map(signed, line)) for line in self.lines(total)]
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


class _MathML(_Readable, MathMLPresentationPrinter):  # type: ignore[misc]
    def __init__(self, digits: int) -> None:
        super().__init__(digits)
        # SymPy writes text raw: a bare <, and HTML's names for characters, which XML lacks.
        raw = self.dom.createTextNode
        self.dom.createTextNode = lambda text: raw(escape(unescape(text)))

    def element(self, tag: str, *children: Any, **attributes: str) -> Any:
        node = self.dom.createElement(tag)
        for name, value in attributes.items():
            node.setAttribute(name, value)
        for child in children:
            made = self._print(child) if isinstance(child, Basic) else child
            node.appendChild(self.dom.createTextNode(made) if isinstance(made, str) else made)
        return node

    def row(self, *parts: Any) -> Any:
        """Text among the parts is an operator."""
        return self.element(
            "mrow", *(self.element("mo", p) if isinstance(p, str) else p for p in parts)
        )

    def call(self, name: Any, arguments: Any, between: str = ",", given: bool = False) -> Any:
        inside = [part for each in arguments for part in (between, each)][1:]
        condition = ("∣", EFFECTS) if given else ()
        # A thin space keeps an upright name apart from the factor before it.
        space = self.element("mspace", width="0.15em")
        tall = not given and any(each.atoms(Add, Pow, Integral) for each in arguments)
        left, right = (self.element("mo", side, stretchy=str(tall).lower()) for side in "()")
        return self.row(space, name, self.row(left, *inside, *condition, right))

    def table(self, rows: Any) -> Any:
        left = "text-align: left; text-align: -webkit-left"
        lines = (
            self.element("mtr", *(self.element("mtd", c, style=left) for c in r)) for r in rows
        )
        return self.element("mtable", *lines, displaystyle="true")

    def _print_Add(self, total: Expr, order: str | None = None) -> Any:
        lines = [
            [
                part
                for term in line
                for part in ("−" if _is_negative(term) else "+", _unsigned(term))
            ]
            for line in self.lines(total)
        ]
        if lines[0][0] == "+":
            del lines[0][0]
        rows = [self.row(*line) for line in lines]
        return self.table([row] for row in rows) if rows[1:] else rows[0]

    def _print_Mul(self, product: Expr) -> Any:
        if _is_negative(product):
            positive = _unsigned(product)
            return self.row("−", self.row("(", positive, ")") if positive.is_Add else positive)
        return super()._print_Mul(product)

    def _print_Float(self, number: Float) -> Any:
        digits, _, power = rounded(number, self.digits).replace("-", "−").partition("e")
        if not power:
            return self.element("mn", digits)
        ten = self.element("msup", self.element("mn", "10"), self.element("mn", power.lstrip("+")))
        return self.row(self.element("mn", digits), "×", ten)

    def _print_Symbol(self, symbol: Symbol, style: str = "plain") -> Any:
        letter, *indices = symbol.name.split("_")
        base = self.element("mi", greek_unicode.get(letter, letter).rstrip("′"))
        below = [self.element("mn", ",".join(indices))] if indices else []
        above = [self.element("mo", "′")] if letter.endswith("′") else []
        tag = "m" + "sub" * bool(below) + "sup" * bool(above)
        return self.element(tag, base, *below, *above) if below or above else base

    _print_MatrixSymbol = _print_Symbol

    def _print_AppliedUndef(self, call: AppliedUndef) -> Any:
        arguments, given = self.arguments(call)
        return self.call(Symbol(call.name), arguments, given=given)

    def _print_Function(self, call: Expr) -> Any:
        name = type(call).__name__.lower().replace("uppergamma", "Γ")
        return self.call(self.element("mi", name), call.args)

    _print_exp = _print_log = _print_Min = _print_Max = _print_Function

    def _print_hyper(self, call: Expr) -> Any:
        return self.call(self.element("mi", "₁F₁"), (*call.ap, *call.bq, call.argument), ";")

    def _print_Integral(self, integral: Expr) -> Any:
        variable, *ends = integral.limits[0]
        sign = self.element("mo", "∫")
        start = self.element("msubsup", sign, *ends) if ends else sign
        space = self.element("mspace", width="0.2em")
        return self.row(start, integral.function, space, self.element("mi", "d"), variable)

    def _print_And(self, both: Basic) -> Any:
        if ends := self.interval(both):
            return self.row(ends[0], "≤", TIME, "<", ends[1])
        words = ((self.element("mtext", "\xa0and\xa0"), each) for each in both.args)
        return self.row(*[part for pair in words for part in pair][1:])

    def _print_Piecewise(self, cases: Expr) -> Any:
        def line(value: Expr, holds: Basic) -> Any:
            when = ["otherwise"] if holds == S.true else ["if\xa0", holds]
            return value, self.row(self.element("mtext", when[0]), *when[1:])

        return self.row("{", self.table(line(*case) for case in cases.args))
