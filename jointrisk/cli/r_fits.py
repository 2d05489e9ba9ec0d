"""jointrisk import, and jointrisk peer"""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

import jointrisk
from jointrisk.cli.running import say
from jointrisk.cli.table_options import AS_SAVED, TableOptions, table_options
from jointrisk.cli.times import Horizons, horizons_of, landmark_of
from jointrisk.errors import InputError, OptionError
from jointrisk.files import opened_output
from jointrisk.rfits.calling import SCRIPTS

if TYPE_CHECKING:
    import pandas as pd

    from jointrisk.model import Model

Fit = Annotated[
    Path,
    Argument(metavar="FIT", help="A fit of JM, JMbayes2 or stan_jm, from saveRDS() in R."),
]
SurvivalData = Annotated[
    Path | None,
    Option(metavar="RDS", help="For JM, which does not keep it: the survival model's data frame."),
]
Seed = Annotated[int, Option(help="For all that is drawn at random.")]


def _print_script(asked: bool) -> None:
    if asked:
        print(SCRIPTS / "jointrisk.R")
        raise Exit


@table_options()
def import_(
    fit: Fit,
    *,
    output: Annotated[
        Path, Option("--output", "-o", metavar="MODEL.json", help="Other files go beside it.")
    ],
    draws: Annotated[
        int, Option(help="How many parameter draws to write to MODEL.draws.csv; 0 for none.")
    ] = 1000,
    data: Annotated[
        Path | None,
        Option(metavar="FILE", help="Visits in the fit's variables, for MODEL.patients.csv."),
    ] = None,
    survival_data: SurvivalData = None,
    seed: Seed = 1,
    r_script: Annotated[
        bool,
        Option(
            "--r-script",
            callback=_print_script,
            is_eager=True,
            help="Show the path of the script to source() in R.",
        ),
    ] = False,
    tables: TableOptions = AS_SAVED,
) -> None:
    """Write the model file of a fit made in R, checked against the package's own hazards."""
    if output.suffix.lower() != ".json":
        raise OptionError("output", f"should end in .json, not be {output.name!r}")
    kinds = ["draws", "default-draws", *["patients"] * (data is not None)]
    paths = {kind: output.with_suffix(f".{kind}.csv") for kind in kinds}
    with _files(output, [fit, data, survival_data]) as write:
        found = jointrisk.import_fit(
            fit, draws=draws, data=tables.of(data), survival_data=survival_data, seed=seed
        )
        frames = found.draws, found.default_draws, found.patients
        written = write(found.model, dict(zip(paths.values(), frames, strict=False)))
    for note in found.notes:
        say(note)
    say(f"wrote {', '.join(map(str, written))}")


@table_options()
def peer(
    fit: Fit,
    *,
    landmark: Annotated[list[str], Option(metavar="TIME", help="When to predict from.")],
    horizon: Horizons,
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The folder for what audit takes.")
    ],
    data: Annotated[
        Path | None, Option(metavar="FILE", help="Visits in the fit's variables.")
    ] = None,
    patients: Annotated[
        int | None,
        Option(help="Without --data, how many of the fit's own to take.  [default: 20]"),
    ] = None,
    mode: Annotated[
        Literal["fixed", "defaults", "plug-in"],
        Option(help="Parameters fixed, drawn as by default, or JM's simulate = FALSE."),
    ] = "fixed",
    runs: Annotated[int, Option(help="Independent runs, which give the standard errors.")] = 10,
    samples: Annotated[
        int | None, Option(help="Draws of the random effects in a fixed run.  [default: 200]")
    ] = None,
    survival_data: SurvivalData = None,
    id_column: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="For JM without --data: the ids' column in --survival-data.  [default: id]",
        ),
    ] = None,
    seed: Seed = 1,
    tables: TableOptions = AS_SAVED,
) -> None:
    """Import a fit made in R and run its package's own predictions, ready for audit."""
    horizons, start = horizons_of(horizon), landmark_of(landmark)
    if isinstance(start, str):
        raise OptionError("landmark", f"should be one time for all the patients, not {start!r:.60}")
    with _folder(output), _files(output / "model.json", [fit, data, survival_data]) as write:
        found = jointrisk.package_predictions(
            fit,
            tables.of(data),
            landmark=start,
            horizon=horizons,
            mode=mode,
            runs=runs,
            samples=samples,
            patients=patients,
            survival_data=survival_data,
            id_column=id_column,
            seed=seed,
        )
        frames = {"patients": found.patients, "results": found.results, "draws": found.draws}
        written = write(found.model, {output / f"{name}.csv": f for name, f in frames.items()})
    for note in found.notes:
        say(note)
    if "se_of_mean" in found.results:
        largest = found.results["se_of_mean"].max()
        say(f"the mean of the {runs} runs has a standard error of up to {largest:.2g}")
    # A name that starts with a hyphen would be read as an option.
    names = [f"./{path}" if str(path).startswith("-") else str(path) for path in written]
    arguments = [*names[:3], *(f"--draws={name}" for name in names[3:])]
    say(f"now run: jointrisk audit {shlex.join(arguments)}")


Tables = Mapping[Path, "pd.DataFrame | None"]


@contextmanager
def _files(
    path: Path, inputs: Sequence[Path | None]
) -> Iterator[Callable[["Model", Tables], list[Path]]]:
    """Yield what writes a model and its tables. They appear together, or none does."""
    with ExitStack() as stack:
        stream = stack.enter_context(opened_output(path, inputs))

        def write(model: "Model", tables: Tables) -> list[Path]:
            from jointrisk.rfits.importing import model_json
            from jointrisk.rfits.patients import write_patient_table
            from jointrisk.tables.writing import write_csv

            stream.write(model_json(model))
            for other, frame in tables.items():
                if frame is not None:
                    writer = write_patient_table if "time" in frame else write_csv
                    writer(frame, stack.enter_context(opened_output(other, inputs)))
                elif other.exists():
                    raise InputError(f"{other}: would not belong to the new model; remove it first")
            return [path, *(other for other, frame in tables.items() if frame is not None)]

        yield write


@contextmanager
def _folder(path: Path) -> Iterator[None]:
    is_new = not path.exists()
    path.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        if is_new and not any(path.iterdir()):
            path.rmdir()
