"""jointrisk example"""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from jointrisk.cli.predict import predict
from jointrisk.cli.running import say
from jointrisk.errors import InputError
from jointrisk.example import CREDIT, FILES, MODEL, PATIENTS
from jointrisk.files import opened_output

LANDMARK, HORIZONS = "5", "1,2,5"


def example(
    copy_to: Annotated[
        Path | None, Option(metavar="DIR", help="Write the example's files here instead.")
    ] = None,
) -> None:
    """Predict for a few patients of the Mayo Clinic PBC trial."""
    if copy_to is None:
        say(CREDIT)
        predict(MODEL, PATIENTS, landmark=[LANDMARK], horizon=[HORIZONS])
        return
    copies = {file: copy_to / file.name for file in FILES}
    for copy in copies.values():
        if copy.exists() or copy.is_symlink():
            raise InputError(f"{copy}: exists already; choose another folder")
    copy_to.mkdir(parents=True, exist_ok=True)
    for file, copy in copies.items():
        with opened_output(copy) as stream:
            stream.write(file.read_text(encoding="utf-8"))
    inputs = shlex.join([str(copies[MODEL]), str(copies[PATIENTS])])
    say(f"now try: jointrisk predict {inputs} --landmark {LANDMARK} --horizon {HORIZONS}")
