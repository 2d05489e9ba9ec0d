"""jointrisk predict"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import jointrisk
from jointrisk.cli.arguments import PATIENTS, ModelFile, OutputFile
from jointrisk.cli.printing import Format, check_format, format_of, print_results
from jointrisk.cli.table_options import AS_SAVED, TableOptions, table_options
from jointrisk.cli.times import Horizons, Landmark, horizons_of, landmark_of
from jointrisk.files import opened_output


@table_options("effects", "draws")
def predict(
    model: ModelFile,
    patients: Annotated[Path | None, PATIENTS] = None,
    *,
    landmark: Landmark,
    horizon: Horizons,
    effects: Annotated[
        Path | None,
        Option(metavar="FILE", help="Points or draws of the random effects, in place of visits."),
    ] = None,
    weights_given: Annotated[
        Literal["history", "survival"] | None,
        Option(help="Whether the effects' weights already allow for survival to the landmark."),
    ] = None,
    draws: Annotated[
        Path | None,
        Option(metavar="FILE", help="Draws of the parameters: give the mean risk and an interval."),
    ] = None,
    level: Annotated[
        float | None, Option(help="The level of the interval over the draws.  [default: 0.95]")
    ] = None,
    engine: Annotated[
        Literal["numeric", "reference"], Option(help="Float64, or arbitrary precision.")
    ] = "numeric",
    rtol: Annotated[
        float | None, Option(help="The numeric engine's relative tolerance.  [default: 1e-12]")
    ] = None,
    digits: Annotated[
        int | None, Option(help="The reference's significant digits.  [default: 30]")
    ] = None,
    jobs: Annotated[
        int, Option(metavar="N", help="How many processes share the work. No digit changes.")
    ] = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Compute on the Dask cluster at this address.")
    ] = None,
    format_: Annotated[
        Format | None,
        Option("--format", help="[default: table, or as the name of the output file ends]"),
    ] = None,
    output: OutputFile = None,
    tables: TableOptions = AS_SAVED,
) -> None:
    """Predict each patient's risk within each horizon, given survival to the landmark."""
    with opened_output(output, [model, patients, effects, draws]) as stream:
        check_format(format_ := format_ or format_of(output), stream)
        results = jointrisk.predict(
            model,
            tables.of(patients),
            landmark=landmark_of(landmark),
            horizon=horizons_of(horizon),
            effects=tables.of(effects, "effects"),
            weights_given=weights_given,
            draws=tables.of(draws, "draws"),
            level=level,
            engine=engine,
            rtol=rtol,
            digits=digits,
            jobs=jobs,
            scheduler=scheduler,
        )
        print_results(results, format_, stream)
