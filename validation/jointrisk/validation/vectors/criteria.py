"""When a number is right."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from typing import Literal, Self

from jointrisk.checks import number_between
from jointrisk.errors import OptionError
from jointrisk.model import as_written
from jointrisk.tables.printed_digits import Printing
from jointrisk.validation.vectors.replies import Reply

FULL_DIGITS = 15
"""Answers with this many digits have not been rounded for print."""

MAX_TOLERANCE = 0.1

_WIDE = Context(prec=60, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])


@dataclass(frozen=True)
class Judgement:
    outcome: Literal["pass", "wrong", "undecided"]
    remark: str = ""
    digits: float | None = None
    """-log10 of the error relative to the scale."""


@dataclass(frozen=True)
class Criteria:
    """An answer is right if it is within rtol * scale + atol of the true value."""

    rtol: float
    atol: float
    printed: Printing | None = None
    """How the answers were rounded, if they were."""

    @classmethod
    def checked(cls, rtol: float, atol: float) -> Self:
        rtol = number_between("rtol", rtol, 0, MAX_TOLERANCE)
        atol = number_between("atol", atol, 0, MAX_TOLERANCE)
        if not rtol and not atol:
            raise OptionError("rtol", "should be above 0, unless atol is")
        return cls(rtol, atol)

    def doubled(self) -> Self:
        return replace(self, rtol=2 * self.rtol, atol=2 * self.atol)

    def given_the_digits_of(self, replies: Iterable[Reply]) -> Self:
        numbers = [v for reply in replies for v in reply.values if v.is_finite() and v]
        if not numbers or (printed := Printing.of(numbers)).digits >= FULL_DIGITS:
            return self
        return replace(self, printed=printed)

    def judge(
        self, answer: Decimal, truth: Decimal, error: Decimal, scale: Decimal, probability: bool
    ) -> Judgement:
        """Compare with a true value that is known to within `error`."""
        if not math.isfinite(answer):
            return Judgement("wrong", "it is not a finite number", 0.0)
        with localcontext(_WIDE):
            gap = abs(answer - truth)
            allowed = as_written(self.rtol) * scale + as_written(self.atol)
            digits = _correct_digits(gap + error, scale)
            if probability and not 0 <= answer <= 1:
                return Judgement("wrong", "it is not a probability", digits)
            if gap + error <= allowed:
                return Judgement("pass", "", digits)
            if gap - error <= allowed:
                return Judgement("undecided", "the true value is not known that closely", digits)
            if gap - error <= allowed + self._last_place(answer):
                return Judgement("undecided", "it has too few digits; print 17", digits)
            off = f"{gap / scale:.1e} of the scale" if scale else f"{gap:.1e}"
        return Judgement("wrong", f"it is off by {off}", digits)

    def _last_place(self, answer: Decimal) -> Decimal:
        return Decimal(10) ** self.printed.last_place(answer) if self.printed else Decimal(0)


def _correct_digits(gap: Decimal, scale: Decimal) -> float | None:
    if not gap:
        return None
    return max(math.floor(-10 * (gap / scale).log10()) / 10, 0.0) if scale else 0.0
