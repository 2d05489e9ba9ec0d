"""How far the recorded answers are from the right ones, summarised for tables and plots."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal, localcontext
from statistics import median

import numpy as np

from jointrisk.validation.audit.comparison import Comparison
from jointrisk.validation.audit.records import Audit, Row
from jointrisk.validation.audit.summary import correct_digits
from jointrisk.validation.report.checks import WIDE, judge_answer
from jointrisk.validation.report.record import NOT_REACHED, REFUSED, Run
from jointrisk.validation.vectors.flags import DIFFICULTIES
from jointrisk.validation.vectors.questions import EVERY_LAYER

MOST_ROWS, MOST_HORIZONS = 60, 12


@dataclass(frozen=True)
class Measured:
    """One engine's answer to one vector. Errors are shares of the vector's scale."""

    id: str
    layer: str
    difficulty: str
    error: float
    """As far as the published answer's own bound lets it be seen; infinite without a number."""
    stated: float
    reached: bool
    failed: bool

    @property
    def grade(self) -> int:
        return DIFFICULTIES.index(self.difficulty)


@dataclass(frozen=True)
class Cell:
    """The vectors of one layer and difficulty, through one engine."""

    count: int
    failed: int
    median: float
    largest: float


@dataclass(frozen=True)
class AuditedRow:
    row: Row
    digits: float
    allowed: float
    standing: str


def measured(run: Run, source: str) -> Iterator[Measured]:
    for vector in run.evidence.vectors:
        for answer in (each for each in vector.answers if each.source == source):
            errors = [0.0, 0.0]
            if vector.expected != REFUSED:
                with localcontext(WIDE):
                    gap = abs(Decimal(answer.value) - Decimal(vector.expected))
                    sizes = gap - min(gap, Decimal(vector.bound)), Decimal(answer.error)
                    shares = (size / (Decimal(vector.scale) or 1) for size in sizes)
                    errors = [float(each) if each.is_finite() else np.inf for each in shares]
            failed = judge_answer(vector, answer, run.criteria.installation)[0] == "fail"
            place = vector.id, vector.layer, vector.difficulty
            yield Measured(*place, errors[0], errors[1], answer.status != NOT_REACHED, failed)


def cells(answers: Sequence[Measured]) -> dict[tuple[str, str], Cell]:
    alike = defaultdict(list)
    for each in sorted(answers, key=lambda m: (EVERY_LAYER.index(m.layer), m.grade)):
        alike[each.layer, each.difficulty].append(each)
    return {
        key: Cell(
            len(own),
            sum(each.failed for each in own),
            median(each.error for each in own),
            max(each.error for each in own),
        )
        for key, own in alike.items()
    }


def audited_rows(audit: Audit, found: Comparison) -> list[AuditedRow]:
    """Return all rows in their order or, of more than `MOST_ROWS`, the worst, worst first."""
    standing = np.select([found.outside, found.undecided], ["fail", "inconclusive"], "pass")
    worst = np.argsort(-found.severity, kind="stable")[:MOST_ROWS]
    return [
        AuditedRow(audit.rows[at], correct_digits(audit.rows[at]), found.allowed[at], standing[at])
        for at in (worst if len(audit.rows) > MOST_ROWS else np.sort(worst))
    ]


def by_horizon(audit: Audit, found: Comparison) -> dict[float, tuple[int, int, float, float]]:
    """Return the rows, those beyond their allowance, and the mean and the largest difference."""
    horizons = np.array([row.horizon for row in audit.rows])
    off = np.array([row.risk - row.expected.value for row in audit.rows])
    distinct = np.unique(horizons).tolist()
    masks = {each: horizons == each for each in distinct if len(distinct) <= MOST_HORIZONS}
    return {
        horizon: (own.sum(), found.outside[own].sum(), off[own].mean(), max(off[own], key=abs))
        for horizon, own in masks.items()
    }
