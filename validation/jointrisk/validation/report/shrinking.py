"""The fewest rows of an audit that still give one of its findings, as a table of results."""

import csv
import io
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import groupby
from math import log10, sqrt

import numpy as np

from jointrisk.tables.cells import spelt
from jointrisk.text import guard_formula
from jointrisk.validation.audit.comparison import Comparison
from jointrisk.validation.audit.judging import judge
from jointrisk.validation.audit.records import Audit, Finding, Row
from jointrisk.validation.audit.spread import could_be_counts

MOST_ROWS = 40


def fewest_rows(audit: Audit, finding: Finding) -> list[Row]:
    """Return none if it takes more than `MOST_ROWS`. No single row can be left out of the rest."""

    def as_counts(rows: Sequence[Row]) -> bool:
        size, found = audit.criteria.sample_size, Comparison.of(audit.criteria, rows)
        return bool(size and could_be_counts(found.risk, found.rounding, size))

    counts = as_counts(audit.rows)

    def shows(rows: Sequence[Row]) -> bool:
        # A few rows can look like counts by chance, and would then be allowed more noise.
        if as_counts(rows) != counts:
            return False
        found = judge(audit.criteria, rows, ())[1]
        return (finding.name, finding.verdict) in {(each.name, each.verdict) for each in found}

    with np.errstate(all="ignore"):
        severity = Comparison.of(audit.criteria, audit.rows).severity
    worst = [audit.rows[int(severity.argmax())]]
    if shows(worst):
        return worst
    rows = _halved(audit.rows, shows)
    if len(rows) > MOST_ROWS:
        return []
    for row in rows[::-1]:
        if shows(fewer := [each for each in rows if each is not row]):
            rows = fewer
    return rows


def _halved(rows: Sequence[Row], shows: Callable[[Sequence[Row]], bool]) -> list[Row]:
    """A patient's rows at one landmark stay together, since some findings compare them."""
    cases = [list(own) for _, own in groupby(rows, lambda row: (row.id, row.landmark))]
    while len(cases) > 1:
        halves = cases[: len(cases) // 2], cases[len(cases) // 2 :]
        showing = (half for half in halves if shows([row for case in half for row in case]))
        if not (half := next(showing, None)):
            break
        cases = half
    return [row for case in cases for row in case]


def as_results(rows: Sequence[Row], *, with_se: bool) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(["id", "event", "landmark", "horizon", "risk", *["se"] * with_se])
    for row in rows:
        place = *map(guard_formula, (row.id, row.event)), spelt(row.landmark), spelt(row.horizon)
        # An audit adds the noise of the parameters' draws itself.
        own_se = sqrt(max(row.se**2 - row.se_of_draws**2, 0))
        writer.writerow([*place, _as_printed(row), *[repr(own_se)] * with_se])
    return stream.getvalue()


def _as_printed(row: Row) -> str:
    """Keep the zeros that say how many digits the risk had."""
    places = round(-log10(2 * row.rounding)) if row.rounding else 17
    risk = Decimal(repr(row.risk))
    return f"{risk:.{max(places, -int(risk.as_tuple().exponent))}f}"
