"""The benchmark's own calculation is right, and its plumbing runs. No time is asserted."""

import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import jointrisk
from benchmarks import models, nested_scipy, peers, scale, targets
from benchmarks.__main__ import app
from benchmarks.inputs import simulated_draws, simulated_patients
from benchmarks.sections import Folders, Section, UnavailableError, duration, print_section


def test_the_nested_scipy_calculation_gives_the_cases_answer():
    case = targets.CASES / targets.RANK_2
    visits = pd.read_csv(targets.PATIENTS).query("id == 2")
    found = nested_scipy.risks(json.loads((case / "model.json").read_text()), visits, 5, [1], 1e-4)
    assert found == pytest.approx(pd.read_csv(case / "expected.csv")["risk"][:1].tolist(), rel=1e-6)
    assert targets.worst_error(targets.RANK_2, [found[0] + 0.001]) == "1.0e-3"


def test_simulated_inputs_are_read_and_differ():
    visits = simulated_patients(models.MIXED, 4)
    assert visits["s"].nunique() == visits["age"].nunique() == 4
    draws = simulated_draws(models.MIXED, 40)
    assert (draws.nunique() == 40).all()
    found = jointrisk.predict(models.MIXED, visits, landmark="s", horizon=1, draws=draws, rtol=0.01)
    assert len(found) == 4


def test_chosen_rows_are_printed_and_an_absent_peer_is_said_to_be(monkeypatch, tmp_path):
    def absent(package):
        raise UnavailableError(f"{package} is not installed")

    monkeypatch.setattr(peers, "installed_version", absent)
    only = ["--only", "one patient alone", "--only", "load_model", "--only", "--help"]
    ended = CliRunner().invoke(app, [*only, "--cache", str(tmp_path)])
    assert ended.exit_code == 0, ended.output
    rows = [line for line in ended.output.splitlines() if line.startswith("| ")]
    assert len(rows) == 2 + 3
    assert "JM is not installed" in rows[1]
    assert CliRunner().invoke(app, ["--only", "no such row"]).exit_code == 2


def test_a_whole_process_is_measured(tmp_path):
    *_, memory, remark = scale.section(Folders(tmp_path, tmp_path), (5,)).rows[
        "5 patients, --jobs 1"
    ]()
    assert 0.01 < float(memory.removesuffix(" GB")) < 2
    assert not remark
    assert len(pd.read_csv(tmp_path / "scale-results.csv")) == 15


def test_a_row_that_fails_shows_and_the_next_still_runs(capsys):
    rows = {"broken": lambda: [str(1 / 0)], "fine": lambda: [duration(0.0012345)]}
    assert not print_section(Section("Title", "Method.", ["work", "time"], rows), lambda _: True)
    assert capsys.readouterr().out.endswith("| broken | FAILED |\n| fine | 1.23 ms |\n")
