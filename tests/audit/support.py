"""Models and tables that the audit's tests share."""

import json
from functools import cache

import pandas as pd

import jointrisk
from tests.shell.support import CASES

PBC = pd.read_csv(CASES / "pbc" / "patients.csv", dtype={"id": str})
FEW = PBC[PBC["id"].isin(PBC["id"].unique()[:8])]


def pbc_model(name):
    return json.loads((CASES / "pbc" / name / "model.json").read_text(encoding="utf-8"))


WEIBULL = pbc_model("jm_weibull_value_slope")


@cache
def _right(landmark, horizon):
    risks = jointrisk.predict(WEIBULL, FEW, landmark=landmark, horizon=horizon)
    return risks[["id", "landmark", "horizon", "risk"]]


def right(landmark=5, horizon=(1, 2, 5)):
    return _right(landmark, horizon).copy()


def audited(results, **options):
    return jointrisk.audit(WEIBULL, FEW, results, **{"confirm": 1, **options})


def failed(audit):
    return [finding.name for finding in audit.findings if finding.verdict == "fail"]


def names(audit):
    return [diagnosis.name for diagnosis in audit.diagnoses]
