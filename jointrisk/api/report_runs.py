"""The run that a report records, from inputs listed by their role."""

import os
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jointrisk.api.auditing import audit, result_tables
from jointrisk.errors import InputError
from jointrisk.model import load_model
from jointrisk.tables import TableFile
from jointrisk.tables.source import as_table_file

if TYPE_CHECKING:
    from jointrisk.validation.report.protocol import Protocol
    from jointrisk.validation.report.record import Input, Role, Run

File = str | os.PathLike[str]
Sources = list[tuple["Role", Any]]

AUDITED: tuple["Role", ...] = ("model", "patients", "results", "draws")


def recorded_run(
    sources: Sources,
    texts: Sequence["Input"],
    criteria: "Protocol",
    intended_use: str | None,
    folder: Path,
    only: str = "*",
) -> "Run":
    """The audit comes first, so that bad input fails quickly."""
    from jointrisk.validation.report.gathering import gather
    from jointrisk.validation.report.provenance import described, environment
    from jointrisk.validation.report.record import Run
    from jointrisk.validation.report.requirements import requirements
    from jointrisk.validation.vectors.questions import spelt_out

    date, start = datetime.now(UTC).isoformat(timespec="seconds"), time.process_time()
    inputs = [described(role, source, folder) for role, source in sources]
    found = model = None
    if sources:
        named: dict[str, Any] = dict(sources)
        named["results"] = [source for role, source in sources if role == "results"]
        found = audit(**named, **criteria.audit.model_dump())
        model = spelt_out(load_model(named["model"]))
        for before, (role, source) in zip(inputs, sources, strict=True):
            if described(role, source, folder) != before:
                raise InputError(f"{before.name}: changed during the audit; run it again")
    evidence = gather(criteria.installation, only)
    return Run(
        date=date,
        cpu_seconds=round(time.process_time() - start, 1),
        environment=environment(),
        inputs=(*inputs, *texts),
        intended_use=intended_use,
        criteria=criteria,
        model=model,
        requirements=requirements(audit=bool(found)),
        evidence=evidence,
        audit=found,
    )


def listed(given: Mapping[Any, Any]) -> Sources:
    """Return each input with its role. Results may be several."""
    found: Sources = []
    for role, value in given.items():
        if value is not None:
            for each in result_tables(value) if role == "results" else [value]:
                found.append((role, as_table_file(each, role) if role in AUDITED[1:] else each))
    return found


def files_of(sources: Sources) -> list[Path]:
    bare = (each.source if isinstance(each, TableFile) else each for _, each in sources)
    return [Path(each) for each in bare if isinstance(each, str | os.PathLike)]
