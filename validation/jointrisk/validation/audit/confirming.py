"""The reference's values for the rows that decide a verdict, to the digits that it needs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import ceil, log10

import numpy as np

from jointrisk.reference import ReferenceEngine
from jointrisk.validation.audit.asking import UNKNOWN, Asked
from jointrisk.validation.audit.comparison import Comparison
from jointrisk.validation.audit.records import Criteria, Row, Value

WORK_LIMIT = 1e8
"""A twentieth of a prediction's: some seconds for one row."""
_WORK_LIMIT_OF_A_DRAW = 1e7
_MOST_UNDECIDED = 100
_DRAWS_FOR_A_ROW = 40
"""So many draws of one row use up one of the rows to be confirmed."""
_LEAST_DIGITS, _MOST_DIGITS = 3, 17


def confirmed(asked: Asked, criteria: Criteria, screened: Sequence[Row], count: int) -> list[Row]:
    """Confirm the worst rows and then, unless one of them fails, those that screening left open."""
    rows, found = list(screened), Comparison.of(criteria, screened)
    worst = np.lexsort((-found.truth, -found.severity))[: _affordable(asked, count)]
    undecided = np.setdiff1d(np.flatnonzero(found.undecided), worst)
    undecided = undecided[: _affordable(asked, _MOST_UNDECIDED)]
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


def _affordable(asked: Asked, rows: int) -> int:
    return min(rows, rows * _DRAWS_FOR_A_ROW // len(asked.draws)) if asked.draws else rows


def _errors_needed(found: Comparison) -> list[float]:
    """Small enough to keep each row on its side of the limit, and to leave the noise as it is."""
    room = np.where(found.undecided, found.allowed / 1e4, np.abs(found.allowed - found.distance))
    room = np.where((found.se > 0) & ~found.outside, np.minimum(room, found.se / 10), room)
    needs: list[float] = (room / 4).tolist()
    return needs


def _proved(asked: Asked, at: int, row: Row, need: float) -> Value:
    size = row.numeric.value + row.numeric.error
    digits = ceil(log10(size) - log10(max(need, 5e-324))) + 1 if size > 0 else 0
    digits = min(max(digits, _LEAST_DIGITS), _MOST_DIGITS)
    if not (draws := asked.draws):
        build = partial(ReferenceEngine, digits=digits, work_limit=WORK_LIMIT)
        return asked.risks(build, digits, [np.array([at])])[0][0]
    build = partial(ReferenceEngine, digits=digits + 1, work_limit=_WORK_LIMIT_OF_A_DRAW)
    # One draw shows whether all are within reach.
    first = replace(asked, model=draws.models[0], draws=None)
    (trial,), _ = first.risks(build, digits + 1, [np.array([at])])
    if trial.error > trial.value * 10.0**-digits * 2:
        return UNKNOWN
    return asked.risks(build, digits + 1, [np.array([at])])[0][0]
