"""How numbers are spelt, and their reading to the nearest float64."""

import re
from collections.abc import Sequence
from decimal import Decimal
from string import ascii_letters
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jointrisk.cohort import Floats
from jointrisk.tables.cells import Text, fits, may_hold, pa, pc

MISSING = ("", "NA", ".")
_NO_NUMBER = (
    *MISSING,
    *("N/A", "n/a", "#N/A", "#NV", "<NA>", "NULL"),
    *(f".{letter}" for letter in f"_{ascii_letters}"),
)
"""With the words of spreadsheets and databases, and the special missing values of SAS and Stata."""

FAILED = r"(?i)[-+]?(nan|inf|infinity)|n/?a|<na>|null|none|missing|#.+"
"""What languages and spreadsheets print for a calculation that failed."""

TRUTH = {"true": "1", "false": "0", "wahr": "1", "falsch": "0"}
"""In lower case. A German spreadsheet saves TRUE as WAHR."""

_ROWS_AT_ONCE = 200_000

OTHER_MARK = {".": ",", ",": "."}
_MINUS = "\N{MINUS SIGN}"
_SIGN = f"[-+{_MINUS}]?"
_SPACERS = "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}'’"

DOUBTFUL = rf"{_SIGN}[1-9]\d{{0,2}}[.,]\d{{3}}"
"""A number whose one mark may be decimal or may separate thousands."""
_WHOLE_FLOAT = re.compile(
    rf"(?!{DOUBTFUL}$)-?(0|[1-9]\d{{0,14}})[.,]0+|[1-9]([.,]\d{{1,18}})?e\+(0\d|1[0-4])"
)


def ungrouped(decimal: str) -> str:
    """Return the pattern of a number with this decimal mark."""
    return rf"{_SIGN}(\d+[{decimal}]?\d*|[{decimal}]\d+)([eE]{_SIGN}\d+)?"


def grouped(decimal: str) -> str:
    """Return the pattern of a number with this decimal mark, and separators of thousands."""
    return rf"{_SIGN}[1-9]\d{{0,2}}([{OTHER_MARK[decimal]}{_SPACERS}]\d{{3}})+([{decimal}]\d*)?"


def plainly_spelt(text: Text, decimal: str) -> Text:
    """Respell numbers like -1234.5, keeping their digits."""
    separators = OTHER_MARK[decimal] + _SPACERS
    if may_hold(text, separators) and (has_groups := fits(text, grouped(decimal))).any():
        text = pc.if_else(has_groups, pc.replace_substring_regex(text, f"[{separators}]", ""), text)
    if may_hold(text, _MINUS):
        text = pc.replace_substring(text, _MINUS, "-")
    return pc.replace_substring(text, ",", ".") if decimal == "," else text


def parsed(text: Text, decimal: str, missing: Sequence[str]) -> tuple[Floats, int | None]:
    """Return the numbers, with NaN where one is missing, and the first row that is neither."""
    marks = pa.array([*_NO_NUMBER, *missing], text.type)
    values = np.empty(len(text))
    for start in range(0, len(text), _ROWS_AT_ONCE):
        part = text.slice(start, _ROWS_AT_ONCE)
        if (
            wrong := _parse_into(values[start : start + len(part)], part, decimal, marks)
        ) is not None:
            return values, start + wrong
    return values, None


def _parse_into(values: Floats, text: Text, decimal: str, marks: Text) -> int | None:
    absent = pc.is_in(text, marks)
    present = pc.if_else(absent, None, plainly_spelt(text, decimal))
    try:
        numbers = present.cast(pa.float64())
        values[:] = numbers.to_numpy()
        if np.count_nonzero(np.isnan(values)) == numbers.null_count:
            return None
    except pa.ArrowInvalid:
        pass
    fine = absent.to_numpy() | fits(text, f"{ungrouped(decimal)}|{grouped(decimal)}")
    return int(fine.argmin())


def widened(numbers: NDArray[Any]) -> Floats:
    """A float32 stands for the decimal that it prints, so that a visit at 0.1 is not after 0.1."""
    if numbers.dtype == np.float32:
        return np.asarray(pa.array(numbers).cast(pa.large_string()).cast(pa.float64()))
    if numbers.dtype == np.float16:
        return numbers.astype(str).astype(np.float64)
    return numbers.astype(np.float64, copy=False)


def as_number(text: str) -> float:
    """Return the number that the text spells, or NaN."""
    try:
        return float(text.replace(_MINUS, "-"))
    except ValueError:
        return np.nan


def as_whole_number(label: str) -> str:
    """Return the digits of a whole number that was printed as a float: 7.0 or, by R, 1e+05."""
    if _WHOLE_FLOAT.fullmatch(label):
        number = Decimal(label.replace(",", "."))
        return label if number % 1 else str(int(number))
    return label


def looks_like_a_date(cell: str) -> bool:
    month = r"[-/. ]\d{1,2}|[-/. ]?[A-Za-z]{3}"
    date = rf"\d{{1,4}}({month})[-/. ]\d{{1,4}}|\d\d[A-Za-z]{{3}}\d\d"
    return bool(re.match(rf"{date}|\d\d?(-|\. )[A-Z][a-zä]{{2}}$", cell))
