"""Protocols, statements of use and output paths, right and wrong."""

import hashlib
import os
from pathlib import Path

import pytest

import jointrisk
from jointrisk.validation.report.protocol import AuditCriteria
from tests.report.support import typed
from tests.shell.test_manual import blocks

AUDIT = "audit model.json patients.csv results.csv"


@pytest.mark.usefixtures("small", "no_page")
def test_a_protocol_decides_the_verdict_and_is_hashed(results):
    results.assign(risk=results["risk"] * 1.0001).to_csv("results.csv", index=False)
    text = b'format = 1\n[audit]\nrtol = 1e-3\n[installation]\nleave_out = ["hazard"]\n'
    Path("p.toml").write_bytes(text)
    files = "model.json", "patients.csv", "results.csv", "study.v1"
    assert jointrisk.audit_report(*files).verdict == "fail"
    record = jointrisk.audit_report(*files, protocol="p.toml", rtol=1e-3)
    assert (record.verdict, record.counts["not run"]) == ("pass", 1)
    assert record.run.given("protocol")[0].sha256 == hashlib.sha256(text).hexdigest()
    Path("p.toml").unlink()
    assert jointrisk.recheck("study.v1.json").reproduced


def test_a_protocol_has_the_audits_options_and_defaults():
    defaults = jointrisk.audit.__kwdefaults__ | {"threshold": []}
    assert AuditCriteria().model_dump().items() <= defaults.items()


@pytest.mark.usefixtures("nothing_runs", "results")
@pytest.mark.parametrize(
    ("protocol", "line", "message"),
    [
        ("[audit]\nrtol = 1e-3", f"{AUDIT} --rtol 1e-6", "--rtol: is fixed at 0.001 by p.toml"),
        ("", f"{AUDIT} --partial", "--partial: is fixed at False"),
        ("[audit]\nrtoll = 1", AUDIT, "p.toml: audit.rtoll: unknown key; did you mean 'rtol'?"),
        ("[audit]\nrtol = '1e-3'", AUDIT, "audit.rtol: should be a valid number"),
        ("[audit]\nrtol = 0,5", AUDIT, "cannot be read as TOML"),
        ("[installation]\nrtol = nan", "validate", "installation.rtol: should be"),
        ("[installation]\nvectors_version = 99", "validate", "has the vectors up to version"),
        ("[installation]\nleave_out = ['lags']", "validate", "did you mean 'lag'?"),
        ("", "validate --intended-use none.txt", "none.txt: cannot be read"),
        ("", "audit model.json effects.csv results.csv", "effects.csv"),
    ],
)
def test_bad_input_fails_first_and_writes_nothing(command, protocol, line, message):
    Path("p.toml").write_text(f"format = 1\n{protocol}")
    before = sorted(os.listdir())
    outcome = command(f"{line} --protocol p.toml --report r.html")
    assert (outcome.status, outcome.out, sorted(os.listdir())) == (2, "", before)
    assert message in outcome.err


@pytest.mark.usefixtures("nothing_runs", "results")
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("validate --report model.html", "model.json: is not a report's record"),
        (f"{AUDIT} --report results.csv", "results.csv: is an input"),
        ("validate --report r.json", "a report is HTML"),
        ("validate --report r.pdf", "a report is HTML"),
        ("validate --report nowhere/r.html", "cannot be written"),
        ("validate --protocol model.json", "--protocol: is for a report"),
        (f"{AUDIT} --rtol 2 --report r.html", "--rtol: should be"),
    ],
)
def test_no_file_is_lost(command, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    outcome = command(line)
    assert outcome.status == 2
    assert message in outcome.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.usefixtures("small", "no_page", "results")
def test_the_manuals_examples_run():
    Path("protocol.toml").write_text(blocks("report.md", "toml")[0])
    Path("use.txt").write_text("To verify our calculator.")
    for line in "".join(blocks("report.md", "sh")).splitlines():
        assert typed(line.partition(" #")[0]) == 0
    exec("\n".join(blocks("report.md", "python")), {})
