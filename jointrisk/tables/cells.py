"""The cells of one column: Arrow text, or a NumPy array of numbers from a frame or Parquet."""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa  # type: ignore[import-untyped, unused-ignore]
import pyarrow.compute as pc  # type: ignore[import-untyped, unused-ignore]
from numpy.typing import NDArray

__all__ = ["pa", "pc"]

Text: TypeAlias = Any
"""A chunked Arrow array of strings without nulls or outer spaces. Arrow has no type hints."""
Cells: TypeAlias = Any
"""Text, or a NumPy array of numbers or booleans."""

FEW_ROWS = 50
"""Python is done with so many, such as one patient's, before Arrow or pandas has started."""
IS_MISSING = "is missing; every row needs a value here"
DATES = "holds dates or durations; give numbers in the model's unit of time"


def is_text(cells: Cells) -> bool:
    return not isinstance(cells, np.ndarray)


def text_of(strings: list[str]) -> Text:
    return pc.utf8_trim_whitespace(pa.chunked_array([strings], pa.large_string()))


def from_arrow(column: Any) -> Cells:
    """Return the cells of a chunked Arrow array, or raise ValueError for a type without any."""
    kind = column.type
    if pa.types.is_large_string(kind) or pa.types.is_string(kind):
        return pc.utf8_trim_whitespace(column.fill_null("") if column.null_count else column)
    if pa.types.is_dictionary(kind):
        return from_arrow(column.cast(kind.value_type))
    if pa.types.is_temporal(kind):
        raise ValueError(DATES)
    whole = pa.types.is_integer(kind) or pa.types.is_boolean(kind)
    if pa.types.is_floating(kind) or (whole and not column.null_count):
        return column.to_numpy()
    try:
        # As text, a decimal keeps its digits, and so does a long integer beside a null.
        return from_arrow(column.cast(pa.large_string()))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise ValueError(f"holds {kind!s:.60}, not numbers or UTF-8 text") from None


def has_gaps(cells: Cells) -> bool:
    if not is_text(cells):
        return cells.dtype.kind == "f" and bool(np.isnan(cells).any())
    if len(cells) <= FEW_ROWS:
        return "" in cells.to_pylist()
    return not pc.min(pc.binary_length(cells)).as_py()


def may_hold(text: Text, characters: str) -> bool:
    """Say quickly whether a search is worth making. A slice shares its bytes with other cells."""
    wanted = [character.encode() for character in characters]
    contents = (data.to_pybytes() for chunk in text.chunks if (data := chunk.buffers()[2]))
    return any(each in content for content in contents for each in wanted)


def fits(text: Text, pattern: str) -> NDArray[np.bool_]:
    """Say which cells a regular expression matches in full."""
    return np.asarray(pc.match_substring_regex(text, f"^(?:{pattern})$").to_numpy(), np.bool_)


def spelt(cell: object) -> str:
    """Return a frame's cell as text: a whole number without a decimal point, NaN as nothing."""
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else str(cell + 0.0).removesuffix(".0")
    # pandas.read_sas gives text as bytes.
    return (cell.decode() if isinstance(cell, bytes) else str(cell)).strip()
