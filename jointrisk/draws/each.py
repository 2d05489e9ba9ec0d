"""The one loop over draws."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from jointrisk.cohort import Cohort, Floats
from jointrisk.engine import Computed, Engine
from jointrisk.model import Model
from jointrisk.strata import strata_of


@runtime_checkable
class _Batching(Protocol):
    """An engine that takes many draws of a model without strata at once."""

    def risk_by_draw(self, draws: Sequence[Model], cohort: Cohort, horizons: Floats) -> Computed:
        """Return (patient, draw, event, horizon)."""
        ...


def risks_by_draw(
    build: Callable[[Model], Engine], models: Sequence[Model], cohort: Cohort, horizons: Floats
) -> Computed:
    """Return (draw, patient, event, horizon). The models differ in their parameters alone."""
    found, positions = [], []
    for stratum, patients in strata_of(models[0], cohort):
        plain = [model.in_stratum(stratum) for model in models] if stratum else models
        if not isinstance(engine := build(plain[0]), _Batching):
            return _joined(
                [build(model).risk(cohort, horizons, None) for model in models], np.stack
            )
        found.append(engine.risk_by_draw(plain, cohort.take(patients), horizons))
        positions.append(patients)
    order = np.argsort(np.concatenate(positions))
    return _joined(found, lambda arrays: np.concatenate(arrays)[order].swapaxes(0, 1))


def _joined(
    parts: Sequence[Computed], join: Callable[[Sequence[NDArray[Any]]], NDArray[Any]]
) -> Computed:
    arrays = zip(*((each.value, each.error, each.status) for each in parts), strict=True)
    value, error, status = map(join, arrays)
    return Computed(value, error, status, parts[0].kind)
