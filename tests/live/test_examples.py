"""The examples work as the manual says."""

import json
import shutil
import subprocess
from runpy import run_path

import pytest

from jointrisk.testing import questions
from tests.live.support import PATIENT
from tests.shell.support import ROOT
from tests.shell.test_manual import blocks

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")


@pytest.fixture(autouse=True)
def _examples(folder):
    for language in ("python", "r"):
        shutil.copytree(ROOT / "examples" / language, folder, dirs_exist_ok=True)


def passed_groups(outcome):
    assert outcome.status == 0, outcome
    groups = json.loads(outcome.out)["groups"]
    return {name for name, counts in groups.items() if counts["passed"]}


@pytest.mark.parametrize(
    "implementation",
    ["--function linear_model.py:answer", pytest.param("-- Rscript live.R", marks=needs_r)],
)
def test_live(command, implementation):
    options = f"--allow-unsupported --search 10 --timeout {PATIENT} --format json"
    passed = passed_groups(command(f"live {options} {implementation}"))
    assert passed >= {"hazard", "cumulative_hazard", "risk", "invariance", "search"}


def test_the_pytest_example(folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    run_path("test_linear_model.py")["test_predictions_are_right"]()


@needs_r
def test_answers_from_the_flat_files(command):
    assert command("vectors").status == 0
    subprocess.run(["Rscript", "answers.R"], check=True)
    passed = passed_groups(command("score answers.csv --allow-unsupported --format json"))
    assert passed == {"hazard", "cumulative_hazard", "risk"}


def test_the_manual_shows_the_examples_and_its_code_runs(folder, capsys):
    assert blocks("live-testing.md", "python") == [(folder / "test_linear_model.py").read_text()]
    exec(*blocks("vectors.md", "python"), {})
    assert "first wrong layer: hazard" in capsys.readouterr().out
    assert f"are {len(questions()):,} questions" in (ROOT / "docs" / "vectors.md").read_text()
