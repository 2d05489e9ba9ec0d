"""Rows that a table should have, to judge by the patient table and by its other rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from jointrisk.cohort import Cohort
from jointrisk.tables import Results
from jointrisk.validation.audit.records import Fault
from jointrisk.validation.audit.runs import groups
from jointrisk.validation.mistakes.subjects import last_visits
from jointrisk.validation.wording import counted

Horizons = Mapping[tuple[int, float], set[float]]
"""For each patient and landmark."""


def missing_rows(
    table: Results, everyone: Cohort, events: Sequence[str]
) -> tuple[list[Fault], list[str]]:
    """Return the faults, and a note on the gaps that may have a good reason."""
    horizons: dict[tuple[int, float], set[float]] = defaultdict(set)
    columns = table.patient.tolist(), table.landmark.tolist(), table.horizon.tolist()
    for patient, landmark, horizon in zip(*columns, strict=True):
        horizons[patient, landmark].add(horizon)

    # A later visit or landmark shows that the patient was still at risk.
    last_seen = last_visits(everyone)
    np.maximum.at(last_seen, table.patient, table.landmark)
    skipped = list(_skipped_landmarks(horizons))
    owed = [(patient, at, None) for patient, at in skipped if last_seen[patient] >= at]
    absent = [(p, None, None) for p in np.setdiff1d(np.arange(len(everyone)), table.patient)]
    faults = [
        Fault("missing", everyone.ids[patient], landmark, horizon, "")
        for patient, landmark, horizon in (*_skipped_horizons(horizons), *owed, *absent)
    ]
    faults += [
        Fault("missing", everyone.ids[patient], landmark, horizon, "", events[event])
        for patient, landmark, horizon, event in _skipped_events(table, len(events))
    ]
    excused = len({p for p, at in skipped if last_seen[p] < at})
    note = (
        f"A landmark that most patients have is absent for {counted(excused, 'patient')} not seen "
        "at or after it, who may no longer have been at risk."
    )
    return faults, [note] * bool(excused)


def _skipped_events(table: Results, events: int) -> Iterator[tuple[int, float, float, int]]:
    first, window = groups(table.patient, table.landmark, table.horizon)
    present = np.zeros((len(first), events), dtype=bool)
    present[window, table.event] = True
    lacking, event = np.nonzero(~present)
    rows = table[first[lacking]]
    columns = rows.patient, rows.landmark, rows.horizon, event
    return zip(*(column.tolist() for column in columns), strict=True)


def _skipped_landmarks(horizons: Horizons) -> Iterator[tuple[int, float]]:
    patients = sorted({patient for patient, _ in horizons})
    for landmark, count in Counter(landmark for _, landmark in horizons).items():
        if 2 * count > len(patients):
            yield from ((p, landmark) for p in patients if (p, landmark) not in horizons)


def _skipped_horizons(horizons: Horizons) -> Iterator[tuple[int, float, float]]:
    """Compare the patients who share a landmark, and those who each have their own."""
    sharing = Counter(landmark for _, landmark in horizons)
    classes = defaultdict(list)
    for patient, landmark in horizons:
        own = sharing[landmark] == 1
        classes[None if own else landmark].append((patient, landmark))
    for shared, members in classes.items():
        if shared is None and len({patient for patient, _ in members}) == 1:
            continue
        counts = Counter(horizon for member in members for horizon in horizons[member])
        someone_has_all = any(len(horizons[member]) == len(counts) for member in members)
        usual = {h for h, count in counts.items() if someone_has_all or 2 * count > len(members)}
        for member in members:
            yield from ((*member, horizon) for horizon in sorted(usual - horizons[member]))
