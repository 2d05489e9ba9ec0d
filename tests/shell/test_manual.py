"""The manual's examples run as printed."""

import re
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.shell.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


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


def run_block(command, block):
    """Return the outcome of the last command; those before it must succeed."""
    *earlier, last = (
        line.partition("  #")[0].removeprefix("jointrisk ")
        for line in block.replace("\\\n", "").splitlines()
    )
    for line in earlier:
        assert (outcome := command(line)).status == 0, outcome.err
    return command(last)


@pytest.mark.parametrize("page", ["../README.md", "validating.md"])
def test_a_pages_first_commands_run_in_an_empty_folder(page, command):
    assert (outcome := run_block(command, blocks(page, "sh")[0])).status == 0, outcome.err


@pytest.mark.parametrize(("page", "position"), [("../README.md", 1), ("audit.md", 0)])
def test_an_audit_prints_what_the_page_shows(page, position, command, monkeypatch):
    monkeypatch.chdir(ROOT)
    audited = run_block(command, blocks(page, "sh")[position])
    assert audited.status == 1
    for line in blocks(page, "text")[0].splitlines():
        assert line in audited.out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "x", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_citation_and_the_changelog_name_this_version():
    number = version("jointrisk")
    assert f"\nversion: {number}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
    assert f"\n## {number}" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
