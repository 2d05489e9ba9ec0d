"""jointrisk explain"""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import jointrisk
from jointrisk.cli.arguments import ModelFile, PatientsFile
from jointrisk.cli.table_options import AS_SAVED, TableOptions, table_options
from jointrisk.cli.times import Horizons, Landmark, horizons_of, landmark_of
from jointrisk.files import opened_output


@table_options()
def explain(
    model: ModelFile,
    patients: PatientsFile,
    *,
    id_: Annotated[
        str | None, Option("--id", metavar="ID", help="The patient, if the table has several.")
    ] = None,
    landmark: Landmark,
    horizon: Horizons,
    rtol: Annotated[
        float | None,
        Option(help="The risk's relative tolerance.  [default: 1e-12, or 1e-3 above rank 4]"),
    ] = None,
    format_: Annotated[
        Literal["table", "json"], Option("--format", help="JSON keeps every curve and digit.")
    ] = "table",
    figure: Annotated[
        Path | None, Option(metavar="FILE", help="Draw it too: a .svg, .png or .pdf file.")
    ] = None,
    tables: TableOptions = AS_SAVED,
) -> None:
    """Show what one patient's prediction rests on, and where that is little."""
    with ExitStack() as outputs:
        if figure:
            from jointrisk.validation.plotting import format_of, rendered

            kind = format_of(figure)
            stream = outputs.enter_context(opened_output(figure, [model, patients]))
        found = jointrisk.explain(
            model,
            tables.of(patients),
            id=id_,
            landmark=landmark_of(landmark),
            horizon=horizons_of(horizon),
            rtol=rtol,
        )
        if figure:
            stream.buffer.write(rendered(found.figure(), kind))
    print(found.to_json() if format_ == "json" else found)
