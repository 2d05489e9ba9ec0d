"""Ids and levels: cells that are compared as text."""

import re
from collections.abc import Callable, Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd

from jointrisk.cohort import Indices
from jointrisk.tables.cells import FEW_ROWS, Cells, is_text, spelt
from jointrisk.tables.numerals import as_number

_TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")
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
    """Return an id that may stand for several patients, and why."""
    if "." in ids:
        return ".", "{} is how SAS and Stata write a missing id; every row needs a value here"
    # Searching all ids at once spares nearly every table the loop.
    joined = "".join(ids)
    if "\n" in joined or "\r" in joined or (("E" in joined or "e+" in joined) and _marked(joined)):
        for id_ in ids:
            if "\n" in id_ or "\r" in id_:
                return id_, "{} holds a line break; look for a stray quote"
            if _ROUNDED.fullmatch(id_):
                return id_, "{} has lost digits, which may join patients; save the ids as text"
    return None


def _marked(text: str) -> bool:
    return "." in text or "," in text


def doubt_about_ids(ids: Sequence[str]) -> str | None:
    """Any text is an id, but some is more likely an accident of editing or joining files."""
    last, joined = ids[-1], "".join(ids)
    if last.casefold().removesuffix(":") in _TOTALS:
        return f"{last!r} is read as a patient; if it is a row of totals, remove it"
    if len(ids) > 1 and 1 < last.count(" ") == joined.count(" "):
        return f"{last!r:.60} is read as a patient; if it is a note below the table, remove it"
    if ".0" in joined or not joined.isascii():
        distinct = set(ids)
        for id_ in ids:
            if (twin := normalize("NFC", id_).removesuffix(".0")) != id_ and twin in distinct:
                return f"the ids {twin!a} and {id_!a} are read as two patients"
    return None


def level_finder(cells: Cells, levels: Sequence[str]) -> Callable[[str], list[int]]:
    """Text matches as typed. A frame's numbers and booleans have lost their spelling."""
    if is_text(cells):
        positions = {level: [at] for at, level in enumerate(levels)}
        return lambda label: positions.get(label, [])
    if cells.dtype.kind == "b":
        spellings = {"True": ("true", "1"), "False": ("false", "0")}
        return lambda label: [
            at for at, level in enumerate(levels) if level.casefold() in spellings[label]
        ]
    numbers = list(map(as_number, levels))
    return lambda label: np.flatnonzero(np.equal(numbers, as_number(label))).tolist()
