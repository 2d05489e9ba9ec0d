"""Phrases that the audit's sentences share."""

from jointrisk.tables.table import spelt
from jointrisk.validation.audit.records import Fault, Row


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def located(row: Row | Fault) -> str:
    times = "" if row.landmark is None else f", landmark {spelt(row.landmark)}"
    times += "" if row.horizon is None else f", horizon {spelt(row.horizon)}"
    return f"patient {row.id!r}{times}{f' ({row.place})' if row.place else ''}"
