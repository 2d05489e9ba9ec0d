"""Large predictions: in parts, on several cores or a cluster, with a progress bar."""

from jointrisk.running.parts import Build, draws_in_parts, risks_in_parts, rows_at_a_time
from jointrisk.running.workers import IN_PROCESS, Workers, checked_workers

__all__ = [
    "IN_PROCESS",
    "Build",
    "Workers",
    "checked_workers",
    "draws_in_parts",
    "risks_in_parts",
    "rows_at_a_time",
]
