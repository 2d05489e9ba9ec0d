"""docs/tables.md runs as printed."""

from pathlib import Path

import pandas as pd

from tests.shell.test_manual import blocks


def test_the_commands_and_the_code_run_on_the_files_shown(command):
    Path("model.toml").write_text(blocks("formats.md", "toml")[0], encoding="utf-8")
    names = ["patients.csv", "effects.csv", "export.csv"]
    for name, text in zip(names, blocks("tables.md", "csv"), strict=True):
        Path(name).write_text(text, encoding="utf-8")
    for line in blocks("tables.md", "sh")[0].replace("\\\n", "").splitlines():
        outcome = command(line.removeprefix("jointrisk "))
        assert outcome.status == 0, outcome.err
    exec(blocks("tables.md", "python")[0], found := {})
    written = pd.read_csv("risks.csv", dtype=str)
    assert found["risks"]["risk"].tolist() == list(map(float, written["risk"]))
    assert pd.read_parquet("risks.parquet")["id"].tolist() == ["007", "7"]
