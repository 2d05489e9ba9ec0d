"""jointrisk recheck: a record is data, and what changed is named."""

import json
import shutil
from pathlib import Path

import pytest

import jointrisk
from jointrisk import InputError, TableFile
from jointrisk.numeric import NumericEngine
from jointrisk.validation.report import provenance
from jointrisk.validation.report.record import load_record
from jointrisk.validation.report.verdicts import judged
from tests.shell.support import described, visits
from tests.validation.faults import scaled, spoil

FROZEN = Path(__file__).with_name("version_1")

pytestmark = pytest.mark.usefixtures("no_page")


@pytest.fixture
def recorded(small, results):
    Path("study").mkdir()
    return jointrisk.audit_report("model.json", "patients.csv", "results.csv", "study/r.html")


def edit(change, path=Path("study/r.json")):
    fields = json.loads(path.read_text(encoding="utf-8"))
    change(fields)
    path.write_text(json.dumps(fields))


def kinds(found):
    return {change.kind for change in found.changes}


def test_it_repeats_from_any_folder_and_never_runs_the_command(recorded, command, monkeypatch):
    edit(lambda fields: fields.update(command="touch executed"))
    monkeypatch.chdir("study")
    outcome = command("recheck r.json --report again.html")
    assert outcome.status == 0
    assert outcome.out.endswith("reproduced: yes\nverdict: pass, as recorded\n")
    assert not list(Path("..").rglob("executed"))
    assert load_record(Path("again.json")).run.audit == recorded.run.audit
    assert "is an input" in command("recheck r.json --report r.html").err


def test_changed_results(recorded, results, command):
    results.assign(risk=results["risk"] * [1, 1, 1, 1.01]).to_csv("new.csv", index=False)
    outcome = command("recheck study/r.json --results new.csv")
    assert outcome.status == 1
    for line in ("results (new.csv): ", "audit.tolerance: pass -> fail", "risk of patient 'a'"):
        assert line in outcome.out
    Path("patients.csv").unlink()
    assert command("recheck study/r.json").err.startswith("jointrisk: --patients: is needed")


def test_another_release_that_agrees_within_its_errors_reproduces(recorded, monkeypatch):
    monkeypatch.setattr(provenance, "code_sha256", lambda: "0" * 64)
    spoil(monkeypatch, NumericEngine, "hazard_ratio", scaled(1 + 2**-52))
    found = jointrisk.recheck("study/r.json")
    assert (found.reproduced, kinds(found)) == (True, {"environment", "last digits"})


def test_an_edited_record(recorded, command):
    edit(lambda fields: fields["run"]["audit"]["rows"][0].update(risk=0.5))
    found = jointrisk.recheck("study/r.json")
    assert not found.reproduced
    assert ("the verdict", "pass", "fail") in [(c.what, c.before, c.now) for c in found.changes]
    edit(
        lambda fields: fields["run"]["evidence"]["examples"][0]["numbers"][0]["values"][0].update(
            value="x"
        )
    )
    assert "it was edited" in command("recheck study/r.json").err


@pytest.mark.usefixtures("small")
def test_frames_are_given_again_and_read_as_before(results):
    patients = visits().rename(columns={"time": "years"})
    jointrisk.audit_report(
        described(), TableFile(patients, columns={"time": "years"}), results, "r.html"
    )
    with pytest.raises(InputError, match="patients: is needed"):
        jointrisk.recheck("r.json")
    assert jointrisk.recheck("r.json", patients=patients, results=results).changes == ()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<html>", "is not a whole record"),
        ('{"verdict": "pass"}', "is not a whole record"),
        ('{"record": "jointrisk verification record", "format": 2}', "upgrade jointrisk"),
        ('{"record": "jointrisk verification record", "format": 1}', "verdict: is missing"),
    ],
)
def test_what_is_no_record(command, text, message):
    Path("r.json").write_text(text)
    outcome = command("recheck r.json")
    assert outcome.status == 2
    assert message in outcome.err


def test_a_record_of_version_1_is_judged_and_repeated_as_it_was(folder):
    """The files in version_1 are never to be made anew."""
    stored = load_record(FROZEN / "report.json")
    assert judged(stored.run, stored.command) == stored
    assert (stored.verdict, stored.run.audit.diagnoses[0].rank) == ("fail", 1)
    shutil.copytree(FROZEN, "old")
    for only in ("audit.*", "vector.slope.risk.1", "slope-text.*"):
        found = jointrisk.recheck("old/report.json", only=only)
        assert (found.reproduced, found.checks_repeated > 0) == (True, True), found.changes
