"""A package's own predictions, as a table of results."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from jointrisk.cohort import Floats
from jointrisk.model import Model
from jointrisk.rfits.description import Description, Prepared


@dataclass(frozen=True)
class PackagePredictions:
    """All that `audit` takes."""

    model: Model
    patients: pd.DataFrame
    results: pd.DataFrame
    draws: pd.DataFrame | None
    """The draws that the package was given, unless its parameters were fixed."""
    notes: list[str]
    cpu_seconds: float
    """Spent on all the runs, without starting R or loading the fit."""


def results_of(
    description: Description, prepared: Prepared, landmark: float, horizons: Floats
) -> pd.DataFrame:
    """Return a row for each run and question. Single runs have no noise to report."""
    risks = np.array(prepared.risks)
    levels = {
        "run": range(1, len(risks) + 1),
        "id": prepared.patients.ids,
        "event": [event.name for event in description.events],
        "landmark": [landmark],
        "horizon": horizons.tolist(),
    }
    results = pd.MultiIndex.from_product(list(levels.values()), names=list(levels)).to_frame(False)
    results["risk"] = risks.ravel()
    run = results.pop("run")
    if len(risks) == 1:
        return results
    # The runs are independent, whatever the autocorrelation within each.
    se = risks.std(axis=0, ddof=1) / np.sqrt(len(risks))
    return results.assign(run=run.astype(str), se_of_mean=np.tile(se, len(risks)))
