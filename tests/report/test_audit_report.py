"""The report of an audit: its verdict, its reproducers, and users' text and data in it."""

import base64
import json
import subprocess
from dataclasses import replace
from pathlib import Path
from xml.dom.minidom import parseString

import pandas as pd
import pytest

import jointrisk
from jointrisk.validation.report.anomalies import REPRODUCER, anomalies
from jointrisk.validation.report.checks import checks_of
from jointrisk.validation.report.commands import typed as spelt
from jointrisk.validation.report.record import load_record
from jointrisk.validation.report.shrinking import fewest_rows
from jointrisk.validation.report.verdicts import judged
from tests.report.support import Page, typed
from tests.shell.support import described, visits

pytestmark = pytest.mark.usefixtures("small")

MARKUP = '<script>alert("x")</script> $\\nope$ --> {{ 7*7 }}'


def test_a_failure_with_markup_in_every_name(folder, capsys):
    ids, event, file = [MARKUP, "=1+1\u202e"], "<i>death</i>", "-it's $(here) <u>.csv"
    model = described(events__0__name=event, time_unit="</p><hr>", metadata={"by": "Dr Private"})
    Path("model.json").write_text(json.dumps(model))
    patients = visits(id=[ids[0]] * 2 + [ids[1]] * 4, y=[0.1234987, 0.7, -0.25, None, 1.125, 2])
    patients.assign(name="Jo Secret").rename(columns={"id": "PAT ID"}).to_csv("p.csv", index=False)
    wrong = jointrisk.plug_in_risk(
        model, patients, landmark=3, horizon=[1, 2], at="mean", given="survival"
    )
    wrong = wrong.rename(columns={"plug_in_risk": "risk"})
    wrong[["id", "landmark", "horizon", "risk"]].to_csv(file, index=False)
    Path("use.txt").write_text(f"First\xa0line.\r\n{MARKUP}", encoding="utf-8-sig")
    Path("protocol.toml").write_text('format = 1\ntitle = "<u>P</u>"\n[audit]\nthreshold = [0.05]')
    words = ["audit", "model.json", "p.csv", f"./{file}", "--column", "id=PAT ID"]
    words += ["--protocol", "protocol.toml", "--intended-use", "use.txt", "--report", "r.html"]
    assert typed(spelt(*words)) == 1

    page, record = Page("r.html"), load_record(Path("r.json"))
    assert judged(record.run, record.command) == record
    assert (record.verdicts.audit, record.verdicts.installation) == ("fail", "pass")
    assert not {"script", "u", "hr"} & {name for name, _ in page.tags}
    assert f"First\xa0line.\n{MARKUP}" in page.sections["use"]
    assert MARKUP in page.sections["accuracy"]
    assert f"The hazard of {event}." in page.sections["specification"]
    assert "\u202e" not in page.text
    images = [fields["src"].partition(",")[2] for name, fields in page.tags if name == "img"]
    assert len(images) == 4
    assert not any(parseString(base64.b64decode(x)).getElementsByTagName("script") for x in images)

    for private in ("Jo Secret", "Dr Private", "0.1234987", "50.5"):
        assert private not in page.text + Path("r.json").read_text(encoding="utf-8")

    assert page.blocks[-1] == record.command
    echoed = subprocess.check_output(["bash", "-c", f"printf '%s\\0' {record.command}"], text=True)
    assert echoed.split("\0")[1:-2] == words[:-1]


def test_a_name_with_a_line_break_stays_one_word():
    word = "a\nb'é.csv"
    assert "\n" not in spelt(word)
    echoed = subprocess.check_output(["bash", "-c", f"printf '%s|' {spelt(word)}"])
    assert echoed.decode() == f"jointrisk|{word}|"


def test_a_pass_with_draws_and_its_printed_command(command, capsys, monkeypatch):
    pd.DataFrame({"/markers/0/sigma": [0.3, 0.4]}).to_csv("draws.csv", index=False)
    with pytest.warns(jointrisk.InputWarning):
        risks = jointrisk.predict(
            "model.json", "patients.csv", landmark=3, horizon=1, draws="draws.csv"
        )
    risks[["id", "landmark", "horizon", "risk"]].to_csv("results.csv", index=False)
    line = (
        "audit model.json patients.csv results.csv --draws draws.csv --rtol 1e-07 --sample-size 0"
    )
    outcome = command(f"{line} --report r.html --format json")
    assert (outcome.status, json.loads(outcome.out)["verdict"]) == (0, "pass")
    page, record = Page("r.html"), load_record(Path("r.json"))
    assert record.command == f"jointrisk {line} --report r-repeated.html"
    assert [each.role for each in record.run.inputs] == ["model", "patients", "results", "draws"]
    assert record.run.given("draws")[0].sha256 in page.sections["identity"]
    assert "There are none" in page.sections["anomalies"]


def falling(table):
    return table.assign(risk=table["risk"].to_numpy()[[0, 1, 3, 2]])


@pytest.mark.usefixtures("no_page")
@pytest.mark.parametrize(
    ("spoil", "finding", "rows"),
    [
        (lambda t: t.assign(risk=t["risk"] * [1, 1, 1.001, 1]), "tolerance", 1),
        (lambda t: t.assign(risk=(t["risk"] * [1, 2, 1, 1]).map("{:.6f}".format)), "tolerance", 1),
        (falling, "falling", 2),
        (lambda t: t.assign(risk=t["risk"] * [1, 1.5, 1, 1], se=1e-4), "noise", 1),
        (lambda t: t.assign(se=0.02), "margin", 1),
    ],
)
def test_a_reproducer_gives_its_finding_from_the_fewest_rows(results, capsys, spoil, finding, rows):
    spoil(results).to_csv("results.csv", index=False)
    record = jointrisk.audit_report("model.json", "patients.csv", "results.csv", "r.html")
    found = anomalies(record.run, checks_of(record.run), "r.json")
    (anomaly,) = (each for each in found if each.checks[0].id == f"audit.{finding}")
    assert len(anomaly.data.splitlines()) == 1 + rows
    Path(REPRODUCER).write_text(anomaly.data)
    assert typed(f"{anomaly.command} --format json") in (1, 3)
    again = json.loads(capsys.readouterr().out)["findings"]
    assert {each["name"]: each["verdict"] for each in again}[finding] == anomaly.outcome


def test_a_fall_is_found_among_many_patients(results):
    audit = jointrisk.audit("model.json", "patients.csv", falling(results), confirm=1)
    others = [replace(row, id=str(at)) for at in range(300) for row in audit.rows[:2]]
    many = replace(audit, rows=(*others[:200], *audit.rows[2:], *others[200:]))
    (finding,) = (each for each in audit.findings if each.name == "falling")
    assert fewest_rows(many, finding) == list(audit.rows[2:])


def test_results_without_a_usable_row(results):
    record = jointrisk.audit_report(described(), visits(), results.assign(risk=None), "r.html")
    assert (record.verdict, record.command) == ("fail", "")
    assert record.verdicts.checks["audit.tolerance"] == "not run"
    assert "patient 'b', landmark 3, horizon 1" in Page("r.html").sections["anomalies"]


def test_a_pass_on_some_rounded_rows_claims_no_more_than_that(results):
    some = results[:2].assign(risk=[float(f"{risk:.3g}") for risk in results["risk"][:2]])
    record = jointrisk.audit_report("model.json", "patients.csv", some, "r.html", partial=True)
    page = Page("r.html")
    assert record.verdict == "pass"
    assert record.run.audit.accuracy.largest_error > 1e-6
    assert "Partial results were accepted" in page.sections["verdict"]
    assert "Every risk is within the tolerance" not in page.text


def test_a_reproducer_of_means_cannot_be_taken_for_counts(results):
    means = results.assign(risk=results["risk"] * 1.5)
    worst = jointrisk.audit("model.json", "patients.csv", means, sample_size=10**5).worst_rows[0]
    means.loc[means["risk"] == worst.risk, "risk"] = round(worst.risk, 5)
    audit = jointrisk.audit("model.json", "patients.csv", means, sample_size=10**5, confirm=1)
    rows = fewest_rows(audit, audit.findings[0])
    assert any(round(row.risk, 5) != row.risk for row in rows)
