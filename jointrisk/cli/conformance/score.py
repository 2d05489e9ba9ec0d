"""jointrisk score"""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument

from jointrisk.cli.conformance import options
from jointrisk.cli.conformance.reporting import report_on


def score(
    answers: Annotated[
        Path, Argument(metavar="ANSWERS", help="CSV with the columns id and answer, or JSON.")
    ],
    rtol: options.Rtol = 1e-6,
    atol: options.Atol = 0.0,
    unsupported: options.Unsupported = None,
    allow_unsupported: options.AllowUnsupported = False,
    known_failures: options.KnownFailures = None,
    vectors_version: options.VectorsVersion = None,
    format_: options.Format = "table",
    junit: options.JUnit = None,
) -> None:
    """Score answers to the vectors, and name the first wrong layer."""
    from jointrisk.testing import score_answers

    run = partial(
        score_answers,
        answers,
        rtol=rtol,
        atol=atol,
        unsupported=options.features_in(unsupported),
        allow_unsupported=allow_unsupported,
        known_failures=options.ids_in(known_failures),
        vectors_version=vectors_version,
    )
    report_on(run, format_, junit)
