"""One event's log hazard, and the rows of patients or points that it is applied to."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from jointrisk.cohort import Floats, Indices
from jointrisk.model import Event, Model
from jointrisk.numeric.affine import Affine, rounded
from jointrisk.numeric.terms import Role, collected, relative_hazard_terms
from jointrisk.numeric.time_functions import baseline_form


class LogHazard(Affine):
    """log h(t | b) = the affine function + (shape - 1) log t, on the active pieces."""

    def __init__(self, model: Model, event: Event) -> None:
        baseline = baseline_form(event.baseline)
        terms = [(Role(), baseline.log_part), *relative_hazard_terms(model, event)]
        super().__init__(collected(terms))
        self.exact_shape = baseline.shape
        self.shape = rounded(baseline.shape)
        self.power = rounded(baseline.shape - 1)
        self.active = np.array([any(piece) for piece in baseline.active.on(self.exact_starts)])
        self.singularity_distance = self.pole_distance.min(axis=1)
        """How far before each piece's start the hazard stops being analytic."""
        if self.power:
            self.singularity_distance = np.minimum(self.singularity_distance, self.float_starts)

    def power_part(self, times: Floats) -> tuple[Floats, Floats]:
        """Return (shape - 1) log t, and what its rounding error is proportional to."""
        if not self.power:
            return np.zeros_like(times), np.zeros_like(times)
        part = self.power * np.log(times)
        return part, np.abs(part) + abs(self.power)


@dataclass(frozen=True)
class Subjects:
    """Rows whose log hazard is Σ over terms of function(t) × (level + loading·z)."""

    landmark: Floats
    level: Floats
    """(row, term)"""
    level_size: Floats
    """The error of `level` is NOISE times this."""
    loading: Floats
    """(row, term, direction); no directions where b is known."""
    loading_size: Floats
    """(row, term): the same for the length of `loading`."""

    def __len__(self) -> int:
        return len(self.landmark)

    def __getitem__(self, rows: Indices) -> Self:
        return type(self)(*(array[rows] for array in vars(self).values()))

    @classmethod
    def of(
        cls,
        hazard: Affine,
        landmark: Floats,
        covariates: Floats,
        effects: Floats,
        effect_size: Floats,
        factor: Floats | None = None,
        factor_size: Floats | None = None,
    ) -> Self:
        """Describe rows with b = effects + factor z."""
        factor = np.zeros((*effects.shape, 0)) if factor is None else factor
        factor_size = np.zeros_like(effects) if factor_size is None else factor_size
        return cls(
            landmark,
            covariates * hazard.by_term(effects, 1),
            np.abs(covariates) * hazard.by_term(effect_size, 1),
            covariates[..., None] * hazard.by_term(factor, 0),
            np.abs(covariates) * hazard.by_term(factor_size, 0),
        )
