"""A model's formulas as text for a terminal, or as a LaTeX document."""

import re
from collections.abc import Iterator

from jointrisk.text import printable
from jointrisk.validation import typesetting
from jointrisk.validation.specification.records import Formula, Meaning, Specification
from jointrisk.validation.terminal import WIDTH, wrapped
from jointrisk.validation.typesetting import latex_text, rounded

_INDENT = " " * 6


def _caption(formula: Formula) -> str:
    """Return the caption, with how the formula is evaluated."""
    if formula.closed_form is None or formula.key == "closed_form":
        return formula.caption
    return f"{formula.caption} [{'closed form' if formula.closed_form else 'quadrature'}]"


def _meaning(meaning: Meaning, digits: int) -> str:
    value = "" if meaning.value is None else f" = {rounded(meaning.value, digits)}"
    return meaning.text + value


def _folded(line: str) -> Iterator[str]:
    """Break a long line before a sign or a condition."""
    hanging = " " * (len(line) - len(line.lstrip()) + 4)
    so_far = ""
    for part in re.split(r"(?= [+-] (?![\d.]+[),])|  if )", line):
        if so_far.strip() and len(_INDENT + so_far + part) > WIDTH:
            yield so_far
            so_far, part = hanging, part.lstrip()
        so_far += part
    yield so_far


def as_text(written: Specification, digits: int) -> str:
    lines = []
    for formula in written.formulas:
        number = f"({formula.number})".ljust(len(_INDENT))
        lines += wrapped(_caption(formula), number, _INDENT)
        for equation in formula.equations:
            rows = typesetting.as_text(equation, digits).splitlines()
            lines += [_INDENT + part for row in rows for part in _folded(row)]
        lines.append("")
    lines.append("Symbols")
    for each in written.symbols:
        lines.append(f"  {typesetting.as_text(each.symbol):<6}{printable(_meaning(each, digits))}")
    return "\n".join(
        [*lines, "", f"Numbers in formulas are rounded to {digits} significant digits."]
    )


def as_latex(written: Specification, digits: int) -> str:
    lines = [
        r"\documentclass{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{amsmath,amssymb}",
        r"\allowdisplaybreaks",
        r"\setlength{\parindent}{0pt}",
        r"\begin{document}",
    ]
    for formula in written.formulas:
        equations = (typesetting.as_latex(each, digits) for each in formula.equations)
        lines += [
            "",
            latex_text(_caption(formula)),
            r"\begin{gather*}",
            " \\\\\n".join(equations) + rf" \tag{{{formula.number}}}",
            r"\end{gather*}",
        ]
    lines += ["", r"\section*{Symbols}", r"\begin{description}"]
    for each in written.symbols:
        symbol = typesetting.as_latex(each.symbol)
        lines.append(rf"\item[${symbol}$] {latex_text(_meaning(each, digits))}")
    lines += [
        r"\end{description}",
        f"Numbers in formulas are rounded to {digits} significant digits.",
    ]
    return "\n".join([*lines, r"\end{document}"])
