"""From a model and one patient to an explanation."""

from collections.abc import Callable, Iterator

import numpy as np

from jointrisk.cohort import Cohort, Floats
from jointrisk.engine import OK, Computed, Engine
from jointrisk.model import Model
from jointrisk.strata import strata_of
from jointrisk.validation.explanation.convergence import convergence
from jointrisk.validation.explanation.findings import findings
from jointrisk.validation.explanation.patient import Patient
from jointrisk.validation.explanation.records import Explanation, Risk
from jointrisk.validation.explanation.risks import curves, risks, survival_to_landmark
from jointrisk.validation.explanation.trajectories import trajectory


def run_explanation(
    model: Model,
    cohort: Cohort,
    horizons: Floats,
    engine_at: Callable[[float], Engine],
    rtol: float | None = None,
) -> Explanation:
    """Explain a cohort of one, for horizons of which one is positive.

    `engine_at` gives the model's numeric engine with some rtol. Without `rtol` the rank decides.
    """
    ((stratum, _),) = strata_of(model, cohort)
    patient = Patient(model.in_stratum(stratum), cohort, horizons, engine_at, rtol)
    # Nodes far out in a tail overflow, and have no weight.
    with np.errstate(all="ignore"):
        right = engine_at(patient.rtol).risk(cohort, horizons, None)
        rows = tuple(risks(patient, right))
        survival = survival_to_landmark(patient)
        return Explanation(
            id=cohort.ids[0],
            landmark=patient.landmark,
            time_unit=model.time_unit,
            rank=patient.rank,
            rtol=patient.rtol,
            survival_to_landmark=survival,
            risks=rows,
            findings=tuple(findings(patient, survival)),
            trajectories=tuple(trajectory(patient, at) for at in range(len(model.markers))),
            curves=tuple(curves(patient)),
            convergence=tuple(convergence(patient, right.value[0])),
            shortfalls=tuple(_shortfalls(patient, right, rows)),
        )


def _shortfalls(patient: Patient, right: Computed, rows: tuple[Risk, ...]) -> Iterator[str]:
    history, survival = patient.given_history, patient.given_survival
    for what, parts in (
        ("the risk", [right]),
        ("the findings on slope and curvature", [history.mean, history.covariance]),
        ("the trajectory and the plug-in risks", [survival.mean, survival.covariance]),
    ):
        if short := [status for part in parts for status in part.status.flat if status != OK]:
            yield f"{what}: {short[0]}"
    if any(np.isnan(row.not_reweighted) and row.status == OK for row in rows):
        yield "the risk that is not reweighted: its grid is off by more than 1%, so it is left out"
