"""Equations as MathML."""

from html import escape, unescape
from typing import Any

from sympy import Add, Basic, Expr, Float, Function, Integral, Mul, Pow, S, Symbol, exp
from sympy.core.function import AppliedUndef
from sympy.printing.mathml import MathMLPresentationPrinter
from sympy.printing.pretty.pretty_symbology import greek_unicode

from jointrisk.reference.notation import TIME
from jointrisk.validation.typesetting.terms import (
    DIGITS,
    EFFECTS,
    Readable,
    is_negative,
    rounded,
    unsigned,
)
from jointrisk.validation.typesetting.text import in_lines


def as_mathml(expression: Basic, digits: int = DIGITS, *, block: bool = True) -> str:
    """Return a whole <math> element, in the MathML Core that browsers render."""
    inner = _MathML(digits)._print(expression).toxml()
    return f'<math display="{"block" if block else "inline"}">{inner}</math>'


class _Exp(Function):  # type: ignore[misc]
    """Stands in for exp, since SymPy would print a factor exp(-x) as a division by exp(x)."""

    def sort_key(self, order: str | None = None) -> Any:
        return exp(*self.args, evaluate=False).sort_key(order)


class _MathML(Readable, MathMLPresentationPrinter):  # type: ignore[misc]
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
            [part for term in line for part in ("−" if is_negative(term) else "+", unsigned(term))]
            for line in in_lines(self._as_ordered_terms(total), self.digits)
        ]
        if lines[0][0] == "+":
            del lines[0][0]
        rows = [self.row(*line) for line in lines]
        return self.table([row] for row in rows) if rows[1:] else rows[0]

    def _print_Mul(self, product: Expr) -> Any:
        if is_negative(product):
            positive = unsigned(product)
            return self.row("−", self.row("(", positive, ")") if positive.is_Add else positive)
        factors = (_Exp(*each.args) if isinstance(each, exp) else each for each in product.args)
        return super()._print_Mul(Mul(*factors, evaluate=False))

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
        name = type(call).__name__.lower().lstrip("_").replace("uppergamma", "Γ")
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
