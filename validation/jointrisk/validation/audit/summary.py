"""What the differences amount to: correct digits, the worst rows, and changed decisions."""

from collections.abc import Sequence
from math import log10
from statistics import median

import numpy as np

from jointrisk.validation.audit.comparison import Comparison
from jointrisk.validation.audit.records import Accuracy, Crossing, Row

_WORST_ROWS = 5
_ALL_DIGITS = 16.0


def correct_digits(row: Row) -> float:
    """Claim no more digits than the expected value has."""
    off = max(abs(row.risk - row.expected.value), row.expected.error)
    if not off:
        return _ALL_DIGITS
    return log10(row.expected.value / off) if off < row.expected.value else 0.0


def accuracy_of(rows: Sequence[Row]) -> Accuracy | None:
    """Leave out the rows of which the engines know less than the difference shows."""
    known = [r for r in rows if r.expected.error <= max(1e-3 * r.expected.value, 1e-300)]
    if not known:
        return None
    digits = [min(correct_digits(row), _ALL_DIGITS) for row in known]
    largest = max(abs(row.risk - row.expected.value) for row in known)
    return Accuracy(min(digits), median(digits), largest)


def worst_rows(found: Comparison, rows: Sequence[Row]) -> tuple[Row, ...]:
    return tuple(rows[at] for at in np.argsort(-found.severity, kind="stable")[:_WORST_ROWS])


def crossing(rows: Sequence[Row], threshold: float) -> Crossing:
    """Count only the rows whose right risk is known to lie on the other side."""
    above = (r.id for r in rows if r.expected.value + r.expected.error < threshold <= r.risk)
    below = (r.id for r in rows if r.risk < threshold <= r.expected.value - r.expected.error)
    sides = tuple(dict.fromkeys(above)), tuple(dict.fromkeys(below))
    return Crossing(threshold, len({*sides[0], *sides[1]}), *sides)
