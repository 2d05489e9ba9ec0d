"""The manual's examples run as printed."""

import re
from pathlib import Path

from tests.shell.support import ROOT


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert found
    return found


def test_the_python_examples_run():
    exec("\n".join(blocks("python.md", "python")), {})


def test_the_formulas_example_prints_latex(capsys):
    exec("\n".join(blocks("mathematics.md", "python")), {})
    assert r"\alpha_{1}" in capsys.readouterr().out


def test_the_commands_run_on_the_files_shown(command):
    files = [*blocks("formats.md", "toml"), *blocks("tables.md", "csv")[:2]]
    for name, text in zip(["model.toml", "patients.csv", "effects.csv"], files, strict=True):
        Path(name).write_text(text, encoding="utf-8")
    for line in "".join(blocks("formats.md", "sh")).splitlines():
        outcome = command(line.removeprefix("jointrisk "))
        assert outcome.status == 0, outcome.err


def test_the_readmes_commands_print_what_it_shows(command, monkeypatch):
    monkeypatch.chdir(ROOT)
    _, predicting, auditing = (block.replace("\\\n", "") for block in blocks("../README.md", "sh"))
    assert command(predicting.removeprefix("jointrisk ")).status == 0
    audited = command(auditing.removeprefix("jointrisk "))
    assert audited.status == 1
    for line in blocks("../README.md", "text")[0].splitlines():
        assert line in audited.out
