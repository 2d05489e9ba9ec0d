import json
from pathlib import Path
from typing import NamedTuple

import pytest

from jointrisk.cli import app
from jointrisk.cli.running import run
from tests.shell.support import BASE, VISITS, points


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working directory with model.json, patients.csv and effects.csv."""
    monkeypatch.chdir(tmp_path)
    Path("model.json").write_text(json.dumps(BASE))
    Path("patients.csv").write_text(VISITS)
    points().to_csv("effects.csv", index=False)
    return tmp_path


@pytest.fixture
def command(folder, capsys):
    def run_command(line):
        return Outcome(run(app, line.split()), *capsys.readouterr())

    return run_command
