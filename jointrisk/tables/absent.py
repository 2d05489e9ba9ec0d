"""Why a header lacks a column that is needed, and what would supply it."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from unicodedata import normalize

from jointrisk.tables.source import TableFile


def advice_on(
    name: str, header: Sequence[str], free: Sequence[str], file: TableFile, *, is_number: bool
) -> str:
    """Return advice on an absent column. `free` are those of the header that nothing reads."""
    own = file.own_names(name)[0]
    # A number column of a similar name, as bili is to log_bili, is often another quantity.
    nearest = [cell for cell in free if _letters(cell) == _letters(own)]
    variables = [cell for cell in header if is_made_of(name, cell)]
    if variables and not nearest:
        return uncomputed(name, variables[0])
    if not is_number or name in file.columns:
        nearest += get_close_matches(own, [cell[:100] for cell in free], n=1)
    option = file.option("column", f"{name}={[*nearest, 'NAME'][0]}")
    return f"if it has another name, say so with {option}"


def folded(name: str) -> str:
    return normalize("NFC", name).casefold()


def _letters(name: str) -> str:
    """What is left of a name by programs that replace punctuation, as R's read.csv does."""
    return re.sub(r"[\W_]", "", folded(name))


def is_made_of(name: str, column: str) -> bool:
    """Whether the name is an expression of R, such as log(bili), with this column in it."""
    arguments = re.fullmatch(r"[\w.]+\((.*)", folded(name))
    return bool(arguments and folded(column) in re.findall(r"[^\W\d][\w.]*", arguments[1]))


def uncomputed(name: str, variable: str) -> str:
    return (
        f"{name!r} is computed from {variable!r}, and a table is read as it stands; add a column "
        "with the computed values, or have `jointrisk import --data` write the table"
    )
