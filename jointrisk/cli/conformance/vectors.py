"""jointrisk vectors"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from jointrisk.cli.running import say
from jointrisk.text import printable

Folder = Annotated[Path, Argument(metavar="FOLDER", help="Where to write them.")]


def vectors(folder: Folder = Path("jointrisk-vectors")) -> None:
    """Write the test vectors as JSON and CSV.

    `jointrisk score` scores your answers to them. Nothing is overwritten.
    """
    from jointrisk.validation.vectors.export import exported_files
    from jointrisk.validation.vectors.folders import holds, write_folder
    from jointrisk.validation.vectors.records import shipped

    files = exported_files()
    if not holds(folder, files):
        write_folder(folder, files)
    count, version = len(shipped().vectors), shipped().version
    print(printable(f"{folder} holds {count} vectors, version {version}: {', '.join(files)}"))
    say("answer them in a CSV file with the columns id and answer, then: jointrisk score FILE")
