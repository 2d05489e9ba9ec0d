from pathlib import Path

import pytest

import jointrisk
from jointrisk.validation.report import gathering, page
from jointrisk.validation.vectors import answering
from tests.report.support import SMALL
from tests.shell.conftest import command, folder  # noqa: F401


@pytest.fixture
def small(monkeypatch):
    """An installation's checks, cut down to a few of each kind. They all run."""
    for (module, name), replacement in SMALL.items():
        monkeypatch.setattr(module, name, replacement)
    # Neither may a fault hide behind an answer that was kept, nor outlive its test in one.
    answering._posterior.cache_clear()
    yield
    answering._posterior.cache_clear()


@pytest.fixture
def results(folder):  # noqa: F811
    """Right risks for the patients in the working directory, also saved as results.csv."""
    table = jointrisk.predict("model.json", "patients.csv", landmark=3, horizon=[1, 2])
    table = table[["id", "landmark", "horizon", "risk"]]
    table.to_csv(Path("results.csv"), index=False)
    return table


@pytest.fixture
def no_page(monkeypatch):
    """Drawing the page takes most of a small run."""
    monkeypatch.setattr(page, "as_html", lambda *_: "")


@pytest.fixture
def nothing_runs(monkeypatch):
    monkeypatch.setattr(gathering, "gather", lambda *_: pytest.fail("bad input must fail first"))
