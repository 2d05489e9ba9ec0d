"""A property is a statement, and the comparisons that test it. They are recorded, then judged."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from jointrisk.validation.records import crash
from jointrisk.validation.report.record import Condition, PropertyResult, Relation

CLOSE = 1e-10
"""Two numbers are the same within this share of the larger, and differ beyond it."""

Number = Decimal | float


@dataclass(frozen=True)
class Property:
    id: str
    statement: str
    conditions: Callable[[], Iterable[Condition]]

    def run(self) -> PropertyResult:
        try:
            return PropertyResult(self.id, self.statement, tuple(self.conditions()), "")
        except Exception as error:
            return PropertyResult(self.id, self.statement, (), crash(error))


def _compared(what: str, left: Number, relation: Relation, right: Number, rtol: float) -> Condition:
    allowance = rtol * max(abs(float(left)), abs(float(right)))
    return Condition(what, str(left), relation, str(right), f"{allowance:.3g}")


def same(what: str, left: Number, right: Number, *, rtol: float = CLOSE) -> Condition:
    return _compared(what, left, "=", right, rtol)


def different(what: str, left: Number, right: Number, *, rtol: float = CLOSE) -> Condition:
    return _compared(what, left, "≠", right, rtol)


def below(what: str, left: Number, right: Number) -> Condition:
    return _compared(what, left, "<", right, CLOSE)


def at_most(what: str, left: Number, right: Number) -> Condition:
    """With no allowance at all."""
    return Condition(what, str(left), "≤", str(right))


def says(what: str, found: object, wanted: object) -> Condition:
    return Condition(what, str(found), "is", str(wanted))


def rising(what: str, values: Sequence[Number]) -> Iterator[Condition]:
    return (below(what, *pair) for pair in pairwise(values))


def between_0_and_1(what: str, values: Sequence[Number]) -> Iterator[Condition]:
    yield at_most(f"least {what}", 0, min(values))
    yield at_most(f"greatest {what}", max(values), 1)
