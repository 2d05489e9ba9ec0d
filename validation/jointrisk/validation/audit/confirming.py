"""The reference's values for the rows that decide a verdict, to the digits that it needs."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil, log10

import numpy as np

from jointrisk.reference import ReferenceEngine
from jointrisk.validation.audit.asking import Asked
from jointrisk.validation.audit.comparison import Comparison
from jointrisk.validation.audit.records import Criteria, Row, Value

WORK_LIMIT = 1e8
"""A twentieth of a prediction's: some seconds for one row."""
_MOST_UNDECIDED = 100
_LEAST_DIGITS, _MOST_DIGITS = 3, 17


def confirmed(asked: Asked, criteria: Criteria, screened: Sequence[Row], count: int) -> list[Row]:
    """Confirm the worst rows and then, unless one of them fails, those that screening left open."""
    rows, found = list(screened), Comparison.of(criteria, screened)
    worst = np.lexsort((-found.truth, -found.severity))[:count]
    undecided = np.setdiff1d(np.flatnonzero(found.undecided), worst)[:_MOST_UNDECIDED]
    needs = _errors_needed(found)
    for batch in (worst, undecided):
        for at in batch.tolist():
            proved = _proved(asked, at, rows[at], needs[at])
            if proved.error > max(needs[at], rows[at].numeric.error):
                # The next row would spend as much, and hardly do better.
                break
            rows[at] = replace(rows[at], reference=proved)
        if Comparison.of(criteria, rows).discrepant:
            break
    return rows


def _errors_needed(found: Comparison) -> list[float]:
    """Small enough to keep each row on its side of the limit, and to leave the noise as it is."""
    room = np.where(found.undecided, found.allowed / 1e4, np.abs(found.allowed - found.distance))
    room = np.where((found.se > 0) & ~found.outside, np.minimum(room, found.se / 10), room)
    needs: list[float] = (room / 4).tolist()
    return needs


def _proved(asked: Asked, at: int, row: Row, need: float) -> Value:
    size = row.numeric.value + row.numeric.error
    digits = ceil(log10(size) - log10(max(need, 5e-324))) + 1 if size > 0 else 0
    engine = ReferenceEngine(asked.model, min(max(digits, _LEAST_DIGITS), _MOST_DIGITS), WORK_LIMIT)
    return asked.risks(engine, [np.array([at])])[0]
