"""A report as JUnit XML, for other people's CI."""

from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from jointrisk.text import printable
from jointrisk.validation.vectors.layout import as_table, verdict_line
from jointrisk.validation.vectors.report import Check, Report

DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'
OPENING = f'{DECLARATION}<testsuites name="jointrisk"'
"""How each of our reports begins."""

_TAGS = {"failed": "failure", "undecided": "error", "unsupported": "skipped"}


def as_junit(report: Report) -> str:
    """Write a suite for each group, and one for the verdict, as CI shows skipped tests as green."""
    root = Element("testsuites", name="jointrisk")
    for group, checks in report.groups().items():
        _add_suite(root, group, [_case(check, report) for check in checks])
    verdict = Element("testcase", classname="jointrisk.verdict", name="verdict")
    if not report.acceptable:
        SubElement(verdict, "failure", type=report.verdict, message=verdict_line(report))
    SubElement(verdict, "system-out").text = as_table(report)
    _add_suite(root, "verdict", [verdict])
    _add_totals(root)
    indent(root)
    return DECLARATION + tostring(root, encoding="unicode") + "\n"


def _case(check: Check, report: Report) -> Element:
    case = Element("testcase", classname=f"jointrisk.{check.group}", name=check.id)
    if tag := _TAGS.get(check.standing):
        known = tag == "failure" and check.id in report.allowance.known_failures
        # ElementTree would write control characters and lone surrogates, which XML forbids.
        message = printable(f"{'known failure: ' * known}{check.outcome}: {check.detail}")
        SubElement(case, "skipped" if known else tag, message=message).text = message
    return case


def _add_suite(root: Element, group: str, cases: Sequence[Element]) -> None:
    suite = SubElement(root, "testsuite", name=f"jointrisk.{group}")
    suite.extend(cases)
    _add_totals(suite)
    suite.set("skipped", str(len(suite.findall("*/skipped"))))


def _add_totals(element: Element) -> None:
    tags = Counter(each.tag for each in element.iter())
    for name, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        element.set(name, str(tags[tag]))
