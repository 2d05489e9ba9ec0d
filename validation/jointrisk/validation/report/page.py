"""A record as one HTML page. Every value is escaped, but for the MathML of our own formulas."""

import fnmatch
from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from sympy import Basic

from jointrisk.model import load_model
from jointrisk.tables.cells import spelt
from jointrisk.text import printable
from jointrisk.validation.audit.comparison import Comparison
from jointrisk.validation.audit.records import Audit
from jointrisk.validation.audit.wording import has_several_events
from jointrisk.validation.examples.running import DIGITS, RTOL
from jointrisk.validation.records import Value, crash
from jointrisk.validation.report import accuracy, figures, verdicts
from jointrisk.validation.report.anomalies import anomalies
from jointrisk.validation.report.checks import WIDE, Check, checks_of
from jointrisk.validation.report.commands import file_word, on_disk, typed
from jointrisk.validation.report.formulas import general_specification
from jointrisk.validation.report.layout import HEADINGS, counts_by_group
from jointrisk.validation.report.properties.conditions import CLOSE
from jointrisk.validation.report.record import Record, Run
from jointrisk.validation.report.requirements import traced
from jointrisk.validation.specification import Specification, specification
from jointrisk.validation.typesetting import as_mathml
from jointrisk.validation.vectors.questions import REFUSAL
from jointrisk.validation.wording import counted, leading_digits

_TEMPLATES = Path(__file__).with_name("templates")
_ORDINARY = "\n\t\xa0\xad\u2009\u200c\u200d\u202f\u3000"
"""Breaks, spaces and joiners, which belong in text from a word processor."""


def as_html(record: Record, record_path: str, record_sha256: str) -> str:
    run, checks = record.run, checks_of(record.run)
    general = _written(general_specification)
    with np.errstate(all="ignore"):
        return (
            _environment()
            .get_template("report.html")
            .render(
                record=record,
                run=run,
                audit=run.audit,
                record_name=PurePath(record_path).name,
                record_sha256=record_sha256,
                checks={check.id: check for check in checks},
                groups=counts_by_group(checks),
                general=general,
                trace=_trace(run, checks, general),
                anomalies=anomalies(run, checks, record_path),
                recheck=typed("recheck", file_word(record_path)),
                on_disk=on_disk(run),
                vectors=_of_vectors(run),
                **_grid_of_closed_forms(run),
                audited=_of_audit(run, run.audit) if run.audit else None,
            )
        )


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    environment.filters |= {
        "math": _math,
        "short": _short,
        "digits": leading_digits,
        "spelt": spelt,
        "counted": counted,
        "thousands": "{:,}".format,
        "off": _off,
    }
    environment.globals |= {
        "HEADINGS": HEADINGS,
        "DIGITS": DIGITS,
        "RTOL": RTOL,
        "CLOSE": CLOSE,
        "MOST_PATIENTS": figures.MOST_PATIENTS,
        "FLOOR": figures.FLOOR,
    }
    return environment


def _visible(value: object) -> object:
    """Spell out what a browser would hide or act on, such as a change of writing direction."""
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    return "".join(char if char in _ORDINARY else printable(char) for char in value)


def _math(expression: Basic, *, block: bool = True) -> Markup:
    return Markup(as_mathml(expression, block=block).replace("<mo>′", '<mo class="prime">′'))


def _short(number: float | str, digits: int = 2) -> str:
    return f"{float(number):.{digits}g}".replace("e-0", "e-").replace("e+0", "e+")


def _off(value: Value, reference: Value) -> str:
    return _short(str(WIDE.subtract(Decimal(value.value), Decimal(reference.value)).copy_abs()), 1)


def _written(write: Callable[[], Specification]) -> Specification | str:
    """A broken reference must still get its report."""
    try:
        return write()
    except Exception as error:
        return crash(error)


def _trace(run: Run, checks: Sequence[Check], general: Specification | str) -> list[dict[str, Any]]:
    numbers = defaultdict(list)
    for formula in () if isinstance(general, str) else general.formulas:
        numbers[formula.key].append(formula.number)
    outcomes = {check.id: check.outcome for check in checks}
    return [
        {
            "requirement": each,
            "formulas": [numbers[key] for key in each.formulas if key in numbers],
            # Which of an audit's criteria apply depends on its results.
            "patterns": [x for x in each.checks if fnmatch.filter(outcomes, x)] or each.checks,
            "counts": verdicts.counted(outcomes[id_] for id_ in traced(each, outcomes)),
        }
        for each in run.requirements
    ]


def _grid_of_closed_forms(run: Run) -> dict[str, Any]:
    """What is proved alike of every closed form is printed once, with a result for each."""
    alike = defaultdict(list)
    for result in run.evidence.symbolic:
        if len(parts := result.id.split(".")) == 3 and parts[0] == "closed-form":
            alike[parts[2], result.statement, result.twin, result.scope].append(result)
    forms = dict.fromkeys(each.id.split(".")[1] for own in alike.values() for each in own)
    shared = {key[0]: own for key, own in alike.items() if len(own) == len(forms) and not key[3]}
    return {
        "forms": list(forms),
        "form_statements": {name: own[0] for name, own in shared.items()},
        "in_grid": {each.id for own in shared.values() for each in own},
    }


def _of_vectors(run: Run) -> dict[str, Any]:
    numeric, reference = (list(accuracy.measured(run, each)) for each in ("numeric", "reference"))
    plotted = {
        title: [each for each in answers if each.layer != REFUSAL]
        for title, answers in (("Numeric engine", numeric), ("Reference", reference))
    }
    numbers = plotted["Numeric engine"]
    return {
        "numeric": accuracy.cells(numeric),
        "reference": accuracy.cells(reference),
        "worst": max(numbers, key=lambda each: each.error, default=None),
        "unreached": [each.id for each in numbers if not each.reached],
        "by_layer": numbers and figures.errors_by_layer(numbers, run.criteria.installation.rtol),
        "stated": numbers and figures.stated_against_real(plotted),
        "widest": max((each.stated for each in plotted["Reference"]), default=0),
    }


def _of_audit(run: Run, audit: Audit) -> dict[str, Any]:
    parts: dict[str, Any] = {
        "model": _written(partial(specification, load_model(run.model or {}))),
        "patients": len({row.id for row in audit.rows}),
        "events": has_several_events(audit.rows),
        "confirmed": sum(row.reference is not None for row in audit.rows),
    }
    if not audit.rows:
        return parts
    found = Comparison.of(audit.criteria, audit.rows)
    return parts | {
        "rows": accuracy.audited_rows(audit, found),
        "horizons": accuracy.by_horizon(audit, found),
        "against": figures.reported_against_right(audit, found),
        "by_patient": figures.errors_by_patient(audit, found),
        "row_limit": found.row_limit,
        "joint_limit": found.joint_limit,
    }
