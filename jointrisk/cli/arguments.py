"""The arguments that name files, and that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

PATIENTS = Argument(metavar="PATIENTS", help="The patient table: one row a visit.")

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="The fitted model, in TOML or JSON.")]
PatientsFile = Annotated[Path, PATIENTS]
OutputFile = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write here instead of to standard output."),
]
