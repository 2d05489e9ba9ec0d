"""Cells that are compared as text, and their matching to the levels of a category."""

from collections.abc import Callable, Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd

from jointrisk.cohort import Indices
from jointrisk.errors import suggestion
from jointrisk.tables.cells import FEW_ROWS, IS_MISSING, Cells, is_text, spelt
from jointrisk.tables.numerals import MISSING, TRUTH, as_number, as_whole_number

_INVISIBLE = str.maketrans("\xa0", " ", "\xad\u200b\u200e\u200f\u2060\ufeff")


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


def as_seen(text: str) -> str:
    """Return the same text for all that look the same: an accent has two encodings."""
    return text if text.isascii() else normalize("NFC", text.translate(_INVISIBLE))


def level_finder(cells: Cells, levels: Sequence[str]) -> Callable[[str], list[int]]:
    """Text matches as typed or else as meant. A frame's numbers have lost their spelling."""
    if is_text(cells):
        positions = {level: [at] for at, level in enumerate(levels)}
        return lambda label: (
            positions.get(label)
            or _alike(label, levels, as_seen)
            or _alike(label, levels, _as_meant)
        )
    if cells.dtype.kind == "b":
        return lambda label: _alike(label, levels, _as_meant)
    numbers = [as_number(_as_meant(level)) for level in levels]
    return lambda label: np.flatnonzero(np.equal(numbers, as_number(label))).tolist()


def _alike(label: str, levels: Sequence[str], form: Callable[[str], str]) -> list[int]:
    return [at for at, level in enumerate(levels) if form(level) == form(label)]


def _as_meant(label: str) -> str:
    """What R writes as TRUE, others write as True, true, 1 or 1.0."""
    return TRUTH.get(label.casefold()) or as_whole_number(label)


def level_fault(label: str, levels: Sequence[str], found: Sequence[int]) -> str:
    if found:
        first, second = (levels[at] for at in found[:2])
        return f"{label} may be {first!r} or {second!r}; give it as text, spelt as in the model"
    if label in MISSING:
        return IS_MISSING
    is_code = label.isdecimal() and np.isnan(list(map(as_number, levels))).all()
    advice = "; save the value labels, not their codes" * bool(is_code)
    return f"unknown level {label!r:.60}; {suggestion(label, levels)}{advice}"
