"""The verdict, from nothing but an audit's criteria, rows and faults."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from operator import attrgetter
from typing import get_args

import numpy as np

from jointrisk.validation.audit.comparison import Comparison
from jointrisk.validation.audit.records import Criteria, Fault, FaultKind, Finding, Row
from jointrisk.validation.audit.wording import has_several_events, located
from jointrisk.validation.verdict import Verdict
from jointrisk.validation.wording import counted

_LEAST_DIGITS = 3
_TELLING_SHARE = 0.25
"""A pass needs this share of the risks printed to `_LEAST_DIGITS`, or to their tolerance."""

_CURVE = attrgetter("id", "landmark", "event")

_FAULTS: dict[FaultKind, str] = {
    "missing": "missing",
    "repeated": "repeated",
    "not a number": "without a finite number",
    "out of range": "outside [0, 1]",
}


def judge(
    criteria: Criteria, rows: Sequence[Row], faults: Sequence[Fault]
) -> tuple[Verdict, tuple[Finding, ...]]:
    """A failure outranks an open question. Rows go by patient, landmark, event and horizon."""
    findings = list(_completeness(faults))
    if rows:
        found = trusted = Comparison.of(criteria, rows)
        if any(row.engines_disagree for row in rows):
            trusted = Comparison.of(criteria, [row for row in rows if row.reference])
        with np.errstate(all="ignore"):
            findings += _monte_carlo(trusted) if criteria.monte_carlo else _deterministic(trusted)
            findings += [*_falls(found, rows), *_totals(found, rows), _engines(found, rows)]
            findings += _substance(found)
    verdicts = {finding.verdict for finding in findings}
    if "fail" in verdicts:
        return "fail", tuple(findings)
    return "pass" if rows and verdicts == {"pass"} else "inconclusive", tuple(findings)


def _completeness(faults: Sequence[Fault]) -> Iterator[Finding]:
    for kind in get_args(FaultKind):
        if alike := [fault for fault in faults if fault.kind == kind]:
            text = f"Rows {_FAULTS[kind]}: {len(alike):,}. The first is {located(alike[0])}."
            yield Finding(kind, "fail", text)


def _deterministic(found: Comparison) -> Iterator[Finding]:
    criteria, outside = found.criteria, int(found.outside.sum())
    coarse = found.rounding > found.tolerance / 2
    # A risk of exactly 0 has no digits to lose.
    limited = coarse & (found.truth > 0) & (found.distance + found.error > found.tolerance)
    allowance = f"rtol {criteria.rtol:g}, atol {criteria.atol:g}"
    allowance += ", plus half a unit of the last printed digit" * bool(limited.any())
    rows = counted(len(found.risk), "row")
    text = (
        f"{outside:,} of {rows} {'is' if outside == 1 else 'are'} out of tolerance ({allowance})."
    )
    yield Finding("tolerance", "fail" if outside else "pass", text)
    if not limited.any() or outside:
        return
    positive = found.truth > 0
    digits = np.floor(np.log10(found.truth / (2 * found.rounding))).clip(-1) + 1
    telling = np.mean(((digits >= _LEAST_DIGITS) | ~coarse)[positive]) >= _TELLING_SHARE
    typical = counted(int(np.median(digits[limited])), "significant digit")
    text = f"The risks are printed to about {typical}, " + (
        "and are judged on those digits, which cannot show that the tolerance is met."
        if telling
        else f"too few for a pass; print {_LEAST_DIGITS} at least, and better all."
    )
    yield Finding("printed digits", "pass" if telling else "inconclusive", text)


def _monte_carlo(found: Comparison) -> Iterator[Finding]:
    criteria, noisy = found.criteria, found.se > 0
    source = (
        f"standard errors that may be {criteria.se_factor:g} times too small"
        if criteria.degrees_of_freedom is None
        else f"standard errors from {criteria.degrees_of_freedom + 1} runs"
    )
    if criteria.sample_size:
        assumed = "an assumed " * criteria.sample_size_assumed
        source += f", worked out from the model for {assumed}{criteria.sample_size:,} simulations"
    worst = (found.excess[noisy] / found.se[noisy]).max(initial=0)
    yield Finding(
        "noise",
        "fail" if found.discrepant else "pass",
        f"Monte Carlo noise {'cannot' if found.discrepant else 'can'} explain the differences. "
        f"The worst row is {worst:.3g} standard errors off (limit {found.row_limit:.3g}; "
        f"{found.outside.sum():,} of {counted(len(noisy), 'row')} beyond it), and the root mean "
        f"square is {found.joint_distance:.3g} (limit {found.joint_limit:.3g}). The limits allow "
        f"{criteria.false_alarm_rate:.0%} of false alarms over all rows, with {source}.",
    )
    if criteria.sample_size_assumed and not found.discrepant:
        text = (
            "The results differ by more than the tolerance and have no standard errors. They were "
            f"taken as means of {criteria.sample_size:,} simulated risks, the R packages' default, "
            "and nothing passes on that assumption."
        )
        yield Finding("sample size", "inconclusive", text)
    if not found.discrepant:
        hidden = found.not_ruled_out.max()
        small = hidden <= criteria.margin
        yield Finding(
            "margin",
            "pass" if small else "inconclusive",
            f"Errors beyond {hidden:.2g} are ruled out with {1 - criteria.false_alarm_rate:.0%} "
            f"confidence, {'within' if small else 'but a pass needs'} the margin of "
            f"{criteria.margin:g}.",
        )


def _substance(found: Comparison) -> Iterator[Finding]:
    if (np.minimum(found.truth, 1 - found.truth) <= found.tolerance).all():
        text = (
            "Every right risk is 0 or 1 to within the tolerance, so a wrong implementation could "
            "agree too. Check the horizons, the unit of time and any atol."
        )
        yield Finding("substance", "inconclusive", text)


def _falls(found: Comparison, rows: Sequence[Row]) -> Iterator[Finding]:
    """Compare each risk with the highest at a shorter horizon."""
    falls = []
    risk, rounding, se = found.risk.tolist(), found.rounding.tolist(), found.se.tolist()
    peak = 0
    for at, row in enumerate(rows):
        if _CURVE(row) != _CURVE(rows[peak]) or risk[at] >= risk[peak]:
            peak = at
            continue
        noise = found.row_limit * np.hypot(se[at], se[peak])
        if risk[peak] - risk[at] > found.tolerance[at] + rounding[at] + rounding[peak] + noise:
            falls.append(row)
    if falls:
        first = located(falls[0], with_event=has_several_events(rows))
        text = f"Risks that fall with the horizon: {len(falls):,}. The first is {first}."
        yield Finding("falling", "fail", text)


def _totals(found: Comparison, rows: Sequence[Row]) -> Iterator[Finding]:
    """Only one event can come first. Each risk keeps its allowance, so this adds no false alarm."""
    if not has_several_events(rows):
        return
    windows = defaultdict(list)
    for at, row in enumerate(rows):
        windows[row.id, row.landmark, row.horizon].append(at)
    least = found.risk - found.allowed
    if over := [own for own in windows.values() if len(own) > 1 and least[own].sum() > 1]:
        text = (
            f"Risks of the competing events that sum to more than 1: {counted(len(over), 'set')}. "
            f"The first, {found.risk[over[0]].sum():.6g}, is for "
            f"{located(rows[over[0][0]], with_event=False)}."
        )
        yield Finding("total", "fail", text)


def _engines(found: Comparison, rows: Sequence[Row]) -> Finding:
    confirmed = np.array([row.reference is not None for row in rows])
    draws = found.criteria.parameter_draws
    averaged = f", each as the mean over {counted(draws, 'draw')} of the parameters" * bool(draws)
    screened = counted(len(rows), "row")
    text = f"The numeric engine screened {screened}{averaged}, with estimated errors. "
    doubts, named = [], partial(located, with_event=has_several_events(rows))
    if confirmed.any():
        which = "the worst" if found.discrepant else "those nearest their limit"
        text += f"The reference confirmed {confirmed.sum():,}, {which}, with proved errors."
    elif draws:
        text += "None was confirmed: so many draws are over the reference's work limit."
    else:
        text += "None was confirmed: the reference is over its work limit on the row tried."
    if undecided := np.flatnonzero(found.undecided).tolist():
        doubts.append(
            f" Rows that neither could decide: {len(undecided):,}. "
            f"The first is {named(rows[undecided[0]])}."
        )
    if disputed := [row for row in rows if row.engines_disagree]:
        doubts.append(
            f" They disagree on {named(disputed[0])}, so only the confirmed rows were judged. "
            "Please report this as a bug."
        )
    return Finding("engines", "inconclusive" if doubts else "pass", text + "".join(doubts))
