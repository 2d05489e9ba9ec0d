"""What a statement asks SymPy to show. A claim holds wherever its symbols' assumptions allow."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from sympy import Expr, sympify


@dataclass(frozen=True)
class Claim:
    expression: Expr
    relation: Literal["= 0", "≥ 0", "> 0"]


def equal(left: Expr, right: Expr) -> Claim:
    return Claim(sympify(left - right), "= 0")


def at_least(larger: Expr, smaller: Expr) -> Claim:
    return Claim(sympify(larger - smaller), "≥ 0")


def above(larger: Expr, smaller: Expr) -> Claim:
    return Claim(sympify(larger - smaller), "> 0")


@dataclass(frozen=True)
class Statement:
    id: str
    text: str
    scope: str
    twin: str
    claims: Callable[[bool], Iterable[Claim]]
    """Builds the statement's claims or, given True, those of its wrong twin."""
