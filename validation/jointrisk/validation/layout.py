"""A validation run as text for a terminal, or as JSON."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from decimal import Context, Decimal
from itertools import groupby

from jointrisk.validation.records import (
    ExampleResult,
    FigureResult,
    NumberResult,
    SymbolicResult,
    Validation,
    count_verdicts,
)
from jointrisk.validation.terminal import wrapped
from jointrisk.validation.wording import leading_digits

_MARKS = {"pass": "pass", "fail": "FAIL", "undecided": "UNDECIDED"}
_DETAIL = " " * 8
_SHOWN = Context(prec=20)


def as_json(validation: Validation) -> str:
    summary = {"verdict": validation.verdict, "counts": validation.counts}
    return json.dumps(summary | asdict(validation), indent=2, ensure_ascii=False)


def as_table(validation: Validation) -> str:
    lines = [*_symbolic(validation.symbolic)]
    for example in validation.examples:
        lines += ["", *_example(example)]
    return "\n".join([*lines, "", *_summary(validation)])


def _symbolic(results: Sequence[SymbolicResult]) -> Iterator[str]:
    yield "SYMBOLIC CHECKS"
    yield "A check passes when SymPy proves the statement and its wrong twin is refuted."
    yield "The closed forms H integrate h = exp(A + B t + C t²) or k t^(k - 1) exp(A + B t)."
    for group, members in groupby(results, lambda result: result.id.rpartition(".")[0]):
        yield from ("", group)
        for result in members:
            name = result.id.rpartition(".")[2]
            yield from wrapped(
                f"{name}: {result.statement}", f"{_MARKS[result.verdict]}  ", _DETAIL
            )
            if result.scope:
                yield from wrapped(f"shown for: {result.scope}", _DETAIL)
            if result.verdict != "pass":
                twin = f"twin ({result.twin})", result.twin_decision
                for label, decision in (("statement", result.decision), twin):
                    yield from wrapped(f"{label} {decision.outcome}: {decision.evidence}", _DETAIL)


def _row(mark: str, quantity: str, printed: str, value: str, *gaps: str) -> str:
    cells = f"{mark:<6}{quantity:<32}{printed:<10}{value:<26}", *(f"{gap:<13}" for gap in gaps)
    return "".join(cells).rstrip()


def _example(example: ExampleResult) -> Iterator[str]:
    ours = example.origin == "ours"
    yield from wrapped(f"{'OUR OWN EXAMPLE' if ours else 'SOURCE EXAMPLE'}: {example.title}")
    yield from wrapped(example.setting)
    yield ""
    gaps = ("numeric off", "mpmath off") if ours else ("numeric off",)
    yield _row("", "quantity", "" if ours else "printed", "exact (reference)", *gaps)
    for number in example.numbers:
        yield from _number(number)


def _number(number: NumberResult) -> Iterator[str]:
    values = [Decimal(each.value) for each in number.values]
    exact = leading_digits(number.values[0].value) if values else ""
    gaps = [_SHOWN.subtract(value, values[0]).copy_abs() for value in values[1:]]
    printed = number.printed if isinstance(number, FigureResult) else None
    cells = number.quantity, printed.figure if printed else "", exact
    yield _row(_MARKS[number.verdict], *cells, *(f"{gap:.0e}" if gap else "0" for gap in gaps))
    for note in (*(printed.remarks if printed else ()), *number.problems):
        yield from wrapped(note, _DETAIL)


def _summary(validation: Validation) -> Iterator[str]:
    def numbers(origin: str) -> list[NumberResult]:
        return [n for each in validation.examples if each.origin == origin for n in each.numbers]

    yield f"{'SUMMARY':<28}{'passed':>8}{'failed':>8}{'undecided':>11}"
    for label, counts in (
        ("symbolic checks", count_verdicts(validation.symbolic)),
        ("printed figures", count_verdicts(numbers("source"))),
        ("values in our own examples", count_verdicts(numbers("ours"))),
        ("all", validation.counts),
    ):
        yield f"{label:<28}{counts['pass']:>8}{counts['fail']:>8}{counts['undecided']:>11}"
    yield from ("", f"verdict: {validation.verdict}")
