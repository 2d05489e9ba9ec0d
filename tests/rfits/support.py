import json
import shutil
import subprocess
from functools import cache

import pytest

from jointrisk.rfits.description import Description
from jointrisk.rfits.importing import Translation
from tests.shell.support import ROOT

FROZEN = ROOT / "tests" / "cases" / "imports"
_ASKED = {"mode": "fixed", "landmark": 5, "horizons": "1,2", "runs": 10, "samples": 200}
PREDICTED = {
    "pbc_jm_weibull": {**_ASKED, "patients": 3},
    "jmbayes2_competing": {**_ASKED, "patients": 2},
}

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")


def frozen(name):
    return json.loads((FROZEN / f"{name}.json").read_text())


def imported_from(description):
    return Translation(Description.model_validate(description), "fit.rds").imported()


@cache
def imported(name):
    return imported_from(frozen(name))


def run_r(*arguments):
    ended = subprocess.run(["Rscript", *map(str, arguments)], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


@cache
def has_package(package):
    code = "cat(nzchar(system.file(package = commandArgs(TRUE))))"
    return bool(shutil.which("Rscript")) and run_r("-e", code, package) == "TRUE"


def require(package):
    if not has_package(package):
        pytest.skip(f"needs the R package {package}")
