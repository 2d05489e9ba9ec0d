"""From a table that may hold repeated runs to one result for each question."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from jointrisk.cohort import Floats, Indices
from jointrisk.tables import Results
from jointrisk.validation.audit.records import Fault, FaultKind
from jointrisk.validation.wording import counted

_MOST_UNDERSTATED = 2.0
_BELIED = (
    "The runs differ far more than their column `se` allows, so the standard errors were taken "
    "from the runs."
)


@dataclass(frozen=True)
class Merged:
    results: Results
    """In order of patient, landmark, event and horizon. Rows without a number are left out."""
    runs: int
    se_from_runs: bool
    faults: list[Fault]
    notes: list[str]


def groups(*columns: Floats | Indices) -> tuple[Indices, Indices]:
    """Return each distinct combination's first row, in sorted order, and each row's combination."""
    keys = np.rec.fromarrays([np.asarray(column, dtype=np.float64) for column in columns])
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return first, group


def _questions(table: Results) -> tuple[Indices, Indices]:
    return groups(table.patient, table.landmark, table.event, table.horizon)


def merged(table: Results, ids: NDArray[np.object_], events: Sequence[str]) -> Merged:
    def faults(kind: FaultKind, rows: Results) -> Iterator[Fault]:
        names = [events[at] if len(events) > 1 else None for at in rows.event]
        cells = ids[rows.patient], rows.landmark.tolist(), rows.horizon.tolist(), rows.place, names
        return (Fault(kind, *each) for each in zip(*cells, strict=True))

    first, question = _questions(table)
    kept = np.zeros(len(question), dtype=bool)
    kept[groups(question, table.run)[0]] = True
    answers = np.bincount(question[kept])
    short = table[first[answers < answers.max()]]
    found = [
        *faults("missing", replace(short, place=np.full(len(short.risk), "in some run", object))),
        *faults("repeated", table[~kept]),
        *faults("not a number", table[np.isnan(table.risk)]),
        *faults("out of range", table[(table.risk < 0) | (table.risk > 1)]),
    ]
    kept &= ~np.isnan(table.risk)
    copies = _copied_runs(table[kept], question[kept])
    notes = [
        f"{counted(len(copies), 'run')} repeated an earlier one exactly, and did not count. If the "
        "results are simulated, give each run its own seed."
    ]
    return _averaged(table[kept & ~np.isin(table.run, copies)], found, notes * bool(copies))


def _copied_runs(table: Results, question: Indices) -> list[int]:
    order = np.argsort(question, kind="stable")
    answers = np.column_stack([question, table.risk])[order]
    runs = np.unique(table.run).tolist()
    originals = {answers[table.run[order] == run].tobytes(): run for run in reversed(runs)}
    return sorted(set(runs).difference(originals.values()))


def _averaged(table: Results, faults: list[Fault], notes: list[str]) -> Merged:
    first, question = _questions(table)
    count = np.bincount(question)

    def mean(values: Floats) -> Floats:
        return np.bincount(question, values / count[question]).astype(np.float64)

    runs, risk = int(count.max(initial=1)), mean(table.risk)
    runs_without_se = set(table.run).difference(table.run[~np.isnan(table.se)])
    seen = mean((table.risk - risk[question]) ** 2) / np.maximum(count - 1, 1)
    stated = mean(np.nan_to_num(table.se) ** 2) / count
    beyond = seen > _MOST_UNDERSTATED**2 * (stated + mean(table.rounding) ** 2)
    belied = not runs_without_se and 2 * beyond.sum() > np.count_nonzero(seen)
    from_runs = runs > 1 and bool(runs_without_se or belied)
    if from_runs and belied:
        notes = [*notes, _BELIED]
    variance = seen if from_runs else stated
    # A standard error of 1 already says that nothing is known.
    se = np.sqrt(np.fmin(variance, 1))
    results = replace(table[first], risk=risk, rounding=mean(table.rounding), se=se)
    return Merged(results, runs, from_runs, faults, notes)
