"""The one loop over draws."""

from collections.abc import Callable, Sequence

import numpy as np

from jointrisk.cohort import Cohort, Floats
from jointrisk.engine import Computed, Engine
from jointrisk.model import Model


def risks_by_draw(
    build: Callable[[Model], Engine], models: Sequence[Model], cohort: Cohort, horizons: Floats
) -> Computed:
    """Return (draw, patient, event, horizon). The models differ in their parameters alone."""
    found = [build(model).risk(cohort, horizons, None) for model in models]
    arrays = zip(*((each.value, each.error, each.status) for each in found), strict=True)
    value, error, status = map(np.stack, arrays)
    return Computed(value, error, status, found[0].kind)
