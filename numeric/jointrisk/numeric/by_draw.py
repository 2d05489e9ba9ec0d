"""Risks under many draws of a model's parameters, as few sets of variants as possible."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from jointrisk.cohort import Cohort
from jointrisk.engine import OK, Computed
from jointrisk.model import Model
from jointrisk.numeric.baselines import kinship
from jointrisk.numeric.variants import Variants


def by_draw(
    solve: Callable[[Variants, Cohort], Computed],
    draws: Sequence[Model],
    cohort: Cohort,
    horizons: int,
) -> Computed:
    """Return (patient, draw, event, horizon). `solve` gives a row for each of `Variants.rows`."""
    shape = len(cohort), len(draws), len(draws[0].events), horizons
    table = Computed(np.empty(shape), np.empty(shape), np.empty(shape, dtype=object), "estimate")

    def fill(patients: Sequence[int], members: list[int]) -> None:
        found = solve(Variants([draws[at] for at in members]), cohort.take(np.array(patients, int)))
        for name in ("value", "error", "status"):
            part = getattr(found, name).reshape(len(patients), len(members), *shape[2:])
            getattr(table, name)[np.ix_(patients, members)] = part

    kin: dict[Hashable, list[int]] = defaultdict(list)
    for index, draw in enumerate(draws):
        kin[tuple(kinship(event.baseline) for event in draw.events)].append(index)
    for members in kin.values():
        fill(range(len(cohort)), members)
        # A model on its own adds up its coefficients exactly, so it loses fewer digits.
        short = (table.status[:, members] != OK).any(axis=(2, 3)) & (len(members) > 1)
        for position in np.flatnonzero(short.any(axis=0)).tolist():
            fill(np.flatnonzero(short[:, position]).tolist(), [members[position]])
    return table
