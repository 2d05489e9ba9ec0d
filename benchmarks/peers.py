"""JM and JMbayes2, where they are installed: their fits, and the time and error of their risks."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd

import jointrisk
from benchmarks.sections import UnavailableError
from benchmarks.timing import ONE_THREAD

Mode = Literal["fixed", "defaults", "plug-in"]

KEPT_DRAWS = 180
"""With the 20 that a fixed run leaves out, the package makes its default 200."""


class Timing(NamedTuple):
    who: str
    seconds: float
    """Of CPU, for one patient."""
    error: str


@cache
def installed_version(package: str) -> str:
    if rscript := shutil.which("Rscript"):
        asked = [rscript, "-e", f'cat(packageDescription("{package}")$Version)']
        ended = subprocess.run(asked, capture_output=True, text=True, check=False)
        if not ended.returncode:
            return ended.stdout
    raise UnavailableError(f"{package} is not installed")


def package_of(case: str) -> str:
    return "JMbayes2" if case.startswith("jmbayes2") else "JM"


def fitted(case: str, cache_folder: Path) -> Path:
    """Return the saved fit of a model like this case's, which is made when first needed."""
    path = cache_folder / f"{case}-{installed_version(package_of(case))}.rds"
    if not path.exists():
        print(f"fitting {case} in R, once, for {cache_folder}", file=sys.stderr)
        cache_folder.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}.part")
        script = Path(__file__).with_name("fits.R")
        subprocess.run(["Rscript", script, case, draft], stdout=sys.stderr, check=True)
        draft.replace(path)
    return path


def peer_timing(
    case: str, mode: Mode, patients: Path, landmark: float, horizons: list[float], folder: Path
) -> Timing:
    """Its error is the worst in one run, against our answer for the very parameters it had."""
    os.environ.update(ONE_THREAD)
    package = package_of(case)
    theirs = jointrisk.package_predictions(
        fitted(case, folder),
        patients,
        landmark=landmark,
        horizon=horizons,
        mode=mode,
        runs=2,
        samples=KEPT_DRAWS if mode == "fixed" else None,
        survival_data=fitted("jm_survival_data", folder) if package == "JM" else None,
    )
    ours = jointrisk.predict(
        theirs.model,
        theirs.patients,
        landmark=landmark,
        horizon=horizons,
        draws=theirs.draws,
        rtol=1e-6,
    )
    runs = len(theirs.results) // len(ours)
    both = pd.merge(theirs.results[: len(ours)], ours, on=["id", "horizon"], validate="1:1")
    return Timing(
        f"{package} {installed_version(package)}" + f", {mode}" * (mode != "fixed"),
        theirs.cpu_seconds / runs / ours["id"].nunique(),
        f"{(both['risk_x'] - both['risk_y']).abs().max():.2g}",
    )
