"""The pages on draws and on large runs, as printed."""

from pathlib import Path

import pandas as pd
import pytest

from tests.shell.test_manual import blocks


def run_page(command, page):
    outcomes = [
        command(line.removeprefix("jointrisk ")) for line in blocks(page, "sh")[0].splitlines()
    ]
    assert [each.status for each in outcomes] == [0, 0], outcomes
    return outcomes[-1]


def test_the_page_on_draws(command):
    Path("draws.csv").write_text(blocks("draws.md", "csv")[0])
    outcome = run_page(command, "draws.md")
    header, first, *_ = map(str.split, outcome.out.splitlines())
    row = dict(zip(header, first, strict=True))
    assert float(row["lower"]) < float(row["risk"]) < float(row["upper"])
    assert (row["level"], row["interval_over"]) == ("0.5", "parameters")
    assert "keep the model's value" in outcome.err
    exec(blocks("draws.md", "python")[0], {})


def test_the_page_on_large_runs(command):
    run_page(command, "large-runs.md")
    assert pd.read_csv("risks.csv")["risk"][0] == pytest.approx(0.0767176657, abs=1e-10)


def test_the_draws_are_an_input_like_any_other(command):
    Path("draws.csv").write_text("draw;sd\n1;0,3\n2;0,4\n")
    line = "predict model.json patients.csv --landmark 3 --horizon 1 --draws draws.csv"
    assert command(f"{line} --column draws:/markers/0/sigma=sd").status == 0
    assert "is an input" in command(f"{line} --output draws.csv").err
