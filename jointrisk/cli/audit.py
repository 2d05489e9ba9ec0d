"""jointrisk audit"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import jointrisk
from jointrisk.cli.arguments import ModelFile, PatientsFile
from jointrisk.cli.reports import (
    IntendedUseFile,
    ProtocolFile,
    ReportFile,
    ending,
    filed,
    refuse_without_report,
)
from jointrisk.cli.running import say
from jointrisk.cli.table_options import AS_SAVED, TableOptions, table_options

if TYPE_CHECKING:
    from jointrisk.validation.audit import Audit


@table_options("results", "draws")
def audit(
    model: ModelFile,
    patients: PatientsFile,
    results: Annotated[
        list[Path],
        Argument(
            metavar="RESULTS...",
            help="The risks to check: id, landmark, horizon, risk and, if simulated, se or run. "
            "A model with several events needs event too. Several files are several runs.",
        ),
    ],
    *,
    draws: Annotated[
        Path | None,
        Option(metavar="FILE", help="The parameters' draws; the right risk is the mean over them."),
    ] = None,
    sample_size: Annotated[
        int | None,
        Option(
            metavar="N",
            help="How many simulated risks each result averages, if it has no se; 0 if exact.",
        ),
    ] = None,
    rtol: Annotated[float | None, Option(help="The relative tolerance.  [default: 1e-6]")] = None,
    atol: Annotated[
        float | None,
        Option(help="The absolute tolerance, added to the relative.  [default: 0]"),
    ] = None,
    threshold: Annotated[
        list[float] | None,
        Option(metavar="RISK", help="Count the patients on its wrong side. May be repeated."),
    ] = None,
    margin: Annotated[
        float | None,
        Option(
            help="Simulated risks pass when absolute errors beyond this are ruled out.  "
            "[default: 0.01]",
        ),
    ] = None,
    se_factor: Annotated[
        float | None,
        Option(help="How many times too small the column se may be.  [default: 2.5]"),
    ] = None,
    partial: Annotated[
        bool, Option("--partial", help="Accept that patients, events or horizons are left out.")
    ] = False,
    confirm: Annotated[
        int | None,
        Option(
            metavar="ROWS",
            help="How many of the worst rows the reference recomputes.  [default: 5]",
        ),
    ] = None,
    format_: Annotated[
        Literal["table", "json"], Option("--format", help="JSON keeps every row.")
    ] = "table",
    report: ReportFile = None,
    protocol: ProtocolFile = None,
    intended_use: IntendedUseFile = None,
    tables: TableOptions = AS_SAVED,
) -> None:
    """Check another implementation's risks and, if they are wrong, name the mistake."""
    inputs = model, tables.of(patients), [tables.of(path, "results") for path in results]
    options = {
        "rtol": rtol,
        "atol": atol,
        "threshold": threshold or None,
        "margin": margin,
        "se_factor": se_factor,
        "partial": partial or None,
        "confirm": confirm,
        "sample_size": sample_size,
        "draws": tables.of(draws, "draws"),
    }
    # Only what was typed can conflict with a protocol.
    typed: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if not report:
        refuse_without_report(protocol=protocol, intended_use=intended_use)
        found = jointrisk.audit(*inputs, **typed)
        _show(found, format_)
        raise ending(found.verdict)
    record = jointrisk.audit_report(
        *inputs, report, protocol=protocol, intended_use=intended_use, **typed
    )
    if record.verdicts.installation == "fail":
        say("this installation failed its own checks, so the audit cannot be relied on")
    if record.run.audit:
        _show(record.run.audit, format_)
    raise filed(report, record)


def _show(found: "Audit", format_: str) -> None:
    from jointrisk.validation.audit import as_text

    print(found.to_json() if format_ == "json" else as_text(found))
