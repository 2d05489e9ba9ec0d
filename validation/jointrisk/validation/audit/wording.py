"""Phrases that the audit's sentences share."""

from collections.abc import Sequence

from jointrisk.tables.cells import spelt
from jointrisk.validation.audit.records import Fault, Row


def located(row: Row | Fault, *, with_event: bool = True) -> str:
    where = f", event {row.event!r}" if with_event and row.event else ""
    where += "" if row.landmark is None else f", landmark {spelt(row.landmark)}"
    where += "" if row.horizon is None else f", horizon {spelt(row.horizon)}"
    return f"patient {row.id!r}{where}{f' ({row.place})' if row.place else ''}"


def has_several_events(rows: Sequence[Row]) -> bool:
    return len({row.event for row in rows}) > 1
