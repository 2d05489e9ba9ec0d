"""jointrisk live"""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jointrisk.cli.conformance import options
from jointrisk.cli.conformance.reporting import report_on
from jointrisk.cli.running import say
from jointrisk.errors import InputError


def live(
    command: Annotated[
        list[str] | None,
        Argument(metavar="[-- COMMAND...]", help="A program that speaks JSON lines."),
    ] = None,
    function: Annotated[
        str | None,
        Option(metavar="FILE.py:NAME", help="A Python function instead, or MODULE:NAME."),
    ] = None,
    timeout: Annotated[float, Option(metavar="SECONDS", help="For each question.")] = 10.0,
    search: Annotated[int, Option(metavar="CASES", help="How many to generate; 0 for none.")] = 100,
    seed: Annotated[int, Option(help="Of the search.")] = 0,
    save_to: Annotated[
        Path, Option(metavar="FOLDER", help="For the case that the search finds.")
    ] = Path("jointrisk-case"),
    rtol: options.Rtol = 1e-6,
    atol: options.Atol = 0.0,
    unsupported: options.Unsupported = None,
    allow_unsupported: options.AllowUnsupported = False,
    known_failures: options.KnownFailures = None,
    vectors_version: options.VectorsVersion = None,
    format_: options.Format = "table",
    junit: options.JUnit = None,
) -> None:
    """Test a running implementation: vectors, invariances, a search."""
    if bool(command) == bool(function):
        raise InputError(
            "give one implementation: `jointrisk live -- COMMAND...` or "
            "`jointrisk live --function FILE.py:NAME`"
        )
    from jointrisk.testing import check_live

    run = partial(
        check_live,
        function or command or (),
        timeout=timeout,
        search=search,
        seed=seed,
        save_to=save_to,
        progress=say if sys.stderr.isatty() else lambda _: None,
        rtol=rtol,
        atol=atol,
        unsupported=options.features_in(unsupported),
        allow_unsupported=allow_unsupported,
        known_failures=options.ids_in(known_failures),
        vectors_version=vectors_version,
    )
    report_on(run, format_, junit)
