"""The command line. A command imports what it computes with only when it runs."""

from typing import Annotated

import typer

from jointrisk.cli.audit import audit
from jointrisk.cli.conformance import add_conformance_commands
from jointrisk.cli.derive import derive
from jointrisk.cli.example import example
from jointrisk.cli.explain import explain
from jointrisk.cli.predict import predict
from jointrisk.cli.r_fits import import_, peer
from jointrisk.cli.recheck import recheck
from jointrisk.cli.running import run
from jointrisk.cli.schema import schema
from jointrisk.cli.validate import validate

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
app.command()(predict)
app.command()(explain)
app.command()(derive)
app.command("import")(import_)
app.command()(peer)
app.command()(audit)
add_conformance_commands(app)
app.command()(validate)
app.command()(recheck)
app.command()(example)
app.command()(schema)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"jointrisk {version('jointrisk')}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Dynamic predictions from fitted joint models, with a stated numerical error.

    Exit status: 0 success, 1 a check failed, 2 bad input or usage, 3 inconclusive or accuracy not
    reached.
    """


def main() -> None:
    raise SystemExit(run(app))
