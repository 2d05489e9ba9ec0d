"""How far printing may have moved the numbers of a column."""

from decimal import Decimal
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from jointrisk.cohort import Floats

_ENOUGH_TO_SHOW_PADDING = 4
"""So many different numbers hardly all end in 0 by chance."""
_SHORT = 12
_WIDTHS = (11, 12)
_SPREADSHEET_DIGITS = 6
_SUBTRACTION_NOISE = 2.3e-16


class Printing(NamedTuple):
    """Programs print a fixed count of decimals or of significant digits, and many drop final zeros.

    So a number has as many of both as the longest in its column: 0.25 among 0.1234s is 0.2500.
    """

    digits: int
    decimals: int

    @classmethod
    def of(cls, numbers: list[Decimal]) -> Self:
        shapes = [number.as_tuple() for number in numbers]
        return cls(max(len(s.digits) for s in shapes), max(-int(s.exponent) for s in shapes))

    def last_place(self, number: Decimal) -> int:
        """Return the power of ten of the number's last digit."""
        by_digits = number.adjusted() - self.digits + 1
        return max(-self.decimals, by_digits) if number else -self.decimals


def rounding_of(cells: NDArray[Any], values: Floats) -> Floats:
    """Return half a unit of each number's last digit; 0 where the value is NaN."""
    rounding = np.zeros(len(values))
    present = ~np.isnan(values)
    texts = [str(cell) for cell in cells[present]]
    if not texts:
        return rounding
    numbers = _as_meant(texts)
    places = _places_by_width(texts) or list(map(Printing.of(numbers).last_place, numbers))
    # R prints a column of exact zeros as 0, which is not a probability rounded to a whole number.
    coarsest = -1 if len(set(numbers)) == 1 else 0
    rounding[present] = 10.0 ** np.minimum(places, coarsest) / 2
    return rounding


def _places_by_width(texts: list[str]) -> list[int] | None:
    """Spreadsheets and SAS fill a width, so 0.012345679 and 1.23457E-05 have different digits."""
    plain = [text for text in texts if "E" not in text]
    if len(plain) in (0, len(texts)) or max(map(len, texts)) not in _WIDTHS:
        return None
    decimals = max(_WIDTHS[0], *map(len, plain)) - len("0.")
    digits = max(
        _SPREADSHEET_DIGITS, *(len(Decimal(t).as_tuple().digits) for t in texts if "E" in t)
    )
    return [Decimal(text).adjusted() - digits + 1 if "E" in text else -decimals for text in texts]


def _as_meant(texts: list[str]) -> list[Decimal]:
    """See through 0.07670000, and through 0.07669999999999999, which is 1 - 0.9233."""
    values = [float(text) for text in texts]
    short = [f"{value:.{_SHORT}g}" for value in values]
    if len(set(values)) >= _ENOUGH_TO_SHOW_PADDING and all(
        len(text.partition("e")[0].lstrip("-0.")) < _SHORT - 1
        and abs(float(text) - value) <= _SUBTRACTION_NOISE
        for text, value in zip(short, values, strict=True)
    ):
        texts = short
    return [Decimal(text) for text in texts]
