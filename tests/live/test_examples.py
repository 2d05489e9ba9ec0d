"""The examples work as the manual says."""

import json
import shlex
import shutil
import subprocess
from runpy import run_path

import pytest

from jointrisk.testing import questions
from tests.live.support import PATIENT
from tests.shell.support import ROOT
from tests.shell.test_manual import blocks, run_block

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")


@pytest.fixture(autouse=True)
def _examples(folder):
    for language in ("python", "r"):
        shutil.copytree(ROOT / "examples" / language, folder, dirs_exist_ok=True)


def passed_groups(outcome):
    assert outcome.status == 0, outcome
    groups = json.loads(outcome.out)["groups"]
    return {name for name, counts in groups.items() if counts["passed"]}


@pytest.mark.parametrize("position", [0, pytest.param(1, marks=needs_r)])
def test_live(command, position):
    shown = "".join(blocks("live-testing.md", "sh")).splitlines()[position]
    quick = f"live --search 10 --timeout {PATIENT} --format json"
    passed = passed_groups(command(shown.replace("jointrisk live", quick)))
    assert passed >= {"hazard", "cumulative_hazard", "risk", "invariance", "search"}


def test_the_pytest_example(folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    run_path("test_linear_model.py")["test_predictions_are_right"]()


@needs_r
def test_answers_from_the_flat_files(command):
    writing, answering, scoring = blocks("vectors.md", "sh")[0].splitlines()
    assert run_block(command, writing).status == 0
    subprocess.run(shlex.split(answering, comments=True), check=True)
    passed = passed_groups(run_block(command, f"{scoring} --format json"))
    assert passed == {"hazard", "cumulative_hazard", "risk"}


def test_the_manual_shows_the_examples_and_its_code_runs(folder, capsys):
    assert blocks("live-testing.md", "python") == [(folder / "test_linear_model.py").read_text()]
    exec(*blocks("vectors.md", "python"), {})
    assert "first wrong layer: hazard" in capsys.readouterr().out
    assert f"are {len(questions()):,} questions" in (ROOT / "docs" / "vectors.md").read_text()
