"""The rows, of patients or of points, that a log hazard is applied to."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from jointrisk.cohort import Cohort, Floats, Indices
from jointrisk.numeric.affine import Affine
from jointrisk.numeric.arrays import Arrays
from jointrisk.numeric.history import History
from jointrisk.numeric.rounding import MEAN_NOISE


@dataclass(frozen=True)
class Subjects(Arrays):
    """Rows whose log hazard is Σ over terms of function(t) × (level + loading·z)."""

    landmark: Floats
    level: Floats
    """(row, term)"""
    level_size: Floats
    """What the error of `level` is proportional to."""
    loading: Floats
    """(row, term, direction); no directions where b is known."""
    loading_size: Floats
    """(row, term): the same for the length of `loading`."""

    def __len__(self) -> int:
        return len(self.landmark)

    def level_at(self, z: Floats) -> Floats:
        level: Floats = self.level + (self.loading @ z[..., None])[..., 0]
        return level

    @classmethod
    def known(
        cls,
        hazard: Affine,
        cohort: Cohort,
        effects: Floats,
        error: Floats | float = 0.0,
        patient: Indices | slice = slice(None),
    ) -> Self:
        """Return a row for each b; `patient` says whose it is."""
        covariates = hazard.covariates(cohort)[patient]
        # Unlike rounding, an error in b is the same at every node of a time rule.
        size = np.abs(effects) + error / MEAN_NOISE
        return cls(
            cohort.landmark[patient],
            covariates * hazard.by_term(effects, 1),
            np.abs(covariates) * hazard.by_term(size, 1),
            np.zeros((*covariates.shape, 0)),
            np.zeros_like(covariates),
        )

    @classmethod
    def uncertain(cls, hazard: Affine, cohort: Cohort, history: History) -> Self:
        """Return a row for each patient, whose b is mean + factor z."""
        covariates = hazard.covariates(cohort)
        return cls(
            cohort.landmark,
            covariates * hazard.by_term(history.mean, 1),
            np.abs(covariates) * hazard.by_term(history.mean_size, 1),
            covariates[..., None] * hazard.by_term(history.factor, 0),
            np.abs(covariates) * hazard.by_term(history.factor_size, 0),
        )
