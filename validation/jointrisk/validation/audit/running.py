"""An audit from start to end."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from traceback import extract_tb

import numpy as np
from threadpoolctl import threadpool_limits

from jointrisk.cohort import Cohort
from jointrisk.draws import Draws
from jointrisk.errors import InputError
from jointrisk.model import Model
from jointrisk.tables import Results
from jointrisk.validation.audit import advice, summary
from jointrisk.validation.audit.asking import Asked
from jointrisk.validation.audit.comparison import Comparison
from jointrisk.validation.audit.confirming import confirmed
from jointrisk.validation.audit.coverage import missing_rows
from jointrisk.validation.audit.diagnosis import diagnose
from jointrisk.validation.audit.judging import judge
from jointrisk.validation.audit.records import Audit, Criteria, Fault, Row
from jointrisk.validation.audit.runs import Merged, merged
from jointrisk.validation.audit.sample import Sample
from jointrisk.validation.audit.screening import screened
from jointrisk.validation.records import crash

FALSE_ALARM_RATE = 0.01


@dataclass(frozen=True)
class Options:
    rtol: float
    atol: float
    margin: float
    se_factor: float
    thresholds: Sequence[float]
    partial: bool
    confirm: int
    sample_size: int | None = None


def run_audit(
    model: Model, everyone: Cohort, table: Results, options: Options, draws: Draws | None = None
) -> Audit:
    """`everyone` has every visit, and the baseline is defined wherever the table needs it."""
    # Wrong results and wrong hazards may overflow; the products are too small for threads.
    with np.errstate(all="ignore"), threadpool_limits(limits=1, user_api="blas"):
        events = [event.name for event in model.events]
        merge = merged(table, everyone.ids, events)
        missing, notes = ([], []) if options.partial else missing_rows(table, everyone, events)
        faults = (*missing, *merge.faults)
        criteria = _criteria(merge, options, draws)
        advised = (*merge.notes, *notes, *advice.on_faults(faults), *advice.on_parameters(draws))
        try:
            asked = Asked(model, everyone, merge.results, draws)
            used, rows, implied = screened(asked, criteria, options.sample_size)
            rows = confirmed(asked, used, rows, options.confirm) if rows else rows
            audit = replace(_judged(used, rows, faults, options.thresholds), notes=advised)
            return _explained(audit, asked, implied) if rows else audit
        except (InputError, MemoryError, OSError, Warning):
            # These come from the input, the machine or the caller's filters.
            raise
        except Exception as error:
            return _stopped(replace(_judged(criteria, [], faults, ()), notes=advised), error)


def _stopped(audit: Audit, error: Exception) -> Audit:
    """A fault of ours says nothing about the results, and a report has to show it."""
    place = extract_tb(error.__traceback__)[-1]
    where = f"the audit stopped in {place.name}, at {place.filename}:{place.lineno}"
    warnings.warn(where, RuntimeWarning, stacklevel=1)
    note = f"No risk was judged, since jointrisk {crash(error)}. Please report this as a bug."
    return replace(audit, crash=crash(error), notes=(note, *audit.notes))


def _criteria(merge: Merged, options: Options, draws: Draws | None) -> Criteria:
    return Criteria(
        rtol=options.rtol,
        atol=options.atol,
        monte_carlo=bool(merge.results.se.any()),
        margin=options.margin,
        # Independent runs show the whole of the noise, however sticky each chain is.
        se_factor=1.0 if merge.se_from_runs else options.se_factor,
        false_alarm_rate=FALSE_ALARM_RATE,
        degrees_of_freedom=merge.runs - 1 if merge.se_from_runs else None,
        parameter_draws=len(draws) if draws else 0,
    )


def _judged(
    criteria: Criteria, rows: list[Row], faults: tuple[Fault, ...], thresholds: Sequence[float]
) -> Audit:
    verdict, findings = judge(criteria, rows, faults)
    return Audit(
        verdict=verdict,
        findings=findings,
        diagnoses=(),
        notes=(),
        criteria=criteria,
        accuracy=summary.accuracy_of(rows),
        draws_needed=None,
        crossings=tuple(summary.crossing(rows, threshold) for threshold in thresholds),
        worst_rows=summary.worst_rows(Comparison.of(criteria, rows), rows) if rows else (),
        faults=faults,
        rows=tuple(rows),
    )


def _explained(audit: Audit, asked: Asked, draws: float | None) -> Audit:
    """Add the cause of a failure, or the way out of an open verdict. Neither changes it."""
    found = Comparison.of(audit.criteria, audit.rows, sharpest=True)
    audit = replace(audit, notes=(*audit.notes, *advice.on_counts(found)))
    if found.discrepant and audit.verdict == "fail":
        diagnoses, decoy = diagnose(Sample.of(asked, found))
        notes = advice.on_discrepancy(asked, found, diagnoses, decoy)
        return replace(audit, diagnoses=diagnoses, notes=(*audit.notes, *notes))
    if audit.criteria.sample_size and audit.verdict == "inconclusive":
        # The allowance for sticky samplers would hide even a median in the place of the mean.
        strict = replace(found, criteria=replace(audit.criteria, se_factor=1.0))
        leads = diagnose(Sample.of(asked, strict))[0] if strict.discrepant else ()
        audit = replace(audit, notes=(*audit.notes, *advice.on_leads(leads)))
    if audit.criteria.sample_size_assumed:
        audit = replace(audit, notes=(*audit.notes, advice.ON_SAMPLE_SIZE))
    if audit.criteria.monte_carlo and found.not_ruled_out.max() > audit.criteria.margin:
        factor = advice.more_draws(found)
        needed = advice.rounded_up(factor * draws) if factor and draws else None
        notes = advice.on_draws(found, factor, needed)
        return replace(audit, draws_needed=needed, notes=(*audit.notes, *notes))
    return audit
