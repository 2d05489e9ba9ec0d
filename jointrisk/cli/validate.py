"""jointrisk validate"""

from typing import Annotated, Literal

from typer import Exit, Option

import jointrisk
from jointrisk.cli.running import Status

_STATUS = {"pass": Status.SUCCESS, "fail": Status.CHECK_FAILED, "undecided": Status.NOT_ACCURATE}


def validate(
    format_: Annotated[
        Literal["table", "json"], Option("--format", help="JSON keeps every digit and every twin.")
    ] = "table",
) -> None:
    """Check this installation: symbolic proofs, and worked examples through both engines."""
    from jointrisk.validation.layout import as_json, as_table

    validation = jointrisk.validate()
    print(as_json(validation) if format_ == "json" else as_table(validation))
    raise Exit(_STATUS[validation.verdict])
