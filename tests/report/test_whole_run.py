"""The report of a sound installation. Every test that needs the whole run is in this file."""

import hashlib
import json
import os
import re
import shutil
import subprocess
from fnmatch import filter as matching
from types import SimpleNamespace

import pytest

import jointrisk
from jointrisk.validation import suite
from jointrisk.validation.report.checks import _AUDIT_TITLES, audit_check_id
from jointrisk.validation.report.formulas import general_specification
from jointrisk.validation.report.record import load_record
from jointrisk.validation.report.requirements import requirements, traced
from jointrisk.validation.report.verdicts import judged
from jointrisk.validation.vectors.records import SHIPPED, shipped
from tests.report.support import Page
from tests.validation.conftest import whole_suite

# With --dist loadgroup or loadfile, only one worker does the run.
pytestmark = pytest.mark.xdist_group("whole run")

PUBLISHED = {"MOD": 10, "PRE": 10, "EXA": 4, "ASM": 9, "CHK": 13, "EXT": 7, "AUD": 4}
CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The one whole run that these tests share."""
    path = tmp_path_factory.mktemp("whole") / "report.html"
    with pytest.MonkeyPatch.context() as patch:
        validation = whole_suite()
        patch.setattr(suite, "run_suite", lambda: validation)
        record = jointrisk.validation_report(path)
    return SimpleNamespace(record=record, path=path, html=path.read_text(encoding="utf-8"))


def test_every_check_and_requirement_passes(whole):
    verdicts = whole.record.verdicts
    assert {id_: x for id_, x in verdicts.checks.items() if x != "pass"} == {}
    assert set(verdicts.requirements.values()) == {"pass"}
    assert whole.record.verdict == "pass"
    assert whole.record.counts["pass"] == len(verdicts.checks) > len(shipped().vectors)


def test_every_requirement_has_checks_and_each_exists(whole):
    ids = [*whole.record.verdicts.checks, *map(audit_check_id, _AUDIT_TITLES)]
    keys = {formula.key for formula in general_specification().formulas}
    listed = requirements(audit=True)
    for each in listed:
        assert each.checks, each.id
        assert [pattern for pattern in each.checks if not matching(ids, pattern)] == []
        assert set(each.formulas) <= keys
    assert set(ids) == {id_ for each in listed for id_ in traced(each, ids)}
    assert keys == {key for each in listed for key in each.formulas}
    permanent = {f"{topic}-{n + 1}" for topic, count in PUBLISHED.items() for n in range(count)}
    assert {each.id for each in listed} == permanent


def test_every_verdict_is_recomputed_from_the_record(whole):
    stored = load_record(whole.path.with_suffix(".json"))
    assert stored == whole.record
    assert judged(stored.run, stored.command) == stored


def put(fields, path, change):
    *steps, last = path
    for step in steps:
        fields = fields[step]
    fields[last] = change(fields[last])


@pytest.mark.parametrize(
    ("path", "change", "outcome"),
    [
        (("symbolic", 0, "twin_decision", "outcome"), lambda _: "proved", "fail"),
        (("symbolic", 0, "decision", "outcome"), lambda _: "undecided", "inconclusive"),
        (("examples", 0, "numbers", 4, "printed", "figure"), lambda _: "0.1074", "fail"),
        (("examples", 1, "numbers", 3, "values", 2, "value"), lambda x: x[:25], "fail"),
        (("vectors", 400, "answers", 1, "value"), lambda x: repr(float(x) + 1e-9), "fail"),
        (("vectors", 400, "answers", 0, "status"), lambda _: "not reached", "unsupported"),
        (("vectors", 400, "answers", 0, "error"), lambda _: "1e-3", "fail"),
        (("properties", 0, "conditions", 0, "right"), lambda x: f"-{x}", "fail"),
    ],
)
def test_a_verdict_follows_the_recorded_evidence_and_not_its_label(whole, path, change, outcome):
    fields = whole.record.run.model_dump(mode="json")
    put(fields["evidence"], path, change)
    again = judged(type(whole.record.run).model_validate_json(json.dumps(fields)))
    assert [x for x in again.verdicts.checks.values() if x != "pass"] == [outcome]
    assert outcome in again.verdicts.requirements.values()
    assert again.verdict == ("fail" if outcome == "fail" else "inconclusive")


def test_a_requirement_whose_checks_did_not_run_rules_out_a_pass(whole):
    run = whole.record.run
    fewer = type(run.evidence)(**vars(run.evidence) | {"properties": ()})
    again = judged(run.model_copy(update={"evidence": fewer}))
    assert (again.verdict, again.verdicts.requirements["CHK-12"]) == ("inconclusive", "not run")


def test_the_page_has_every_part_and_needs_nothing_else(whole):
    page, record = Page(whole.path), whole.record
    assert len(page.sections) == 1 + 11
    assert re.search(
        r"PASS.*All checks +{:,} +0 +0 +0 +0".format(record.counts["pass"]), page.text, re.S
    )
    assert not re.search("certif|complian", page.text, re.I)
    for path in (SHIPPED, whole.path.with_suffix(".json")):
        assert hashlib.sha256(path.read_bytes()).hexdigest() in page.sections["identity"]
    assert all(each.id in page.sections["trace"] for each in record.run.requirements)
    assert "9.964% 0.0996337689745809372" in page.sections["examples"]
    assert "exact rounds to 9.963%" in page.sections["examples"]
    names = [name for name, _ in page.tags]
    assert (names.count("img"), {"script", "link", "iframe", "object"} & set(names)) == (2, set())
    assert names.count("math") > len(general_specification().formulas)
    ids = {f"#{fields['id']}" for _, fields in page.tags if "id" in fields}
    links = {fields[key] for _, fields in page.tags for key in ("href", "src") if key in fields}
    assert {link[:14] for link in links - ids} == {"data:image/svg"}
    assert "url(" not in whole.html


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_chromium_prints_it(whole, tmp_path):
    pdf = tmp_path / "report.pdf"
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        *["--no-sandbox"] * (os.geteuid() == 0),
        *(f"--user-data-dir={tmp_path / 'profile'}", f"--print-to-pdf={pdf}"),
    ]
    subprocess.run([CHROMIUM, *flags, whole.path.as_uri()], check=True, capture_output=True)
    pages = len(re.findall(rb"/Type /Page\b", pdf.read_bytes()))
    assert 12 <= pages <= 30
    if shutil.which("pdftotext"):
        text = subprocess.check_output(["pdftotext", pdf, "-"], encoding="utf-8")
        assert all(part in text for part in ("PASS", "Approved by", f"Page {pages} of {pages}"))
        assert "<math" not in text
