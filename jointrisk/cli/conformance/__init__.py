"""The commands that test another implementation against the vectors."""

from typer import Typer

from jointrisk.cli.conformance.live import live
from jointrisk.cli.conformance.score import score
from jointrisk.cli.conformance.vectors import vectors


def add_conformance_commands(app: Typer) -> None:
    for command in (vectors, score, live):
        app.command()(command)
