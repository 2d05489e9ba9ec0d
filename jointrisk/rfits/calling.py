"""One call of R: a fit and a request go in, and JSON comes out."""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jointrisk.errors import InputError

SCRIPTS = Path(__file__).with_name("r")

FilePath = str | os.PathLike[str]


def call_r(fit: FilePath, request: Mapping[str, object]) -> Any:
    """Return R's answer to the request, whose settings `r/main.R` reads as text."""
    rscript = shutil.which("Rscript")
    if rscript is None:
        raise InputError(
            f"{fit}: reading a fit needs R, and Rscript is not on the PATH; install R "
            "(https://www.r-project.org) and the package that made the fit"
        )
    with TemporaryDirectory(prefix="jointrisk-") as folder:
        answer = Path(folder, "answer.json")
        settings = {**request, "fit": existing(fit), "scripts": SCRIPTS, "answer": answer}
        variables = {f"JOINTRISK_{name.upper()}": str(value) for name, value in settings.items()}
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("JOINTRISK_")}
        ended = subprocess.run(
            [rscript, SCRIPTS / "main.R"],
            env=inherited | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        if not answer.exists():
            said = " ".join(ended.stderr.decode(errors="replace").split())[-300:]
            raise InputError(f"{fit}: R ended with status {ended.returncode}: {said}")
        found = json.loads(answer.read_bytes())
    if "refusal" in found:
        raise InputError(f"{fit}: {' '.join(found['refusal'].split())}")
    return found


def existing(path: FilePath) -> Path:
    """Return the whole path, which R cannot take for a URL or for `~`."""
    try:
        Path(path).open("rb").close()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    return Path(path).absolute()
