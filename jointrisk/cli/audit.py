"""jointrisk audit"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

import jointrisk
from jointrisk.cli.running import Status
from jointrisk.cli.table_options import AS_SAVED, TableOptions, table_options

_STATUS = {"pass": Status.SUCCESS, "fail": Status.CHECK_FAILED, "inconclusive": Status.NOT_ACCURATE}


@table_options("results", "draws")
def audit(
    model: Annotated[Path, Argument(metavar="MODEL", help="The fitted model, in TOML or JSON.")],
    patients: Annotated[
        Path, Argument(metavar="PATIENTS", help="The patient table: one row a visit.")
    ],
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
    rtol: Annotated[float, Option(help="The relative tolerance.")] = 1e-6,
    atol: Annotated[float, Option(help="The absolute tolerance, added to the relative.")] = 0.0,
    threshold: Annotated[
        list[float] | None,
        Option(metavar="RISK", help="Count the patients on its wrong side. May be repeated."),
    ] = None,
    margin: Annotated[
        float, Option(help="Simulated risks pass when absolute errors beyond this are ruled out.")
    ] = 0.01,
    se_factor: Annotated[
        float, Option(help="How many times too small the column se may be.")
    ] = 2.5,
    partial: Annotated[
        bool, Option("--partial", help="Accept that patients, events or horizons are left out.")
    ] = False,
    confirm: Annotated[
        int, Option(metavar="ROWS", help="How many of the worst rows the reference recomputes.")
    ] = 5,
    format_: Annotated[
        Literal["table", "json"], Option("--format", help="JSON keeps every row.")
    ] = "table",
    tables: TableOptions = AS_SAVED,
) -> None:
    """Check another implementation's risks and, if they are wrong, name the mistake."""
    found = jointrisk.audit(
        model,
        tables.of(patients),
        [tables.of(path, "results") for path in results],
        draws=tables.of(draws, "draws"),
        sample_size=sample_size,
        rtol=rtol,
        atol=atol,
        threshold=threshold or (),
        margin=margin,
        se_factor=se_factor,
        partial=partial,
        confirm=confirm,
    )
    from jointrisk.validation.audit import as_text

    print(found.to_json() if format_ == "json" else as_text(found))
    raise Exit(_STATUS[found.verdict])
