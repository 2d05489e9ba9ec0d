"""A visit at the landmark, which the rounding of either has put just after it."""

import warnings
from collections.abc import Iterable
from decimal import Decimal

import numpy as np

from jointrisk.cohort import Floats, Indices, Visits
from jointrisk.errors import InputWarning
from jointrisk.tables.cells import spelt
from jointrisk.tables.table import Table

_NEAR = 1 + 2e-7
"""No rounding that is looked for moves a time further."""
_ARITHMETIC = 1 + 1e-15
"""What a few operations leave, as in 3 * 0.1."""
_FEWEST_DIGITS = 7
"""A shorter time, such as the landmark 5, was chosen and not rounded."""


def rows_just_after(time: Floats, landmark: Floats) -> Indices:
    return ((time > landmark) & (time / _NEAR <= landmark)).nonzero()[0]


def require_no_rounding(table: Table, row: int, visit: float, landmark: float) -> None:
    """A measurement that was meant to count would be left out without a word."""
    if visit <= landmark * _ARITHMETIC or _are_one_time(visit, landmark):
        table.fail(
            row,
            "time",
            f"{table.quoted(row, 'time')} is after the landmark {spelt(landmark)} only by a "
            "rounding error, such as Stata's single precision leaves; to count this visit, round "
            f"both alike or give the landmark {spelt(visit)}; otherwise, remove it",
        )


def restored_landmarks(
    table: Table, patient: Indices, landmark: Floats, markers: Iterable[Visits]
) -> Floats:
    """Return the landmarks of results, moved to any visit that only rounding has put after them."""
    # Patients who share a landmark go on sharing it, or the audit would miss their rows there.
    distinct, which = np.unique(landmark, return_inverse=True)
    for visits in markers:
        # Complex numbers sort by their real part first, as visits do by patient and time.
        after = np.searchsorted(visits.patient + 1j * visits.time, patient + 1j * landmark, "right")
        rows = (after < len(visits.time)).nonzero()[0]
        rows = rows[visits.patient[after[rows]] == patient[rows]]
        for row in rows[rows_just_after(visits.time[after[rows]], landmark[rows])]:
            own, visit = landmark[row].item(), visits.time[after[row]].item()
            # The other program may rightly have left out a visit at 0.30000001 for a typed 0.3.
            if _is_long(own) and _are_one_time(visit, own):
                distinct[which[row]] = max(distinct[which[row]], visit)
    restored = distinct[which]
    if len(moved := (restored != landmark).nonzero()[0]):
        warnings.warn(
            f"{table.source}: {table.place(moved[0])}: the landmark {spelt(landmark[moved[0]])} is "
            f"read as {spelt(restored[moved[0]])}, a visit's time but for rounding; "
            f"{len(moved):,} of {len(landmark):,} rows are read so",
            InputWarning,
            stacklevel=2,
        )
    return restored


def _are_one_time(first: float, second: float) -> bool:
    return _is_rounded(first, second) or _is_rounded(second, first)


def _is_long(time: float) -> bool:
    return len(Decimal(repr(time)).normalize().as_tuple().digits) >= _FEWEST_DIGITS


def _is_rounded(saved: float, exact: float) -> bool:
    """Stata keeps a float32 and prints 8 digits of it. R, SAS and spreadsheets print 9 to 15."""
    with np.errstate(over="ignore"):
        single = np.float32(exact)
    forms = [str(single), *(f"{float(single):.{digits}g}" for digits in (8, 9, 15, 17))]
    forms += [f"{exact:.{digits}g}" for digits in range(9, 16)]
    return _is_long(saved) and saved in map(float, forms)
