"""Ids and levels: cells that are compared as text."""

import re
from collections.abc import Callable, Iterable, Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd

from jointrisk.cohort import Indices
from jointrisk.tables.cells import FEW_ROWS, Cells, is_text, spelt
from jointrisk.tables.numerals import as_number

_TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")
_INVISIBLE = str.maketrans("\xa0", " ", "\xad\u200b\u200e\u200f\u2060\ufeff")
_ROUNDED = re.compile(r"\d([.,]\d{1,9}E\+?|[.,]\d{14}e\+)[1-9]\d")
"""How Excel and SAS, and R, print a whole number whose digits they have not all kept."""


def coded(cells: Cells) -> tuple[Indices, list[str]]:
    """Return each row's code, and the distinct labels in order of first appearance."""
    if len(cells) <= FEW_ROWS:
        seen: dict[str, int] = {}
        texts = cells.to_pylist() if is_text(cells) else _spelt(cells)
        return np.array([seen.setdefault(text, len(seen)) for text in texts], np.intp), list(seen)
    if is_text(cells):
        chunks = cells.dictionary_encode().chunks
        codes = np.concatenate([chunk.indices.to_numpy() for chunk in chunks], dtype=np.intp)
        return codes, chunks[-1].dictionary.to_pylist()
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return codes, _spelt(distinct.astype(cells.dtype))


def _spelt(numbers: Cells) -> list[str]:
    return list(map(spelt, numbers) if numbers.dtype.kind == "f" else map(str, numbers.tolist()))


def fault_in_ids(ids: Sequence[str]) -> tuple[str, str] | None:
    """Return an id that is not one whole patient, and why."""
    if "." in ids:
        return ".", "{} is how SAS and Stata write a missing id; every row needs a value here"
    if len(ids) > 1 and ids[-1].casefold().removesuffix(":") in _TOTALS:
        return ids[-1], "{} looks like a summary of the rows above; remove it, or rename it"
    # Searching all ids at once spares nearly every table the loops.
    joined = "".join(ids)
    if "\n" in joined or "\r" in joined:
        broken = next(id_ for id_ in ids if "\n" in id_ or "\r" in id_)
        return broken, "{} holds a line break; look for a stray quote"
    may_be_rounded = ("E" in joined or "e+" in joined) and ("." in joined or "," in joined)
    if may_be_rounded and (rounded := next(filter(_ROUNDED.fullmatch, ids), None)):
        return rounded, "{} has lost digits, which may join patients; save the ids as text"
    if as_seen(joined) != joined:
        first_seen: dict[str, str] = {}
        for id_ in ids:
            if (twin := first_seen.setdefault(as_seen(id_), id_)) != id_:
                return id_, f"{id_!a:.60} and {twin!a:.60} look the same; spell each id one way"
    return None


def as_seen(text: str) -> str:
    """Return the same text for all that look the same: an accent has two encodings."""
    return text if text.isascii() else normalize("NFC", text.translate(_INVISIBLE))


def doubt_about_ids(ids: Sequence[str]) -> str | None:
    """Any text is an id, but some is more likely an accident of editing or joining files."""
    last, joined = ids[-1], "".join(ids)
    if len(ids) > 1 and 1 < last.count(" ") == joined.count(" "):
        return f"{last!r:.60} is read as a patient; if it is a note below the table, remove it"
    if ".0" in joined:
        distinct = set(ids)
        for id_ in ids:
            if (twin := id_.removesuffix(".0")) != id_ and twin in distinct:
                return f"the ids {twin!r} and {id_!r} are read as two patients"
    return None


def nearest_id(id_: str, known: Iterable[str]) -> str:
    """Return the end of a message about an id that another table lacks."""
    number = as_number(id_)
    for other in known:
        if other.casefold() == id_.casefold() or as_number(other) == number:
            return (
                f"; it has {other!r:.60}, but ids are text and must match as typed, so have R or "
                "the spreadsheet read the column as text"
            )
    return ""


def level_finder(cells: Cells, levels: Sequence[str]) -> Callable[[str], list[int]]:
    """Text matches as typed. A frame's numbers and booleans have lost their spelling."""
    if is_text(cells):
        positions = {level: [at] for at, level in enumerate(levels)}
        return lambda label: (
            positions.get(label)
            or [at for at, level in enumerate(levels) if as_seen(level) == as_seen(label)]
        )
    if cells.dtype.kind == "b":
        spellings = {"True": ("true", "1"), "False": ("false", "0")}
        return lambda label: [
            at for at, level in enumerate(levels) if level.casefold() in spellings[label]
        ]
    numbers = list(map(as_number, levels))
    return lambda label: np.flatnonzero(np.equal(numbers, as_number(label))).tolist()
