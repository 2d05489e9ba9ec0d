"""Which patients share their baseline hazards."""

from collections.abc import Iterator

import numpy as np

from jointrisk.cohort import Cohort, Indices
from jointrisk.model import Model, Stratum


def strata_of(model: Model, cohort: Cohort) -> Iterator[tuple[Stratum, Indices]]:
    """Yield each stratum that has patients, with their positions in increasing order."""
    if not model.stratifiers:
        yield {}, np.arange(len(cohort))
        return
    codes = np.column_stack([cohort.levels(name) for name in model.stratifiers])
    order = np.lexsort(codes.T)
    changes = np.flatnonzero(np.diff(codes[order], axis=0).any(axis=1)) + 1
    for patients in np.split(order, changes):
        # An empty cohort gets any stratum, so that there is an answer of the right shape.
        own = codes[patients[0]] if len(patients) else [0] * codes.shape[1]
        pairs = zip(model.stratifiers, own, strict=True)
        yield {name: model.levels(name)[code] for name, code in pairs}, patients
